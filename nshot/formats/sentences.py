"""Files with a word on each line: CoNLL-U treebanks, and CoNLL's entity tags."""

import re
from collections.abc import Collection, Iterator

from conllu.exceptions import ParseException
from conllu.models import Token
from conllu.parser import DEFAULT_FIELD_PARSERS, DEFAULT_FIELDS, parse_line

from nshot.errors import NshotError
from nshot.example import Example
from nshot.formats.text import lines
from nshot.metrics.spans import spans, tags_of

ENTITY_TAG = re.compile(r"O|[BIESLUM]-\S+")
_USED_FIELDS = {name: DEFAULT_FIELD_PARSERS[name] for name in ("id", "head")}
"""Parsing the features too would take most of the time."""


def is_conllu(text: str) -> bool:
    first = next((line for _, line in lines(text) if not line.startswith("#")), "").split()
    return len(first) >= len(DEFAULT_FIELDS) and first[0][0] == "1" and bool(re.fullmatch(r"\d+|_", first[6]))


def conllu(
    text: str, name: str, trees: bool = True, tags: str = "upos", odd: dict[int, str] | None = None
) -> list[Example]:
    """Only integer ids are words: ranges (1-2) and empty nodes (2.1) are not. Relation subtypes are dropped.

    A sentence with _ for every tag, or every head, is unlabelled. One that cannot be read is an error, unless there is
    an `odd` to note its line in.
    """
    examples = []
    for block in _blocks(text):
        words, wrong_line = _words(block, trees)
        if wrong_line:
            cause = f"word {len(words) + 1} is expected, in ten columns, with its head"
            if odd is None:
                raise NshotError(f"{name}, line {wrong_line}: {cause}.")
            odd[wrong_line] = cause
        elif words and all(word["head"] is None if trees else word[tags] == "_" for word in words):
            examples.append(Example(words=tuple(word["form"] for word in words)))
        elif words:
            examples.append(
                Example(
                    words=tuple(word["form"] for word in words),
                    tags=tuple(word[tags] for word in words),
                    heads=tuple(word["head"] for word in words if trees),
                    relations=tuple(word["deprel"].partition(":")[0] for word in words if trees),
                )
            )
    return examples


def _words(block: list[tuple[int, str]], trees: bool) -> tuple[list[Token], int | None]:
    """A sentence's words, up to any line that is wrong, and that line's number."""
    words: dict[int, Token] = {}
    for number, line in block:
        if line.startswith("#"):
            continue
        try:
            token = parse_line(line, DEFAULT_FIELDS, _USED_FIELDS)
        except (ParseException, ValueError):
            return list(words.values()), number
        if not isinstance(token["id"], tuple):
            if len(token) != len(DEFAULT_FIELDS) or token["id"] != len(words) + 1:
                return list(words.values()), number
            words[number] = token
    if trees and any(word["head"] is not None for word in words.values()):
        for position, (number, word) in enumerate(words.items()):
            if word["head"] not in range(len(words) + 1):
                return list(words.values())[:position], number
    return list(words.values()), None


def cells_of(line: str) -> list[str]:
    return [cell.strip(" ") for cell in line.rstrip(" \t").split("\t")] if "\t" in line.strip() else line.split()


def conll(
    text: str, name: str, types: Collection[str] | None, word_column: int = 0, tag_column: int = -1
) -> list[Example]:
    """A declared task's file, in which any odd line is an error. Gives IOB2, with the given entity types or all."""
    examples = []
    for block in _blocks(text):
        words, tags = [], []
        for number, line in block:
            row = cells_of(line)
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
