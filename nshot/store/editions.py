"""Keeps apart the results that have the same settings, but were computed from other data or by other code.

A problem has a version for each set of queries and answers, and a system has an edition for each way in which it was
computed. Number 0 is the shipped one or else the newest, so that a curve joins each language's current results.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

from nshot.store.results import Result


@dataclass(frozen=True)
class Computed:
    """A result, and what it was computed from beyond what its system and problem say."""

    result: Result
    data: str | None
    """The spec's hash of all that its runs could see."""
    options: str
    answers: str | None
    """A hash of the query split with its gold answers. Not every run has recorded it."""
    training: str | None
    """A hash of the source training data. Not every run has recorded it."""
    test_file: str | None
    columns: str
    """A caption for the sheet and the columns that the user chose."""


def told_apart(computed: Sequence[Computed]) -> list[Result]:
    """Takes the shipped results first, and then the others from the newest to the oldest."""
    revisions = {(one.result.task, one.result.model): one.result.system.revision for one in reversed(computed)}
    questions = _groups(computed, lambda r: (r.language, replace(r.problem, split=None), r.origin == "imported"))
    versioned = [one for group in questions for one in _with_versions(group)]
    curves = _groups(versioned, lambda result: (result.language, result.metric, result.curve))
    return [result for group in curves for result in _with_editions(group, revisions)]


def _groups(computed: Sequence[Computed], key: Callable[[Result], Hashable]) -> list[list[Computed]]:
    groups = defaultdict(list)
    for one in computed:
        groups[key(one.result)].append(one)
    return list(groups.values())


def _numbers(group: Sequence[Computed], hashes: Sequence[str | None], clues: Sequence[Hashable]) -> list[int]:
    """Numbers the distinct hashes. A result without one follows a result with the same data, or else the same clue."""
    by_data: dict[str | None, Hashable] = {}
    by_clue: dict[Hashable, Hashable] = {}
    for one, known, clue in sorted(zip(group, hashes, clues, strict=True), key=lambda item: item[1] is None):
        by_data.setdefault(one.data, known or by_clue.get(clue, clue))
        by_clue.setdefault(clue, by_data[one.data])
    distinct = list(dict.fromkeys(by_data[one.data] for one in group))
    return [distinct.index(by_data[one.data]) for one in group]


def _with_versions(group: Sequence[Computed]) -> Sequence[Computed]:
    def clue(one: Computed) -> Hashable:
        """Where the seed draws the classes, it draws the queries too, and they say nothing of the data."""
        problem = one.result.problem
        return problem.split, None if problem.ways else one.result.query_set, one.columns

    versions = _numbers(group, [one.answers for one in group], list(map(clue, group)))
    if not any(versions):
        return group
    captions = _version_captions([group[versions.index(version)] for version in range(max(versions) + 1)])
    versioned = []
    for one, version in zip(group, versions, strict=True):
        problem = replace(one.result.problem, version=version, version_caption=captions[version])
        versioned.append(replace(one, result=replace(one.result, problem=problem)))
    return versioned


def _version_captions(versions: Sequence[Computed]) -> list[str]:
    """Takes a result of each version, and says what sets each apart. The shipped version needs no caption."""
    traits = [
        (f"on {one.test_file or one.result.problem.split}", f"{one.result.split_size:,} rows", one.columns)
        for one in versions
    ]
    differs = [len(set(values)) > 1 for values in zip(*traits, strict=True)]
    described = [list(compress(own, differs)) for own in traits]
    captions = []
    for number, parts in enumerate(described):
        if number == 0 and not versions[0].result.unpublished:
            captions.append("")
        elif described.count(parts) == 1:
            captions.append(", ".join(parts))
        else:
            captions.append(", ".join([*parts, f"data version {len(versions) - number}"]))
    return captions


def _with_editions(group: Sequence[Computed], usual_revisions: Mapping[tuple[str, str], str | None]) -> list[Result]:
    """Takes one curve in one language. Each result joins the first edition that has its training, and room for it."""
    sizes = [one.result.supervision.source_examples for one in group]
    editions: list[tuple[int, list[Computed]]] = []
    for one, training in zip(group, _numbers(group, [one.training for one in group], sizes), strict=True):
        for its_training, members in editions:
            if its_training == training and all(_share_a_curve(one, member) for member in members):
                members.append(one)
                break
        else:
            editions.append((training, [one]))

    first, usual_data = group[0].result, {one.data for one in editions[0][1]}
    numbered = []
    for number, (_, members) in enumerate(editions):
        captions = []
        if first.system.revision and first.system.revision != usual_revisions[first.task, first.model]:
            captions.append(f"revision {first.system.revision[:7]}")
        if number and first.origin == "imported":
            captions.append(f"other import {number}")
        elif number:
            captions.append(f"other {'settings' if members[0].data in usual_data else 'training data'} {number}")
        system = replace(first.system, edition=number, edition_caption=", ".join(captions))
        numbered += [replace(one.result, system=system) if captions else one.result for one in members]
    return numbered


def _share_a_curve(one: Computed, other: Computed) -> bool:
    if bool(one.result.shots) != bool(other.result.shots):
        return True  # a run with no shots sees no support pool, so its data always hashes differently
    return one.result.series != other.result.series and (one.data, one.options) == (other.data, other.options)
