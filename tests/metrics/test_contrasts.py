import numpy as np
import pytest

from nshot.metrics.contrasts import Sketch, estimate
from nshot.metrics.scores import ACCURACY, Clusters
from nshot.store.averages import gain_of, mean_of
from nshot.store.significance import p_value
from tests.conftest import stored

QUERIES, LANGUAGES, SEEDS = 150, 6, 5


def sketch(right, clusters):
    scores = [clusters.score(ACCURACY, np.stack([own, np.ones(QUERIES)], 1)) for own in right]
    values, errors = np.array([s.value for s in scores]), np.mean([s.errors for s in scores], 0)
    return Sketch(tuple(range(len(right))), values, errors, QUERIES)


@pytest.mark.parametrize("parallel", [True, False])
def test_the_intervals_of_a_mean_and_of_a_gain_cover_the_truth_without_much_to_spare(parallel):
    """Two systems share each query's difficulty and each seed's luck. So do the languages, if they are parallel."""
    generator, means, gains = np.random.default_rng(0), [], []
    for trial in range(150):
        hard, luck = generator.uniform(-0.3, 0.3, (LANGUAGES, QUERIES)), generator.normal(0, 0.02, (SEEDS, 1))
        ours, theirs = [], []
        for language in [0] * LANGUAGES if parallel else range(LANGUAGES):
            clusters = Clusters([f"{trial} {language} {query}" for query in range(QUERIES)])
            for level, sketches in ((0.6, ours), (0.5, theirs)):
                sketches.append(sketch(generator.random((SEEDS, QUERIES)) < level + hard[language] + luck, clusters))
        weighted = [(1 / LANGUAGES, own) for own in ours]
        means.append(estimate(weighted))
        gains.append(estimate(weighted + [(-1 / LANGUAGES, own) for own in theirs]))
    for found, truth in ((means, 60), (gains, 10)):
        assert np.mean([own.low <= truth <= own.high for own in found]) >= 0.92
        assert np.mean([own.margin for own in found]) < 4 * np.std([own.value for own in found])


def test_a_mean_of_zeros_is_not_certain():
    zeros = [result for result in stored(task="word-translation", shots=0) if result.value == 0][:2]
    assert mean_of(zeros).high > 1


def test_in_one_language_it_agrees_with_the_stored_interval_and_the_test_on_examples():
    cell = stored(task="ud-pos", language="de", model="google-bert/bert-base-multilingual-cased", shots=[1, 5])
    fewer, more = cell
    mean = mean_of([more])
    assert (mean.value, mean.low, mean.high) == pytest.approx((more.value, more.low, more.high), abs=0.1)
    gain = gain_of([more], [fewer]).estimate
    assert gain.value == pytest.approx(more.value - fewer.value)
    assert np.log10(gain.p) == pytest.approx(np.log10(p_value(more, fewer)), abs=0.3)
