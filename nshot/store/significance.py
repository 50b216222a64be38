"""Paired tests between stored results, from their examples."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nshot import progress
from nshot.errors import NshotError
from nshot.metrics import calibration, paired
from nshot.metrics.outcomes import FieldReader
from nshot.metrics.scores import Clusters, get_metric
from nshot.store.details import runs_of
from nshot.store.results import Result

LEVEL = 0.05
_say_once = cache(progress.say)


@dataclass(frozen=True)
class PairedTest:
    higher: Result
    lower: Result
    p: float
    p_holm: float
    """The p-value after Holm's correction across the languages that this pair of systems was tested in."""

    @property
    def difference(self) -> float:
        return self.higher.value - self.lower.value


class _Stored(NamedTuple):
    """Names a result's examples. The seeds and the value are there because they change when runs are added."""

    result_id: str
    metric: str
    calibration: str
    seeds: int | None
    value: float

    @classmethod
    def of(cls, result: Result) -> "_Stored":
        return cls(str(result.result_id), result.metric, result.system.calibration, result.seeds, result.value)


def p_value(one: Result, other: Result) -> float | None:
    """Gives None unless both have their examples stored, and for the same queries."""
    if not one.shares_queries_with(other):
        return None
    try:
        return _p_value(_Stored.of(one), _Stored.of(other))
    except NshotError as damage:  # the file's scores may be sound, and so may the other pairs
        _say_once(str(damage))
        return None


def paired_tests(
    results: Sequence[Result], wanted: Callable[[Result, Result], bool] = lambda *_: True
) -> list[PairedTest]:
    """Tests the wanted pairs of results that share their queries."""
    by_queries = defaultdict(list)
    for result in results:
        if result.query_set:
            by_queries[result.task, result.language, result.metric, result.query_set].append(result)
    pairs: list[tuple[Result, Result]] = []
    p_values, families = [], defaultdict(list)
    for _, group in sorted(by_queries.items(), key=lambda item: item[0]):
        for one, other in combinations(group, 2):
            if wanted(one, other) and (p := p_value(one, other)) is not None:
                families[frozenset([one.series, other.series]), one.metric].append(len(pairs))
                pairs.append((one, other) if one.value >= other.value else (other, one))
                p_values.append(p)
    corrected = np.array(p_values)
    for members in families.values():
        corrected[members] = paired.holm(corrected[members])
    return [PairedTest(*pair, p, p_holm) for pair, p, p_holm in zip(pairs, p_values, corrected.tolist(), strict=True)]


@lru_cache(maxsize=20_000)
def _p_value(one: _Stored, other: _Stored) -> float | None:
    (seeds, first), (other_seeds, second) = _sampled(one), _sampled(other)
    return paired.p_value(first, second, same_draws=seeds == other_seeds) if first and second else None


@lru_cache(maxsize=256)
def _sampled(stored: _Stored) -> tuple[list[int], paired.Sampled | None]:
    """The seeds, and their counts. There are none if the seeds' queries differ, as where each draws its classes."""
    runs, metric = runs_of(stored.result_id), get_metric(stored.metric)
    if len(runs["query_set"].unique()) != 1:
        return [], None
    counts = []
    for number in range(len(runs)):
        outcomes = runs["outcomes"][number].values
        outcomes = outcomes.take(pc.sort_indices(outcomes.field("id")))
        if stored.calibration == "none":
            counts.append(metric.counts(_fields_of(outcomes)))
        else:
            labels, content_free = (runs[name][number].as_py() for name in ("labels", "content_free"))
            counts.append(calibration.counts(stored.calibration, _fields_of(outcomes), labels, content_free))
    clusters = Clusters(pc.coalesce(outcomes.field("cluster"), outcomes.field("id")).to_pylist())
    return runs["seed"].to_pylist(), paired.Sampled.of(metric, counts, clusters)


def _fields_of(outcomes: pa.StructArray) -> FieldReader:
    def field(name: str) -> np.ndarray:
        values = outcomes.field(name).to_numpy(zero_copy_only=False)
        return np.stack(values) if values.dtype == object else values

    return field
