"""Curves as means over languages."""

from collections.abc import Callable, Hashable, Sequence

from nshot.report.series import grouped
from nshot.store.averages import mean_of
from nshot.store.results import Result


def in_shared_languages(results: Sequence[Result]) -> list[Result]:
    """Keeps the languages that every system has at every number of shots, so that the means can be compared.

    A number of shots that a system has in few of its languages is left out, and so is English where a system was
    trained on it.
    """
    curves = grouped(results, lambda result: result.curve).values()
    results = [result for curve in curves for result in _wide(curve, lambda result: result.series)]
    by_series = grouped(results, lambda result: result.series).values()
    shared = set.intersection(*({result.language for result in own} for own in by_series))
    if any(result.supervision.source_language == "en" for result in results) and len(shared) > 1:
        shared.discard("en")
    return [result for result in results if result.language in shared]


def with_most_languages(results: Sequence[Result]) -> list[Result]:
    """Leaves out the systems that were scored in few of the languages, since they would narrow every mean."""
    return _wide(results, lambda result: result.curve)


def _wide(results: Sequence[Result], key: Callable[[Result], Hashable]) -> list[Result]:
    """The groups that have more than half as many languages as the widest."""
    groups = grouped(results, key).values()
    counts = [len({result.language for result in own}) for own in groups]
    return [result for own, count in zip(groups, counts, strict=True) if 2 * count > max(counts) for result in own]


def means(results: Sequence[Result]) -> list[Result]:
    return [mean_of(own) for own in grouped(results, lambda result: result.series).values()]
