"""The charts of the Analysis page."""

import json
from collections.abc import Sequence

import numpy as np
import pandas as pd

from nshot import languages, paths
from nshot.dashboard.charts import style
from nshot.dashboard.tables.comparison import stands_apart
from nshot.models.known import facts
from nshot.report import labels
from nshot.report.series import headline
from nshot.store.catalogue import Catalogue

FEWEST_POINTS = 3
NAME_SIZE = (0.2, 0.075)
"""As shares of a panel's width and height."""


def stored(name: str) -> pd.DataFrame:
    """A table that `nshot analyse` made."""
    return pd.read_csv(paths.ANALYSES / f"{name}.csv", keep_default_na=False)


def zero_shot(scores: pd.DataFrame) -> pd.DataFrame:
    return scores[(scores["setting"] == "zero-shot-transfer") & (scores["source_language"] == "en")]


def by_frozen_layers(scores: pd.DataFrame, catalogue: Catalogue) -> pd.DataFrame:
    """Adds `frozen`, -1 for none, to the sets of results that differ in nothing else."""
    specs = catalogue.query(
        "SELECT DISTINCT result_id, spec ->> '$.options.grid[0]' AS point FROM runs WHERE point IS NOT NULL"
    )
    rows = zero_shot(scores).merge(specs)
    rows = rows[rows["variant"].str.fullmatch(r"(frozen layers \w+)?")]
    rows["frozen"] = [json.loads(point).get("frozen_layers", -1) for point in rows["point"]]
    return rows[rows.groupby(["task", "model", "language", "metric", "basis"])["frozen"].transform("nunique") > 1]


def frozen_layers(rows: pd.DataFrame, palette: style.Palette, across: int) -> style.Chart:
    """Takes one task, model and metric. A panel per language."""
    counts = sorted(rows["frozen"].unique())
    traces, names = [], []
    for number, (language, own) in enumerate(rows.sort_values("frozen").groupby("language")):
        points = list(own.itertuples())
        marker = palette.marker(points[0])
        x = [counts.index(count) for count in own["frozen"]]
        traces.append(style.points(points, x, marker=marker, line={"color": marker["color"]}, **style.place(number)))
        names.append(languages.name(str(language)))
    first = rows.iloc[0]
    ticks = [{-1: "none", 0: "emb."}.get(count, str(count)) for count in counts]
    x_axis = style.axis("Frozen layers", tickvals=list(range(len(counts))), ticktext=ticks)
    layout, height = style.panels(names, across, x_axis, style.axis(labels.metric(first["metric"])), shared_y=True)
    title = f"{labels.task_title(first['task'])}: zero-shot {facts(first['model']).name} by frozen layers"
    return style.chart(traces, title, height, **layout)


def language_id(rows: pd.DataFrame) -> style.Chart:
    trace = {
        "type": "scatter",
        "x": rows["layer"].tolist(),
        "y": rows["value"].tolist(),
        "error_y": style.error_bars(rows["high"] - rows["value"], rows["value"] - rows["low"]),
        "marker": {"color": style.GREY, "size": 8},
        "hovertemplate": "Layer %{x}: %{y:.2f}<extra></extra>",
    }
    title = (
        f"Telling {rows['languages'].iloc[0]} languages apart from each layer of {facts(rows['model'].iloc[0]).name}"
    )
    axes = {"xaxis": style.axis("Layer (0 is the embeddings)", dtick=1), "yaxis": style.axis("Accuracy")}
    return style.chart([trace], title, 220, **axes)


def with_overlap(scores: pd.DataFrame) -> pd.DataFrame:
    """Without English, or a language that is mostly unknown tokens: its few subwords are digits and punctuation."""
    rows = headline(zero_shot(scores)).merge(stored("overlap"))
    rows = rows[~(rows["unknown_share"] > 0.5)]
    rows = rows[(rows["origin"] == "shipped") & (rows["language"] != "en") & (rows["metric"] != "uas")]
    return rows[rows.groupby("task")["value"].transform("size") >= FEWEST_POINTS]


def with_distance(scores: pd.DataFrame, catalogue: Catalogue) -> pd.DataFrame:
    """The distances come from the paper's treebanks, so results on others are left out."""
    distances = catalogue.query("SELECT language, parsing_distance_to_en AS distance FROM languages WHERE distance > 0")
    rows = headline(zero_shot(scores)).merge(distances)
    rows = rows[
        (rows["task"] == "ud-parsing") & (rows["metric"] == "las") & (rows["measured"] | (rows["model"] == "mBERT"))
    ]
    rows = rows.loc[[not stands_apart(row) for row in rows.itertuples()]]
    rows = rows[rows.groupby("language")["series"].transform("nunique") == rows["series"].nunique()]
    return rows[rows.groupby("series")["value"].transform("size") >= FEWEST_POINTS]


def scatters(
    panels: Sequence[tuple[str, pd.DataFrame]],
    column: str,
    x_title: str,
    title: str,
    palette: style.Palette,
    across: int,
) -> style.Chart:
    """A point per language, with Pearson's correlation above each panel."""
    names = [f"{name}: r = {rows[column].corr(rows['value']):.2f}, {len(rows)} languages" for name, rows in panels]
    layout, height = style.panels(names, across, style.axis(x_title), style.axis(), shared_y=False)
    traces = []
    for number, (_, rows) in enumerate(panels):
        points, place = list(rows.itertuples()), style.place(number)
        layout["yaxis" + place["yaxis"][1:]]["title"] = {"text": labels.metric(rows["metric"].iloc[0])}
        look = {"mode": "markers+text", "marker": palette.marker(points[0], 7), "textposition": "top center"}
        names_shown = {"text": _spaced_names(rows, column), "textfont": {"size": 10}, "cliponaxis": False}
        traces.append(style.points(points, rows[column].tolist(), bars=False, **look, **names_shown, **place))
    return style.chart(traces, title, height, **layout)


def _spaced_names(rows: pd.DataFrame, column: str) -> list[str]:
    """Each language's name, from the outside in, where it would cover no other."""
    spots = rows[[column, "value"]].to_numpy(float)
    spots = (spots - np.median(spots, 0)) / np.maximum(np.ptp(spots, axis=0), 1e-9)
    named: list[int] = []
    for index in np.argsort(-np.abs(spots).sum(1)):
        if not (np.abs(spots[named] - spots[index]) < NAME_SIZE).all(1).any():
            named.append(index)
    return [languages.name(code) * (index in named) for index, code in enumerate(rows["language"])]
