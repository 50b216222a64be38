import numpy as np
import pytest
from scipy import stats

from nshot.metrics.intervals import pool
from nshot.metrics.scores import ACCURACY, Clusters


def interval(correct, clusters=None):
    """`correct` is [seeds, queries]."""
    units = clusters or Clusters([str(n) for n in range(correct.shape[1])])
    scores = [units.score(ACCURACY, np.stack([row, np.ones(len(row))], axis=1)) for row in correct]
    values, errors = np.array([s.value for s in scores]), np.stack([s.errors for s in scores])
    pooled = pool(np.zeros(len(scores), int), values, errors, np.full(len(scores), units.count))
    return pooled.low[0], pooled.high[0]


@pytest.mark.parametrize("right", [0, 3, 100, 180, 200])
def test_one_run_has_wilsons_interval(right):
    wilson = stats.binomtest(right, 200).proportion_ci(method="wilson")
    assert interval(np.arange(200)[None] < right) == pytest.approx(100 * np.array(wilson), abs=0.1)


def test_queries_of_one_cluster_count_as_one():
    correct = np.arange(100)[None] < 70
    tripled = interval(correct.repeat(3, axis=1), Clusters([str(n // 3) for n in range(300)]))
    assert tripled == pytest.approx(interval(correct))


def test_seeds_that_agree_do_not_narrow_the_query_error():
    correct = np.arange(100)[None] < 70
    assert interval(correct.repeat(10, axis=0)) == pytest.approx(interval(correct))


@pytest.mark.parametrize(("seeds", "seed_spread"), [(3, 0.0), (3, 0.6), (10, 0.3), (20, 0.0), (20, 0.6)])
def test_intervals_cover_the_true_mean(seeds, seed_spread):
    generator, units = np.random.default_rng(0), Clusters([str(n) for n in range(200)])
    truth = 100 * stats.norm.cdf(0.8 / np.sqrt(1 + seed_spread**2 + 0.5**2))
    covered = []
    for _ in range(400):
        queries, draws = generator.normal(0.8, 1, 200), generator.normal(0, seed_spread, (seeds, 1))
        low, high = interval(queries + draws + generator.normal(0, 0.5, (seeds, 200)) > 0, units)
        covered.append(low <= truth <= high)
    assert 0.92 <= np.mean(covered) < 1
