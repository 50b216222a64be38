"""What the runner asks of a method."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from nshot.metrics.outcomes import Outcome
from nshot.models.hub import ModelRef, find_model
from nshot.spec import Frozen, RunSpec
from nshot.tasks import Example, Task, TaskData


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
    notes: tuple[str, ...] = ()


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
    folds: Sequence["Job"] = ()
    """In cross-validation: the parts that are computed in its place, each with its own support set."""
    fold: int | None = None
    """Set on such a part."""

    @property
    def parts(self) -> Sequence["Job"]:
        return self.folds or [self]


@dataclass(frozen=True)
class Training:
    """Work that many runs share. It fills a folder under NSHOT_CHECKPOINTS, and is quick if that is done."""

    folder: str
    run: Callable[[], object]
    tokens: float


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
    shots_for_own_data: ClassVar[tuple[int | Literal["max"], ...]] = (1, 2, 4, 8, 16, 32, 64, 128, "max")
    """The default. Counts that the data does not have are left out."""

    def __init__(self, model: ModelRef, data: TaskData, settings: Mapping[str, Any]) -> None:
        self.model = model
        self.data = data
        self.task = data.task

    @classmethod
    def find_model(cls, name: str | None, settings: Mapping[str, Any]) -> ModelRef:
        return find_model(name or cls.default_model)

    @classmethod
    def expand(cls, task: Task, settings: Mapping[str, Any]) -> list[Mapping[str, Any]]:
        """Where one setting stands for several experiments, the settings of each."""
        return [settings]

    def holds(self, job: Job) -> bool:
        """Whether the model has room for the job's support set."""
        return True

    def requests(self, jobs: Sequence[Job]) -> int:
        """How many a server would be sent for these jobs."""
        return 0

    def tokens(self, jobs: Sequence[Job]) -> float:
        """About how many the model would read for one language's jobs, without training."""
        return tokens_in({example.id: example for job in jobs for example in (*job.support, *job.queries)}.values())

    def trainings(self, jobs: Sequence[Job]) -> list[Training]:
        """What must be trained before the jobs can run. A cluster spreads these over its workers."""
        return []

    def weights_for(self, job: Job) -> str | None:
        """Once the trainings are done: the folder of the one that the job uses."""
        return next((training.folder for training in self.trainings([job])), None)

    @abstractmethod
    def design(self, language: str, shots: int, support_language: str) -> Design:
        """Must not load weights: a finished run is recognised from this alone."""

    def prepare(self, jobs: Sequence[Job]) -> None:  # noqa: B027
        """Gets all of a language's jobs, finished ones too, so that a resumed sweep forms the same batches."""

    @abstractmethod
    def evaluate(self, job: Job) -> Evaluation: ...


def tokens_in(examples: Iterable[Example], around: int = 2) -> float:
    """A rough count, for estimates of time. Tokenizers give about one token for four bytes."""
    texts = (" ".join([e.text, e.pair, *e.choices, *e.answers[:1], *e.words]) for e in examples)
    return sum(len(text.encode()) / 4 + around for text in texts)
