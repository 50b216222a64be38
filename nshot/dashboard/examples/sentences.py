"""Tagged sentences and dependency trees, as HTML. A right-to-left sentence runs from the right, with its arcs."""

import unicodedata
from collections.abc import Sequence
from html import escape

ARC_STEP = 19
"""Pixels between an arc and the one above it."""


def drawn(words: Sequence[str], kind: str, prediction: str, gold: str | None = None, caption: str = "") -> str:
    """`prediction` and `gold` are as a run stores them. What differs from `gold` is marked."""
    found = prediction.split(" ")
    true = gold.split(" ") if gold else found
    if kind != "parsing":
        body = _tagged(words, found, true)
    elif found == true:
        body = _tree(words, found, true)
    else:
        caption = f"{caption}: the predicted tree" if caption else "The predicted tree"
        body = f'{_tree(words, found, true)}<div class="caption">The true tree</div>{_tree(words, true, true)}'
    heading = f'<div class="caption">{escape(caption)}</div>'
    return f'<div class="sentence" dir="{_direction(words)}">{heading}{body}</div>'


def _direction(words: Sequence[str]) -> str:
    """The direction of most of its letters, since a sentence may start with a foreign name."""
    classes = [unicodedata.bidirectional(character) for word in words for character in word]
    return "rtl" if classes.count("R") + classes.count("AL") > classes.count("L") else "ltr"


def _tagged(words: Sequence[str], found: Sequence[str], true: Sequence[str]) -> str:
    def tags(tag: str, right: str) -> str:
        if tag == right:
            return f"<small>{'' if tag == 'O' else escape(tag)}</small>"
        return f'<small class="wrong"><s>{escape(tag)}</s></small><small>{escape(right)}</small>'

    columns = (f"<span><bdi>{escape(w)}</bdi>{tags(a, b)}</span>" for w, a, b in zip(words, found, true, strict=True))
    return f'<div class="tagged">{"".join(columns)}</div>'


def _tree(words: Sequence[str], found: Sequence[str], true: Sequence[str]) -> str:
    """A grid with two columns per word, so that an arc can run from one word's middle to another's."""
    heads = [int(arc.partition(":")[0]) for arc in found]
    ends = {word: sorted((word, head)) for word, head in enumerate(heads, start=1) if head}
    levels: dict[int, int] = {}
    for word, (left, right) in sorted(ends.items(), key=lambda arc: arc[1][1] - arc[1][0]):
        below = (level for other, level in levels.items() if ends[other][0] < right and ends[other][1] > left)
        levels[word] = 1 + max(below, default=0)
    parts = []
    for word, (text, head, arc, true_arc) in enumerate(zip(words, heads, found, true, strict=True), start=1):
        first, last = ends.get(word, (word, word))
        height = ARC_STEP * levels.get(word, max(levels.values(), default=0) + 1)
        look = " ".join(
            name for name, on in {"root": not head, "forward": 0 < head < word, "wrong": arc != true_arc}.items() if on
        )
        place = f"grid-column: {2 * first} / {max(2 * last, 2 * first + 1)}; height: {height}px"
        parts.append(f'<div class="arc {look}" style="{place}"><small>{escape(arc.partition(":")[2])}</small></div>')
        parts.append(f'<bdi class="word" style="grid-column: {2 * word - 1} / span 2">{escape(text)}</bdi>')
    return f'<div class="tree">{"".join(parts)}</div>'
