from dataclasses import replace

import pytest

import nshot
from nshot.dashboard.charts import bitext
from tests.conftest import stored

MBERT, XLM_R = "google-bert/bert-base-multilingual-cased", "FacebookAI/xlm-roberta-base"
LABSE = "sentence-transformers/LaBSE"


def gains_on(*tasks):
    return bitext.gains(stored(task=list(tasks), origin="shipped"), bitext.BREAKDOWNS["task"])


def mean_abroad(task, model):
    zero_shot = "origin = 'shipped' AND method = 'transfer' AND shots = 0 AND variant = '' AND language <> 'en'"
    return nshot.sql(f"SELECT avg(value) FROM scores WHERE {zero_shot} AND task = '{task}' AND model = '{model}'").iat[
        0, 0
    ]


def test_the_gains_and_their_summary_agree_with_a_query():
    found = gains_on("masakhaner")
    means = {model: mean_abroad("masakhaner", model) for model in (MBERT, XLM_R, LABSE)}
    for model in (XLM_R, LABSE):
        [gain] = found[model].values()
        assert gain.estimate.value == pytest.approx(means[model] - means[MBERT])
    assert f"LaBSE ♠ differs from XLM-R base by {means[LABSE] - means[XLM_R]:+.1f} points" in bitext.summary(found)
    assert "XLM-R base differs from LaBSE" not in bitext.summary(found)


def test_a_row_counts_as_ahead_or_behind_only_if_its_interval_leaves_zero_out():
    [gain] = gains_on("masakhaner")[LABSE].values()
    values = {"far": 5.0, "near": 0.9, "near below": -0.9, "below": -1.1}
    rows = {row: replace(gain, estimate=replace(gain.estimate, value=v, margin=1.0)) for row, v in values.items()}
    assert bitext.summary({LABSE: rows}) == (
        "LaBSE ♠ is clearly ahead of mBERT in 1 of 4 rows, and behind in 1. "
        "Its largest gain is +5.0 points (95% interval +4.0 to +6.0), in the row “far”."
    )
