"""Tokenizes texts that go on from a known start, without reading all of that start again.

A tokenizer's choices depend only on the nearby text. So it is given the start's last words with the new text, and its
output is joined to the start's tokens inside those words. Where it reads them otherwise than in the whole start, the
whole text is tokenized after all.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from nshot.models.prefix_tree import shared_length

Tokenize = Callable[[Sequence[str]], list[np.ndarray]]

OVERLAP = 80
"""At least this many of a start's last characters are read again."""
AGREEING_TOKENS = 4
"""After the joint, so many tokens must be the same with and without the text before and after them."""


class _Joint(NamedTuple):
    before: np.ndarray
    """The start's tokens up to the joint."""
    skipped: int
    """How many of the overlap's tokens lie before the joint."""
    expected: np.ndarray
    """The overlap's first tokens, until a few after the joint."""


def common_start(texts: Sequence[str]) -> str:
    first, last = min(texts), max(texts)
    differences = (index for index, (one, other) in enumerate(zip(first, last, strict=False)) if one != other)
    return first[: next(differences, len(first))]


def tokenize_after(
    tokenize: Tokenize, starts: Mapping[str, np.ndarray], pairs: Sequence[tuple[str, str]]
) -> list[np.ndarray]:
    """The tokens of each start joined with the rest of its text. `starts` has the tokens of every start."""
    overlaps = {start: overlap for start in starts if (overlap := _overlap(start))}
    joints = {
        start: joint
        for start, tokens in zip(overlaps, tokenize(list(overlaps.values())), strict=True)
        if (joint := _joint(starts[start], tokens))
    }
    found = tokenize([(overlaps[start] if start in joints else start) + rest for start, rest in pairs])
    for index, (start, rest) in enumerate(pairs):
        if joint := joints.get(start):
            if shared_length(found[index], joint.expected) == len(joint.expected):
                found[index] = np.concatenate([joint.before, found[index][joint.skipped :]])
            else:
                [found[index]] = tokenize([start + rest])
    return found


def _overlap(start: str) -> str:
    """The start's last words. It is empty for a start so short that nothing would be gained."""
    cut = max(start.rfind(space, 0, -OVERLAP) for space in " \n")
    return start[cut:] if cut > OVERLAP else ""


def _joint(start: np.ndarray, overlap: np.ndarray) -> _Joint | None:
    """Lies where the two lists of tokens begin to end alike."""
    alike = shared_length(start[::-1], overlap[::-1])
    if alike < AGREEING_TOKENS:
        return None
    skipped = len(overlap) - alike
    return _Joint(start[:-alike], skipped, overlap[: skipped + AGREEING_TOKENS])
