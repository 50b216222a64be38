"""A result: the score of one system, on one problem, with some supervision.

Curves, comparisons and captions all derive from these values. A field that is a caption takes no part in equality.
"""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from nshot.example import Kind
from nshot.methods import described
from nshot.methods.method import Choice, Method, Scope
from nshot.spec import ShotUnit
from nshot.tasks import all_tasks

Origin = Literal["published", "shipped", "local", "imported"]
ZERO_SHOT_TRANSFER, FEW_SHOT_TRANSFER = "zero-shot-transfer", "few-shot-transfer"
FEW_SHOT_CLASSIFIER = "few-shot-classifier"
FULLY_SUPERVISED = ("in-language", "translate-train")
"""The settings in which a model may be trained on the language's whole training set."""
FIXED_SUPPORT = Choice("fixed_support", "true", "the papers' support set")


@dataclass(frozen=True, slots=True)
class System:
    method: str
    model: str
    choices: tuple[Choice, ...] = ()
    """What differs from the method's defaults."""
    calibration: str = "none"
    source: str | None = None
    """The paper or the tool that gave the score. None means that nshot measured it."""
    revision: str | None = None
    edition: int = 0
    """Numbers the results that are alike in all else, but were computed from other training data or by other code."""
    edition_caption: str = field(default="", compare=False)

    @property
    def variant(self) -> str:
        return ", ".join(choice.caption for choice in self.choices)

    def chose(self, name: str) -> str | None:
        return next((choice.value for choice in self.choices if choice.name == name), None)


@dataclass(frozen=True, slots=True)
class Problem:
    task: str
    split: str | None
    sample: int | None = None
    """The number of queries, where they are a sample of the split."""
    ways: int | None = None
    """The number of classes, where they are a subset of the task's."""
    scope: Scope = field(default_factory=Scope)
    version: int = 0
    """Numbers the sets of queries and answers that the task has had, as when a user's file grows."""
    version_caption: str = field(default="", compare=False)


@dataclass(frozen=True, slots=True)
class Supervision:
    setting: str
    shots: int | None
    shot_unit: ShotUnit | None
    support_size: int | None
    support_language: str | None = None
    source_language: str | None = None
    source_examples: int | None = None
    reduced_to: int | None = None
    """The number of source examples, where that is fewer than the published systems had."""
    uses_bitext: bool | None = None
    target_dev_selection: bool | None = None
    also_used: str = ""
    """What a paper's system learnt from besides its shots, where the paper says so."""

    @property
    def regime(self) -> str:
        """The setting, whatever the number of shots."""
        return "transfer" if self.setting in (ZERO_SHOT_TRANSFER, FEW_SHOT_TRANSFER) else self.setting


class Curve(NamedTuple):
    """One system on one problem, over languages and shots."""

    system: System
    problem: Problem
    regime: str
    reduced_to: int | None


class Series(NamedTuple):
    """A curve's results at one number of shots, over languages."""

    curve: Curve
    shots: int | None
    shot_unit: ShotUnit | None


class Basis(NamedTuple):
    """Results may be ranked against each other if they have the same basis and dataset."""

    problem: Problem
    reduced_to: int | None
    source: str | None
    """Set where the split is not stated. Only scores from one source are then known to share it."""
    other_corpus: bool
    """It translates another corpus than the task's own, which is a different problem in every language."""


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Result:
    """The mean of the runs that differ in nothing but the seed, by one metric. A missing value is None."""

    origin: Origin
    system: System
    problem: Problem
    supervision: Supervision
    language: str
    dataset: str
    kind: Kind
    metric: str
    value: float
    low: float | None = None
    high: float | None = None
    sd: float | None = None
    floor: float | None = None
    seeds: int | None = None
    classes: int | None = None
    examples: int | None = None
    split_size: int | None = None
    query_set: str | None = None
    scoring_mode: str = ""
    unknown_share: float | None = None
    notes: tuple[str, ...] = ()
    result_id: str | None = None
    created: datetime | None = None
    unpublished: bool = False
    private: bool = False
    concurrent: bool | None = None
    parameters: str | None = None
    """A published model's size, as its paper prints it."""

    @property
    def task(self) -> str:
        return self.problem.task

    @property
    def model(self) -> str:
        return self.system.model

    @property
    def method(self) -> Method:
        return described(self.system.method)

    @property
    def shots(self) -> int | None:
        return self.supervision.shots

    @property
    def edition(self) -> str:
        """A caption for what sets it apart from results with the same settings, or an empty one."""
        return ", ".join(filter(None, [self.problem.version_caption, self.system.edition_caption]))

    @property
    def is_published(self) -> bool:
        return self.origin == "published"

    @property
    def is_headline(self) -> bool:
        """Whether it has its method's defaults and no calibration. A paper's own rows all count."""
        has_defaults = self.system.choices in ((), (FIXED_SUPPORT,))
        return self.is_published or (has_defaults and self.system.calibration == "none")

    @property
    def is_trained(self) -> bool:
        """Whether nshot trained its model on source data first. All its seeds then share one training."""
        return self.supervision.source_examples is not None

    @property
    def curve(self) -> Curve:
        return Curve(self.system, self.problem, self.supervision.regime, self.supervision.reduced_to)

    @property
    def series(self) -> Series:
        return Series(self.curve, self.shots, self.supervision.shot_unit)

    @property
    def basis(self) -> Basis:
        task = all_tasks().get(self.task)
        other_corpus = task is not None and task.kind == "translation" and self.dataset != task.dataset
        source = self.system.source if self.problem.split is None else None
        return Basis(self.problem, self.supervision.reduced_to, source, other_corpus)

    def shares_queries_with(self, other: "Result") -> bool:
        same_queries = self.query_set is not None and self.query_set == other.query_set
        return same_queries and (self.problem, self.language, self.metric) == (
            other.problem,
            other.language,
            other.metric,
        )
