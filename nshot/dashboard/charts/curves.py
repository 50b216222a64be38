"""Score against shot count."""

from collections import defaultdict
from collections.abc import Sequence
from math import log2
from typing import Any

import pandas as pd

from nshot import languages
from nshot.dashboard.charts import style
from nshot.report import labels

FAMILIAR = ("de", "sw", "zh", "es", "fr", "hi", "ru", "fa", "hu")
PANELS = 3
DASHES = ("solid", "dash", "dashdot", "longdash", "longdashdot")
FLOOR_IN_REACH = 40
"""A floor further than this below every score is named in the legend, since drawing it would flatten the lines."""


def first_languages(scores: pd.DataFrame) -> list[str]:
    """For a visitor who has chosen none: those with the most systems, and among them a fixed, varied few."""
    systems = scores.groupby("language")["curve"].nunique()
    points = scores["language"].value_counts()
    most = systems.index[systems == systems.max()]
    order = sorted(systems.index, key=lambda c: (c not in most, points[c] == systems[c], [*FAMILIAR, c].index(c), c))
    return order[:PANELS]


def axis_of(scores: pd.DataFrame) -> tuple[str, str]:
    """The column for the x axis, and its title. Shots in different units are compared by their totals."""
    units = set(scores["shot_unit"].dropna())
    if {"per-class", "total"} <= units:
        return "support_size", "Labelled examples in all"
    return "shots", "Shots per class" if units == {"per-class"} else "Shots"


def curves_of(rows: Sequence[Any]) -> list[list[Any]]:
    """The rows of each line. A system with both shot units has two lines, which share their zero-shot point."""
    by_curve = defaultdict(list)
    for row in sorted(rows, key=lambda row: (not row.measured, row.shots)):
        by_curve[row.curve].append(row)
    curves = []
    for own in by_curve.values():
        units = dict.fromkeys(row.shot_unit for row in own if pd.notna(row.shot_unit))
        curves += [[row for row in own if pd.isna(row.shot_unit) or row.shot_unit == unit] for unit in units] or [own]
    return curves


def figure(
    scores: pd.DataFrame,
    panels: Sequence[str],
    palette: style.Palette,
    title: str,
    across: int = 3,
    grouping: str = "",
    x_axis: tuple[str, str] | None = None,
) -> style.Chart:
    column, x_title = x_axis or axis_of(scores)
    rows: list[Any] = list(scores.dropna(subset=column).itertuples())
    named = {
        code: ", ".join(filter(None, [languages.name(code), group]))
        for group, codes in languages.grouped(panels, grouping).items()
        for code in codes
    }
    places = {code: style.place(number) for number, code in enumerate(named)}

    curves, traces = curves_of(rows), []
    systems: list[tuple[str, str]] = []
    for number, curve in enumerate(curves):
        last, marker = curve[-1], palette.marker(curve[-1])
        dash = DASHES[systems.count((last.method, last.model)) % len(DASHES)]
        systems.append((last.method, last.model))
        nudge = 0.06 * (number - (len(curves) - 1) / 2) / max(1, len(curves) / 4)  # keeps intervals from overlapping
        for index, language in enumerate(dict.fromkeys(row.language for row in curve)):
            own = [row for row in curve if row.language == language]
            traces.append(
                style.points(
                    own,
                    [_position(getattr(row, column)) + nudge for row in own],
                    mode="lines+markers",
                    marker=marker,
                    line={"color": marker["color"], "dash": dash, "width": 2 if last.measured else 1},
                    name=style.text(legend(last, with_unit=scores["shot_unit"].nunique() > 1)),
                    legendgroup=str(number),
                    showlegend=index == 0,
                    **places[language],
                )
            )

    ticks = sorted({int(getattr(row, column)) for row in rows})
    ends = [_position(ticks[0]) - 0.3, _position(ticks[-1]) + 0.3]
    x = style.axis(x_title, tickvals=list(map(_position, ticks)), ticktext=list(map(str, ticks)), range=ends)
    y = style.axis(labels.metric(rows[0].metric))
    layout, height = style.panels(list(named.values()), across, x, y, shared_y=True)
    return style.chart([*traces, *_floors(rows, ends, places)], title, height, **layout)


def _floors(rows: Sequence[Any], ends: list[float], places: dict[str, dict[str, str]]) -> list[dict[str, Any]]:
    with_floor = sorted((row for row in rows if pd.notna(row.floor)), key=lambda row: row.examples)
    floors = {row.language: row.floor for row in with_floor}
    name = (
        "Copying the input"
        if any(row.metric in ("chrf", "bleu") or _translates(row) for row in rows)
        else "Majority class"
    )
    drawn = floors and max(floors.values()) > min(row.value for row in rows) - FLOOR_IN_REACH
    return [
        {
            "type": "scatter",
            "x": ends,
            "y": [floor if drawn else None] * 2,
            "mode": "lines",
            "line": {"color": style.GREY, "dash": "dot", "width": 1.5},
            "name": name if drawn else f"{name}: at most {max(floors.values()):.1f}, below the chart",
            "legendgroup": "floor",
            "showlegend": index == 0,
            "hovertemplate": f"{name}: {floor:.1f}<extra></extra>",
            **places[language],
        }
        for index, (language, floor) in enumerate(floors.items())
    ]


def _translates(row: Any) -> bool:
    return bool(row.scoring_mode == "generation" and pd.isna(row.ways))


def _position(count: int) -> float:
    """A log scale that has room for 0."""
    return log2(1 + count)


def legend(row: Any, with_unit: bool = False) -> str:
    sample = f"{row.examples:,} queries" if pd.notna(row.split_size) and row.examples < row.split_size else ""
    unit = row.shot_unit if with_unit and pd.notna(row.shot_unit) else ""
    kind = f"{row.setting}, {row.origin}" if row.origin in ("published", "imported") else row.method
    parts = [kind, labels.supervision(row), unit, sample]
    return f"{labels.system(row)} ({', '.join(filter(None, parts))})"
