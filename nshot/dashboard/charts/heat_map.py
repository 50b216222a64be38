"""The overview's map of languages by tasks."""

from collections import Counter
from typing import Any

import pandas as pd

from nshot import languages
from nshot.dashboard.charts import style
from nshot.models.known import facts
from nshot.report import labels
from nshot.report.series import headline, why_apart

GREYS = [[0, "#FBFBFA"], [0.5, "#E0DFDA"], [1, "#96948C"]]
GAP = 0.35
"""Between tasks, in columns."""


def columns_of(scores: pd.DataFrame) -> list[list[Any]]:
    """Each column is one system at one shot count, never a best-of over systems.

    A task gets its measured system with the most languages, at its fewest and most shots, after the published scores
    of the same model. Published systems stand alone only when nothing measured passes the filters, and so do tasks
    with a single language.
    """
    few = scores[["task", "language", "metric", "measured", "curve", "series", "model", "shots", "value"]]
    few = few.loc[index] if len(index := headline(scores[["measured", "variant", "calibration"]]).index) else few
    measured = few["measured"].any()
    reach = few[few["measured"] == measured].groupby("task")["language"].nunique().sort_values(ascending=False)
    first_metrics = {task: labels.metrics_of(str(task), rows)[0] for task, rows in few[["metric"]].groupby(few["task"])}
    few = few[few["metric"] == few["task"].map(first_metrics)]
    merit = few[few["measured"] == measured].groupby(["task", "curve"])
    merit = merit.agg(languages=("language", "nunique"), points=("shots", "nunique"), mean=("value", "mean"))
    merit["points"] = merit["points"] > 1
    best = dict(merit.sort_values(list(merit.columns)).index.tolist())

    picked = []
    for task in (reach[reach > 1] if reach.max() > 1 else reach).index.intersection(list(best), sort=False):
        own = few[few["curve"] == best[task]].sort_values("shots")
        widest = own[own.groupby("series")["language"].transform("size") * 2 >= own["language"].nunique()]
        alike = (few["task"] == task) & (few["model"] == facts(own["model"].iloc[0]).name) & (few["shots"] == 0)
        paper = few["series"][alike.fillna(False) & ~few["measured"] & measured]
        picked += [*paper[:1], *(widest if len(widest) else own)["series"].iloc[[0, -1]]]
    columns: dict[str, list[Any]] = {series: [] for series in picked}
    for row in scores.loc[few.index[few["series"].isin(picked)]].itertuples():
        columns[str(row.series)].append(row)
    return list(columns.values())


def figure(columns: list[list[Any]], grouping: str) -> style.Chart:
    coverage = Counter(row.language for column in columns for row in column)
    codes = sorted(coverage, key=lambda code: (-coverage[code], languages.name(code)))
    ticks, line_of = [], {}
    for group, members in languages.grouped(codes, grouping).items():
        ticks += [f"<b>{style.text(group)}</b>"] * bool(group)
        for code in members:
            line_of[code] = len(ticks)
            ticks.append(style.text(languages.name(code)))
    tasks = list(dict.fromkeys(column[0].task for column in columns))
    places = [number + GAP * tasks.index(column[0].task) for number, column in enumerate(columns)]
    published = {column[0].task: {row.language: row for row in column} for column in columns if not column[0].measured}

    traces, rows, x, apart = [], [], [], []
    for column, place in zip(columns, places, strict=True):
        values: list[list[float | None]] = [[None] for _ in ticks]
        for row in column:
            values[line_of[row.language]] = [row.value]
            theirs = published.get(row.task, {}).get(row.language)
            apart.append(why_apart(row, theirs) if theirs else "")
        rows += column
        x += [place] * len(column)
        scale = {"colorscale": style.BLUES if column[0].measured else GREYS, "zmin": 0, "zmax": 100, "showscale": False}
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
            text=[f"{row.value:.0f}{' ≠' * bool(why)}" for row, why in zip(rows, apart, strict=True)],
            textfont={"size": 12, "color": "#111111"},
            hovertext=[
                style.hover(filter(None, [*labels.details(row), why])) for row, why in zip(rows, apart, strict=True)
            ],
        )
    )

    headings = []
    for task in tasks:
        own = [(column[0], place) for column, place in zip(columns, places, strict=True) if column[0].task == task]
        caption = style.lines([facts(own[-1][0].model).name, labels.metric(own[-1][0].metric)])
        heading = f"<b>{style.text(labels.short_title(task))}</b><br><span style='font-size:10px'>{caption}</span>"
        headings.append(style.label(heading, x=(own[0][1] + own[-1][1]) / 2, xref="x", y=1, yshift=48))
    shots = {"tickvals": places, "ticktext": [_tick(column[0]) for column in columns], "tickfont": {"size": 11}}
    return style.chart(
        traces,
        "Score by language and task, with the fewest and the most shots",
        45 + 24 * len(ticks),
        xaxis=style.axis(side="top", tickangle=0, showgrid=False, range=[-0.5, places[-1] + 0.5], **shots),
        yaxis=style.axis(
            "Language", range=[len(ticks) - 0.5, -0.5], showgrid=False, tickvals=list(range(len(ticks))), ticktext=ticks
        ),
        annotations=headings,
        margin={"l": 10, "r": 10, "t": 148, "b": 10},
    )


def _tick(row: Any) -> str:
    count = "all<br>data" if pd.isna(row.shots) else labels.shot_count(row.shots).replace(" ", "<br>")
    return count if row.measured else f"<i>paper,<br>{count.replace('<br>', ' ')}</i>"
