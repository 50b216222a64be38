"""Scoring, training and encoding on a GPU. The weights and the words are random, so nothing is downloaded.

python -m benchmarks.gpu
"""

import logging
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from transformers import AutoConfig, AutoModel, AutoModelForCausalLM

import nshot
from benchmarks.measuring import report, seconds
from benchmarks.random_models import prompts_with_labels, save_model, sentences
from nshot.example import Example
from nshot.methods.transfer.heads import Tagger
from nshot.methods.transfer.recipes import Settings
from nshot.models import hardware, training
from nshot.models.encoder import Encoder
from nshot.models.hub import find_model
from nshot.models.windows import size

LLAMA_1B = {
    "vocab_size": 128_256,
    "hidden_size": 2048,
    "intermediate_size": 8192,
    "num_hidden_layers": 16,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "tie_word_embeddings": True,
}
QUERIES, SENTENCES, BATCH_SIZES = 1000, 10_000, (16, 64, 256)


def best_seconds(work: Callable[[], object]) -> float:
    """The first pass warms the GPU up."""
    return min(seconds(work) for _ in range(2))


def scoring(folder: str) -> list[dict[str, Any]]:
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    logging.getLogger("lm_eval").setLevel(logging.ERROR)
    ours, exact = nshot.load_language_model(folder, "bfloat16"), nshot.load_language_model(folder, "float32")
    theirs = HFLM(folder, dtype="bfloat16", device=hardware.device().type, use_kernels=False)
    rows = []
    for count in (0, 32):
        pairs = prompts_with_labels(count, QUERIES)
        ask = partial(theirs.loglikelihood, [Instance("loglikelihood", {}, pair, 0) for pair in pairs], True)
        times = {}
        for theirs.batch_size_per_gpu in BATCH_SIZES if count == 0 else BATCH_SIZES[:2]:  # 256 long ones do not fit
            times[theirs.batch_size_per_gpu] = best_seconds(ask)
        best, fast = min(times, key=times.__getitem__), best_seconds(partial(ours.loglikelihoods, pairs))
        scores = {"lm-eval": [value for value, _ in ask()], "nshot": ours.loglikelihoods(pairs)}
        in_float32 = np.array(exact.loglikelihoods(pairs))
        errors = {f"{name} from float32": f"{np.abs(own - in_float32).mean():.3f}" for name, own in scores.items()}
        timing = {"lm-eval s": times[best], "its batch": best, "nshot s": fast, "ratio": times[best] / fast}
        rows.append({"demonstrations": count, **timing, **errors})
    return rows


def tagging(folder: str) -> dict[str, Any]:
    [recipe], tags = Settings().grid("ud-pos", "tagging"), ("A", "B")
    examples = [
        Example(words=tuple(words), tags=tuple(tags[len(word) % 2] for word in words))
        for words in sentences(SENTENCES, seed=0)
    ]
    encoder = Encoder(find_model(folder))
    encoder.freeze(recipe.frozen_layers)
    head, tokens = Tagger(encoder.width, tags).to(hardware.device()), sum(map(size, encoder.windows(examples)))
    trained = seconds(lambda: training.train(encoder, head, examples, "en", recipe))
    encoder.finish_training()
    encoded = best_seconds(lambda: encoder.encode(encoder.windows(examples), "en", recipe.pooling))
    return {"training tokens/s": recipe.epochs * tokens / trained, "encoding tokens/s": tokens / encoded}


def main() -> None:
    print(hardware.describe(torch.bfloat16), end="\n\n")
    with tempfile.TemporaryDirectory() as llama, tempfile.TemporaryDirectory() as bert:
        save_model(llama, AutoModelForCausalLM, AutoConfig.for_model("llama", **LLAMA_1B))
        report(scoring(llama))
        save_model(bert, AutoModel, AutoConfig.for_model("bert"))
        report([tagging(bert)])


if __name__ == "__main__":
    main()
