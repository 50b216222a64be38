"""What is to be computed. A sweep has a unit for each language, a unit has runs, and a run has trials."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from nshot.example import Example
from nshot.methods.learner import Learner, Setup, Training, Unlabelled, Upcoming
from nshot.methods.method import Choice, Design, Method, Scope
from nshot.models.hub import ModelRef
from nshot.models.shared import Shared
from nshot.runner.experiment import Grid
from nshot.spec import Frozen, RunSpec
from nshot.tasks import TaskData
from nshot.tasks.data import SourceData


@dataclass(frozen=True, eq=False)
class Sweep:
    """One system on one task, over the grid's languages, shots and seeds."""

    grid: Grid
    method: Method
    model: ModelRef
    settings: Frozen
    given: Mapping[str, Any]
    """The method's settings as the user wrote them."""
    data: TaskData

    def __str__(self) -> str:
        return f"{self.data.task.id}, {self.model.name}"


@dataclass(frozen=True, kw_only=True)
class Trial:
    """One fit and its predictions. A run has one trial, or one for each fold or episode."""

    labels: tuple[str, ...]
    support: list[Example]
    queries: list[Example]
    unlabelled: Unlabelled = field(default_factory=dict)
    source: SourceData | None = None
    dev: SourceData | None = None

    @property
    def inputs(self) -> list[Example]:
        return [query.unanswered() for query in self.queries]


@dataclass(frozen=True, eq=False, kw_only=True)
class Run:
    spec: RunSpec
    design: Design
    scope: Scope
    choices: tuple[Choice, ...]
    labels: tuple[str, ...]
    trials: list[Trial]
    split_size: int
    """How many queries there would be with no limit."""

    @cached_property
    def id(self) -> str:
        return self.spec.run_id

    def __str__(self) -> str:
        return ", ".join([str(self.spec), *(choice.caption for choice in self.choices)])


@dataclass(frozen=True, eq=False)
class Unit:
    """A sweep's runs in one language, which one worker computes together.

    It has the finished runs too, so that a resumed sweep forms the same batches.
    """

    sweep: Sweep
    runs: list[Run]

    def pending(self, finished: set[str]) -> list[Run]:
        return [run for run in self.runs if run.id not in finished]


class Learners:
    """Makes the learners of a unit. Trials with the same options and source data share one."""

    def __init__(self, unit: Unit, shared: Shared) -> None:
        self._sweep, self._shared, self._made = unit.sweep, shared, dict[tuple, Learner]()
        trials = [trial for run in unit.runs for trial in run.trials]
        queries = {query.id: query for trial in trials for query in trial.queries}.values()
        support = {example.id: example for trial in trials for example in trial.support}.values()
        lists = {id(texts): texts for trial in trials for texts in trial.unlabelled.values()}  # trials share them
        unlabelled = list({example.id: example for texts in lists.values() for example in texts}.values())
        self._upcoming = Upcoming([e.unanswered() for e in support], [e.unanswered() for e in queries], unlabelled)
        self._translations = sorted(query.answers[0] for query in queries if query.answers)

    def of(self, run: Run, trial: Trial) -> Learner:
        key = run.spec.options.model_dump_json(), run.spec.support_language, trial.source, trial.dev
        if key not in self._made:
            sweep, spec, task = self._sweep, run.spec, self._sweep.data.task
            setup = Setup(
                method=sweep.method,
                model=sweep.model,
                options=spec.options,
                kind=task.kind,
                language=spec.language,
                support_language=spec.support_language or spec.language,
                shared=self._shared,
                settings=sweep.settings,
                corpus="own data" if task.is_own else task.id,  # so that predictions reuse a comparison's vectors
                source=trial.source,
                dev=trial.dev,
                upcoming=self._upcoming,
                measures_bias=task.kind == "classification" and not sweep.data.folds,
                translations=self._translations,
            )
            self._made[key] = sweep.method.learner(setup)
        return self._made[key]

    def trainings(self, runs: Sequence[Run]) -> list[list[Training]]:
        """For each learner of these runs, the trainings that it chooses among."""
        learners = {self.of(run, trial): None for run in runs for trial in run.trials}
        return [trainings for learner in learners if (trainings := list(learner.trainings()))]
