"""Fit, then predict: the two steps that every method has."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, NamedTuple

import numpy as np

from nshot.example import Example, Kind
from nshot.methods.method import Method, OptionsT
from nshot.metrics.predictions import LabelScores, Predictions
from nshot.models.hub import ModelRef
from nshot.models.shared import Shared
from nshot.spec import Frozen
from nshot.tasks.data import SourceData

Unlabelled = Mapping[str, Sequence[Example]]
"""Texts without their answers, by language."""


@dataclass(frozen=True, eq=False)
class Upcoming:
    """The texts that a learner and its predictors will meet. Knowing them only allows larger batches."""

    support: Sequence[Example] = ()
    inputs: Sequence[Example] = ()
    unlabelled: Sequence[Example] = ()


@dataclass(frozen=True, kw_only=True)
class Setup(Generic[OptionsT]):
    """All that a learner is made from. It holds no query's answer, apart from `translations`."""

    method: Method
    model: ModelRef
    options: OptionsT
    kind: Kind
    language: str
    support_language: str
    shared: Shared
    settings: Frozen = field(default_factory=Frozen)
    """What the user set. A learner reads only those that change no result, such as a server's time-out."""
    corpus: str = "own data"
    """Names the folder of cached vectors, so that one task does not load another's."""
    source: SourceData | None = None
    dev: SourceData | None = None
    upcoming: Upcoming = Upcoming()
    measures_bias: bool = False
    """A prompt also scores inputs with no content, for calibration."""
    translations: Sequence[str] = ()
    """The right translations, sorted so that none can be matched with its query. They only limit an answer's length."""


class Learnt(NamedTuple):
    """What a predictor needs besides its model and options."""

    labels: tuple[str, ...]
    arrays: dict[str, np.ndarray]
    details: Mapping[str, Any] = {}
    """Values that JSON can hold."""

    def arrays_under(self, prefix: str) -> dict[str, np.ndarray]:
        """The arrays whose names start with the prefix, named without it."""
        return {name.removeprefix(prefix): array for name, array in self.arrays.items() if name.startswith(prefix)}


class Predictor(ABC):
    """It answers inputs, and has never seen a gold answer of theirs."""

    setup: Setup

    @abstractmethod
    def predict(self, inputs: Sequence[Example]) -> Predictions: ...

    @abstractmethod
    def learnt(self) -> Learnt: ...

    def save(self, folder: Path) -> None:
        from nshot.methods.saving import Saved  # it needs the list of methods, which needs this module

        Saved.of(self.setup, self.learnt()).write(folder)


class Training(ABC):
    """Long work that many runs share. It fills a folder, and a cluster spreads several over its workers."""

    folder: Path
    tokens: float
    """It takes about as long as training all the layers on this many tokens."""

    @abstractmethod
    def complete(self) -> None:
        """Trains, unless the folder has the weights already."""

    def dev_score(self) -> float:
        """Of several trainings, a run uses the one with the highest."""
        return 0.0


class Learner(ABC, Generic[OptionsT]):
    """It turns support sets into predictors. Making one is cheap: weights are loaded when they are first needed."""

    usual_sharpness: float | None = None
    """What its log-probabilities must usually be multiplied by to be calibrated, if that is alike for most tasks."""

    def __init__(self, setup: Setup[OptionsT]) -> None:
        self.setup = setup

    @abstractmethod
    def fit(
        self, support: Sequence[Example], labels: Sequence[str], unlabelled: Unlabelled, seed: int
    ) -> Predictor: ...

    @abstractmethod
    def restore(self, learnt: Learnt) -> Predictor:
        """The predictor that gave `learnt`."""

    def sentence_vectors(self, inputs: Sequence[Example]) -> np.ndarray | None:
        """[inputs, width], from a method with an encoder that its fits leave as it is."""
        return None

    def trainings(self) -> Sequence[Training]:
        """The trainings on the source data that `fit` chooses among, and would otherwise do itself."""
        return ()

    def tokens_per_fit(self, support: Sequence[Example], labels: Sequence[str], inputs: Sequence[Example]) -> float:
        """For estimates: a fit takes as long as reading this many tokens, besides reading each text once."""
        return 0.0

    def window(self) -> int | None:
        """How many tokens a prompt may have. None means that no limit is known."""
        return None

    def has_room(self, support: Sequence[Example], labels: Sequence[str], inputs: Sequence[Example]) -> bool:
        """Whether the window holds the whole support set and a typical input."""
        return True

    def requests(self, support: Sequence[Example], labels: Sequence[str], inputs: Sequence[Example]) -> set[str] | None:
        """The requests that a server would be sent. None means that the model runs on this machine."""
        return None


def label_scores(predictor: Predictor, inputs: Sequence[Example]) -> LabelScores:
    """The predictions of a predictor that was fitted on classes."""
    predictions = predictor.predict(inputs)
    if not isinstance(predictions, LabelScores):
        raise TypeError(f"{type(predictor).__name__} gave {type(predictions).__name__} in place of label scores.")
    return predictions


def best(trainings: Sequence[Training]) -> int:
    """The position of the training that runs use."""
    return max(range(len(trainings)), key=lambda number: trainings[number].dev_score())


def tokens_in(examples: Iterable[Example], around: int = 2, multilingual: bool = False) -> float:
    """A rough count, for estimates of time. Tokenizers give about one token for four bytes.

    A `multilingual` one has pieces in other scripts too, so their extra bytes count half.
    """
    texts = (" ".join([e.text, e.pair, *e.choices, *e.answers[:1], *e.words]) for e in examples)
    if multilingual:
        return sum((len(text.encode()) + len(text)) / 8 + around for text in texts)
    return sum(len(text.encode()) / 4 + around for text in texts)
