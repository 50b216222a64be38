"""Means of measured results over languages, and paired differences between such means."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from nshot.metrics.contrasts import Estimate, estimate
from nshot.metrics.intervals import wilson
from nshot.store.catalogue import last_catalogue
from nshot.store.results import Result

SEVERAL = "mul"
"""The language of a mean."""


@dataclass(frozen=True)
class Gain:
    """How far some results lie above others on the same queries, on average."""

    pairs: Sequence[tuple[Result, Result]]
    estimate: Estimate

    @property
    def means(self) -> tuple[float, float]:
        return fmean(ours.value for ours, _ in self.pairs), fmean(theirs.value for _, theirs in self.pairs)


def mean_of(results: Sequence[Result]) -> Result:
    """Takes one series. The mean of published or imported scores has no interval."""
    first, value, low, high = results[0], fmean(result.value for result in results), None, None
    if all(result.query_set for result in results):
        sketches = list(map(last_catalogue().sketch, results))
        found = estimate([(1 / len(results), sketch) for sketch in sketches])
        queries = min(sketch.clusters for sketch in sketches)
        ends = wilson(np.array(value / 100), np.array(found.margin / 100) ** 2, np.array(queries))
        low, high = (100 * float(end) for end in ends)
    floors = [result.floor for result in results if result.floor is not None]
    return replace(
        first,
        language=SEVERAL,
        dataset=" and ".join(dict.fromkeys(result.dataset for result in results)),
        value=value,
        low=low,
        high=high,
        floor=fmean(floors) if len(floors) == len(results) else None,
        examples=sum(result.examples or 0 for result in results) or None,
        notes=tuple(note for note in first.notes if all(note in result.notes for result in results)),
        result_id=None,
        query_set=None,
    )


def gain_of(ours: Sequence[Result], theirs: Sequence[Result]) -> Gain | None:
    """It covers the languages in which the two were scored on the same queries. Without any, it gives None."""
    others = {(result.task, result.language): result for result in theirs}
    candidates = [(result, others.get((result.task, result.language))) for result in ours]
    pairs = [(result, other) for result, other in candidates if other and result.shares_queries_with(other)]
    if not pairs:
        return None
    weight, sketch_of = 1 / len(pairs), last_catalogue().sketch
    terms = [term for one, other in pairs for term in ((weight, sketch_of(one)), (-weight, sketch_of(other)))]
    return Gain(pairs, estimate(terms))
