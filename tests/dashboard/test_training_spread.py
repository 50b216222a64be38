from dataclasses import replace

import pytest

from nshot.methods.method import Choice
from nshot.report import training_spread
from tests.conftest import stored


def variant(result, change, *choices):
    return replace(result, value=result.value + change, system=replace(result.system, choices=choices))


def test_a_spread_covers_only_other_seeds_and_the_languages_that_all_of_them_have():
    filters = {"task": "sib200", "method": "transfer", "model": "google-bert/bert-base-multilingual-cased", "shots": 0}
    de, fr, sw = (next(r for r in stored(**filters, language=code) if r.is_headline) for code in ("de", "fr", "sw"))
    seed, frozen = Choice("training_seed", "1", ""), Choice("frozen_layers", "0", "")
    assert not training_spread.spreads([de, fr, sw, variant(de, 9, seed, frozen)])

    [spread] = training_spread.spreads([variant(fr, -3, seed), variant(de, 1, seed), de, fr, sw])
    mean = (de.value + fr.value) / 2
    assert spread.means == pytest.approx([mean, mean - 1])
    assert spread.gaps == pytest.approx([1, 3])
