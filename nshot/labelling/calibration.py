"""Labels new texts from all the labelled ones, with probabilities that cross-validation has calibrated."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from nshot.tasks import Example
from nshot.tasks.own.data import FOLDS, fold_numbers, with_ids

Classifier = Callable[[Sequence[Example], Sequence[Example], Sequence[str]], np.ndarray]
"""From a support set, queries and labels to log-probabilities, [queries, labels]."""
QUERIES_AT_ONCE = 20_000


@dataclass(frozen=True)
class Labelled:
    predictions: list[tuple[str, float]]
    """Each query's label, and the chance that it is right."""
    remark: str


def label(classify: Classifier, support: Sequence[Example], queries: Sequence[Example]) -> Labelled:
    support = with_ids(support)
    labels = sorted({example.label for example in support})
    scores, gold = _held_out(classify, support, labels)
    if usable := len(gold):
        sharpness = _sharpness(scores, gold)
        remark = f"The probabilities are calibrated by cross-validation on {usable:,} labelled rows."
    else:
        sharpness, remark = 1.0, "With one example of each class, the probabilities could not be calibrated."
    predictions = []
    for start in range(0, len(queries), QUERIES_AT_ONCE):
        rows = log_softmax(sharpness * classify(support, queries[start : start + QUERIES_AT_ONCE], labels), axis=1)
        predictions += [(labels[row.argmax()], round(float(np.exp(row.max())), 4)) for row in rows]
    return Labelled(predictions, remark)


def _held_out(classify: Classifier, support: list[Example], labels: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The scores and true classes of the rows whose class the other folds have."""
    folds = fold_numbers(support)
    scores, gold = [np.empty((0, len(labels)))], []
    for fold in range(FOLDS):
        rest = [example for example, own in zip(support, folds, strict=True) if own != fold]
        known = {example.label for example in rest}
        if held := [e for e, own in zip(support, folds, strict=True) if own == fold and e.label in known]:
            scores.append(classify(rest, held, labels))
            gold += [labels.index(example.label) for example in held]
    return np.concatenate(scores), np.array(gold, int)


def _sharpness(scores: np.ndarray, gold: np.ndarray) -> float:
    """Temperature scaling (Guo et al. 2017). As in Platt's, the targets allow for one error that was not seen."""
    possible = np.isfinite(scores)
    doubt = 1 / (len(gold) + 2)
    targets = doubt * possible / possible.sum(1, keepdims=True)
    targets[np.arange(len(gold)), gold] += 1 - doubt

    def loss(log_sharpness: float) -> float:
        return float(-(targets[possible] * log_softmax(np.exp(log_sharpness) * scores, axis=1)[possible]).sum())

    return float(np.exp(minimize_scalar(loss, bounds=(-10, 8), method="bounded").x))
