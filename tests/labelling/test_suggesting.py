import json
import re

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import nshot
from nshot.cli import app
from nshot.dashboard.charts import outlook as outlook_chart
from nshot.labelling import forecast, random_sample, suggestions
from nshot.labelling.held_out import cross_validate
from tests import toy
from tests.labelling.clouds import Clouds


def labelled_by_suggestion(clouds, rounds, count=25):
    labelled = set()
    for _ in range(rounds):
        batch = {own.content for own in suggestions.suggest(clouds, clouds.corpus(labelled), count)}
        assert len(batch - labelled) == count
        labelled |= batch
    return clouds.corpus(labelled)


def test_after_suggestions_the_interval_covers_the_truth_where_plain_cross_validation_misleads():
    covered, errors, plain_errors = [], [], []
    for seed in range(40):
        clouds = Clouds(500, seed)
        corpus = labelled_by_suggestion(clouds, 3, 50)
        held_out, truth = cross_validate(clouds, corpus), clouds.accuracy(corpus)
        [now] = forecast.scored(corpus, [held_out], random_sample.typical_of_file(corpus)).measured
        covered.append(now.low <= truth <= now.high)
        errors.append(now.value - truth)
        plain_errors.append(100 * held_out.right.mean() - truth)
    assert np.mean(covered) >= 0.9
    assert abs(np.mean(errors)) < 3
    assert np.mean(plain_errors) < -10


@pytest.mark.parametrize("share", [0.05, 0.3, 1])
def test_a_file_that_was_labelled_without_suggestions_is_scored_on_all_its_labels(share):
    clouds = Clouds(400)
    labelled = {example.content for example in clouds.texts[: round(400 * share)]}
    assert random_sample.typical_of_file(clouds.corpus(labelled)) == labelled


def test_suggestions_are_noticed_in_a_small_file_and_a_few_do_not_discard_many_other_labels():
    for seed in range(10):
        corpus = labelled_by_suggestion(Clouds(100, seed), 5, 10)
        assert random_sample.typical_of_file(corpus) == random_sample.labelled_sample(corpus)
    clouds = Clouds(2000)
    labelled = {example.content for example in clouds.texts[:200]}
    labelled |= {own.content for own in suggestions.suggest(clouds, clouds.corpus(labelled), 20)}
    assert random_sample.typical_of_file(clouds.corpus(labelled)) == labelled


@pytest.mark.parametrize(("apart", "fewest", "most"), [(0.5, 75, 100), (3.5, 20, 30)])
def test_a_weak_classifier_asks_for_random_rows_and_a_strong_one_for_hard_ones(apart, fewest, most):
    corpus = labelled_by_suggestion(Clouds(1000, apart=apart), 5, 20)
    assert fewest <= len(random_sample.labelled_sample(corpus)) <= most


def test_skipped_rows_are_not_offered_again_and_the_last_batch_is_short():
    clouds = Clouds(30)
    skipped = {own.content for own in suggestions.suggest(clouds, clouds.corpus(()), 20)}
    rest = suggestions.suggest(clouds, clouds.corpus(()), 20, skipped)
    assert {own.content for own in rest} == {example.content for example in clouds.texts} - skipped


@pytest.mark.parametrize("texts", [30, 200, 5000])
@pytest.mark.parametrize(("before", "now"), [(60, 75), (74, 90.5), (80, 80), (85, 70), (100, 100), (0, 0), (88, 89.5)])
def test_the_sentence_agrees_with_the_chart_for_every_target(before, now, texts):
    outlook = forecast.from_scores(texts, texts, {texts / 5: before, texts * 0.8: now}, abs(now - before) / 100)
    for target in range(2, 101):
        said, traces = outlook.target_sentence(target), outlook_chart.figure(outlook, target)["data"]
        band, line, measured = traces[:3]
        assert [measured["y"][-1], *line["y"]] == sorted([measured["y"][-1], *line["y"]])
        reaching = [x for x, y in zip(line["x"], line["y"], strict=True) if y >= target]
        assert ("been reached" in said) == (target <= measured["y"][-1] and target < 100)
        if "been reached" not in said:
            assert ("out of reach" in said) == (max(band["y"]) < target)
            assert re.findall(r"take about ([\d,]+)", said) == [f"{x:,}" for x in reaching[:1]]


@pytest.mark.parametrize(("before", "now"), [(80, 80), (82, 78)])
def test_a_surely_flat_or_falling_curve_promises_no_high_score(before, now):
    outlook = forecast.from_scores(5000, 5000, {1000: before, 4000: now}, 0.1)
    assert "out of reach" in outlook.target_sentence(90)


def test_few_labels_give_no_score_and_no_forecast():
    clouds = Clouds(100)
    labelled = {example.content for example in clouds.texts[:9]}
    outlook = forecast.outlook_of(clouds, clouds.corpus(labelled), labelled)
    assert "cannot be told yet" in outlook.score_sentence()
    assert "cannot be told yet" in outlook.target_sentence(90)


def test_the_commands_name_rows_as_a_spreadsheet_does(nothing_shipped, tiny_bert):
    file = toy.tickets(count=45, more="qqqq qqqq, Nr. 45;Konto;45")

    def printed(*words):
        done = CliRunner().invoke(app, [*words, "--support", str(file), "--model", tiny_bert, "--format", "json"])
        assert done.exit_code == 0, done.exception
        return json.loads(done.stdout)

    assert printed("suggest", "--count", "5") == [
        {"row": 48, "text": "zzzz zzzz für", "guess": "Rückgabe"},
        {"row": 49, "text": "qqqq qqqq", "guess": "Zahlung"},
    ]
    first = printed("check")[0]
    assert [first[name] for name in ("row", "label", "suggestion")] == [47, "Konto", "Zahlung"]
    measured = [point for point in printed("forecast") if point["kind"] == "measured"]
    assert measured[-1]["value"] == round(100 * 45 / 46, 1)


def test_a_dataframes_rows_are_named_by_its_index(nothing_shipped, tiny_bert):
    frame = pd.DataFrame({"text": [None, "zzzz", "qqqq q"]}, index=[7, 8, 9])
    found = nshot.suggest(frame, labels=["zzzz", "qqqq"], model=tiny_bert)
    assert found.to_numpy().tolist() == [[8, "zzzz", "zzzz"], [9, "qqqq q", "qqqq"]]


def test_the_terminal_goes_from_described_names_to_a_saved_classifier_and_back(nothing_shipped, tmp_path, tiny_bert):
    texts, saved = toy.write("new.txt", "zzzz zzzz\nqqqq\n"), tmp_path / "saved"
    names = ["--labels", "qqqq", "--describe", "A7=zzzz, zzzz", "--model", tiny_bert, "--save", str(saved)]
    for output, words in {"first.csv": names, "second.csv": ["--classifier", str(saved)]}.items():
        done = CliRunner().invoke(app, ["predict", "--queries", str(texts), "--output", str(tmp_path / output), *words])
        assert done.exit_code == 0, done.exception
    assert pd.read_csv(tmp_path / "first.csv")["prediction"].tolist() == ["A7", "qqqq"]
    assert (tmp_path / "first.csv").read_bytes() == (tmp_path / "second.csv").read_bytes()
