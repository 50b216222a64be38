"""K-way N-shot episodes, drawn by the same rules as any support set."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from nshot.example import Example
from nshot.tasks.support import sample_classes, sample_support, shuffled


@dataclass(frozen=True)
class Episode:
    labels: tuple[str, ...]
    support: list[Example]
    queries: list[Example]


def unseen_classes(labels: Sequence[str]) -> tuple[str, ...]:
    """A fixed half of the classes, which episodic training never sees."""
    return sample_classes(labels, len(labels) // 2, seed=-1)


def episodes(
    pool: Iterable[Example],
    queries: Iterable[Example],
    classes: Sequence[str],
    *,
    ways: int,
    shots: int,
    queries_per_class: int,
    count: int,
    seed: int,
) -> Iterator[Episode]:
    """An episode's classes and queries do not depend on the shots, if `pool` and `queries` are disjoint."""
    pools, asked = _by_class(pool), _by_class(queries)
    for number in range(count):
        draw = (seed + 1) * 2**32 + number  # never a run's own seed
        labels = sample_classes(classes, ways, draw)
        support = sample_support([example for label in labels for example in pools[label]], shots, draw, labels)
        taken = {example.id for example in support}
        candidates = ([example for example in asked[label] if example.id not in taken] for label in labels)
        drawn = [query for group in candidates for query in shuffled(group, f"queries {draw}")[:queries_per_class]]
        yield Episode(labels, support, drawn)


def _by_class(examples: Iterable[Example]) -> dict[str, list[Example]]:
    groups = defaultdict(list)
    for example in examples:
        groups[example.label].append(example)
    return groups
