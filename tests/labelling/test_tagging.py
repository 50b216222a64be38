import json

import pytest

import nshot
from nshot.dashboard.your_data.tagging import highlighted
from nshot.formats.words import words_of
from nshot.methods.transfer.trained import trained_taggers
from tests import tiny, toy


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Anna's fee (3.50) isn't due.", "Anna 's fee ( 3.50 ) isn't due ."),
        ("Anna住在北京。", "Anna 住 在 北 京 。"),
        ("नमस्ते दिल्ली।", "नमस्ते दिल्ली ।"),
        (
            "'Anna' Paris—London/Rome… l'Italie Jean-Luc O'Neil",
            "' Anna ' Paris — London / Rome … l' Italie Jean-Luc O'Neil",
        ),
    ],
)
def test_words_are_found_at_their_places(text, words):
    assert [text[word.start : word.end] for word in words_of(text)] == words.split()


def test_tagged_sentences_tag_raw_text_with_the_offsets_of_its_cells(nothing_shipped, tmp_path):
    model = tiny.encoder(tmp_path / "deeper", "bert", num_hidden_layers=3)
    sentences = ["a O\nZ B-PER\nb O\nQ B-LOC\n", "Q B-LOC\nb O\na O\nZ B-PER\n", "Z B-PER\na O\nQ B-LOC\nb O\n"]
    support = toy.write("mine.conll", "\n".join(f"{own}{n} O\n" for n in range(10) for own in sentences * 40))
    queries = toy.write("new.jsonl", '{"id": 1, "text": "  b Z  a Q"}\n{"id": 2, "text": "a b"}')
    nshot.predict(support, queries, tmp_path / "out.jsonl", model=model, save=tmp_path / "saved")
    first, second = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert first["entities"] == [
        {"start": 4, "end": 5, "label": "PER", "text": "Z"},
        {"start": 9, "end": 10, "label": "LOC", "text": "Q"},
    ]
    assert second == {"id": 2, "text": "a b", "entities": []}

    nshot.predict(classifier=tmp_path / "saved", queries=queries, output=tmp_path / "out.conll")
    assert (tmp_path / "out.conll").read_text() == "b\tO\nZ\tB-PER\na\tO\nQ\tB-LOC\n\na\tO\nb\tO\n\n"
    [offered] = trained_taggers()
    assert (offered.task, offered.labels) == ("mine", ("LOC", "PER"))


def test_highlighted_text_stays_text():
    drawn = highlighted("<b> & <i>", [{"start": 0, "end": 3, "text": "<b>", "label": "<u>"}])
    assert "<mark>&lt;b&gt; <small>&lt;u&gt;</small></mark> &amp; &lt;i&gt;" in drawn
