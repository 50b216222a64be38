"""Whether two results on the same queries differ by more than the query sample and the support draws explain."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, stdtrit

from nshot.metrics.scores import ACCURACY, Clusters, Metric

SMALLEST_P = 1e-12


@dataclass(frozen=True)
class Sampled:
    """A result, reduced to what a test needs."""

    values: np.ndarray
    """The score of each seed."""
    deviations: np.ndarray
    """For each cluster, how far leaving it out moves the mean over the seeds."""
    correct: np.ndarray | None
    """Whether each query was answered rightly. It is set only for a single run on independent queries."""

    @classmethod
    def of(cls, metric: Metric, counts: Sequence[np.ndarray], clusters: Clusters) -> "Sampled":
        """Takes each seed's [queries, counts]."""
        values, deviations = zip(*(clusters.jackknife(metric, run) for run in counts), strict=True)
        binary = metric is ACCURACY and len(counts) == 1 and (counts[0][:, 1] == 1).all()
        correct = counts[0][:, 0] == 1 if binary and clusters.count == len(counts[0]) else None
        return cls(np.array(values), np.mean(deviations, axis=0), correct)


def p_value(first: Sampled, second: Sampled, same_draws: bool) -> float:
    """Two-sided. `same_draws` says that the two have the same seeds, and so the same or nested support sets.

    It is McNemar's exact test where that applies. Otherwise it is the level at which the interval of the difference,
    built as in intervals.py, reaches zero.
    """
    if first.correct is not None and second.correct is not None:
        gains, losses = (first.correct & ~second.correct).sum(), (~first.correct & second.correct).sum()
        return min(1.0, 2 * float(bdtr(min(gains, losses), gains + losses, 0.5)))
    draws = [first.values - second.values] if same_draws else [first.values, second.values]
    sources = [(np.square(first.deviations - second.deviations).sum(), len(first.deviations) - 1)]
    sources += [(values.var(ddof=1) / len(values), len(values) - 1) for values in draws if len(values) > 1]
    return p_of(first.values.mean() - second.values.mean(), sources) if len(first.deviations) > 1 else 1.0


def p_of(difference: float, sources: Sequence[tuple[float, int]]) -> float:
    """Takes the variance and the degrees of freedom of each source of error."""
    if abs(difference) < 1e-9:
        return 1.0

    from scipy.optimize import brentq  # imported late, since a page draws its chart before it needs this

    def slack(log_level: float) -> float:
        """Positive while the interval at this level still covers zero."""
        quantile = np.exp(log_level) / 2
        return float(sum(variance * stdtrit(degrees, quantile) ** 2 for variance, degrees in sources) - difference**2)

    if slack(np.log(SMALLEST_P)) <= 0:
        return SMALLEST_P
    return float(np.exp(brentq(slack, np.log(SMALLEST_P), 0, xtol=1e-8)))


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's adjustment: the chance of any false finding among them stays below the level."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.asarray(np.minimum(adjusted, 1)[np.argsort(order)])
