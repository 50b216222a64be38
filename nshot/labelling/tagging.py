"""A tagger from a user's tagged sentences, and its entities or tags in raw text."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from nshot.errors import NshotError, require
from nshot.example import Example, identified
from nshot.formats.output import FORMATS, ExtendedTable
from nshot.formats.reading import Reading
from nshot.formats.table import Layout, Table, text_of
from nshot.formats.words import Word, words_of
from nshot.methods import default_methods
from nshot.methods.learner import Predictor, Setup
from nshot.methods.method import Cell
from nshot.metrics.predictions import Entities, Tags
from nshot.metrics.spans import Span, spans
from nshot.models.shared import Shared
from nshot.tasks.own.data import UNSTATED, OwnData, labels_in, own_task

KINDS = ("entities", "tagging")
CONLL = ".conll"
TAGGED_FORMATS = (*FORMATS, CONLL)
SENTENCES_AT_ONCE = 2000
RAW_TEXTS = Layout(0, 1, ["text"], {"text": 0})
"""Texts to tag are looked for like these. They may also be sentences that are split into words."""


def fit_tagger(reading: Reading, model: str | None, shared: Shared) -> Predictor:
    """Fine-tunes an encoder on all the tagged sentences. The checkpoint is kept, so the same file trains once."""
    labels = labels_in(reading.kind, reading.labelled)
    require(labels, f"{reading.name} has nothing to learn from. Tag some of its words.")
    task = own_task(reading.name.rpartition(".")[0], reading.kind, labels)
    data = OwnData(task, {(UNSTATED, "train"): identified(reading.labelled)})
    [method] = default_methods(reading.kind)
    settings = method.settings_type()
    found = method.find_model(model, settings)
    setup = Setup(
        method=method,
        model=found,
        options=method.design(Cell(found, data, settings, UNSTATED, 0, UNSTATED)).options,
        kind=reading.kind,
        language=UNSTATED,
        support_language=UNSTATED,
        shared=shared,
        source=data.source_data(UNSTATED, UNSTATED),
    )
    return method.learner(setup).fit([], labels, {}, seed=0)


@dataclass(frozen=True)
class TaggedText:
    text: str
    words: list[Word]
    tags: tuple[str, ...]
    spans: list[dict[str, Any]]
    """Each has a label, a text, and a start and an end in characters, so that `text[start:end]` gives it."""


@dataclass(frozen=True)
class TaggedTable:
    table: ExtendedTable
    texts: list[TaggedText]

    def encoded(self, suffix: str) -> bytes:
        if suffix != CONLL:
            return self.table.encoded(suffix)
        lines = io.StringIO()
        for text in self.texts:
            lines.writelines(f"{word.text}\t{tag}\n" for word, tag in zip(text.words, text.tags, strict=True))
            lines.write("\n")
        return lines.getvalue().encode()

    def summary(self) -> str:
        found = sum(len(text.spans) for text in self.texts)
        return f"Tagged {len(self.texts):,} texts, and found {found:,} {self.table.headers[0]}."


def tag(tagger: Predictor, reading: Reading, every_row: bool) -> TaggedTable:
    """Offsets count from the start of the cell as it is in the file. Split sentences are joined by spaces."""
    if reading.kind == "classification" and reading.table and reading.layout:
        table, layout = reading.table, reading.layout
        texts = {row: text_of(table.cell(row, layout.roles["text"])) for row in reading.rows}
        words = {row: words_of(text) for row, text in texts.items()}
    else:
        sentences = [example.words for example in reading.examples if every_row or not example.tags]
        require(sentences, f"Every sentence of {reading.name} has tags. Give a file of new texts.", "queries")
        texts = {row: " ".join(sentence) for row, sentence in enumerate(sentences, start=1)}
        words = {row: _placed(sentence) for row, sentence in enumerate(sentences, start=1)}
        table = Table(
            reading.name, "delimited", [["text"], *([text] for text in texts.values())], range(1, len(texts) + 2)
        )
        layout = RAW_TEXTS
    tagged = _tagged(tagger, texts, words)
    header = "entities" if tagger.setup.kind == "entities" else "tags"
    cells = {row: [own.spans] for row, own in tagged.items()}
    return TaggedTable(ExtendedTable(table, layout, [header], cells), list(tagged.values()))


def _tagged(tagger: Predictor, texts: Mapping[int, str], words: Mapping[int, list[Word]]) -> dict[int, TaggedText]:
    rows, tagged = [row for row in texts if words[row]], {}
    for start in range(0, len(rows), SENTENCES_AT_ONCE):
        part = rows[start : start + SENTENCES_AT_ONCE]
        predictions = tagger.predict([Example(words=tuple(word.text for word in words[row])) for row in part])
        if not isinstance(predictions, Tags):
            raise NshotError("This model parses sentences. Only entities and tags can be predicted for a file.")
        for row, tags in zip(part, predictions.tags, strict=True):
            each_word = [Span(number, number + 1, own) for number, own in enumerate(tags)]
            found = spans(tags) if isinstance(predictions, Entities) else each_word
            tagged[row] = TaggedText(texts[row], words[row], tags, [_record(texts[row], words[row], s) for s in found])
    return tagged


def _record(text: str, words: Sequence[Word], span: Span) -> dict[str, Any]:
    start, end = words[span.start].start, words[span.end - 1].end
    return {"start": start, "end": end, "label": span.type, "text": text[start:end]}


def _placed(sentence: Sequence[str]) -> list[Word]:
    words, start = [], 0
    for word in sentence:
        words.append(Word(word, start, start + len(word)))
        start += len(word) + 1
    return words
