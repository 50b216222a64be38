"""Scorers against independent tools."""

import random

import numpy as np
import pytest
import sacrebleu
from scipy import stats
from seqeval.metrics import f1_score

from nshot.metrics import outcomes, translation
from nshot.metrics.scores import ACCURACY, METRICS, Clusters
from nshot.metrics.spans import spans, tags_of

TAGS = ["O", "O", "B-PER", "I-PER", "B-LOC", "I-LOC"]


@pytest.mark.parametrize("seed", range(20))
def test_span_f1_agrees_with_seqeval(seed):
    generator = random.Random(seed)
    gold = [generator.choices(TAGS, k=generator.randint(1, 12)) for _ in range(30)]
    predicted = [[tag if generator.random() < 0.7 else generator.choice(TAGS) for tag in tags] for tags in gold]
    ours = METRICS["f1"].value([outcomes.entities(a, b) for a, b in zip(gold, predicted, strict=True)])
    assert ours == pytest.approx(100 * f1_score(gold, predicted))


def test_an_inside_tag_that_continues_nothing_starts_an_entity():
    assert METRICS["f1"].value([outcomes.entities(["B-X", "I-X"], ["I-X", "I-X"])]) == 100


@pytest.mark.parametrize(
    ("tags", "iob2"),
    [("I-PER B-PER", "B-PER B-PER"), ("I-A I-A I-B", "B-A I-A B-B"), ("S-A B-A E-A I-A", "B-A B-A I-A B-A")],
)
def test_iob1_and_bioes_become_iob2(tags, iob2):
    assert tags_of(spans(tags.split()), len(tags.split())) == tuple(iob2.split())


def test_a_score_of_nothing_is_missing_not_zero():
    assert np.isnan(METRICS["f1"].value([outcomes.entities(["O"], ["O"])]))


def test_punctuation_and_symbols_are_left_out_of_attachment_scores():
    gold = [(2, "nsubj"), (0, "root"), (2, "obj"), (2, "punct")]
    predicted = [(2, "nsubj"), (0, "root"), (2, "obj"), (3, "punct")]
    for last, expected in (("PUNCT", 100), ("SYM", 100), ("NOUN", 75)):
        assert METRICS["uas"].value([outcomes.tree(gold, predicted, ["PRON", "VERB", "NOUN", last])]) == expected


@pytest.mark.parametrize("seed", range(5))
def test_attachment_scores_agree_with_a_scorer_over_sets_of_arcs(seed):
    generator = random.Random(seed)

    def tree(length):
        return [(generator.randint(0, 2), generator.choice("ab")) for _ in range(length)]

    lengths = [generator.randint(1, 9) for _ in range(40)]
    sentences = [(tree(n), tree(n), generator.choices(["NOUN", "VERB", "PUNCT", "SYM"], k=n)) for n in lengths]

    def arcs(side, fields):
        return {
            (number, word, *arc[:fields])
            for number, sentence in enumerate(sentences)
            for word, arc in enumerate(sentence[side])
            if sentence[2][word] in ("NOUN", "VERB")
        }

    ours = [outcomes.tree(*sentence) for sentence in sentences]
    for metric, fields in (("uas", 1), ("las", 2)):
        assert METRICS[metric].value(ours) == pytest.approx(
            100 * len(arcs(0, fields) & arcs(1, fields)) / len(arcs(0, fields))
        )


def test_chrf_and_bleu_agree_with_sacrebleu():
    generator = random.Random(0)
    references = [" ".join(generator.choices(["the", "cat", "sat", "on", "mat,"], k=9)) for _ in range(20)]
    guesses = [" ".join(word for word in text.split() if generator.random() < 0.8) for text in references]
    ours = [translation.outcome("x", [r], g, "en", ["chrf", "bleu"]) for r, g in zip(references, guesses, strict=True)]
    assert METRICS["chrf"].value(ours) == pytest.approx(sacrebleu.corpus_chrf(guesses, [references]).score)
    assert METRICS["bleu"].value(ours) == pytest.approx(sacrebleu.corpus_bleu(guesses, [references]).score)


def test_chinese_bleu_splits_characters():
    assert METRICS["bleu"].value(
        [translation.outcome("x", ["今天天气很好"], "今天天气很好", "zh", ["bleu"])]
    ) == pytest.approx(100)
    assert "tok:zh" in translation.signature("bleu", "zh")


def test_a_translation_that_repeats_the_dataset_is_not_stored():
    def stored(prediction):
        return translation.outcome("kuh", ["cow", "cattle"], prediction, "en", []).prediction

    assert [stored("Cattle."), stored("Kuh"), stored("cat")] == [translation.RIGHT, translation.COPIED, "cat"]


def test_the_error_of_an_accuracy_is_its_standard_error():
    correct = np.random.default_rng(0).random(300) < 0.7
    counts = ACCURACY.counts(outcomes.fields_of([outcomes.Outcome(correct=int(c), total=1) for c in correct]))
    score = Clusters([str(n) for n in range(300)]).score(ACCURACY, counts)
    assert np.linalg.norm(score.errors) == pytest.approx(100 * stats.sem(correct))


def test_copies_in_one_cluster_add_no_certainty():
    correct = np.random.default_rng(0).random(100) < 0.7
    counts = np.stack([correct, np.ones(100)], axis=1)
    names = [str(n) for n in range(100)]
    once, thrice = (
        Clusters(names).score(ACCURACY, counts),
        Clusters(names * 3).score(ACCURACY, np.tile(counts, (3, 1))),
    )
    np.testing.assert_allclose(once.errors, thrice.errors)
