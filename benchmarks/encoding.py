"""Encoding with the multilingual MiniLM, against sentence-transformers in each of its exact and 16-bit modes.

python -m benchmarks.encoding [onnx=PYTHON] [openvino=PYTHON]

Those two back ends need older versions of transformers, so each runs in the Python of an environment of its own, with
`sentence-transformers[onnx]` or `sentence-transformers[openvino]`.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics.pairwise import paired_cosine_distances

from benchmarks.measuring import report, seconds
from nshot.example import Example
from nshot.methods.quickfit.method import QUICKFIT
from nshot.models.encoder import Encoder
from nshot.models.hub import find_model
from nshot.models.vector_cache import VectorCache
from nshot.tasks import TaskData, get_task
from nshot.tasks.support import sample_queries

PEER = Path(__file__).with_name("encoding_peer.py")
NO_USAGE_REPORTS = {"OPENVINO_TELEMETRY_OPTOUT": "1", "ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}


def text_sets() -> dict[str, list[str]]:
    """Requests of about 11 tokens, and passages that mostly fill the model's 128."""
    requests = sample_queries(TaskData(get_task("hwu64")).split("en", "train"), 4000)
    topics = TaskData(get_task("sib200"))
    sentences = [example.text for language in ("de", "es", "ru") for example in topics.split(language, "train")]
    passages = [" ".join(sentences[start : start + 4]) for start in range(0, len(sentences), 4)]
    return {"short": list(dict.fromkeys(example.text for example in requests)), "long": passages}


def with_nshot(encoder: Encoder, texts: Sequence[str]) -> tuple[float, np.ndarray]:
    """As a run does it, which also keeps QuickFit's two further vectors of each text."""
    cache, examples = VectorCache(lambda: encoder, "en", "views"), [Example(text=text) for text in texts]
    return seconds(partial(cache.rows, examples)), cache.stacked(examples).numpy()


def main(other_pythons: dict[str, str]) -> None:
    pythons, sets = {"float32": sys.executable, "bfloat16": sys.executable} | other_pythons, text_sets()
    encoder = Encoder(find_model(QUICKFIT.default_model), published=True)
    encoder.finish_training()
    with_nshot(encoder, ["Warm up"])
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, texts in sets.items():
            Path(folder, f"{name}.json").write_text(json.dumps(texts))
        for mode, python in pythons.items():
            command = [python, "-P", str(PEER), QUICKFIT.default_model, mode, folder]
            subprocess.run(command, env=os.environ | NO_USAGE_REPORTS, check=True)
        for name, texts in sets.items():
            peers = {mode: dict(np.load(Path(folder, f"{name}.{mode}.npz"))) for mode in pythons}
            ours, vectors = with_nshot(encoder, texts)
            modes: dict[str, dict[str, Any]] = {"nshot": {"seconds": ours, "vectors": vectors}, **peers}
            for mode, own in modes.items():
                distance = paired_cosine_distances(own["vectors"], peers["float32"]["vectors"]).max()
                taken = float(own["seconds"])
                timing = {"texts/s": len(texts) / taken, "nshot's ratio": taken / ours, "batch": own.get("batch_size")}
                rows.append({"texts": name, "mode": mode, **timing, "largest cosine distance": f"{distance:.0e}"})
    report(rows)


if __name__ == "__main__":
    main(dict(argument.split("=", 1) for argument in sys.argv[1:]))
