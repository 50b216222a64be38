"""The charts of the Analysis page."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from nshot import languages, paths
from nshot.dashboard.charts import style
from nshot.dashboard.tables.comparison import stands_apart
from nshot.methods.transfer import recipes
from nshot.models.known import facts
from nshot.report import labels
from nshot.report.series import grouped, headline
from nshot.store.published import distances_from_english
from nshot.store.results import ZERO_SHOT_TRANSFER, Result

FEWEST_POINTS = 3
NAME_SIZE = (0.2, 0.075)
"""The room that a language's name takes, as shares of a panel's width and height."""

Points = Mapping[Result, float]
"""Results, each with its place on the x axis."""


def stored(name: str) -> pd.DataFrame:
    """A table that `nshot analyse` made."""
    return pd.read_csv(paths.ANALYSES / f"{name}.csv", keep_default_na=False)


def zero_shot(results: Sequence[Result]) -> list[Result]:
    return [r for r in results if r.supervision.setting == ZERO_SHOT_TRANSFER and r.supervision.source_language == "en"]


def by_frozen_layers(results: Sequence[Result]) -> list[Points]:
    """For each task, model and metric: the results that differ only in their frozen layers, with -1 for none."""
    frozen = {}
    for result in zero_shot(results):
        if result.is_trained and all(choice.name == "frozen_layers" for choice in result.system.choices):
            count = result.system.chose("frozen_layers") or recipes.default_frozen_layers(result.task, result.kind)
            frozen[result] = -1.0 if count == "none" else float(count)
    charts: list[Points] = []
    for alike in grouped(frozen, lambda result: (result.model, result.metric, result.basis)).values():
        varied = [own for own in grouped(alike, lambda r: r.language).values() if len({frozen[r] for r in own}) > 1]
        if varied:
            charts.append({result: frozen[result] for own in varied for result in own})
    return charts


def frozen_layers(frozen: Points, palette: style.Palette, across: int) -> style.Chart:
    """A panel for each language."""
    counts, first = sorted(set(frozen.values())), next(iter(frozen))
    by_language = dict(sorted(grouped(sorted(frozen, key=frozen.__getitem__), lambda result: result.language).items()))
    marker = palette.marker(first)
    look: dict[str, Any] = {"marker": marker, "line": {"color": marker["color"]}}
    traces = [
        style.points(own, [counts.index(frozen[result]) for result in own], **look, **style.place(number))
        for number, own in enumerate(by_language.values())
    ]
    ticks = [{-1.0: "none", 0.0: "emb."}.get(count, f"{count:g}") for count in counts]
    x_axis = style.axis("Frozen layers", tickvals=list(range(len(counts))), ticktext=ticks)
    names = list(map(languages.name, by_language))
    layout, height = style.panels(names, across, x_axis, style.axis(labels.metric(first.metric)), shared_y=True)
    title = f"{labels.task_title(first.task)}: zero-shot {facts(first.model).name} by frozen layers"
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


def by_overlap(results: Sequence[Result], column: str) -> list[Points]:
    """A panel for each task. A language of mostly unknown tokens is left out: it shares only digits and marks."""
    overlap = stored("overlap").set_index(["model", "revision", "task", "language"])[column].to_dict()
    points = {}
    for result in headline(zero_shot(results)):
        key = result.model, result.system.revision, result.task, result.language
        readable = result.language != "en" and (result.unknown_share or 0) <= 0.5
        if key in overlap and readable and result.origin == "shipped" and result.metric != "uas":
            points[result] = overlap[key]
    panels = grouped(points, lambda result: result.task).values()
    return [{result: points[result] for result in own} for own in panels if len(own) >= FEWEST_POINTS]


def by_distance(results: Sequence[Result]) -> list[Points]:
    """A panel for each system. The distances come from the paper's treebanks, so results on others are left out."""
    distances = distances_from_english()
    parsers = [
        result
        for result in headline(zero_shot(results))
        if (result.task, result.metric) == ("ud-parsing", "las")
        and (not result.is_published or result.model == "mBERT")
        and distances.get(result.language)
        and not stands_apart(result)
    ]
    panels = grouped(parsers, lambda result: result.series).values()
    shared = {code for code in distances if all(code in {result.language for result in own} for own in panels)}
    if len(shared) < FEWEST_POINTS:
        return []
    return [{result: distances[result.language] for result in own if result.language in shared} for own in panels]


def scatters(
    panels: Sequence[tuple[str, Points]], x_title: str, title: str, palette: style.Palette, across: int
) -> style.Chart:
    """A point for each language, with Pearson's correlation beside each panel's name."""
    spots = [np.array([(x, result.value) for result, x in points.items()]) for _, points in panels]
    names = [
        f"{name}: r = {np.corrcoef(own.T)[0, 1]:.2f}, {len(own)} languages"
        for (name, _), own in zip(panels, spots, strict=True)
    ]
    layout, height = style.panels(names, across, style.axis(x_title), style.axis(), shared_y=False)
    traces = []
    for number, (_, points) in enumerate(panels):
        results, place, named = list(points), style.place(number), _with_room_for_a_name(spots[number])
        layout["yaxis" + place["yaxis"][1:]]["title"] = {"text": labels.metric(results[0].metric)}
        look = {"mode": "markers+text", "marker": palette.marker(results[0], 7), "textposition": "top center"}
        texts = [languages.name(result.language) if n in named else "" for n, result in enumerate(results)]
        names_shown = {"text": texts, "textfont": {"size": 10}, "cliponaxis": False}
        traces.append(style.points(results, list(points.values()), bars=False, **look, **names_shown, **place))
    return style.chart(traces, title, height, **layout)


def _with_room_for_a_name(spots: np.ndarray) -> list[int]:
    """The points, from the outside in, whose name would cover no other."""
    spots = (spots - np.median(spots, 0)) / np.maximum(np.ptp(spots, axis=0), 1e-9)
    named: list[int] = []
    for index in np.argsort(-np.abs(spots).sum(1)):
        if not (np.abs(spots[named] - spots[index]) < NAME_SIZE).all(1).any():
            named.append(index)
    return named
