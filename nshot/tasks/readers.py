"""The formats that single datasets have: text in, examples out."""

import ast
import csv
import io
import json
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from nshot.errors import NshotError
from nshot.example import Example
from nshot.formats.text import lines, unquoted


def table(text: str, name: str, delimiter: str | None) -> list[dict[str, Any]]:
    if name.endswith(".jsonl"):
        return [json.loads(line) for _, line in lines(text)]
    usual = "\t" if name.endswith(".tsv") else ","
    return list(csv.DictReader(io.StringIO(text, newline=""), delimiter=delimiter or usual))


def labelled_lines(labels: str, texts: str, names: Sequence[str]) -> list[Example]:
    """Two files, with a line in each for an example. If the task has `names`, a label is a position among them."""
    pairs = zip(labels.splitlines(), texts.removesuffix("\n").split("\n"), strict=True)
    return [Example(text=text.strip(), label=names[int(label)] if names else label) for label, text in pairs]


def fasttext(text: str, names: Sequence[str]) -> list[Example]:
    """Each line has __label__1 for the first of the names, or a later number, and then a tab and the text."""
    rows = (line.removeprefix("__label__").split("\t") for _, line in lines(text))
    return [Example(text=sentence.strip(), label=names[int(number) - 1]) for number, sentence in rows]


def clinc(text: str, split: str) -> list[Example]:
    return [Example(text=utterance, label=intent) for utterance, intent in json.loads(text)[split]]


def word_pairs(text: str) -> list[Example]:
    translations = defaultdict(set)
    for _, line in lines(text):
        word, english = line.split()
        translations[word].add(english)
    return [Example(text=word, answers=tuple(sorted(english))) for word, english in translations.items()]


def mldoc(text: str, name: str) -> list[Example]:
    """A topic, a tab and a document per line. As in Wu and Dredze, a document is its first two sentences."""
    examples = []
    for number, line in lines(text):
        label, _, document = map(unquoted, line.strip().partition("\t"))
        if not document.strip():
            raise NshotError(f"{name}, line {number}: expected a topic, a tab and a document.")
        if re.fullmatch(r"""b(['"]).*\1""", document):  # a bytes object that Python 3 wrote as text
            try:
                document = ast.literal_eval(document).decode()
            except (SyntaxError, ValueError) as error:
                raise NshotError(f"{name}, line {number}: the document is damaged. Generate the file again.") from error
        first, second, *_ = [*re.split(r"(?<=[.!?])\s+|(?<=[。！？])\s*", document.strip(), maxsplit=2), ""]
        examples.append(Example(text=first, pair=second, label=label.strip()))
    return examples
