"""From counts per example to a score from 0 to 100, with its error due to the query sample."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nshot.metrics.outcomes import UNPARSED, Columns, Outcome, columns_of

ERROR_TERMS = 64


@dataclass(frozen=True)
class Score:
    value: float
    errors: np.ndarray
    """Their squares sum to the score's variance over query samples. For two runs on the same queries, the dot
    product estimates the covariance, so runs can be pooled and compared without reading their examples."""


def counts_of(metric: str, outcomes: Sequence[Outcome]) -> np.ndarray:
    return counts_from(metric, columns_of(outcomes))


def counts_from(metric: str, column: Columns) -> np.ndarray:
    """[examples, counts]"""
    if metric in ("chrf", "bleu"):
        return column(metric).astype(float)
    if metric == "macro_f1":
        return _macro_f1_counts(column("gold"), column("prediction"))
    if metric == "f1":
        return np.stack([2 * column("correct"), column("total") + column("predicted")], axis=1, dtype=float)
    return np.stack([column("attached" if metric == "uas" else "correct"), column("total")], axis=1, dtype=float)


def _macro_f1_counts(gold: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    """The mean F1 of the classes that occur, plus each example's influence on it. Those sum to zero.

    So their mean is the score and their spread its error, without a count for every example and class.
    """
    names, numbers = np.unique(np.concatenate([gold, prediction]), return_inverse=True)
    true, found = np.split(numbers, 2)
    sizes, real = np.bincount(numbers), names != UNPARSED
    f1 = 2 * np.bincount(true[true == found], minlength=len(names)) / sizes
    influence = ((2 * (true == found) - f1[true]) / sizes[true] - f1[found] / sizes[found]) / real.sum()
    return np.stack([f1[real].mean() + len(gold) * influence, np.ones(len(gold))], axis=1)


def from_totals(metric: str, totals: np.ndarray) -> np.ndarray:
    """Scores each row of summed counts. NaN where there is nothing to score."""
    if metric in ("chrf", "bleu"):
        from nshot.metrics import translation  # sacrebleu is slow to import

        return np.apply_along_axis(translation.score, -1, totals, metric)
    with np.errstate(invalid="ignore"):
        return np.asarray(100 * totals[..., 0] / totals[..., 1])


def value_of(metric: str, outcomes: Sequence[Outcome]) -> float:
    return float(from_totals(metric, counts_of(metric, outcomes).sum(0)))


class Clusters:
    """The independent units of a query set. The jackknife leaves out one at a time."""

    def __init__(self, names: Sequence[str]) -> None:
        distinct, self._index = np.unique(names, return_inverse=True)
        self.count = len(distinct)
        hashes = b"".join(hashlib.blake2b(name.encode(), digest_size=ERROR_TERMS // 8).digest() for name in distinct)
        self._signs = np.unpackbits(np.frombuffer(hashes, np.uint8)).reshape(self.count, ERROR_TERMS) * 2.0 - 1

    def jackknife(self, metric: str, counts: np.ndarray) -> tuple[float, np.ndarray]:
        """The score, and a deviation per cluster. Their squares sum to the score's variance."""
        sums = np.zeros((self.count, counts.shape[1]))
        np.add.at(sums, self._index, counts)
        value = float(from_totals(metric, sums.sum(0)))
        left_out = np.nan_to_num(from_totals(metric, sums.sum(0) - sums), nan=value)
        return value, (left_out - left_out.mean()) * np.sqrt((self.count - 1) / self.count)

    def score(self, metric: str, counts: np.ndarray) -> Score:
        value, deviations = self.jackknife(metric, counts)
        errors = deviations @ self._signs  # a random projection, with signs fixed by each cluster's id
        return Score(value, errors * np.linalg.norm(deviations) / (np.linalg.norm(errors) or 1))
