from dataclasses import replace

import pytest

from nshot.dashboard.charts import ablation
from nshot.report import encoders, recommendations
from nshot.report.main_curves import main_curves
from nshot.report.series import calibrated, grouped
from tests.conftest import stored


def contenders(task, language):
    results = [r for r in stored(task=task, language=language) if r.metric == "accuracy"]
    return recommendations.contenders(list(filter(recommendations.can_contend, results)))[0]


@pytest.mark.parametrize(("task", "language"), [("sib200", "sw"), ("xnli", "de"), ("emotion", "en"), ("sst2", "en")])
def test_the_advised_system_beats_the_floor_and_never_gets_worse_with_more_labels(task, language):
    results, before = contenders(task, language), 0
    for budget in (0, 3, 7, 30, 100, 5000):
        advice = recommendations.to_expect(results, budget)
        within = [r for r in results if not r.is_trained and r.supervision.support_size <= budget and r.value > r.floor]
        best = max(within, key=lambda result: result.value, default=None)
        assert (" use " in advice.sentences[0]) == bool(best and best.low > best.floor)
        if within:
            assert advice.named[0].value == max(result.value for result in within) >= before
            assert f"{advice.named[0].value:.1f}" in " ".join(advice.sentences[:2])
            before = advice.named[0].value


def test_every_cell_has_an_answer_that_names_no_system_below_the_floor():
    cells = grouped(filter(recommendations.can_contend, stored()), lambda r: (r.task, r.language, r.metric))
    for cell in cells.values():
        results, _ = recommendations.contenders(cell)
        answers = [recommendations.to_expect(results, 0), *(recommendations.to_reach(results, n) for n in (0, 100))]
        assert all(r.floor is None or r.value > r.floor for answer in answers for r in answer.named)


def test_english_training_data_counts_as_labels_in_english():
    results = contenders("sib200", "en")
    assert "transfer" not in recommendations.to_expect(results, 700).sentences[0]
    said = recommendations.to_expect(results, 1000).sentences
    assert "use transfer" in said[0]
    assert "English training data" not in " ".join(said)


def test_calibrated_prompts_contend():
    assert {result.system.calibration for result in contenders("sst2", "en")} == {"none", "contextual", "batch"}


def test_the_fewest_labels_that_reach_a_score_are_named():
    results = [result for result in contenders("ud-pos", "de") if "bert-base" in result.model]
    ten = next(result for result in results if result.shots == 10)
    assert "took 10 labelled examples" in recommendations.to_reach(results, round(ten.value, 1)).sentences[0]
    assert recommendations.to_reach(results, 100).sentences[0] == "No measured method reaches 100."
    assert recommendations.to_reach(results, 5).sentences[0].startswith("To reach 5 takes no method")


def test_charts_open_on_few_lines_with_every_method_among_them():
    for results in grouped(calibrated(stored(), "none"), lambda r: (r.task, r.language, r.metric)).values():
        measured = [curve[0] for curve in main_curves(results) if not curve[0].is_published]
        assert len(measured) <= 6
        assert {first.system.method for first in measured} == {r.system.method for r in results if not r.is_published}


def test_labse_is_advised_for_swahili_and_not_for_german():
    [sentence] = encoders.advice(encoders.better_encoders(stored()), {"sw", "de"})
    assert sentence.startswith("For texts in Swahili, use the encoder sentence-transformers/LaBSE.")
    assert "Yoruba" in encoders.advice(encoders.better_encoders(stored()), {"und"})[0]
    level = [replace(result, value=50) for result in stored(method="quickfit")]
    assert encoders.advice(encoders.better_encoders(level), {"und"}) == []


def test_the_ablation_covers_the_ten_sets():
    found = ablation.ablations(stored())
    assert len(found) == 10
    assert {one.gain("tuning") for one in found if one.whole.classes > 20} == {0}
