"""Entity spans, read as conlleval reads them: an I- tag that continues nothing starts an entity."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int
    type: str


def spans(tags: Sequence[str]) -> list[Span]:
    """Reads IOB1, IOB2, BIOES, and its other spellings BILOU and BMES."""
    found: list[Span] = []
    open_type = None
    for position, tag in enumerate(tags):
        prefix, _, entity_type = tag.partition("-")
        if prefix in ("I", "M", "E", "L") and entity_type == open_type:
            found[-1] = found[-1]._replace(end=position + 1)
        elif prefix != "O":
            found.append(Span(position, position + 1, entity_type))
        open_type = entity_type if prefix in ("B", "I", "M") else None
    return found


def tags_of(entities: Iterable[Span], length: int) -> tuple[str, ...]:
    """IOB2."""
    tags = ["O"] * length
    for start, end, entity_type in entities:
        tags[start:end] = [f"B-{entity_type}"] + [f"I-{entity_type}"] * (end - start - 1)
    return tuple(tags)
