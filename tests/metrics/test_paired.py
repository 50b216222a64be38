import numpy as np
import pytest
from scipy import stats

import nshot
from nshot.metrics.paired import Sampled, holm, p_value
from nshot.metrics.scores import ACCURACY, Clusters

CLUSTERS = Clusters([str(n) for n in range(100)])


def sampled(correct, total=1):
    """`correct` is [seeds, queries]."""
    return Sampled.of(ACCURACY, [np.stack([row, np.full(100, total)], axis=1) for row in correct], CLUSTERS)


def test_eight_errors_fixed_and_none_made_is_mcnemars_exact_p():
    before, after = (sampled([np.arange(100) < right]) for right in (70, 78))
    assert p_value(before, after, True) == p_value(after, before, True) == pytest.approx(0.0078125)


@pytest.mark.parametrize("seeds", [1, 3])
@pytest.mark.parametrize("same_draws", [True, False])
def test_identical_results_give_one(seeds, same_draws):
    result = sampled(np.random.default_rng(0).random((seeds, 100)) < 0.7)
    assert p_value(result, result, same_draws) == 1


def test_single_runs_with_counts_get_the_paired_t_test():
    first, second = np.random.default_rng(0).binomial(10, [[0.7], [0.65]], (2, 100))
    ours = p_value(sampled([first], 10), sampled([second], 10), True)
    assert ours == pytest.approx(stats.ttest_rel(first, second).pvalue, rel=1e-4)


@pytest.mark.parametrize(("seeds", "gap", "least", "most"), [(3, 0, 0, 0.06), (20, 0, 0, 0.06), (20, 0.6, 0.8, 1)])
def test_lucky_support_draws_are_rarely_significant_and_real_gaps_are(seeds, gap, least, most):
    generator, found = np.random.default_rng(0), []
    for _ in range(200):
        queries = generator.normal(0.3, 1, 100)
        first, second = (
            sampled(queries + shift + generator.normal(0, 0.4, (seeds, 1)) + generator.normal(0, 0.5, (seeds, 100)) > 0)
            for shift in (0, gap)
        )
        found.append(p_value(first, second, True) < 0.05)
    assert least <= np.mean(found) <= most


def test_holms_adjustment_on_a_worked_example():
    assert holm(np.array([0.04, 0.01, 0.03, 0.005, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.6])


def test_stored_results_are_tested_on_their_examples_and_corrected_across_languages(prompt, transfer):
    prompt(languages=["en", "de"])
    prompt(languages="en", limit=8)
    transfer()
    tests = nshot.compare(task="mldoc").set_index("language")
    assert tests.index.tolist() == ["de", "en"]
    right = nshot.sql("FROM outcomes JOIN runs USING (run_id) WHERE examples = 24 AND language = 'en'")
    prompted, trained = right.pivot(index="id", columns="method", values="correct").to_numpy().T
    changed = prompted != trained
    assert tests["p"]["en"] == pytest.approx(stats.binomtest(trained[changed].sum(), changed.sum()).pvalue)
    assert tests["p_holm"]["en"] == pytest.approx(2 * tests["p"]["en"])
    assert tests["difference"]["en"] == pytest.approx(100 * (trained.mean() - prompted.mean()))
    assert tests["higher"]["en"].startswith("tiny-bert")


def test_calibrated_results_are_tested_on_their_calibrated_predictions(prompt):
    prompt(shots=[0, 1])
    raw, batch = (nshot.compare(task="mldoc", calibration=name) for name in ("none", "batch"))
    values = nshot.scores(origin="local").query("calibration == 'batch'")["value"]
    assert batch["difference"][0] == pytest.approx(values.max() - values.min())
    assert raw["p"][0] != batch["p"][0]


def test_only_answers_to_the_same_problem_are_paired(toy_data, tiny_gpt, tiny_bert):
    for direction in ("to-english", "from-english"):
        nshot.run(
            method="in-context", task="word-translation", model=tiny_gpt, languages="de", limit=3, direction=direction
        )
    assert nshot.compare(task="word-translation").empty
    for ways in (2, 3):
        nshot.run(
            method="prototypes", task="mldoc", model=tiny_bert, languages="en", shots=[1, 2], ways=ways, episodes=5
        )
    tests = nshot.compare(task="mldoc")
    assert [("2-way" in test.higher, "2-way" in test.lower) for test in tests.itertuples()] == [
        (True, True),
        (False, False),
    ]
