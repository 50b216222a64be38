from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from nshot.example import Example
from nshot.labelling import doubts
from nshot.labelling.corpus import Corpus
from nshot.labelling.fitted import NO_CLASS, fit_with
from nshot.methods.learner import Upcoming
from tests.labelling.clouds import Clouds


def judged(clouds, accuracy=90):
    classifier = fit_with(clouds, clouds, Corpus(clouds.texts))
    verdicts = pd.DataFrame(classifier.verdicts(clouds.queries, accuracy))
    return classifier, verdicts.assign(right=verdicts["prediction"] == [query.label for query in clouds.queries])


@pytest.mark.parametrize("sharpness", [0.05, 30])
def test_probabilities_are_calibrated_whatever_the_scores_scale(sharpness):
    _, verdicts = judged(Clouds(1000, sharpness=sharpness))
    for _, part in verdicts.groupby(verdicts["probability"] < 0.8):
        assert part["probability"].mean() == pytest.approx(part["right"].mean(), abs=0.04)
    assert (verdicts["second_choice"] != verdicts["prediction"]).all()


@pytest.mark.parametrize("accuracy", [90, 97])
def test_the_unmarked_rows_are_as_accurate_as_was_asked_and_no_mark_depends_on_the_batch(accuracy):
    clouds = Clouds(1000)
    classifier, verdicts = judged(clouds, accuracy)
    assert 100 * verdicts["right"].mean() < 88
    assert 100 * verdicts["right"][verdicts["needs_review"].isna()].mean() == pytest.approx(accuracy, abs=2)
    alone = [classifier.verdicts([query], accuracy)[0] for query in clouds.queries[:30]]
    assert alone == classifier.verdicts(clouds.queries, accuracy)[:30]


def test_the_unlabelled_texts_that_it_learnt_from_are_calibrated_too():
    clouds = Clouds(1000)
    familiar = [query.unanswered() for query in clouds.queries]
    clouds.setup = SimpleNamespace(upcoming=Upcoming(unlabelled=familiar))
    verdicts = pd.DataFrame(fit_with(clouds, clouds, Corpus([*clouds.texts, *familiar])).verdicts(familiar))
    right = verdicts["prediction"] == [query.label for query in clouds.queries]
    assert verdicts["probability"].mean() == pytest.approx(right.mean(), abs=0.03)


def test_texts_from_no_class_are_marked_and_few_others():
    clouds = Clouds(300, apart=5)
    clouds.points[-200:] = 5 * np.eye(12)[-1] + np.random.default_rng(0).normal(size=(200, 12))
    is_marked = judged(clouds)[1]["needs_review"] == NO_CLASS
    assert is_marked[-200:].mean() > 0.95
    assert 0.02 < is_marked[:-200].mean() < 0.09


def test_swapped_labels_come_first_with_their_true_label():
    clouds = Clouds(400, apart=5)
    swapped = {n: "abcd"[("abcd".index(clouds.texts[n].label) + 1) % 4] for n in range(0, 400, 20)}
    found = doubts.check(clouds, Corpus(clouds.texts).relabelled(swapped, {})).doubts
    assert len(found) == 400
    assert {doubt.position: doubt.suggestion for doubt in found[:20]} == {n: clouds.texts[n].label for n in swapped}


def test_twin_names_and_a_class_under_two_names_are_pointed_out():
    names = ("Billing", "Biling", "card arrival", "card_arrival", "level 10", "level 11", "delivery", "returns")
    assert [said.split("'")[1:4:2] for said in doubts.alike_names(names)] == [[*names[:2]], [*names[2:4]]]
    clouds = Clouds(200, apart=5, classes=3)
    clouds.labels, clouds.centres = (*"abc", "d"), clouds.centres[[0, 1, 2, 2]]
    texts = [replace(e, label="d") if e.label == "c" and n % 2 else e for n, e in enumerate(clouds.texts)]
    [said] = doubts.check(clouds, Corpus(texts)).twins
    assert "'c' and 'd'" in said


def test_a_repeated_text_that_has_a_label_somewhere_is_not_unlabelled():
    corpus = Corpus([Example(text="a b", label="x"), Example(text="a  b"), Example(text="c"), Example(text="c")])
    assert [example.text for example in corpus.unlabelled.values()] == ["c"]
