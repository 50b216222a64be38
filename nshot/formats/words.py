"""The words of a text that nobody has split, with their places in it."""

import re
from typing import NamedTuple

_IDEOGRAPHS = r"\u3040-\u30ff\u3400-\u9fff"
_CLITIC = r"['’]s\b"
_WORD = re.compile(
    rf"[{_IDEOGRAPHS}]|{_CLITIC}|(?:(?!{_CLITIC})[^\s.,;:!?()\[\]\"«»„“”。，、؟،！？：；（）{_IDEOGRAPHS}])+(?:[.,:]\d+)*|\S"
)


class Word(NamedTuple):
    text: str
    start: int
    end: int


def words_of(text: str) -> list[Word]:
    """Splits at spaces and punctuation, before 's, and between Chinese or Japanese characters."""
    return [Word(found[0], *found.span()) for found in _WORD.finditer(text)]
