"""Chooses and groups results for a chart or a table."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from nshot.store.results import Result

_Key = TypeVar("_Key", bound=Hashable)


def grouped(results: Iterable[Result], key: Callable[[Result], _Key]) -> dict[_Key, list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    return dict(groups)


def curves_of(results: Iterable[Result]) -> list[list[Result]]:
    """The results of each curve, with the fewest shots first."""
    curves = grouped(results, lambda result: result.curve).values()
    return [sorted(curve, key=lambda result: -1 if result.shots is None else result.shots) for curve in curves]


def curve_id(result: Result) -> str:
    """Names its curve in a link. Two methods may share one, if they have the same model and kind of supervision."""
    system, supervision = result.system, result.supervision
    parts = [
        system.source or "measured",
        result.problem.split if result.origin == "imported" else None,
        result.task,
        system.model,
        supervision.regime,
        system.variant,
        system.calibration if system.calibration != "none" else None,
        f"sample{result.problem.sample}" if result.problem.sample else None,
        f"train{supervision.reduced_to}" if supervision.reduced_to else None,
        result.edition,
    ]
    return "~".join(filter(None, parts))


def system_id(result: Result) -> str:
    return f"{result.system.method}~{curve_id(result)}"


def series_id(result: Result) -> str:
    return "~".join(filter(None, [system_id(result), str(result.shots), result.supervision.shot_unit]))


def headline(results: Iterable[Result]) -> list[Result]:
    return [result for result in results if result.is_headline]


def calibrated(results: Iterable[Result], calibration: str) -> list[Result]:
    """The prompted results under one calibration, and all the others."""
    return [result for result in results if result.system.calibration == calibration or not result.method.prompts]


def without_lone_variants(results: Sequence[Result]) -> list[Result]:
    """A shipped variant that was measured at a single shot count is not a curve."""
    counts = {curve: {r.shots for r in own} for curve, own in grouped(results, lambda result: result.curve).items()}

    def is_lone(result: Result) -> bool:
        is_variant = result.system.choices and not any(own.is_shown_alone for own in result.system.choices)
        return result.origin == "shipped" and bool(is_variant) and len(counts[result.curve]) == 1

    return [result for result in results if not is_lone(result)] or list(results)


def preference(result: Result) -> tuple[bool, float]:
    """Sorts the best result with default settings last. The best of many variants would be partly luck."""
    return not result.system.choices, result.value


def why_apart(one: Result, other: Result) -> str:
    """Why two results are not comparable. It is empty if they are."""
    if (one.basis, one.dataset) == (other.basis, other.dataset):
        return ""
    ours, theirs = one.problem, other.problem
    differences = {
        "datasets": one.dataset != other.dataset,
        "directions or classes": (ours.scope, ours.ways) != (theirs.scope, theirs.ways) and ours.task == theirs.task,
        "splits": ours.split != theirs.split,
        "samples of queries": ours.sample != theirs.sample,
        "versions of the data": ours.version != theirs.version,
        "amounts of training data": one.supervision.reduced_to != other.supervision.reduced_to,
    }
    reasons = " and ".join(name for name, differ in differences.items() if differ)
    return f"Not comparable: different {reasons}." if reasons else "Not comparable: the split is not stated."
