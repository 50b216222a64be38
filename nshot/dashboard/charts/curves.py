"""Score against shot count."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from math import log2
from typing import Any

from nshot import languages
from nshot.dashboard.charts import style
from nshot.report import labels
from nshot.report.recommendations import label_count
from nshot.report.series import curves_of, grouped
from nshot.store.results import Result
from nshot.tasks import all_tasks

FAMILIAR = ("de", "sw", "zh", "es", "fr", "hi", "ru", "fa", "hu")
PANELS = 3
DASHES = ("solid", "dash", "dashdot", "longdash", "longdashdot")
FLOOR_IN_REACH = 40
"""A floor further than this below every score is named in the legend, since drawing it would flatten the lines."""


def first_languages(results: Sequence[Result]) -> list[str]:
    """For a visitor who has chosen none: the languages with the most systems, and among them a fixed, varied few."""
    by_language = grouped(results, lambda result: result.language)
    systems = {code: len({result.curve for result in own}) for code, own in by_language.items()}
    most = max(systems.values())

    def rank(code: str) -> tuple:
        only_single_points = len(by_language[code]) == systems[code]
        return systems[code] < most, only_single_points, [*FAMILIAR, code].index(code), code

    return sorted(by_language, key=rank)[:PANELS]


def figure(
    results: Sequence[Result],
    panels: Sequence[str],
    palette: style.Palette,
    title: str,
    across: int = 3,
    grouping: str = "",
    count: Callable[[Result], int] | None = None,
    names: Mapping[str, str] | None = None,
) -> style.Chart:
    """A panel for each language. Shots in different units are drawn by their totals. `count` gives other totals."""
    units = {result.supervision.shot_unit for result in results} - {None}
    by_total = count is not None or len(units) > 1
    counts = {r: count(r) if count else r.supervision.support_size if by_total else r.shots for r in results}
    x_values = {result: own for result, own in counts.items() if own is not None}
    names = names or {
        code: labels.joined(languages.name(code), group)
        for group, codes in languages.grouped(panels, grouping).items()
        for code in codes
    }
    places = {code: style.place(number) for number, code in enumerate(names)}

    lines, palette, traces = _lines(list(x_values)), palette.for_chart(x_values), []
    drawn: Counter[tuple[str, str]] = Counter()
    for number, line in enumerate(lines):
        last = line[-1]
        repeat = drawn[last.system.method, last.model]
        marker, dash = palette.marker(last, repeat=repeat), DASHES[repeat % len(DASHES)]
        drawn[last.system.method, last.model] += 1
        nudge = 0.06 * (number - (len(lines) - 1) / 2) / max(1, len(lines) / 4)  # keeps intervals from overlapping
        for index, (language, own) in enumerate(grouped(line, lambda result: result.language).items()):
            traces.append(
                style.points(
                    own,
                    [_position(x_values[result]) + nudge for result in own],
                    mode="lines+markers",
                    marker=marker,
                    line={"color": marker["color"], "dash": dash, "width": 1 if last.is_published else 2},
                    name=style.text(legend(last, with_unit=len(units) > 1)),
                    legendgroup=str(number),
                    showlegend=index == 0,
                    **places[language],
                )
            )

    ticks = sorted(set(x_values.values()))
    ends = [_position(ticks[0]) - 0.3, _position(ticks[-1]) + 0.3]
    ticks = _spaced(ticks, (ends[1] - ends[0]) / 20)
    x_title = "Labelled examples in all" if by_total else "Shots per class" if units == {"per-class"} else "Shots"
    x = style.axis(x_title, tickvals=list(map(_position, ticks)), ticktext=list(map(str, ticks)), range=ends)
    y = style.axis(labels.metric(results[0].metric))
    layout, height = style.panels(list(names.values()), across, x, y, shared_y=True)
    return style.chart([*traces, *_floors(list(x_values), ends, places)], title, height, **layout)


def by_labels(results: Sequence[Result], palette: style.Palette, title: str, budget: int) -> style.Chart:
    """One language, with a line at the number of labels that the visitor has."""
    chart = figure(results, [results[0].language], palette, title, count=label_count)
    layout = chart["layout"]
    x = min(_position(budget), layout["xaxis"]["range"][1])
    line = {"color": style.GREY, "width": 1}
    layout["shapes"] = [{"type": "line", "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper", "line": line}]
    side = "right" if x > layout["xaxis"]["range"][1] / 2 else "left"
    layout["annotations"] = [style.label(f"You have {budget:,}", x=x, xref="x", y=1, xanchor=side)]
    return chart


def legend(result: Result, with_unit: bool = False) -> str:
    parts = []
    if result.origin not in ("shipped", "local"):
        parts += [labels.training(result), labels.origin(result)]
    if seen := labels.other_labels(result):
        parts.append(f"trained on {seen}" if result.is_trained else f"also uses {seen}")
    if with_unit and result.supervision.shot_unit:
        parts.append("shots per class" if result.supervision.shot_unit == "per-class" else "shots in all")
    if result.problem.sample:
        parts.append(f"on {result.problem.sample:,} {labels.queries(result)}")
    if result.task in all_tasks() and result.is_published and result.dataset != all_tasks()[result.task].dataset:
        parts.append(f"on {result.dataset}")
    remarks = labels.joined(*parts)
    return f"{labels.system_and_method(result)} ({remarks})" if remarks else labels.system_and_method(result)


def _lines(results: Sequence[Result]) -> list[list[Result]]:
    """A curve with both shot units has two lines, which share their zero-shot point. Measured lines come first."""
    lines = []
    for curve in sorted(curves_of(results), key=lambda curve: (curve[0].is_published, curve[0].shots)):
        units = dict.fromkeys(result.supervision.shot_unit for result in curve if result.supervision.shot_unit)
        lines += [[r for r in curve if r.supervision.shot_unit in (None, unit)] for unit in units] or [curve]
    return lines


def _floors(results: Sequence[Result], ends: list[float], places: dict[str, dict[str, str]]) -> list[dict[str, Any]]:
    by_size = sorted(results, key=lambda result: result.examples or 0)
    floors = {result.language: result.floor for result in by_size if result.floor is not None}
    name = labels.floor(by_size[-1])
    drawn = floors and max(floors.values()) > min(result.value for result in results) - FLOOR_IN_REACH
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


def _spaced(counts: Sequence[int], gap: float) -> list[int]:
    """Leaves out the ticks whose numbers would run into the one before."""
    kept = [counts[0]]
    for count in counts[1:]:
        if _position(count) - _position(kept[-1]) >= gap:
            kept.append(count)
    return kept


def _position(count: int) -> float:
    """A log scale that has room for 0."""
    return log2(1 + count)
