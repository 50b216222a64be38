"""95% intervals for a mean over seeds. They cover both the query sample and the support draw."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit


@dataclass(frozen=True)
class Pooled:
    """An entry per group of runs."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    sd: np.ndarray
    """Between the seeds."""
    seeds: np.ndarray


def pool(groups: np.ndarray, values: np.ndarray, errors: np.ndarray, clusters: np.ndarray) -> Pooled:
    """Takes, for each run, its group's number from 0, its score, its error terms and its count of query clusters."""
    order = np.argsort(groups, kind="stable")
    seeds = np.bincount(groups)
    starts = np.cumsum(seeds) - seeds
    mean = np.bincount(groups, values) / seeds
    units = np.minimum.reduceat(clusters[order], starts)
    query_variance = np.square(np.add.reduceat(errors[order], starts) / seeds[:, None]).sum(1)
    with np.errstate(invalid="ignore", divide="ignore"):
        seed_variance = np.bincount(groups, np.square(values - mean[groups])) / (seeds - 1)
    # Each source of error gets its own t quantile (Banerjee 1961), which is safe even with two or three seeds.
    squared_margin = _t(units - 1) ** 2 * query_variance + np.nan_to_num(_t(seeds - 1) ** 2 * seed_variance / seeds)
    low, high = wilson(mean / 100, squared_margin / 100**2, units)
    return Pooled(mean, 100 * low, 100 * high, np.sqrt(seed_variance), seeds)


def _t(degrees: np.ndarray) -> np.ndarray:
    distinct, index = np.unique(degrees, return_inverse=True)
    return np.asarray(stdtrit(distinct, 0.975)[index])


def wilson(share: np.ndarray, squared_margin: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's interval at the sample size that the margin implies. It stays in range, and 0 of n is not certain."""
    spread = np.clip(share * (1 - share), 0, None)
    with np.errstate(invalid="ignore", divide="ignore"):
        k = np.where(squared_margin * spread < 1e-18, 1.96**2 / units, squared_margin / spread)
    centre, margin = (share + k / 2) / (1 + k), np.sqrt(k * spread + k**2 / 4) / (1 + k)
    return np.clip(centre - margin, 0, share), np.clip(centre + margin, share, 1)
