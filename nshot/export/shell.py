"""Commands that a user copies into a terminal."""

import re
import shlex
from collections.abc import Iterable

_PLAIN = re.compile(r"[\w+=:,./-]+")
_SPECIAL_IN_DOUBLE_QUOTES = re.compile(r'["$`\\!%\n]')


def command_line(words: Iterable[str]) -> str:
    """It uses double quotes wherever they mean the same in every shell, since Windows' cmd knows no single ones."""
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    if _PLAIN.fullmatch(word):
        return word
    return shlex.quote(word) if _SPECIAL_IN_DOUBLE_QUOTES.search(word) else f'"{word}"'
