"""The overview's map of languages by tasks."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from nshot import languages
from nshot.dashboard.charts import style
from nshot.models.known import facts
from nshot.report import labels
from nshot.report.series import curves_of, grouped, headline, why_apart
from nshot.store.results import Result

GREYS = [[0, "#FBFBFA"], [0.5, "#E0DFDA"], [1, "#96948C"]]
MOST_TASKS = 7
"""The headings of more would not fit side by side."""
GAP = 0.35
"""The space between two tasks, as a share of a column's width."""


def columns_of(results: Sequence[Result]) -> list[list[Result]]:
    """Each column is one system at one shot count, never a best-of over systems.

    A task gets its measured system with the most languages, at its fewest and most shots, after the published scores
    of the same model. Published systems stand alone only when nothing measured passes the filters, and so do tasks
    with a single language.
    """
    results = headline(results) or results
    candidates = grouped([result for result in results if not result.is_published] or results, lambda r: r.task)
    published = grouped((result for result in results if result.is_published), lambda result: result.task)
    reach = {task: len(_languages(own)) for task, own in candidates.items()}
    tasks = [task for task in reach if reach[task] > 1] or list(reach)
    tasks = sorted(tasks, key=lambda task: -reach[task])[:MOST_TASKS]
    columns = []
    for task in tasks:
        metric = labels.metrics_of(task, candidates[task])[0]
        curve = max(curves_of(result for result in candidates[task] if result.metric == metric), key=_merit)
        if not curve[0].is_published:
            wanted = facts(curve[0].model).name, 0, metric
            papers = (
                result for result in published.get(task, ()) if (result.model, result.shots, result.metric) == wanted
            )
            columns += list(grouped(papers, lambda result: result.series).values())[:1]
        by_shots = list(grouped(curve, lambda result: result.series).values())
        wide = [own for own in by_shots if 2 * len(own) >= len(_languages(curve))] or by_shots
        columns += wide[:1] + wide[1:][-1:]
    return columns


def _languages(results: Sequence[Result]) -> set[str]:
    return {result.language for result in results}


def _merit(curve: Sequence[Result]) -> tuple[int, bool, float]:
    return len(_languages(curve)), curve[0].shots != curve[-1].shots, fmean(result.value for result in curve)


def figure(columns: list[list[Result]], grouping: str) -> style.Chart:
    coverage = Counter(row.language for column in columns for row in column)
    codes = sorted(coverage, key=lambda code: (-coverage[code], languages.name(code)))
    ticks, line_of = [], {}
    for group, members in languages.grouped(codes, grouping).items():
        if group:
            ticks.append(f"<b>{style.text(group)}</b>")
        for code in members:
            line_of[code] = len(ticks)
            ticks.append(style.text(languages.name(code)))
    tasks = list(dict.fromkeys(column[0].task for column in columns))
    places = [number + GAP * tasks.index(column[0].task) for number, column in enumerate(columns)]
    published = {column[0].task: {row.language: row for row in column} for column in columns if column[0].is_published}

    traces, rows, x, apart = [], [], [], []
    for column, place in zip(columns, places, strict=True):
        values: list[list[float | None]] = [[None] for _ in ticks]
        for row in column:
            values[line_of[row.language]] = [row.value]
            theirs = published.get(row.task, {}).get(row.language)
            apart.append(why_apart(row, theirs) if theirs else "")
        rows += column
        x += [place] * len(column)
        scale = {
            "colorscale": GREYS if column[0].is_published else style.BLUES,
            "zmin": 0,
            "zmax": 100,
            "showscale": False,
        }
        cells = {"x": [place - 0.5, place + 0.5], "y": list(range(len(ticks))), "z": values, "xgap": 2, "ygap": 2}
        traces.append({"type": "heatmap", "hoverinfo": "skip", **cells, **scale})
    traces.append(  # a heat map's own cells take no clicks
        style.points(
            rows,
            x,
            bars=False,
            y=[line_of[row.language] for row in rows],
            mode="markers+text",
            marker={"size": 22, "symbol": "square", "opacity": 0, "color": style.GREY},
            text=[f"{row.value:.0f} ≠" if why else f"{row.value:.0f}" for row, why in zip(rows, apart, strict=True)],
            textfont={"size": 12, "color": "#111111"},
            hovertext=[
                style.hover(filter(None, [*labels.details(row), why])) for row, why in zip(rows, apart, strict=True)
            ],
        )
    )

    headings = []
    for task in tasks:
        own = [(column[0], place) for column, place in zip(columns, places, strict=True) if column[0].task == task]
        caption = style.lines([*textwrap.wrap(facts(own[-1][0].model).name, 13), labels.metric(own[-1][0].metric)])
        heading = f"<b>{style.text(labels.short_title(task))}</b><br><span style='font-size:10px'>{caption}</span>"
        headings.append(style.label(heading, x=(own[0][1] + own[-1][1]) / 2, xref="x", y=1, yshift=26))
    shots = {"tickvals": places, "ticktext": [_tick(column[0]) for column in columns], "tickfont": {"size": 11}}
    return style.chart(
        traces,
        "Score by language and task. The numbers above the columns are shots",
        45 + 24 * len(ticks),
        xaxis=style.axis(side="top", tickangle=0, showgrid=False, range=[-0.5, places[-1] + 0.5], **shots),
        yaxis=style.axis(
            "Language", range=[len(ticks) - 0.5, -0.5], showgrid=False, tickvals=list(range(len(ticks))), ticktext=ticks
        ),
        annotations=headings,
        margin={"l": 10, "r": 10, "t": 135, "b": 10},
    )


def _tick(result: Result) -> str:
    if result.is_published and result.shots == 0:
        return "<i>paper</i>"
    return "all" if result.shots is None else str(result.shots)
