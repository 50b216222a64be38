"""From counts per example to a score from 0 to 100, with its error due to the query sample."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from nshot.metrics.outcomes import UNPARSED, FieldReader, Outcome, fields_of

ERROR_TERMS = 64


@dataclass(frozen=True)
class Score:
    value: float
    errors: np.ndarray
    """Their squares sum to the score's variance over query samples. For two runs on the same queries, the dot
    product estimates the covariance, so runs can be pooled and compared without reading their examples."""


def _share(totals: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return np.asarray(100 * totals[..., 0] / totals[..., 1])


def _by_sacrebleu(name: str, totals: np.ndarray) -> np.ndarray:
    from nshot.metrics import translation  # sacrebleu is slow to import

    return np.apply_along_axis(translation.score, -1, totals, name)


def _right_of_all(field: FieldReader, right: str = "correct") -> np.ndarray:
    return np.stack([field(right), field("total")], axis=1, dtype=float)


def _span_counts(field: FieldReader) -> np.ndarray:
    return np.stack([2 * field("correct"), field("total") + field("predicted")], axis=1, dtype=float)


def _macro_f1_counts(field: FieldReader) -> np.ndarray:
    """The mean F1 of the classes that occur, plus each example's influence on it. Those sum to zero.

    So their mean is the score and their spread its error, without a count for every example and class.
    """
    names, numbers = np.unique(np.concatenate([field("gold"), field("prediction")]), return_inverse=True)
    true, found = np.split(numbers, 2)
    sizes, real = np.bincount(numbers), names != UNPARSED
    f1 = 2 * np.bincount(true[true == found], minlength=len(names)) / sizes
    influence = ((2 * (true == found) - f1[true]) / sizes[true] - f1[found] / sizes[found]) / real.sum()
    return np.stack([f1[real].mean() + len(true) * influence, np.ones(len(true))], axis=1)


@dataclass(frozen=True)
class Metric:
    title: str
    explanation: str = ""
    counts: Callable[[FieldReader], np.ndarray] = _right_of_all
    """Reduces outcomes to [examples, counts]."""
    from_totals: Callable[[np.ndarray], np.ndarray] = _share
    """Scores each row of summed counts. It gives NaN where there is nothing to score."""

    def value(self, outcomes: Sequence[Outcome]) -> float:
        return float(self.from_totals(self.counts(fields_of(outcomes)).sum(0)))


ACCURACY = Metric("Accuracy", "Accuracy is the share of right answers.")
METRICS = {
    "accuracy": ACCURACY,
    "macro_f1": Metric(
        "Macro F1",
        "Macro F1 is the mean of the classes' F1, so a rare class counts as much as a common one.",
        _macro_f1_counts,
    ),
    "f1": Metric(
        "F1", "On named entities, F1 counts an entity only if its type and both its ends are right.", _span_counts
    ),
    "las": Metric("LAS", "LAS is the share of words with the right head and relation."),
    "uas": Metric("UAS", "UAS is the share of words with the right head.", partial(_right_of_all, right="attached")),
    "chrf": Metric(
        "chrF",
        "chrF measures the character sequences shared with the reference.",
        lambda field: field("chrf").astype(float),
        partial(_by_sacrebleu, "chrf"),
    ),
    "bleu": Metric(
        "BLEU",
        "BLEU measures the word sequences shared with the reference.",
        lambda field: field("bleu").astype(float),
        partial(_by_sacrebleu, "bleu"),
    ),
}


def get_metric(name: str) -> Metric:
    """An imported score may have a metric of its own. Its examples are then right or wrong."""
    return METRICS.get(name) or Metric(name)


class Clusters:
    """The independent units of a query set. The jackknife leaves out one at a time."""

    def __init__(self, names: Sequence[str]) -> None:
        distinct, self._index = np.unique(names, return_inverse=True)
        self.count = len(distinct)
        hashes = b"".join(hashlib.blake2b(name.encode(), digest_size=ERROR_TERMS // 8).digest() for name in distinct)
        self._signs = np.unpackbits(np.frombuffer(hashes, np.uint8)).reshape(self.count, ERROR_TERMS) * 2.0 - 1

    def jackknife(self, metric: Metric, counts: np.ndarray) -> tuple[float, np.ndarray]:
        """The score, and a deviation per cluster. Their squares sum to the score's variance."""
        sums = np.zeros((self.count, counts.shape[1]))
        np.add.at(sums, self._index, counts)
        value = float(metric.from_totals(sums.sum(0)))
        left_out = np.nan_to_num(metric.from_totals(sums.sum(0) - sums), nan=value)
        return value, (left_out - left_out.mean()) * np.sqrt((self.count - 1) / self.count)

    def score(self, metric: Metric, counts: np.ndarray) -> Score:
        value, deviations = self.jackknife(metric, counts)
        errors = deviations @ self._signs  # a random projection, with signs fixed by each cluster's id
        return Score(value, errors * np.linalg.norm(deviations) / (np.linalg.norm(errors) or 1))
