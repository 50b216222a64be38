"""What a comparison on a user's own data says, in a few sentences."""

from typing import Any

import pandas as pd

from nshot.report import labels
from nshot.report.series import annotated

CLOSE = 2.0
"""Points of accuracy."""


def curves(scores: pd.DataFrame) -> list[list[Any]]:
    """Each system's rows by shots. The one with the best score at its most shots comes first."""
    scores = annotated(scores)
    rows = scores[(scores["metric"] == "accuracy") & (scores["calibration"] == "none") & scores["ways"].notna()]
    systems = rows.dropna(subset="shots").sort_values("shots").groupby("curve")
    return sorted((list(own.itertuples()) for _, own in systems), key=lambda curve: -curve[-1].value)


def sentences(scores: pd.DataFrame) -> list[str]:
    if scores["language"].nunique() != 1 or not (ranked := curves(scores)):
        return []
    curve, best = ranked[0], ranked[0][-1]
    said = [f"{_name(best)} reaches {_score(best)} with {best.support_size:,} labelled examples."]
    if rival := ranked[1:] and ranked[1][-1]:
        clear = "" if rival.high < best.low else " The intervals overlap, so the order is not certain."
        said.append(f"{_name(rival)} reaches {_score(rival)}.{clear}")
    if best.low <= best.floor:
        return [*said, f"Always giving the commonest label scores {best.floor:.1f}, so no method is clearly useful."]
    enough = next(row for row in curve if row.value >= best.value - CLOSE)
    if 1.5 * enough.support_size <= best.support_size:
        count = f"{labels.shots(enough)} ({enough.support_size:,} in all)"
        said.append(f"With {count} the best system is within {CLOSE:g} points of that, so more labels add little.")
    elif len(curve) > 1:
        said.append("The best score was still rising, so more labels should help.")
    return said


def _name(row: Any) -> str:
    return labels.system_and_method(row)


def _score(row: Any) -> str:
    return f"an accuracy of {row.value:.1f} (95% interval {row.low:.1f} to {row.high:.1f})"
