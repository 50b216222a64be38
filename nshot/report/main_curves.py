"""Which of many curves a chart opens on."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from nshot.report.series import curves_of, grouped
from nshot.store.results import Result

MOST_MEASURED, MOST_OF_A_PAPER = 6, 2
Results = list[Result]


def main_curves(results: Sequence[Result]) -> list[Results]:
    """The user's own, each method's and each language's best, each paper's best few, and more if there is room."""
    curves = curves_of(results)
    if len(curves) <= MOST_MEASURED:
        return curves
    chosen = [curve for curve in curves if any(result.origin in ("local", "imported") for result in curve)]
    shipped = [curve for curve in curves if curve[0].origin == "shipped" and curve not in chosen]
    on_all_classes = [curve for curve in shipped if not (curve[0].problem.ways or curve[0].problem.scope.episodes)]
    entrants = one_for_each_model(on_all_classes or shipped)
    chosen += best_of_each_method([result for curve in entrants for result in curve])
    others = [curve for curve in entrants if curve not in chosen]
    others.sort(key=lambda curve: (curve[0].model != curve[0].method.default_model, -curve[-1].value))
    chosen += others[: max(0, MOST_MEASURED - len(chosen))]
    by_language = grouped((result for curve in entrants for result in curve), lambda result: result.language)
    leaders = {max(own, key=lambda result: result.value).curve for own in by_language.values()}
    chosen += [curve for curve in entrants if curve[0].curve in leaders and curve not in chosen]
    for source in dict.fromkeys(curve[0].system.source for curve in curves if curve[0].is_published):
        chosen += _best_first([curve for curve in curves if curve[0].system.source == source])[:MOST_OF_A_PAPER]
    return chosen


def best_of_each_method(results: Sequence[Result]) -> list[Results]:
    return [_best_first(curves_of(own))[0] for own in grouped(results, lambda result: result.system.method).values()]


def one_for_each_model(curves: Sequence[Results]) -> list[Results]:
    """And for each calibration. A variant stands for its model only where the method's defaults were not measured."""
    ranked = sorted(curves, key=lambda curve: (not curve[0].system.choices, curve[0].is_headline, len(curve)))
    return list({(own[0].system.method, own[0].model, own[0].system.calibration): own for own in ranked}.values())


def _best_first(curves: Sequence[Results]) -> list[Results]:
    """They are compared at the number of shots that most of them have. Those without it come last."""
    counts = Counter(shots for curve in curves for shots in grouped(curve, lambda result: result.shots))
    usual = max(counts, key=lambda shots: (counts[shots], shots or 0))
    return sorted(curves, key=lambda curve: -fmean([r.value for r in curve if r.shots == usual] or [0]))
