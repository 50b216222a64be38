"""What the runner asks of a method."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

from pydantic import ValidationError

from nshot.errors import NshotError, invalid
from nshot.metrics.outcomes import Outcome
from nshot.models.hub import ModelRef
from nshot.spec import Frozen, RunSpec
from nshot.tasks import Example, Task, TaskData

Settings = TypeVar("Settings", bound=Frozen)


@dataclass(frozen=True, kw_only=True)
class Design:
    """How a method will treat one language and shot count."""

    options: Frozen
    """Spelled out in full, so that a changed default makes a new run."""
    setting: str
    variant: tuple[str, ...] = ()
    scoring_mode: str = ""
    source_language: str | None = None
    source_examples: int | None = None
    source_data: tuple[str, ...] = ()
    """Fingerprints of the data that trains the model or selects it."""
    target_dev_selection: bool = False
    classes: tuple[str, ...] = ()
    """Set where only these classes may be scored."""
    draws_episodes: bool = False
    """The method draws its own classes, support and queries, many times, and gives an outcome per episode."""


@dataclass(frozen=True, kw_only=True)
class Job:
    """A run that is ready to compute."""

    spec: RunSpec
    design: Design
    labels: tuple[str, ...]
    support: list[Example]
    queries: list[Example]
    split_size: int
    """How many queries there would be with no limit."""


@dataclass(kw_only=True)
class Evaluation:
    outcomes: list[Outcome]
    """One for each query, in order, or for each episode."""
    environment: dict[str, str]
    content_free: list[list[float]] | None = None
    """The labels' log-probabilities for inputs with no content, for calibration."""
    floors: dict[str, float] = field(default_factory=dict)
    """By metric, the score of a trivial answer other than the majority class."""
    unknown_share: float = 0.0
    """The share of the queries' tokens that the tokenizer does not know."""
    notes: list[str] = field(default_factory=list)


class Method(ABC):
    """One method with one model on one task. It keeps what its runs share, such as weights and vectors."""

    version: ClassVar[int]
    """Raise it when a fix changes results, so that they are computed again."""
    default_model: ClassVar[str]
    kinds: ClassVar[tuple[str, ...]]
    accepts: ClassVar[type[Frozen]]
    """The settings that a user may give it."""

    def __init__(self, model: ModelRef, data: TaskData, settings: Mapping[str, Any]) -> None:
        self.model = model
        self.data = data
        self.task = data.task

    @classmethod
    def expand(cls, task: Task, settings: Mapping[str, Any]) -> list[Mapping[str, Any]]:
        """Where one setting stands for several experiments, the settings of each."""
        return [settings]

    def holds(self, job: Job) -> bool:
        """Whether the model has room for the job's support set."""
        raise NshotError("Only in-context runs have a window to fill. Give numbers of shots, not max.")

    @abstractmethod
    def design(self, language: str, shots: int, support_language: str) -> Design:
        """Must not load weights: a finished run is recognised from this alone."""

    def prepare(self, jobs: Sequence[Job]) -> None:  # noqa: B027
        """Gets all of a language's jobs, finished ones too, so that a resumed sweep forms the same batches."""

    @abstractmethod
    def evaluate(self, job: Job) -> Evaluation: ...


def parse(kind: type[Settings], values: Mapping[str, Any]) -> Settings:
    try:
        return kind(**values)
    except ValidationError as error:
        raise invalid(error) from error


def require(condition: object, message: str) -> None:
    if not condition:
        raise NshotError(message)
