import random
from collections import Counter

import pytest

from nshot.errors import Skipped
from nshot.example import Example, fingerprint, identified
from nshot.tasks.support import sample_classes, sample_queries, sample_support, without_queries

CLASSES = ("0", "1", "2")
POOL = identified(Example(text=f"text {n}", label="01222"[n % 5]) for n in range(100))


@pytest.mark.parametrize("shots", [1, 2, 20])
def test_every_class_gets_its_shots(shots):
    assert Counter(e.label for e in sample_support(POOL, shots, 0, CLASSES)) == dict.fromkeys(CLASSES, shots)


@pytest.mark.parametrize("classes", [CLASSES, ()])
def test_a_larger_support_set_contains_a_smaller_one(classes):
    one, four, sixteen = (set(sample_support(POOL, shots, 3, classes)) for shots in (1, 4, 16))
    assert one < four < sixteen


def test_the_seed_alone_decides_the_draw():
    state = random.getstate()
    draws = [sample_support(POOL, 4, seed, CLASSES) for seed in range(3)]
    assert len({frozenset(draw) for draw in draws}) == 3
    assert sample_support(POOL[::-1], 4, 2, CLASSES) == draws[2]
    assert random.getstate() == state


def test_demonstrations_are_not_grouped_by_class():
    assert {sample_support(POOL, 4, seed, CLASSES)[-1].label for seed in range(20)} == set(CLASSES)


def test_too_many_shots_names_the_most_there_are():
    with pytest.raises(Skipped, match="'0' has only 20 examples"):
        sample_support(POOL, 21, 0, CLASSES)
    with pytest.raises(Skipped, match="only 100 examples"):
        sample_support(POOL, 101, 0)


def test_query_and_class_samples_are_nested_and_ignore_row_order():
    assert sample_queries(POOL[::-1], 30)[:10] == sample_queries(POOL, 10)
    assert set(sample_classes("abcdefg", 2, 1)) < set(sample_classes("gfedcba", 5, 1))


@pytest.mark.parametrize(
    "leak",
    [
        Example(id="other", cluster="other", text=" the\tquery "),
        Example(id="other", cluster="other", text="The ｑｕｅｒｙ?!"),
        Example(id="other", cluster="other", words=("the", "query", ".")),
        Example(id="q", cluster="other", text="die Frage"),
        Example(id="other", cluster="premise", text="another hypothesis"),
        Example(id="other", cluster="other", text="a synonym", answers=("answer",)),
    ],
)
def test_support_holds_neither_a_query_nor_its_translation(leak):
    query = Example(id="q", cluster="premise", text="the query", answers=("answer",))
    assert without_queries([leak, *POOL], [query]) == POOL


def test_ids_ignore_whitespace_and_row_order_and_repeats_stay():
    rows = [Example(text="a b", label="x"), Example(text="c", label="y"), Example(text="c", label="x")]
    assert identified(rows) == identified(rows[::-1])
    assert len({example.id for example in identified(rows)}) == 3
    assert identified([Example(text=" a\u00a0 b\n")])[0].id == identified(rows[:1])[0].id
    assert fingerprint(identified(rows[:2])) != fingerprint(identified(rows[::2]))


def test_texts_of_punctuation_or_emoji_alone_are_not_copies_of_each_other():
    assert len({Example(text=text).wording for text in (":)", ":(", "😀", "😞", "good 😀", "good 😞")}) == 6
