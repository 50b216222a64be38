"""Reduces one prediction to counts. Every score, interval and test derives from these."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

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


Columns = Callable[[str], np.ndarray]
"""Gives a field of some outcomes by its name, whether they are objects or stored."""


def columns_of(outcomes: Sequence[Outcome]) -> Columns:
    return lambda name: np.array([getattr(outcome, name) for outcome in outcomes])


def label(gold: str, labels: Sequence[str], log_probabilities: list[float]) -> Outcome:
    prediction = labels[log_probabilities.index(max(log_probabilities))]
    return Outcome(
        gold=gold, prediction=prediction, correct=int(gold == prediction), total=1, log_probabilities=log_probabilities
    )


def labelled(gold: Sequence[str], labels: Sequence[str], scores: np.ndarray, keep: bool = True) -> list[Outcome]:
    """Takes log-probabilities, [queries, labels], with NaN for those that a server did not give."""
    unknown = np.isnan(scores)
    if keep and not unknown.any() and scores.size <= MOST_LOG_PROBABILITIES:
        return [label(true, labels, row) for true, row in zip(gold, scores.tolist(), strict=True)]
    best = np.where(unknown.all(1), -1, np.where(unknown, -np.inf, scores).argmax(1))
    pairs = zip(gold, map([*labels, UNPARSED].__getitem__, best.tolist()), strict=True)
    return [Outcome(gold=true, prediction=found, correct=int(true == found), total=1) for true, found in pairs]


def tags(gold: Sequence[str], prediction: Sequence[str]) -> Outcome:
    correct = sum(a == b for a, b in zip(gold, prediction, strict=True))
    return Outcome(gold=" ".join(gold), prediction=" ".join(prediction), correct=correct, total=len(gold))


def entities(gold: Sequence[str], prediction: Sequence[str]) -> Outcome:
    true, found = set(spans(gold)), set(spans(prediction))
    outcome = tags(gold, prediction)
    outcome.correct, outcome.total, outcome.predicted = len(true & found), len(true), len(found)
    return outcome


def tree(gold: Sequence[tuple[int, str]], prediction: Sequence[tuple[int, str]], gold_tags: Sequence[str]) -> Outcome:
    """A tree is a head and a relation for each word."""
    scored = [(a, b) for a, b, tag in zip(gold, prediction, gold_tags, strict=True) if tag not in UNSCORED_TAGS]
    return Outcome(
        gold=" ".join(f"{head}:{relation}" for head, relation in gold),
        prediction=" ".join(f"{head}:{relation}" for head, relation in prediction),
        correct=sum(a == b for a, b in scored),
        attached=sum(a[0] == b[0] for a, b in scored),
        total=len(scored),
    )
