"""Intervals and tests for a weighted sum of results, such as a mean over languages, or a difference of two means."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from nshot.metrics.paired import p_of
from nshot.metrics.scores import ERROR_TERMS


@dataclass(frozen=True)
class Sketch:
    """What a result's summary says about its errors. No example has to be read for it."""

    seeds: tuple[int, ...]
    values: np.ndarray
    """The score of each seed."""
    errors: np.ndarray
    """The mean of the seeds' error terms."""
    clusters: int


@dataclass(frozen=True)
class Estimate:
    value: float
    margin: float
    """Half of its 95% interval."""
    sources: tuple[tuple[float, int], ...]
    """The variance and the degrees of freedom of each source of error."""

    @property
    def low(self) -> float:
        return self.value - self.margin

    @property
    def high(self) -> float:
        return self.value + self.margin

    @property
    def p(self) -> float:
        """The two-sided p-value against 0."""
        return p_of(self.value, self.sources)


def estimate(terms: Sequence[tuple[float, Sketch]]) -> Estimate:
    """Takes weights and results. The languages are fixed, and only the queries and the support sets are samples.

    Error terms are signed by the queries' ids, so those of shared or translated queries cancel or add up rightly.
    Results with the same seeds are paired by seed, and others count as independent.
    """
    errors = sum(weight * sketch.errors for weight, sketch in terms)
    degrees = max(1, min(ERROR_TERMS, *(sketch.clusters - 1 for _, sketch in terms)))
    sources = [(float(np.square(errors).sum()), degrees)]
    by_seeds: dict[tuple[int, ...], np.ndarray] = defaultdict(lambda: np.zeros(1))
    for weight, sketch in terms:
        by_seeds[sketch.seeds] = by_seeds[sketch.seeds] + weight * sketch.values
    sources += [(float(own.var(ddof=1) / len(own)), len(own) - 1) for own in by_seeds.values() if len(own) > 1]
    margin = np.sqrt(sum(variance * stdtrit(count, 0.975) ** 2 for variance, count in sources))
    return Estimate(float(sum(own.mean() for own in by_seeds.values())), float(margin), tuple(sources))
