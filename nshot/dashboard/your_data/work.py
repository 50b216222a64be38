"""Compares and predicts with the host's models, in the visitor's turn."""

from dataclasses import dataclass, field
from pathlib import Path

import streamlit as st

from nshot.dashboard.playground import host
from nshot.dashboard.turns import in_turn
from nshot.formats.output import PredictedTable
from nshot.formats.reading import Reading
from nshot.labelling.learners import labelling_methods
from nshot.methods.method import Method
from nshot.models.shared import Shared
from nshot.runner.execute import execute
from nshot.runner.experiment import Grid
from nshot.runner.plan import Plan
from nshot.runner.sinks import MemorySink
from nshot.store.results import Result
from nshot.tasks.own.data import UNSTATED, own_data


@dataclass(frozen=True)
class Predicted:
    method: Method
    queries: Reading | None
    output: PredictedTable
    remarks: list[str]


@dataclass
class Work:
    """All that has been computed from one reading, with one encoder."""

    reading: Reading
    encoder: str
    results: list[Result] | None = None
    predicted: Predicted | None = None
    shared: Shared = field(default_factory=host.in_memory)

    @classmethod
    def on(cls, reading: Reading, encoder: str) -> "Work":
        held = st.session_state.get("work")
        if held is None or held.reading is not reading or held.encoder != encoder:
            st.session_state["work"] = cls(reading, encoder)
        return st.session_state["work"]

    def compare(self) -> None:
        data = own_data({(UNSTATED, "train"): self.reading}, Path(self.reading.name).stem)
        plan, sink = Plan(self.shared), MemorySink()
        with in_turn("Comparing the methods. An encoder's first use downloads it.", is_long=True):
            for method in labelling_methods():
                plan.add(Grid(method=(method.name,), model=(self._model(method),)), data)
            execute(plan, sink).check()
        self.results = sink.results()

    def predict(self, queries: Reading | None, method: Method) -> None:
        from nshot.labelling.predictions import predictions  # scipy's optimisers take memory that browsing can spare

        with in_turn("Predicting", is_long=True):
            output, remarks = predictions(self.reading, queries, method, self._model(method), self.shared, quick=True)
        self.predicted = Predicted(method, queries, output, remarks)

    def _model(self, method: Method) -> str:
        return self.encoder if method.model_role == "encoder" else method.default_model
