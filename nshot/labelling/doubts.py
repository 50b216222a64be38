"""The labels that are most likely wrong, and the classes that may be one."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import combinations
from typing import NamedTuple

import numpy as np

from nshot.errors import require
from nshot.example import bare
from nshot.labelling import calibration
from nshot.labelling.corpus import Corpus
from nshot.labelling.held_out import HeldOut, cross_validate
from nshot.methods.learner import Learner

ALIKE_NAMES = 0.88
"""The share of their letters that two names have in common, in order."""
CONFUSED_SHARE, FEWEST_CONFUSED = 0.35, 6
"""Of two classes' texts, this share and this many are taken for the other class."""


class Doubt(NamedTuple):
    position: int
    """Among the corpus's examples."""
    suggestion: str
    """The likeliest of the other labels."""
    label_probability: float
    suggestion_probability: float

    @property
    def is_likely_wrong(self) -> bool:
        return self.suggestion_probability > self.label_probability


@dataclass(frozen=True)
class Checked:
    doubts: list[Doubt]
    """Every labelled text, with the most doubtful first."""
    twins: list[str]
    """A sentence on each pair of classes that may be one."""

    def summary(self) -> str:
        wrong = sum(doubt.is_likely_wrong for doubt in self.doubts)
        said = f"For {wrong:,} of the {len(self.doubts):,} labels, the other rows make another label likelier."
        return f"{said} Some of those will be the classifier's own mistakes." if wrong else said


def check(learner: Learner, corpus: Corpus) -> Checked:
    """A label is doubtful if a fit that has not seen it finds another much likelier."""
    held_out = cross_validate(learner, corpus)
    require(held_out.examples, "There are too few labelled rows to check one against the others. Label more.")
    sharpness = calibration.sharpness_for(held_out, learner.usual_sharpness)
    probabilities = calibration.probabilities(held_out.log_probabilities, sharpness)
    rows = np.arange(len(probabilities))
    own = probabilities[rows, held_out.gold]
    probabilities[rows, held_out.gold] = -1
    others, theirs = probabilities.argmax(1), probabilities.max(1)

    row_of = {(example.content, example.label): row for row, example in enumerate(held_out.examples)}
    doubts = []
    for position, (content, example) in enumerate(zip(corpus.contents, corpus.examples, strict=True)):
        if (row := row_of.get((content, example.label))) is not None:
            doubts.append(Doubt(position, corpus.labels[others[row]], float(own[row]), float(theirs[row])))
    doubts.sort(key=lambda doubt: doubt.label_probability / max(doubt.suggestion_probability, 1e-300))
    return Checked(doubts, alike_names(corpus.labels) + _confused(corpus.labels, held_out))


def alike_names(labels: tuple[str, ...]) -> list[str]:
    """Names that differ in a number, as `level 1` and `level 2` do, are meant to differ."""
    plain = {label: bare(label) for label in labels}
    said = []
    for first, second in combinations(labels, 2):
        matcher = SequenceMatcher(None, plain[first], plain[second])
        is_alike = all(ratio() >= ALIKE_NAMES for ratio in (matcher.quick_ratio, matcher.ratio))
        if is_alike and _digits(first) == _digits(second):
            said.append(f"The names {first!r} and {second!r} are nearly the same. Are they one class?")
    return said


def _digits(name: str) -> list[str]:
    return list(filter(str.isdigit, name))


def _confused(labels: tuple[str, ...], held_out: HeldOut) -> list[str]:
    confusions = np.zeros((len(labels), len(labels)), int)
    np.add.at(confusions, (held_out.gold, held_out.log_probabilities.argmax(1)), 1)
    mixed, sizes = np.triu(confusions + confusions.T, 1), confusions.sum(1)
    totals = sizes[:, None] + sizes
    return [
        f"Of the {totals[a, b]:,} texts in {labels[a]!r} and {labels[b]!r}, {mixed[a, b]:,} were taken for the other "
        "class. Consider merging the two, or describing them."
        for a, b in np.argwhere(mixed >= np.maximum(FEWEST_CONFUSED, CONFUSED_SHARE * totals))
    ]
