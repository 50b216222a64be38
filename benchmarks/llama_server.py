"""In-context scoring against llama.cpp's server with its prompt cache, on the same model and prompts.

python -m benchmarks.llama_server    # with llama-server on PATH
"""

import json
import os
import subprocess
import tempfile
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from safetensors.torch import load_file

import nshot
from benchmarks.measuring import report, seconds
from benchmarks.processes import free_port, serving, wait_until
from nshot.models.hub import find_model
from nshot.tasks import TaskData, get_task
from nshot.tasks.support import sample_queries, sample_support

MODEL, QUERIES = "HuggingFaceTB/SmolLM2-135M-Instruct", 100
ANSWERS = (" positive", " negative")
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def write_gguf(path: Path, dtype: type = np.float32) -> Path:
    """SmolLM2 in llama.cpp's format, with its matrices in this type."""
    model = find_model(MODEL)
    config, writer = model.config(), gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    tokenizer = json.loads(Path(str(model.file("tokenizer.json"))).read_bytes())
    numbers, special = tokenizer["model"]["vocab"], {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(numbers, key=numbers.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if own in special else gguf.TokenType.NORMAL for own in tokens])
    writer.add_token_merges([own if isinstance(own, str) else " ".join(own) for own in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in load_file(str(model.file("model.safetensors"))).items():
        weights = tensor.float().numpy()
        if heads := rotated.get(name.split(".")[-2]):  # llama.cpp rotates neighbouring rows, and transformers halves
            weights = weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        writer.add_tensor(
            str(names.get_name(name, (".weight",))), weights.astype(dtype) if weights.ndim > 1 else weights
        )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


@contextmanager
def llama_server(model: Path, *flags: str) -> Iterator[str]:
    """Gives its address."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"

    def is_loaded() -> bool:
        with suppress(OSError), _direct.open(f"{url}/health"):
            return True
        return False

    threads = os.environ.get("OMP_NUM_THREADS") or str(os.cpu_count())
    command = f"llama-server --host 127.0.0.1 --port {port} --offline -c 4096 -t {threads}".split()
    with serving([*command, "-m", model, *flags], port, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        wait_until(is_loaded, server)
        yield url


def next_tokens(url: str, prompt: str) -> dict[str, float]:
    body = json.dumps({"prompt": prompt, "n_predict": 1, "n_probs": 20, "temperature": 0, "cache_prompt": True})
    request = urllib.request.Request(f"{url}/completion", body.encode(), {"Content-Type": "application/json"})
    with _direct.open(request) as reply:
        [first] = json.load(reply)["completion_probabilities"]
    return {own["token"]: own["logprob"] for own in first["top_logprobs"]}


def prompts(shots: int) -> list[str]:
    data = TaskData(get_task("sst2"))
    support = sample_support(data.pool("en", "en"), shots, 0, data.labels)
    shown = "".join(f"Review: {example.text}\nSentiment: {example.label}\n\n" for example in support)
    return [f"{shown}Review: {query.text}\nSentiment:" for query in sample_queries(data.queries("en"), QUERIES)]


def server_seconds(model: Path, slots: int, asked: list[str]) -> float:
    with llama_server(model, "-np", str(slots), "--kv-unified") as url, ThreadPoolExecutor(slots) as pool:
        next_tokens(url, "Warm up")
        return seconds(lambda: list(pool.map(partial(next_tokens, url), asked)))


def main() -> None:
    """The server gets the best of two types of weights, and of one or four slots."""
    engine = nshot.load_language_model(MODEL)
    rows: list[dict[str, Any]] = []
    engine.loglikelihoods([("Warm", " up")])
    with tempfile.TemporaryDirectory() as folder:
        files = {own.__name__: write_gguf(Path(folder, own.__name__), own) for own in (np.float32, np.float16)}
        for shots in (0, 16):
            asked = prompts(shots)
            pairs = [(prompt, answer) for prompt in asked for answer in ANSWERS]
            ours = seconds(partial(engine.loglikelihoods, pairs))
            times = {
                f"{name}, {n} slots": server_seconds(file, n, asked) for name, file in files.items() for n in (1, 4)
            }
            best = min(times, key=times.__getitem__)
            rows.append({"demonstrations": 2 * shots, "server s": times[best], "its best": best, "nshot s": ours})
    report([row | {"ratio": row["server s"] / row["nshot s"]} for row in rows])


if __name__ == "__main__":
    main()
