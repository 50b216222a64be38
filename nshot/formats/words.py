"""The words of a text that nobody has split, with their places in it."""

from typing import NamedTuple

import regex

_IDEOGRAPH = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
_LETTERS = rf"[[\p{{L}}\p{{M}}\p{{N}}\p{{Cf}}]--{_IDEOGRAPH}]+"
_ELISION = r"\b(?:[cdjlmnst]|qu|dell|all|nell|un)['’](?=\p{L})"
"""As in the French l'Italie. A capital is left alone, for names such as D'Angelo."""
_JOINT = r"-|(?<=\d)[.,:](?=\d)|['’](?!s\b)"
_WORD = regex.compile(rf"{_ELISION}|(?<=\w)['’]s\b|{_LETTERS}(?:(?:{_JOINT}){_LETTERS})*|(?!\s)\X", regex.VERSION1)


class Word(NamedTuple):
    text: str
    start: int
    end: int


def words_of(text: str) -> list[Word]:
    """Splits at spaces and punctuation, and between Chinese or Japanese characters. Hyphens join words."""
    return [Word(found[0], *found.span()) for found in _WORD.finditer(text)]
