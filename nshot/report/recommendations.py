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
    """In the language itself. For English, the training data is part of that."""
    supervision = result.supervision
    trained_on = supervision.source_examples if supervision.source_language == result.language else 0
    return (supervision.support_size or 0) + (trained_on or 0)


def needs_other_language(result: Result) -> bool:
    return result.is_trained and result.supervision.source_language != result.language


def ranked(results: Sequence[Result], budget: int) -> list[Result]:
    """Each system's best result within the budget. One that does not beat a trivial answer is left out."""
    within = sorted((r for r in results if label_count(r) <= budget and _beats_floor(r)), key=lambda r: -r.value)
    return [own[0] for own in grouped(within, lambda result: (result.system.method, result.model)).values()]


def to_expect(results: Sequence[Result], budget: int) -> Advice:
    """It does not assume training data in another language, unless every system needs that."""
    helped = list(filter(needs_other_language, results))
    entrants = [result for result in results if not needs_other_language(result)] or helped
    ranking = ranked(entrants, budget)
    best = ranking[0] if ranking else None
    parts = [_within_budget(ranking, entrants, budget), _beyond_budget(best, entrants, budget)]
    if entrants is not helped and (other := next(iter(ranked(helped, budget)), None)):
        verdict = f"{_name(other)} scores {other.value:.1f}{_against(other, best)}"
        parts.append(Advice([f"If you have English training data too, {verdict}."], [other]))
    return Advice([own for part in parts for own in part.sentences], [own for part in parts for own in part.named])


def _within_budget(ranking: Sequence[Result], entrants: Sequence[Result], budget: int) -> Advice:
    having, fewest = f"With {_labels(budget)}", min(map(label_count, entrants))
    if fewest > budget:
        return Advice(
            [f"{having}, none of the systems compared here has a score. They start at {_labels(fewest)}."], []
        )
    if not ranking:
        return Advice([f"{having}, no measured method beats {_trivial_answer(entrants[0])}."], [])
    best, *others = ranking
    fewer = f", as measured with {_labels(label_count(best))}" if label_count(best) < budget else ""
    if best.floor is not None and (best.low or 0) <= best.floor:
        doubt = f"{having}, no method is clearly better than {_trivial_answer(best)}."
        return Advice([doubt, f"The best is {_name(best)}, with {_score(best)}{fewer}."], [best])
    answer = f"{having}, use {_name(best)}, and expect {_score(best)}{fewer}."
    if others and not _is_clearly_better(best, runner_up := others[0]):
        doubt = f"That is not clearly better than {_name(runner_up)}, at {runner_up.value:.1f}."
        return Advice([answer, doubt], [best, runner_up])
    return Advice([answer], [best])


def _beyond_budget(best: Result | None, entrants: Sequence[Result], budget: int) -> Advice:
    larger = [result for result in entrants if label_count(result) > budget]
    if not larger:
        return Advice([], [])
    top = _best(larger)
    if top and (best is None or top.value > best.value):
        return Advice([f"With {_labels(label_count(top))}, {_name(top)} reaches {top.value:.1f}."], [top])
    than = "that" if best else _trivial_answer(entrants[0])
    return Advice([f"Up to {_labels(max(map(label_count, larger)))} did no better than {than}."], [])


def to_reach(results: Sequence[Result], target: float) -> Advice:
    def cheapest(with_help: bool) -> Result | None:
        reaching = (r for r in results if round(r.value, 1) >= target and needs_other_language(r) == with_help)
        return min(reaching, key=lambda result: (label_count(result), -result.value), default=None)

    if (floor := results[0].floor) is not None and target <= floor:
        return Advice([f"To reach {target} takes no method: {_trivial_answer(results[0])}, is enough."], [])
    alone, helped = cheapest(with_help=False), cheapest(with_help=True)
    if not (first := alone or helped):
        said = [f"No measured method reaches {target}."]
        if not (best := _best(results)):
            return Advice([*said, f"None even beats {_trivial_answer(results[0])}."], [])
        return Advice(
            [*said, f"The best is {_name(best)}: {best.value:.1f} with {_labels(label_count(best))}."], [best]
        )
    said = [f"To reach {target} on average took {_labels(label_count(first))}: {_name(first)} had {_score(first)}."]
    if alone and helped and label_count(helped) < label_count(alone):
        said.append(f"With English training data too, {_name(helped)} needed {label_count(helped) or 'none'}.")
        return Advice(said, [alone, helped])
    return Advice(said, [first])


def _best(results: Sequence[Result]) -> Result | None:
    return max(filter(_beats_floor, results), key=lambda result: result.value, default=None)


def _against(result: Result, other: Result | None) -> str:
    if other is None or _is_clearly_better(result, other):
        return ""
    return ", within the margin of error of the first" if result.value > other.value else ", which is no better"


def _is_clearly_better(result: Result, other: Result) -> bool:
    gain = gain_of([result], [other])
    return gain is not None and gain.estimate.low > 0


def _systems(results: Sequence[Result]) -> set[tuple[str, str]]:
    return {(result.system.method, result.model) for result in results}


def _beats_floor(result: Result) -> bool:
    return result.floor is None or result.value > result.floor


def _labels(count: int) -> str:
    return {0: "no labelled examples", 1: "1 labelled example"}.get(count, f"{count:,} labelled examples")


def _name(result: Result) -> str:
    name = f"{result.method.title} with {labels.model(result)}"
    training = f"trained on {labels.other_labels(result)}" if needs_other_language(result) else ""
    remarks = labels.joined(labels.departures(result), training)
    return f"{name} ({remarks})" if remarks else name


def _score(result: Result) -> str:
    name = labels.metric(result.metric)
    score = f"an accuracy of {result.value:.1f}" if name == "Accuracy" else f"{result.value:.1f} {name}"
    return f"{score} (95% interval {result.low:.1f} to {result.high:.1f})"


def _trivial_answer(result: Result) -> str:
    return f"{labels.floor(result).lower()}, which scores {result.floor:.1f}"
