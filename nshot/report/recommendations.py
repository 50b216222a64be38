"""For one task and language: which method to use with so many labels, and how many labels reach a score."""

from collections.abc import Sequence
from typing import NamedTuple

from nshot.report import labels
from nshot.report.main_curves import one_for_each_model
from nshot.report.series import curves_of, grouped
from nshot.store.averages import gain_of
from nshot.store.results import FULLY_SUPERVISED, Result


class Advice(NamedTuple):
    sentences: list[str]
    """The first is the answer."""
    named: list[Result]


def can_contend(result: Result) -> bool:
    fully_trained = result.is_trained and result.supervision.setting in FULLY_SUPERVISED
    return result.query_set is not None and result.supervision.support_size is not None and not fully_trained


def contenders(results: Sequence[Result]) -> tuple[list[Result], list[str]]:
    """The results on the queries that most systems share, and the names of the systems that were scored on others.

    Each method enters with each model, and a prompt with each calibration.
    """
    by_queries = grouped(results, lambda result: (result.problem, result.query_set)).values()
    entrants = [[result for curve in one_for_each_model(curves_of(own)) for result in curve] for own in by_queries]
    shared = max(entrants, key=lambda own: (len(_systems(own)), own[0].examples, own[0].problem.version))
    others = {labels.system_and_method(r) for own in entrants for r in own if r.system.calibration == "none"}
    return shared, sorted(others - set(map(labels.system_and_method, shared)))


def label_count(result: Result) -> int:
    return result.supervision.support_size or 0


def ranked(results: Sequence[Result], budget: int) -> list[Result]:
    """Each system's best result within the budget. One that does not beat a trivial answer is left out."""
    within = sorted((r for r in results if label_count(r) <= budget and _beats_floor(r)), key=lambda r: -r.value)
    return [own[0] for own in grouped(within, lambda result: (result.system.method, result.model)).values()]


def to_expect(results: Sequence[Result], budget: int) -> Advice:
    """It does not assume English training data, unless every system needs that."""
    untrained, trained = [r for r in results if not r.is_trained], [r for r in results if r.is_trained]
    best, runner_up, *_ = *ranked(untrained or trained, budget), None, None
    having, named = f"With {_labels(budget)}", [best] if best else []
    if best:
        fewer = f", as measured with {_labels(label_count(best))}" if label_count(best) < budget else ""
        said = [f"{having}, use {_name(best)}, and expect {_score(best)}{fewer}."]
        if runner_up and (gain := gain_of([best], [runner_up])) and gain.estimate.low <= 0:
            said.append(f"That is not clearly better than {_name(runner_up)}, at {runner_up.value:.1f}.")
            named.append(runner_up)
    elif any(label_count(result) <= budget for result in untrained or trained):
        said = [f"{having}, no measured method beats {_trivial_answer(results[0])}."]
    else:
        said = [f"{having}, no method{' without English training data' if untrained and trained else ''} was measured."]

    to_beat = best.value if best else -1
    larger = [result for result in untrained or trained if label_count(result) > budget]
    if (top := next(iter(ranked(larger, 2**31)), None)) and top.value > to_beat:
        said.append(f"With {_labels(label_count(top))}, {_name(top)} reaches {top.value:.1f}.")
        named.append(top)
    elif larger:
        said.append(f"More labels, up to {max(map(label_count, larger)):,}, did no better.")
    if untrained and (helped := next(iter(ranked(trained, budget)), None)):
        verdict = "would help" if helped.value > to_beat else "would not help"
        said.append(f"English training data {verdict}: {_name(helped)}, scores {helped.value:.1f}.")
        named.append(helped)
    return Advice(said, named)


def to_reach(results: Sequence[Result], target: float) -> Advice:
    def cheapest(entrants: Sequence[Result]) -> Result | None:
        reaching = (result for result in entrants if round(result.value, 1) >= target and _beats_floor(result))
        return min(reaching, key=lambda result: (label_count(result), -result.value), default=None)

    alone, helped = (cheapest([r for r in results if r.is_trained == trained]) for trained in (False, True))
    if target <= (results[0].floor or 0):
        return Advice([f"No labels are needed: {_trivial_answer(results[0])}, is enough."], [])
    if not (first := alone or helped):
        best = max(results, key=lambda result: result.value)
        found = f"The best is {_name(best)}: {best.value:.1f} with {_labels(label_count(best))}."
        return Advice([f"No measured method reaches {target}.", found], [best])
    said = [f"To reach {target} takes {_labels(label_count(first))}: {_name(first)} then has {_score(first)}."]
    if alone and helped and label_count(helped) < label_count(alone):
        said.append(f"English training data cuts that to {_labels(label_count(helped))}, with {_name(helped)}.")
        return Advice(said, [alone, helped])
    return Advice(said, [first])


def _systems(results: Sequence[Result]) -> set[tuple[str, str]]:
    return {(result.system.method, result.model) for result in results}


def _beats_floor(result: Result) -> bool:
    return result.floor is None or result.value > result.floor


def _labels(count: int) -> str:
    return {0: "no labels", 1: "1 label"}.get(count, f"{count:,} labels")


def _name(result: Result) -> str:
    name = f"{result.method.title} with {labels.system(result)}"
    return f"{name}, trained on {labels.other_labels(result)}" if result.is_trained else name


def _score(result: Result) -> str:
    name = labels.metric(result.metric)
    score = f"an accuracy of {result.value:.1f}" if name == "Accuracy" else f"{result.value:.1f} {name}"
    return f"{score} (95% interval {result.low:.1f} to {result.high:.1f})"


def _trivial_answer(result: Result) -> str:
    return f"{labels.floor(result).lower()}, which scores {result.floor:.1f}"
