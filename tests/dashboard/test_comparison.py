import re
from dataclasses import replace

import numpy as np
import plotly.graph_objects as go
import pytest

import nshot
from nshot.dashboard.charts import curves, differences, sizes, style
from nshot.dashboard.tables import comparison, paper_table
from nshot.export.html import to_html
from nshot.models.known import facts
from nshot.report import series
from tests import tiny, toy
from tests.conftest import stored


@pytest.fixture
def scores():
    return stored(origin=["published", "shipped"])


def papers_xnli_blocks():
    results = stored(origin="published", task="xnli")
    wanted = [r for r in results if (r.system.source, r.supervision.setting) == ("wu2019", "zero-shot-transfer")]
    return comparison.blocks_of(wanted)


def uncalibrated():
    return series.calibrated(stored(origin="local"), "none")


def html(blocks):
    return to_html(paper_table.sheet_of(blocks))


def test_the_best_is_bold_and_the_second_underlined_as_in_the_paper():
    table = html(papers_xnli_blocks())
    assert re.search(r"XLM \(MLM\+TLM\) ♠†◊</td><td[^>]*><b>75\.1</b>", table)
    assert re.search(r"XLM \(MLM\) †◊</td><td[^>]*><u>71\.5</u>", table)
    assert 'href="https://arxiv.org/abs/1904.09077"' in table


def test_differences_are_taken_language_by_language(scores):
    [block] = papers_xnli_blocks()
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
    blocks = comparison.blocks_of(uncalibrated())
    assert [[row.ranks for row in block.rows] for block in blocks] == [[{}], [{}]]
    assert "Scored on 8 of the 24 test examples." in html(blocks)


def test_a_models_name_stays_text(prompt):
    prompt()
    rows = [replace(result, system=replace(result.system, model="<img src=x>")) for result in uncalibrated()]
    assert "<img" not in html(comparison.blocks_of(rows))
    assert "<img" not in str(curves.figure(rows, ["en"], style.Palette(rows), "")["data"][0]["name"])


def test_a_curve_has_its_scores_intervals_and_floor(prompt):
    prompt(shots=[0, 1, 2], seeds=[0, 1])
    rows = uncalibrated()
    curve, floor = go.Figure(curves.figure(rows, ["en"], style.Palette(rows), "")).data
    assert list(curve.y) == [result.value for result in rows]
    assert list(np.add(curve.y, curve.error_y.array)) == pytest.approx([result.high for result in rows])
    assert (floor.name, floor.y) == ("Always giving the commonest label", (25, 25))


def test_two_revisions_of_a_model_never_share_a_curve(prompt, tmp_path):
    for scale in (0.1, 0.2):
        folder = tiny.language_model(tmp_path / str(scale) / "final", "gpt2", initializer_range=scale)
        prompt(model=folder, languages=["en", "de"], shots=[0, 1, 2], limit=4)
    rows = uncalibrated()
    assert [(len(own), len({r.system.revision for r in own})) for own in series.curves_of(rows)] == [(6, 1), (6, 1)]


def test_a_result_on_changed_data_leaves_the_shipped_curve_whole(prompt):
    prompt(shots=[0, 1, 2])
    nshot.publish()
    toy.write("mldoc/english.test", "CCAT\ta\nECAT\tb\n")
    prompt(shots=[0, 1, 2])
    rows = nshot.scores(origin=["local", "shipped"])
    assert set(zip(rows["origin"], rows["edition"], strict=True)) == {("shipped", ""), ("local", "2 rows")}


@pytest.mark.parametrize(
    ("task", "metric", "dataset"), [("sentence-translation", "bleu", "WMT"), ("conll", "f1", "MSRA")]
)
def test_a_published_score_on_another_dataset_says_so(scores, task, metric, dataset):
    table = html(comparison.blocks_of([r for r in scores if (r.task, r.metric) == (task, metric)]))
    assert f"Scored on {dataset}" in table.partition('class="sheet-notes"')[2]


def test_the_ids_of_rows_in_shared_links_keep_their_meaning():
    rows = comparison.rows_by_id(comparison.blocks_of(stored(task="xnli")))
    assert rows["wu2019~xnli~LASER~transfer~0"].first.model == "LASER"
    ours = rows["measured~xnli~google-bert/bert-base-multilingual-cased~transfer~sample1500~train21511~16~per-class"]
    assert (ours.first.system.method, ours.first.shots) == ("transfer", 16)


def test_no_two_systems_of_a_task_look_alike(scores):
    palette = style.Palette(scores)
    for results in series.grouped(scores, lambda result: result.task).values():
        markers = {(r.system.method, facts(r.model).name): palette.marker(r) for r in results}
        looks = [(marker["color"], marker["symbol"].removesuffix("-open")) for marker in markers.values()]
        assert len(set(looks)) == len(looks)
        systems = list({(r.system.method, facts(r.model).name): r for r in results}.values())
        for start in range(len(systems)):
            shown = systems[start : start + len(style.COLOURS)]
            assert len({palette.for_chart(shown).marker(r)["color"] for r in shown}) == len(shown)


@pytest.mark.parametrize(("task", "other", "dataset"), [("sib200", "mldoc", "MLDoc"), ("uner", "conll", "CoNLL")])
def test_rows_of_another_dataset_carry_its_name_and_are_not_the_default_comparison(task, other, dataset):
    blocks = comparison.blocks_of(series.headline(stored(task=[task, other])))
    rows = [row for block in blocks for row in block.rows]
    for row, line in zip(rows, paper_table.sheet_of(blocks, task=task).lines, strict=True):
        assert (f"on {dataset}" in line.cells[0].text) == (row.first.task == other)
        assert (f"on {dataset}" in differences.name(row, task)) == (row.first.task == other)
    baseline = differences.default_baseline(rows, task)
    assert {row.first.task for row in (baseline, *differences.default_rivals(rows, baseline))} == {task}


def test_a_line_by_model_size_is_named_for_its_own_family():
    results = stored(task="xnli", language="sw")
    lines = sizes.figure(sizes.with_sizes(results), style.Palette(results), 3)["data"]
    published = [line for line in lines if "published" in line["name"]]
    assert {line["name"].split(",")[0] for line in published} >= {"BLOOM", "XGLM"}
    assert all(text.startswith(line["name"].split(",")[0]) for line in published for text in line["hovertext"])
