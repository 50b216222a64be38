"""Draws support and query sets.

Each example's place in a draw is a hash of the seed and its id. So a draw is the same for every method and
language, a larger one contains a smaller one, and row order and earlier draws have no effect.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence

from nshot.errors import Skipped
from nshot.example import Example, bare


def _place(purpose: str, name: str) -> bytes:
    return hashlib.blake2b(f"{purpose}:{name}".encode(), digest_size=8).digest()


def shuffled(examples: Iterable[Example], purpose: str) -> list[Example]:
    return sorted(examples, key=lambda example: _place(purpose, example.id))


def sample_queries(queries: Sequence[Example], limit: int | None) -> list[Example]:
    return shuffled(queries, "queries")[:limit]


def sample_classes(labels: Sequence[str], ways: int, seed: int) -> tuple[str, ...]:
    chosen = sorted(labels, key=lambda label: _place(f"classes {seed}", label))[:ways]
    return tuple(label for label in labels if label in chosen)


def sample_support(
    pool: Sequence[Example], shots: int, seed: int, classes: Sequence[str] = (), at_most: bool = False
) -> list[Example]:
    """`shots` examples of each class or, with no classes, in all. Their order is seeded, and mixes the classes.

    With `at_most`, a class that has fewer gives what it has.
    """
    drawn = shuffled(pool, f"support {seed}")
    if not classes:
        if len(drawn) < shots:
            raise Skipped(
                f"There are only {len(drawn)} examples to draw support from. Use {len(drawn)} shots or fewer."
            )
        return shuffled(drawn[:shots], f"order {seed}")
    by_class = defaultdict(list)
    for example in drawn:
        by_class[example.label].append(example)
    rarest = min(classes, key=lambda label: len(by_class[label]))
    if (count := len(by_class[rarest])) < shots and not at_most:
        raise Skipped(
            f"The class {rarest!r} has only {count} examples to draw support from. "
            f"Use {count} shots or fewer, or shot_unit = total."
        )
    return shuffled((example for label in classes for example in by_class[label][:shots]), f"order {seed}")


def without_queries(examples: Iterable[Example], queries: Iterable[Example], by_cluster: bool = True) -> list[Example]:
    """Leaves out whatever shares an id, its wording or a translation with a query and, if asked, its cluster."""

    def marks(example: Example) -> list[object]:
        found: list[object] = [example.id, example.wording, *(("answer", bare(answer)) for answer in example.answers)]
        return [*found, example.cluster] if by_cluster else found

    taken = {mark for query in queries for mark in marks(query)}
    return [example for example in examples if taken.isdisjoint(marks(example))]


def without_repeats(examples: Iterable[Example]) -> list[Example]:
    first_of_each: dict[str, Example] = {}
    for example in examples:
        first_of_each.setdefault(example.content, example)
    return list(first_of_each.values())


def near_copies(examples: Iterable[Example], queries: Sequence[Example]) -> list[Example]:
    """Those that differ from a query, but only in case, punctuation or character width."""
    wordings, contents = {query.wording for query in queries}, {query.content for query in queries}
    return [example for example in examples if example.wording in wordings and example.content not in contents]
