"""What a predictor answers, by the kind of task."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Coverage:
    """How much of some inputs an encoder could read. Coverages of several sets of inputs add up."""

    tokens: int = 0
    unknown_tokens: int = 0
    cut: frozenset[str] = frozenset()
    """The ids of the inputs that were longer than the encoder reads."""
    length: int = 0
    """The most tokens that it reads."""

    def __add__(self, other: "Coverage") -> "Coverage":
        tokens, unknown_tokens = self.tokens + other.tokens, self.unknown_tokens + other.unknown_tokens
        return Coverage(tokens, unknown_tokens, self.cut | other.cut, max(self.length, other.length))


@dataclass(kw_only=True)
class Predictions:
    """Each subclass has an answer for every input, in order."""

    environment: dict[str, str] = field(default_factory=dict)
    """The libraries and hardware that computed them."""
    notes: list[str] = field(default_factory=list)
    coverage: Coverage = Coverage()
    shortened: dict[int, int] = field(default_factory=dict)
    """For each input that was too long to follow the whole support set: its position, and its demonstrations."""


@dataclass
class LabelScores(Predictions):
    labels: tuple[str, ...]
    log_probabilities: np.ndarray
    """[inputs, labels]. NaN stands for a value that a server did not give."""
    content_free: np.ndarray | None = None
    """The same for inputs with no content, which show a prompt's bias."""


@dataclass
class Tags(Predictions):
    tags: list[tuple[str, ...]]


@dataclass
class Entities(Tags):
    types: tuple[str, ...]
    """The entity types that the predictor knows."""


@dataclass
class Trees(Predictions):
    trees: list[list[tuple[int, str]]]
    """Each word's head and relation."""


@dataclass
class Texts(Predictions):
    texts: list[str]
    prompts: list[str]
    """What each text continues. An answer that repeats its prompt would repeat the dataset, and is not stored."""
    language: str
