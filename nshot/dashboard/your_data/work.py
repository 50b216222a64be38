"""Compares and predicts with the host's encoder, in the visitor's turn."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import streamlit as st

from nshot.dashboard.playground import host
from nshot.dashboard.playground.answers import waiting
from nshot.methods import get_method
from nshot.methods.method import Method
from nshot.report.series import annotated
from nshot.tasks import Example
from nshot.tasks.own.data import UNSTATED, own_data
from nshot.tasks.own.output import Output
from nshot.tasks.own.reading import Reading

if TYPE_CHECKING:
    import torch

TEXTS_A_STEP = 256


@dataclass
class Work:
    """All that has been computed from one reading."""

    reading: Reading
    scores: pd.DataFrame | None = None
    predicted: dict[tuple[str, int], tuple[Reading | None, Output, list[str]]] = field(default_factory=dict)
    _vectors: Any = None

    @classmethod
    def on(cls, reading: Reading) -> "Work":
        if getattr(st.session_state.get("work"), "reading", None) is not reading:
            st.session_state["work"] = cls(reading)
        return st.session_state["work"]

    def compare(self) -> None:
        from nshot.runner.own_data import compare_in_memory

        data = own_data({(UNSTATED, "train"): self.reading}, Path(self.reading.name).stem)
        with waiting("The encoder's first use downloads it."):
            self._encode(self.reading.labelled)
            bar = st.progress(0.0, "Comparing the methods")
            scores = compare_in_memory(
                data, _name(), self._equip, lambda share: bar.progress(share, "Comparing the methods")
            )
        self.scores = annotated(scores)

    def predict(self, queries: Reading | None, method: str) -> None:
        from nshot.runner.own_data import predictions

        model = _name() if method == "prototypes" else None
        with waiting("Predicting"):
            if model:
                self._encode([*self.reading.examples, *(queries.examples if queries else ())])
            output, remarks = predictions(self.reading, queries, method, model, self._equip)
        self.predicted = {(method, id(queries)): (queries, output, remarks)}

    def _encode(self, examples: Sequence[Example]) -> None:
        from nshot.models.vector_cache import VectorCache

        self._vectors = self._vectors or VectorCache(None, _vectors_of)
        host.encoder(_name())
        by_length = sorted(examples, key=lambda example: len(example.text))
        bar = st.progress(0.0, "Reading the texts")
        for start in range(0, len(by_length), TEXTS_A_STEP):
            bar.progress(start / len(by_length), f"Reading the texts: {start:,} of {len(by_length):,}")
            self._vectors[by_length[start : start + TEXTS_A_STEP]]

    def _equip(self, method: Method) -> None:
        if borrow := getattr(method, "borrow", None):
            borrow(host.encoder(_name()), self._vectors)


def _name() -> str:
    return host.encoder_name(get_method("prototypes").default_model)


def _vectors_of(examples: Sequence[Example]) -> "torch.Tensor":
    import torch  # browsing must not import it

    encoder = host.encoder(_name())
    return torch.cat(encoder.encode(encoder.windows(examples), UNSTATED, "mean"))
