"""File formats: text in, examples out."""

import ast
import csv
import io
import json
import math
import re
import tomllib
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import charset_normalizer

from nshot.errors import NshotError
from nshot.metrics.spans import spans, tags_of
from nshot.tasks.example import Example

_LINE_END = re.compile(r"\r\n|\r|\n")  # str.splitlines also breaks at characters that occur inside words
ENTITY_TAG = re.compile(r"O|[BIES]-\S+")


def decode(content: bytes, name: str) -> str:
    """Whatever is valid UTF-8 is that, however odd its symbols look to the library."""
    matches = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf)
    if (match := min(matches, key=lambda match: match.encoding == "cp1252", default=None)) is None:
        raise NshotError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(match)


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path.name)


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise NshotError(f"Could not open {path}: {error.strerror}.") from error


def read_toml(path: Path, purpose: str) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise NshotError(f"Could not open the {purpose} file {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise NshotError(f"{path} is not in UTF-8, which TOML requires. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise NshotError(f"{path} is not valid TOML: {error}.") from error


def table(text: str, name: str) -> list[dict[str, Any]]:
    if name.endswith(".jsonl"):
        return [json.loads(line) for _, line in lines(text)]
    return list(csv.DictReader(io.StringIO(text, newline=""), delimiter="\t" if name.endswith(".tsv") else ","))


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


def conllu(text: str, name: str, trees: bool = True) -> list[Example]:
    """Only integer ids are words: ranges (1-2) and empty nodes (2.1) are not. Relation subtypes are dropped."""
    examples = []
    for block in _blocks(text):
        rows = [(number, line.split("\t")) for number, line in block if not line.startswith("#")]
        words = [(number, row) for number, row in rows if not re.fullmatch(r"\d+[-.]\d+", row[0])]
        for position, (number, row) in enumerate(words, start=1):
            whole = len(row) >= 10 and row[0] == str(position)
            if not whole or (trees and not (row[6].isdecimal() and int(row[6]) <= len(words))):
                raise NshotError(f"{name}, line {number}: expected word {position}, in ten columns, with its head.")
        if words:
            examples.append(
                Example(
                    words=tuple(row[1] for _, row in words),
                    tags=tuple(row[3] for _, row in words),
                    heads=tuple(int(row[6]) for _, row in words if trees),
                    relations=tuple(row[7].partition(":")[0] for _, row in words if trees),
                )
            )
    return examples


def conll(
    text: str, name: str, types: Collection[str] | None, word_column: int = 0, tag_column: int = -1
) -> list[Example]:
    """A word and its entity tag per line, in IOB1, IOB2 or BIOES. Gives IOB2, with the given entity types or all."""
    examples = []
    for block in _blocks(text):
        words, tags = [], []
        for number, line in block:
            row = [cell.strip(" ") for cell in line.rstrip(" \t").split("\t")] if "\t" in line.strip() else line.split()
            tag = row[tag_column] if len(row) > max(tag_column, 1) else ""
            comment = line.startswith("#") and (not ENTITY_TAG.fullmatch(tag) or re.match(r"# [\w ]+ = ", line))
            if comment or row[0] == "-DOCSTART-":
                continue
            if not ENTITY_TAG.fullmatch(tag):
                raise NshotError(f"{name}, line {number}: expected a word and then a tag such as O or B-PER.")
            words.append(row[word_column])
            tags.append(tag)
        if words:
            kept = (span for span in spans(tags) if types is None or span.type in types)
            examples.append(Example(words=tuple(words), tags=tags_of(kept, len(words))))
    return examples


def unquoted(cell: str) -> str:
    """Only a spreadsheet's quoting is undone. The csv module would also take a quotation's marks for it."""
    return cell[1:-1].replace('""', '"') if re.fullmatch(r'"(?:[^"]|"")*"', cell) else cell


def lines(text: str) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(_LINE_END.split(text), start=1) if line.strip())


def _blocks(text: str) -> Iterator[list[tuple[int, str]]]:
    """Runs of numbered lines, with any number of blank lines between them."""
    block: list[tuple[int, str]] = []
    for number, line in lines(text):
        if block and number > block[-1][0] + 1:
            yield block
            block = []
        block.append((number, line))
    if block:
        yield block
