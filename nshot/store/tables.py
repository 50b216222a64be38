"""Results as the tables that Python and SQL users get. docs/results-format.md explains each column."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import attrgetter
from statistics import fmean, stdev

import pandas as pd
import pyarrow as pa

from nshot.store.results import Problem, Result

_TEXT, _COUNT, _NUMBER, _FLAG = pa.string(), pa.int32(), pa.float64(), pa.bool_()
_SCORES: dict[str, tuple[pa.DataType, Callable[[Result], object]]] = {
    "origin": (_TEXT, attrgetter("origin")),
    "method": (_TEXT, attrgetter("system.method")),
    "setting": (_TEXT, attrgetter("supervision.setting")),
    **{name: (_TEXT, attrgetter(name)) for name in ("model", "task", "dataset")},
    "split": (_TEXT, attrgetter("problem.split")),
    "language": (_TEXT, attrgetter("language")),
    "support_language": (_TEXT, attrgetter("supervision.support_language")),
    "source_language": (_TEXT, attrgetter("supervision.source_language")),
    "source_examples": (_COUNT, attrgetter("supervision.source_examples")),
    "ways": (_COUNT, attrgetter("classes")),
    "shots": (_COUNT, attrgetter("shots")),
    "shot_unit": (_TEXT, attrgetter("supervision.shot_unit")),
    "support_size": (_COUNT, attrgetter("supervision.support_size")),
    "calibration": (_TEXT, attrgetter("system.calibration")),
    "scoring_mode": (_TEXT, attrgetter("scoring_mode")),
    "variant": (_TEXT, attrgetter("system.variant")),
    "metric": (_TEXT, attrgetter("metric")),
    **{name: (_NUMBER, attrgetter(name)) for name in ("value", "low", "high")},
    "seeds": (pa.int64(), attrgetter("seeds")),
    "examples": (_COUNT, attrgetter("examples")),
    **{name: (_NUMBER, attrgetter(name)) for name in ("sd", "floor")},
    "uses_bitext": (_FLAG, attrgetter("supervision.uses_bitext")),
    "concurrent": (_FLAG, attrgetter("concurrent")),
    "target_dev_selection": (_FLAG, attrgetter("supervision.target_dev_selection")),
    "parameters": (_TEXT, attrgetter("parameters")),
    "source": (_TEXT, attrgetter("system.source")),
    "note": (_TEXT, lambda result: " · ".join(result.notes)),
    **{name: (_TEXT, attrgetter(name)) for name in ("result_id", "query_set")},
    "split_size": (_COUNT, attrgetter("split_size")),
    "revision": (_TEXT, attrgetter("system.revision")),
    "created": (pa.timestamp("ms"), attrgetter("created")),
    "problem": (_TEXT, lambda result: _problem(result.problem)),
    "unknown_share": (_NUMBER, attrgetter("unknown_share")),
    **{name: (_FLAG, attrgetter(name)) for name in ("unpublished", "private")},
    "edition": (_TEXT, attrgetter("edition")),
}
"""Each column's type, and how it is read from a result."""
_SPREAD = pa.schema(
    {
        **dict.fromkeys(["task", "language", "model", "revision", "variant"], _TEXT),
        **{"shots": _COUNT, "shot_unit": _TEXT, "calibration": _TEXT, "metric": _TEXT, "query_set": _TEXT},
        **{"prompts": pa.int64(), "mean": _NUMBER, "sd": _NUMBER, "lowest": _NUMBER, "highest": _NUMBER},
    }
)


def column(name: str, results: Sequence[Result]) -> list[object]:
    return list(map(_SCORES[name][1], results))


def scores_table(results: Sequence[Result]) -> pa.Table:
    return pa.table({name: pa.array(column(name, results), kind) for name, (kind, _) in _SCORES.items()})


def scores_frame(results: Sequence[Result]) -> pd.DataFrame:
    """A count or a flag that is missing is pandas' NA, so that the others stay whole numbers and booleans."""
    nullable = {_COUNT: pd.Int32Dtype(), pa.int64(): pd.Int64Dtype(), _FLAG: pd.BooleanDtype()}
    return scores_table(results).to_pandas(types_mapper=nullable.get).astype({"unpublished": bool, "private": bool})


def prompt_spread(results: Sequence[Result]) -> pa.Table:
    """A row for each group of results that differ in nothing but their prompt's wording."""
    groups = defaultdict(list)
    for result in results:
        if result.method.prompts and not result.is_published:
            others = tuple(choice for choice in result.system.choices if choice.name != "prompt")
            system = replace(result.system, choices=others)
            cell = result.problem, result.language, result.shots, result.supervision.shot_unit, result.metric
            groups[system, cell].append(result)
    rows = []
    for (system, _), group in groups.items():
        if len(values := [result.value for result in group]) > 1:
            shared = {name: _SCORES[name][1](group[0]) for name in _SPREAD.names if name in _SCORES}
            spread = {"mean": fmean(values), "sd": stdev(values), "lowest": min(values), "highest": max(values)}
            rows.append(shared | {"variant": system.variant, "prompts": len(values)} | spread)
    return pa.Table.from_pylist(rows, _SPREAD).sort_by([(name, "ascending") for name in _SPREAD.names])


def _problem(problem: Problem) -> str:
    parts = [problem.task]
    if problem.scope.from_english:
        parts.append("from-english")
    if problem.ways:
        parts.append(f"{problem.ways}-way")
    if problem.scope.episodes:
        parts.append(f"{problem.scope.episodes} episodes of {problem.scope.episode_queries}")
    if problem.scope.unseen_classes:
        parts.append("unseen")
    if problem.version:
        parts.append(f"data version {problem.version + 1}")
    return ", ".join(parts)
