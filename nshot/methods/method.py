"""How a method describes itself. Plans, captions and pages come from this, and none of it loads a model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, TypeVar

from nshot.errors import require
from nshot.example import Example, Kind
from nshot.models.hub import ModelRef, find_model
from nshot.models.shared import Role
from nshot.spec import Frozen
from nshot.tasks import Task, TaskData
from nshot.tasks.prompts import Prompt

if TYPE_CHECKING:
    from nshot.methods.learner import Learner, Setup

SettingsT = TypeVar("SettingsT", bound=Frozen)
OptionsT = TypeVar("OptionsT", bound=Frozen)


@dataclass(frozen=True)
class Cell(Generic[SettingsT]):
    """One cell of an experiment's grid, without its seed."""

    model: ModelRef
    data: TaskData
    settings: SettingsT
    language: str
    shots: int
    support_language: str
    is_one_of_many: bool = False
    """The fit will be repeated for every fold, or is awaited on a page, so a method may leave slow parts out."""


@dataclass(frozen=True, kw_only=True)
class Design(Generic[OptionsT]):
    """How a method will treat a cell, and what it needs besides the support set. The runner provides that."""

    options: OptionsT
    """Every value that can change the result, defaults too, so that a changed default makes a new run."""
    setting: str | None = None
    """The kind of supervision, if it is not the method's usual one."""
    scoring_mode: str = ""
    source_language: str | None = None
    """The model is first trained on this language's train split."""
    selection_language: str | None = None
    """This language's dev split chooses among several such trainings."""
    unlabelled_texts: int = 0
    """The learner wants this many texts of the support pool in each language, without their labels."""
    reads_gold_tags: bool = False
    """The queries' tags are given to the predictor, as part of its input."""
    notes: tuple[str, ...] = ()


class Scope(NamedTuple):
    """The options that change what is asked, and not how it is answered."""

    from_english: bool = False
    unseen_classes: bool = False
    """Only a fixed half of the classes is scored, and source training sees only the other half."""
    episodes: int | None = None
    episode_queries: int | None = None


@dataclass(frozen=True, slots=True)
class Choice:
    """One way in which a system differs from its method's defaults."""

    name: str
    value: str
    caption: str = field(compare=False)
    is_shown_alone: bool = field(default=False, compare=False)
    """A shipped system with this choice belongs on a chart of shots even if it was measured at a single count."""


@dataclass(frozen=True)
class Circumstances:
    """What a method's defaults can depend on."""

    task: Task | None
    """None for a user's own data, whose declaration is not stored with its runs."""
    kind: Kind
    language: str
    support_language: str | None
    given: Mapping[str, Any]
    """The settings that the user gave."""


class Method(ABC, Generic[SettingsT, OptionsT]):
    name: str
    """Its id in flags, files and links."""
    title: str
    """Its name within a sentence."""
    explanation: str
    colour: str
    """The colour of its default model in charts."""
    version: int = 1
    """Raise it when a fix changes all its results, so that they are computed again."""
    kinds: tuple[Kind, ...] = ("classification",)
    default_for: tuple[Kind, ...] = ()
    """The kinds of a user's own data that get this method when none is named."""
    model_role: Role | None = None
    """What kind of pretrained model it uses. A language model reads the support set in its prompt."""
    default_model: str
    """A Hugging Face id or, for a method without a pretrained model, a name for what it uses instead."""
    settings_type: type[SettingsT]
    """What a user may set."""
    options_type: type[OptionsT]
    """What a run's id holds."""
    fewest_shots: int = 1
    shots_for_own_data: tuple[int | Literal["max"], ...] = (1, 2, 4, 8, 16, 32, 64, 128, "max")
    """The default counts. Those that the data does not have are left out."""
    has_cheap_seeds: bool = True
    """Where seeds are cheap there are many, so only seed 0 stores its log-probabilities, which take the most space."""

    @property
    def heading(self) -> str:
        return self.title[0].upper() + self.title[1:]

    @property
    def prompts(self) -> bool:
        """Whether the support set goes into a prompt, whose order is drawn and whose length is limited."""
        return self.model_role == "language model"

    def usual_setting(self, shots: int | None) -> str:
        """The kind of supervision. Results of one kind stand together in a table."""
        return self.name

    def find_model(self, name: str | None, settings: SettingsT) -> ModelRef:
        if self.model_role:
            return find_model(name or self.default_model)
        require(name in (None, self.default_model), f"{self.name} uses no model. Leave the model out.")
        return ModelRef(self.default_model, "")

    def expand(self, task: Task, settings: SettingsT) -> list[SettingsT]:
        """Where one setting stands for several systems, this gives the settings of each."""
        return [settings]

    def prompt_of(self, options: OptionsT) -> Prompt | None:
        """The wording that the support set and a query were shown in, if the method has one."""
        return None

    def demonstrations_of(
        self, options: OptionsT, support: Sequence[Example], query: Example, room: int | None = None
    ) -> Sequence[Example]:
        """The part of the support set that a query's prompt showed, if it had room for only so many."""
        return support[:room]

    def scope(self, options: OptionsT) -> Scope:
        return Scope()

    def choices(self, options: OptionsT, circumstances: Circumstances) -> list[Choice]:
        """What sets these options apart from the defaults. Runs with equal choices are one system.

        This suits options that all have defaults, and that depend on neither the language nor the shots.
        """
        changed = options.model_dump(mode="json", exclude_defaults=True)
        return [Choice(name, str(value), f"{name.replace('_', ' ')} {value}") for name, value in changed.items()]

    def besides_labels(self, choices: Sequence[Choice]) -> str:
        """What a system with these choices learns from, other than labelled examples."""
        return ""

    @abstractmethod
    def design(self, cell: Cell[SettingsT]) -> Design[OptionsT]:
        """A finished run is recognised from this alone, so it must not load weights."""

    @abstractmethod
    def learner(self, setup: "Setup[OptionsT]") -> "Learner[OptionsT]":
        """This imports the learner's module, and with it any slow library."""
