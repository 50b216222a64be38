"""Paired tests between stored results, from their examples."""

from collections.abc import Callable
from functools import cache, lru_cache
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nshot import progress
from nshot.errors import NshotError
from nshot.metrics import calibration, paired
from nshot.metrics.scores import Clusters, counts_from
from nshot.store.details import runs_of

LEVEL = 0.05
_say_once = cache(progress.say)


def p_value(one: Any, other: Any) -> float | None:
    """Takes two rows of `scores`. None unless both have examples stored, and for the same queries."""
    if pd.isna(one.query_set) or (one.problem, one.query_set) != (other.problem, str(other.query_set)):
        return None
    try:
        return _p_value(*((row.result_id, row.metric, row.calibration, row.seeds, row.value) for row in (one, other)))
    except NshotError as damage:  # the file's scores may be sound, and so may the other pairs
        _say_once(str(damage))
        return None


def paired_tests(scores: pd.DataFrame, wanted: Callable[[Any, Any], bool] = lambda *_: True) -> pd.DataFrame:
    """Tests the wanted pairs of rows that share their queries. `scores` has the column `series`.

    `first` and `second` are the rows, the higher one first. `p_holm` is corrected across the pair's languages.
    """
    tests = []
    for _, rows in scores.sort_values("series").groupby(["task", "language", "metric", "query_set"]):
        for pair in combinations(rows.itertuples(), 2):
            if wanted(*pair) and (p := p_value(*pair)) is not None:
                first, second = sorted(pair, key=lambda row: -row.value)
                family = pair[0].series, pair[1].series, first.metric
                tests.append((first, second, family, first.value - second.value, p))
    table = pd.DataFrame(tests, columns=["first", "second", "family", "difference", "p"])
    corrected = np.empty(len(table))
    for members in table.groupby("family").indices.values():
        corrected[members] = paired.holm(table["p"].to_numpy()[members])
    return table.assign(p_holm=corrected)


@lru_cache(maxsize=20_000)
def _p_value(one: tuple, other: tuple) -> float | None:
    (seeds, first), (other_seeds, second) = _sampled(*one), _sampled(*other)
    return paired.p_value(first, second, same_draws=seeds == other_seeds) if first and second else None


@lru_cache(maxsize=256)
def _sampled(
    result_id: str, metric: str, calibrated: str, *_changes_with_new_seeds: object
) -> tuple[list[int], paired.Sampled | None]:
    """None if the seeds' queries differ, as where each draws its own classes."""
    runs = runs_of(result_id)
    if len(runs["query_set"].unique()) != 1:
        return [], None
    counts = []
    for number in range(len(runs)):
        outcomes = runs["outcomes"][number].values
        outcomes = outcomes.take(pc.sort_indices(outcomes.field("id")))
        column = _columns_of(outcomes)
        if calibrated == "none":
            counts.append(counts_from(metric, column))
        else:
            labels, content_free = (runs[name][number].as_py() for name in ("labels", "content_free"))
            counts.append(calibration.counts(calibrated, column, labels, content_free))
    clusters = Clusters(pc.coalesce(outcomes.field("cluster"), outcomes.field("id")).to_pylist())
    return runs["seed"].to_pylist(), paired.Sampled.of(metric, counts, clusters)


def _columns_of(outcomes: pa.StructArray) -> Callable[[str], Any]:
    return lambda name: np.stack(values) if (values := outcomes.field(name).to_numpy(False)).dtype == object else values
