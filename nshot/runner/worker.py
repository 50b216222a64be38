"""Computes runs: for each trial it fits a predictor, has it predict, and scores the predictions."""

import time
from bisect import bisect_left
from dataclasses import replace
from typing import Protocol

import pyarrow as pa

from nshot import progress
from nshot.errors import Skipped, explained
from nshot.methods.learner import Learner
from nshot.metrics.predictions import Predictions
from nshot.models.shared import Shared
from nshot.runner.record import record
from nshot.runner.runs import Learners, Run, Trial, Unit
from nshot.tasks.support import sample_support


class Worker(Protocol):
    def begin(self, unit: Unit) -> None:
        """A failure here, such as that of a training, is a failure of all the unit's runs."""

    def compute(self, run: Run) -> pa.Table:
        """The row of a result file for one of that unit's runs."""


class LocalWorker:
    """A worker in this process."""

    def __init__(self, shared: Shared) -> None:
        self._shared = shared
        self._broken: dict[object, Exception] = {}
        """The error of each training that has failed, by its folder, so that no other language tries it again."""

    def begin(self, unit: Unit) -> None:
        self._shared.free_memory()
        self._unit, self._learners = unit, Learners(unit, self._shared)
        for training in (training for own in self._learners.trainings(unit.runs) for training in own):
            if training.folder in self._broken:
                raise self._broken[training.folder]
            try:
                training.complete()
            except Exception as error:
                self._broken[training.folder] = explained(error)
                raise
        self._too_long = self._overflowing_shots()

    def compute(self, run: Run) -> pa.Table:
        if run.spec.shots in self._too_long:
            raise self._too_long[run.spec.shots]
        started = time.perf_counter()
        predictions = [self._predict(run, trial) for trial in run.trials]
        return record(self._unit.sweep, run, predictions, time.perf_counter() - started)

    def _predict(self, run: Run, trial: Trial) -> Predictions:
        progress.pause()
        predictor = self._learners.of(run, trial).fit(trial.support, trial.labels, trial.unlabelled, run.spec.seed)
        inputs = trial.inputs
        if run.design.reads_gold_tags:
            inputs = [replace(own, tags=query.tags) for own, query in zip(inputs, trial.queries, strict=True)]
        return predictor.predict(inputs)

    def _overflowing_shots(self) -> dict[int, Skipped]:
        """Where one seed's prompt is too long, all are skipped, or the mean would favour short demonstrations."""
        most: dict[int, int] = {}
        window = None
        for run in self._unit.runs if self._unit.sweep.method.prompts else ():
            for trial in run.trials:
                learner, shots = self._learners.of(run, trial), run.spec.shots
                if trial.support and not learner.has_room(trial.support, trial.labels, trial.inputs):
                    most[shots] = min(_most_shots(learner, run, trial), most.get(shots, shots))
                    window = learner.window()
        return {
            shots: Skipped(
                f"The support set does not fit the {window:,}-token window. The most shots that fit: {count}."
            )
            for shots, count in most.items()
        }


def _most_shots(learner: Learner, run: Run, trial: Trial) -> int:
    classes, inputs = trial.labels if run.spec.shot_unit == "per-class" else (), trial.inputs

    def overflows(shots: int) -> bool:  # support sets are nested, so the smaller ones can be drawn from this one
        smaller = sample_support(trial.support, shots, run.spec.seed, classes, at_most=True)
        return not learner.has_room(smaller, trial.labels, inputs)

    return bisect_left(range(1, run.spec.shots), True, key=overflows)
