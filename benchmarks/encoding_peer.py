"""Times sentence-transformers for benchmarks.encoding. It imports nothing of nshot, so any environment can run it.

python benchmarks/encoding_peer.py MODEL MODE FOLDER
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

BATCH_SIZES, TRIAL_SHARE = (16, 32, 128), 0.25
MODES: dict[str, dict[str, Any]] = {
    "float32": {},
    "bfloat16": {"model_kwargs": {"dtype": torch.bfloat16}},
    "onnx": {"backend": "onnx", "model_kwargs": {"export": True, "provider": "CPUExecutionProvider"}},
    "openvino": {"backend": "openvino", "model_kwargs": {"export": True}},
}


def timed(model: SentenceTransformer, texts: list[str], batch_size: int) -> tuple[float, Any]:
    started = time.perf_counter()
    vectors = model.encode(texts, batch_size=batch_size)
    return time.perf_counter() - started, vectors


def main(name: str, mode: str, folder: Path) -> None:
    """For each JSON file of texts, it writes the vectors, and the time with the best batch size."""
    model = SentenceTransformer(name, device="cpu", **MODES[mode])
    for file in folder.glob("*.json"):
        texts = json.loads(file.read_bytes())
        trial = texts[: round(TRIAL_SHARE * len(texts))]
        timed(model, trial[:16], 16)
        batch_size = min(BATCH_SIZES, key=lambda size: timed(model, trial, size)[0])
        taken, vectors = timed(model, texts, batch_size)
        np.savez(file.with_suffix(f".{mode}.npz"), seconds=taken, batch_size=batch_size, vectors=vectors)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
