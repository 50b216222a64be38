import re

import numpy as np
import plotly.graph_objects as go
import pytest

import nshot
from nshot.dashboard.charts import curves, differences, style
from nshot.dashboard.tables import comparison, paper_table, sheet
from nshot.report import series
from nshot.store.catalogue import open_catalogue
from tests import tiny, toy


@pytest.fixture(scope="module")
def scores():
    return series.annotated(nshot.scores(origin=["published", "shipped"]))


def zero_shot_blocks(scores, tasks, metric):
    rows = scores[scores["task"].isin(tasks) & (scores["metric"] == metric)]
    return comparison.blocks_of(series.headline(rows[rows["setting"] == "zero-shot-transfer"]))


def uncalibrated(scores):
    return series.calibrated(series.annotated(scores), "none")


def html(blocks):
    return sheet.to_html(paper_table.sheet_of(blocks, open_catalogue().sources))


def test_the_best_is_bold_and_the_second_underlined_as_in_the_paper(scores):
    table = html(zero_shot_blocks(scores[scores["source"] == "wu2019"], ["xnli"], "accuracy"))
    assert re.search(r"XLM \(MLM\+TLM\) ♠†◊</td><td[^>]*><b>75\.1</b>", table)
    assert re.search(r"XLM \(MLM\) †◊</td><td[^>]*><u>71\.5</u>", table)
    assert 'href="https://arxiv.org/abs/1904.09077"' in table


def test_differences_are_taken_language_by_language(scores):
    [block] = zero_shot_blocks(scores[scores["source"] == "wu2019"], ["xnli"], "accuracy")
    baseline = differences.default_baseline(block.rows)
    rivals = differences.default_rivals(block.rows, baseline)
    assert [row.first.model for row in (baseline, *rivals)] == ["mBERT", "XLM (MLM+TLM)", "XLM (MLM)", "LASER"]
    chart = go.Figure(differences.figure(baseline, rivals, style.Palette(scores)))
    by_language = {
        chart.layout.xaxis.ticktext[round(x)]: y for x, y in zip(chart.data[0].x, chart.data[0].y, strict=True)
    }
    assert by_language["Swahili"] == pytest.approx(68.4 - 50.4)


def test_a_sample_is_not_ranked_against_the_full_split(prompt):
    prompt()
    prompt(limit=8)
    blocks = comparison.blocks_of(uncalibrated(nshot.scores(origin="local")))
    assert [[row.ranks for row in block.rows] for block in blocks] == [[{}], [{}]]
    assert "Scored on 8 of the 24 test examples." in html(blocks)


def test_a_models_name_stays_text(prompt):
    rows = series.annotated(prompt().assign(model="<img src=x>"))
    assert "<img" not in html(comparison.blocks_of(rows))
    assert "<img" not in str(curves.figure(rows, ["en"], style.Palette(rows), "")["data"][0]["name"])


def test_a_curve_has_its_scores_intervals_and_floor(prompt):
    rows = uncalibrated(prompt(shots=[0, 1, 2], seeds=[0, 1]))
    curve, floor = go.Figure(curves.figure(rows, ["en"], style.Palette(rows), "")).data
    assert list(curve.y) == rows["value"].tolist()
    assert list(np.add(curve.y, curve.error_y.array)) == pytest.approx(rows["high"].tolist())
    assert (floor.name, floor.y) == ("Majority class", (25, 25))


def test_two_revisions_of_a_model_never_share_a_curve(prompt, tmp_path):
    for scale in (0.1, 0.2):
        folder = tiny.language_model(tmp_path / str(scale) / "final", "gpt2", initializer_range=scale)
        prompt(model=folder, languages=["en", "de"], shots=[0, 1, 2], limit=4)
    rows = uncalibrated(nshot.scores(origin="local"))
    assert rows.groupby("curve")["revision"].agg(["size", "nunique"]).to_numpy().tolist() == [[6, 1], [6, 1]]


def test_a_result_on_changed_data_leaves_the_shipped_curve_whole(prompt):
    prompt(shots=[0, 1, 2])
    nshot.publish()
    toy.write("mldoc/english.test", "CCAT\ta\nECAT\tb\n")
    prompt(shots=[0, 1, 2])
    rows = series.annotated(nshot.scores(origin=["local", "shipped"]))
    assert set(zip(rows["origin"], rows["edition"], strict=True)) == {("shipped", ""), ("local", "other data 1")}


@pytest.mark.parametrize(
    ("task", "metric", "dataset"), [("sentence-translation", "bleu", "WMT"), ("conll", "f1", "MSRA")]
)
def test_a_published_score_on_another_dataset_says_so(scores, task, metric, dataset):
    table = html(comparison.blocks_of(scores[(scores["task"] == task) & (scores["metric"] == metric)]))
    assert f"Scored on {dataset}" in table.partition('class="sheet-notes"')[2]
