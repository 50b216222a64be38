"""Score against a language model's size, as GPT-3's paper draws it."""

from typing import Any

import pandas as pd

from nshot.dashboard.charts import style
from nshot.models.known import facts
from nshot.report import labels

UNITS = {"M": 1e6, "B": 1e9}


def with_sizes(scores: pd.DataFrame) -> pd.DataFrame:
    """Prompted results at the shot counts that a paper gives for several sizes. Adds `size`."""
    rows = scores[(scores["method"] == "in-context") & (scores["shot_unit"] != "per-class")]
    printed = rows["parameters"].str[:-1].astype(float) * rows["parameters"].str[-1].map(UNITS).astype(float)
    rows = rows.assign(size=printed.fillna(rows["model"].map(lambda model: facts(model).parameters).astype(float)))
    sizes = rows[~rows["measured"]].groupby("shots")["size"].nunique()
    return rows[rows["shots"].isin(sizes.index[sizes >= 4])].dropna(subset="size")


def figure(rows: pd.DataFrame, palette: style.Palette, across: int) -> style.Chart:
    """Takes one language. A panel per shot count."""
    traces, names, named = [], [], set()
    for number, (_, panel) in enumerate(rows.sort_values("size").groupby("shots")):
        names.append(labels.shot_count(panel["shots"].iloc[0]))
        for key, own in panel.groupby(panel["curve"].where(panel["measured"], panel["source"])):
            points: list[Any] = list(own.itertuples())
            first = points[0]
            published = {"color": style.GREY, "symbol": "circle-open", "size": 8, "line": {"width": 2}}
            marker = palette.marker(first) if first.measured else published
            traces.append(
                style.points(
                    points,
                    own["size"].tolist(),
                    mode="lines+markers",
                    marker=marker,
                    line={"color": marker["color"], "width": 1},
                    name=style.text(labels.system(first) if first.measured else f"{first.model.split()[0]}, published"),
                    legendgroup=str(key),
                    showlegend=key not in named,
                    **style.place(number),
                )
            )
            named.add(key)
    x = style.axis("Parameters", type="log", tickvals=[1e8, 1e9, 1e10, 1e11], ticktext=["100M", "1B", "10B", "100B"])
    layout, height = style.panels(names, across, x, style.axis(labels.metric(first.metric)), shared_y=True)
    return style.chart(traces, f"{labels.task_title(first.task)}: score by model size", height, **layout)
