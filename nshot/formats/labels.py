"""From a column's cells to one label for each row, or none."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from nshot.example import Example
from nshot.formats.table import Layout, items_of, listed, text_of

FORMULA_ERROR = re.compile(r"#(N/?[ADV]|Н/Д|¡?[A-ZА-Я/0]{3,9}[!?])|Err:\d{3}")
"""What a failed formula leaves in its cell, in Excel's languages, Google Sheets and LibreOffice."""
PLACEHOLDERS = ("-", "–", "—", "?")
SEVERAL = "With several labels, where nshot takes one for each text"


class Review(NamedTuple):
    """The values of the field in which an annotation tool says whether a label stands."""

    accepted: str | bool
    refused: tuple[str, ...]

    def refuses(self, cell: object) -> bool:
        words = list(map(text_of, items_of(cell)))
        return bool(words) and all(word in self.refused for word in words)


REVIEWS = {
    "answer": Review("accept", ("reject", "ignore")),
    "responses.status": Review("submitted", ("discarded", "draft")),
    "was_cancelled": Review(False, ("true",)),
}
"""Those of Prodigy, Argilla and Label Studio, by the end of the field's name."""


def review_columns(layout: Layout) -> dict[int, Review]:
    return {
        column: review
        for column, name in enumerate(layout.names)
        for end, review in REVIEWS.items()
        if f".{name}".endswith(f".{end}") and column not in layout.roles.values()
    }


def labels_of(cells: Sequence[Any]) -> tuple[list[str], dict[str, list[int]]]:
    """Each cell's label, or an empty one. It also gives the positions of the cells that lost theirs, by cause."""
    by_text = {cell: _labels_in(cell) for cell in {cell for cell in cells if isinstance(cell, str)}}
    found = [by_text[cell] if isinstance(cell, str) else _labels_in(cell) for cell in cells]
    distinct = {own[0] for own in found if len(own) == 1}
    causes = dict.fromkeys(_joined(distinct), SEVERAL)
    causes |= {label: f"With the error {label} as the label" for label in distinct if FORMULA_ERROR.fullmatch(label)}
    # Beside "+", or as one of two classes, a dash is a label.
    real = distinct - {*PLACEHOLDERS, *causes}
    if len(real) > 2 and all(any(map(str.isalpha, label)) for label in real - {"-1"}):
        causes["-1"] = "With -1 in place of a label"
    if len(real) != 1 and all(any(map(str.isalnum, label)) for label in real):
        causes |= {label: f"With {label!r} in place of a label" for label in distinct if label in PLACEHOLDERS}

    labels, lost = [], defaultdict(list)
    for position, own in enumerate(found):
        if cause := own and (SEVERAL if len(own) > 1 else causes.get(own[0])):
            lost[cause].append(position)
        labels.append(" ".join(own[0].split()) if own and not cause else "")
    return labels, lost


def _labels_in(cell: Any) -> list[str]:
    """Annotators who agree give one label."""
    items = items_of(cell)
    if any(isinstance(item, list) for item in items):
        return list(dict.fromkeys(label for item in items for label in _labels_in(item)))
    texts = (unicodedata.normalize("NFC", text_of(item)).replace("\u200b", "") for item in items)
    return list(dict.fromkeys(filter(None, (re.sub(r"[^\S\n]+", " ", text).strip() for text in texts))))


def _joined(labels: set[str]) -> set[str]:
    """The labels, such as billing#delivery, that are made of others.

    Once a mark is seen to join a label that also stands alone, it joins wherever it occurs. A single name often holds a
    slash, as 4/5 does, so there all its parts must be labels.
    """
    alone = {label.casefold() for label in labels}
    joined: set[str] = set()
    for mark in "#;|,\n/+":
        split = {label: [part.strip().casefold() for part in label.split(mark) if part.strip()] for label in labels}
        parts = {label: own for label, own in split.items() if len(set(own)) > 1}
        if mark in "/+":
            joined |= {label for label, own in parts.items() if alone.issuperset(own)}
        elif not all(re.fullmatch(r"-?\d+,(0|5|25|75)", label) for label in parts):  # these are decimal commas
            known = alone | ({own[0] for own in parts.values()} & {part for own in parts.values() for part in own[1:]})
            if any(known.intersection(own) for own in parts.values()):
                joined |= parts.keys()
    return joined


def spelling_key(label: str) -> str:
    """It is equal for labels that differ only in case, width, a final full stop, or as 1 and 1.0 do."""
    folded = unicodedata.normalize("NFKC", label).casefold()
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", folded.rstrip(".。 ") or folded)


def with_one_spelling(sets: Sequence[list[Example]]) -> tuple[list[list[Example]], list[str]]:
    """Labels with one `spelling_key` take their commonest spelling. It also says which did."""
    spellings = defaultdict(list)
    counts = Counter(example.label for examples in sets for example in examples)
    for label in sorted(counts, key=lambda label: (-counts[label], len(label), label.swapcase())):
        spellings[spelling_key(label)].append(label)
    usual = {label: first for first, *others in spellings.values() for label in others}
    changes = listed(f"{label!r} as {first!r}" for label, first in usual.items())
    spelled = [[replace(e, label=usual[e.label]) if e.label in usual else e for e in examples] for examples in sets]
    return spelled, [f"Labels read as one: {changes}."] if usual else []
