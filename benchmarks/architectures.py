"""How fast each family of language models scores prompts with 32 demonstrations, beside a Llama of the same size.

python -m benchmarks.architectures
"""

import tempfile
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM

import nshot
from benchmarks.measuring import report, seconds
from benchmarks.random_models import TOKENS, prompts_with_labels, save_model
from nshot.models.packed import can_pack

DEMONSTRATIONS, QUERIES = 32, 200
SIZES = {
    "vocab_size": len(TOKENS),
    "hidden_size": 768,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "max_position_embeddings": 2048,
    "pad_token_id": 0,
    "bos_token_id": 0,
    "eos_token_id": 0,
}
GATED = {"intermediate_size": 2048, "num_key_value_heads": 12, "head_dim": 64}
"""A gated layer has three matrices where the others have two, so it is narrower."""
FAMILIES: dict[str, dict[str, Any]] = {
    "llama": GATED,
    "gemma3_text": GATED | {"sliding_window": 512},
    "xglm": {"ffn_dim": 3072},
    "bloom": {},
    "opt": {"ffn_dim": 3072},
    "gptj": {"rotary_dim": 32},
    "falcon": {"multi_query": False},
    "mpt": {},
}


@torch.inference_mode()
def plain_score(folder: str, prompt: str, label: str) -> float:
    """One ordinary pass of transformers over the whole prompt."""
    *context, answer = (TOKENS.index(word) for word in (prompt + label).split())
    network = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).eval()
    return float(network(torch.tensor([context])).logits[0, -1].log_softmax(-1)[answer])


def measure(family: str) -> dict[str, Any]:
    config, pairs = (
        AutoConfig.for_model(family, **SIZES | FAMILIES[family]),
        prompts_with_labels(DEMONSTRATIONS, QUERIES),
    )
    scores: list[float] = []
    with tempfile.TemporaryDirectory() as folder:
        save_model(folder, AutoModelForCausalLM, config)
        model = nshot.load_language_model(folder)
        model.loglikelihoods(prompts_with_labels(0, 2))
        taken = seconds(lambda: scores.extend(model.loglikelihoods(pairs)))
        difference = abs(scores[-1] - plain_score(folder, *pairs[-1]))
    engine = "packed" if can_pack(config) else "batches"
    return {"family": family, "engine": engine, "seconds": taken, "difference": f"{difference:.0e}"}


def main() -> None:
    rows = [measure(family) for family in FAMILIES]
    report([row | {"times Llama's": row["seconds"] / rows[0]["seconds"]} for row in rows])


if __name__ == "__main__":
    main()
