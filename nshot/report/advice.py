"""What a comparison on a user's own data says, in a few sentences."""

from collections.abc import Sequence

from nshot.report import labels
from nshot.report.series import calibrated, curves_of
from nshot.store.results import Result

CLOSE = 2.0
"""Scores within this many points of accuracy count as about the same."""


def ranked_curves(results: Sequence[Result]) -> list[list[Result]]:
    """Each system's accuracies by shots. The system with the best score at its most shots comes first."""
    accuracies = [
        r for r in calibrated(results, "none") if r.metric == "accuracy" and r.classes and r.shots is not None
    ]
    return sorted(curves_of(accuracies), key=lambda curve: -curve[-1].value)


def sentences(results: Sequence[Result]) -> list[str]:
    if len({result.language for result in results}) != 1 or not (ranked := ranked_curves(results)):
        return []
    curve, best = ranked[0], ranked[0][-1]
    said = [f"{labels.system_and_method(best)} reaches {_score(best)} with {_size(best):,} labelled examples."]
    if len(ranked) > 1:
        rival = ranked[1][-1]
        said.append(f"{labels.system_and_method(rival)} reaches {_score(rival)}.")
        if (rival.high or 0) >= (best.low or 0):
            said[-1] += " The intervals overlap, so the order is not certain."
    if (best.low or 0) <= (best.floor or 0):
        return [*said, f"Always giving the commonest label scores {best.floor:.1f}, so no method is clearly useful."]
    enough = next(result for result in curve if result.value >= best.value - CLOSE)
    if 1.5 * _size(enough) <= _size(best):
        count = f"{labels.shots(enough)} ({_size(enough):,} in all)"
        said.append(f"With {count} the best system is within {CLOSE:g} points of that.")
    return said


def _size(result: Result) -> int:
    return result.supervision.support_size or 0


def _score(result: Result) -> str:
    if result.low is None or result.high is None:
        return f"an accuracy of {result.value:.1f}"
    return f"an accuracy of {result.value:.1f} (95% interval {result.low:.1f} to {result.high:.1f})"
