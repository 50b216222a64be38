"""Reduces one prediction to counts. Every score, interval and test derives from these."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from nshot.metrics.spans import spans

RIGHT, COPIED = "<reference>", "<query>"
"""Stored in place of a translation that repeats the dataset's own text."""
UNPARSED = "<unparsed>"
"""Stored where a server's answer names no label."""
MOST_LOG_PROBABILITIES = 2_000_000
"""A run with more keeps its predictions only."""
UNSCORED_TAGS = frozenset({"PUNCT", "SYM"})
"""Wu and Dredze leave these words out of attachment scores."""


@dataclass(slots=True, kw_only=True)
class Outcome:
    id: str = ""
    cluster: str = ""
    gold: str | None = None
    prediction: str | None = None
    correct: int
    """Right answers, tags or spans; in parsing, words with the right head and relation."""
    total: int
    """Answers, scored words or true spans."""
    predicted: int | None = None
    """Predicted spans."""
    attached: int | None = None
    """Words with the right head."""
    chrf: list[int] | None = None
    bleu: list[int] | None = None
    log_probabilities: list[float] | None = None
    demonstrations: int | None = None
    """Set where the query was so long that it got fewer demonstrations than the support set has."""


FieldReader = Callable[[str], np.ndarray]
"""Gives a field of some outcomes by its name, whether they are objects or stored."""


def fields_of(outcomes: Sequence[Outcome]) -> FieldReader:
    return lambda name: np.array([getattr(outcome, name) for outcome in outcomes])


def labelled(gold: Sequence[str], labels: Sequence[str], scores: np.ndarray, keep: bool = True) -> list[Outcome]:
    """Takes log-probabilities, [queries, labels], with NaN for those that a server did not give. `keep` stores them."""
    unknown = np.isnan(scores)
    best = np.where(unknown.all(1), -1, np.where(unknown, -np.inf, scores).argmax(1))
    predictions = map([*labels, UNPARSED].__getitem__, best.tolist())
    kept = scores.tolist() if keep and not unknown.any() and scores.size <= MOST_LOG_PROBABILITIES else repeat(None)
    return [
        Outcome(gold=true, prediction=found, correct=int(true == found), total=1, log_probabilities=row)
        for true, found, row in zip(gold, predictions, kept, strict=False)
    ]


def tags(gold: Sequence[str], prediction: Sequence[str]) -> Outcome:
    correct = sum(a == b for a, b in zip(gold, prediction, strict=True))
    return Outcome(gold=" ".join(gold), prediction=" ".join(prediction), correct=correct, total=len(gold))


def entities(gold: Sequence[str], prediction: Sequence[str]) -> Outcome:
    true, found = set(spans(gold)), set(spans(prediction))
    outcome = tags(gold, prediction)
    outcome.correct, outcome.total, outcome.predicted = len(true & found), len(true), len(found)
    return outcome


def arcs(tree: Sequence[tuple[int, str]]) -> list[str]:
    """Each word's head and relation, as a result file holds them."""
    return [f"{head}:{relation}" for head, relation in tree]


def tree(gold: Sequence[tuple[int, str]], prediction: Sequence[tuple[int, str]], gold_tags: Sequence[str]) -> Outcome:
    """A tree is a head and a relation for each word."""
    scored = [(a, b) for a, b, tag in zip(gold, prediction, gold_tags, strict=True) if tag not in UNSCORED_TAGS]
    return Outcome(
        gold=" ".join(arcs(gold)),
        prediction=" ".join(arcs(prediction)),
        correct=sum(a == b for a, b in scored),
        attached=sum(a[0] == b[0] for a, b in scored),
        total=len(scored),
    )
