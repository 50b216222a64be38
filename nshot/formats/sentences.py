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

ENTITY_TAG = re.compile(r"O|[BIES]-\S+")
_USED_FIELDS = {name: DEFAULT_FIELD_PARSERS[name] for name in ("id", "head")}
"""Parsing the features too would take most of the time."""


def conllu(text: str, name: str, trees: bool = True) -> list[Example]:
    """Only integer ids are words: ranges (1-2) and empty nodes (2.1) are not. Relation subtypes are dropped."""
    examples = []
    for block in _blocks(text):
        words: dict[int, Token] = {}
        for number, line in block:
            if line.startswith("#"):
                continue
            try:
                token = parse_line(line, DEFAULT_FIELDS, _USED_FIELDS)
            except ParseException as error:
                raise _not_a_word(name, number, len(words) + 1) from error
            if not isinstance(token["id"], tuple):
                words[number] = token
        for position, (number, word) in enumerate(words.items(), start=1):
            whole = len(word) == len(DEFAULT_FIELDS) and word["id"] == position
            if not whole or (trees and word["head"] not in range(len(words) + 1)):
                raise _not_a_word(name, number, position)
        if words:
            examples.append(
                Example(
                    words=tuple(word["form"] for word in words.values()),
                    tags=tuple(word["upos"] for word in words.values()),
                    heads=tuple(word["head"] for word in words.values() if trees),
                    relations=tuple(word["deprel"].partition(":")[0] for word in words.values() if trees),
                )
            )
    return examples


def _not_a_word(name: str, line: int, position: int) -> NshotError:
    return NshotError(f"{name}, line {line}: expected word {position}, in ten columns, with its head.")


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
