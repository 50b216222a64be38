"""How charts look. They are plain dictionaries, since plotly's own objects take longer to build than to draw."""

import html
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from nshot.models.known import facts
from nshot.report import labels

Chart = dict[str, Any]

COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#AA4499", "#999933", "#7B68C8")
"""Okabe and Ito's palette and then Tol's, both made for colour-blind readers."""
SYMBOLS = ("circle", "diamond", "square", "triangle-up", "triangle-down")
GREY = "#8A8F98"
BLUES = [[0, "#FAFCFE"], [0.5, "#C6E1F3"], [1, "#3F97D3"]]
"""Dark text is readable on all of it."""
MARKERS_EXPLAINED = "Filled markers are measured. Open markers are published."
LINE = 17
"""The height of a line of a legend or title."""


class Palette:
    """A colour and a symbol per system, the same on every page whatever the filters. The first colour is not reused."""

    def __init__(self, everything: pd.DataFrame) -> None:
        groups = [everything[everything["origin"] == origin] for origin in ("shipped", "published")]
        systems = pd.concat([group.value_counts(["method", "model"]).reset_index() for group in (*groups, everything)])
        names = zip(systems["method"], (facts(model).name for model in systems["model"]), strict=True)
        self._numbers = {system: number for number, system in enumerate(dict.fromkeys(names))}

    def marker(self, row: Any, size: int = 8) -> dict[str, Any]:
        number = self._numbers[row.method, facts(row.model).name]  # mBERT is mBERT, whoever measured it
        colour = COLOURS[number and 1 + (number - 1) % (len(COLOURS) - 1)]
        return {
            "color": colour,
            "symbol": SYMBOLS[number % len(SYMBOLS)] + "-open" * (not row.measured),
            "size": size,
            "line": {"width": 0 if row.measured else 2, "color": colour},
        }


def text(words: str) -> str:
    """Plotly reads some HTML in its labels."""
    return html.escape(words, quote=False)


def lines(parts: Iterable[str]) -> str:
    return "<br>".join(map(text, parts))


def points(rows: Sequence[Any], x: Sequence[float], bars: bool = True, **trace: Any) -> dict[str, Any]:
    """A trace of rows of `scores`. Pointing at one explains it, and a click shows where it came from."""
    above, below = [row.high - row.value for row in rows], [row.value - row.low for row in rows]
    return {
        "type": "scatter",
        "x": list(x),
        "y": [row.value for row in rows],
        **({"error_y": error_bars(above, below)} if bars else {}),
        "hovertext": [hover(labels.details(row)) for row in rows],
        "hoverinfo": "text",
        "customdata": [row.key for row in rows],
        "unselected": {"marker": {"opacity": trace.get("marker", {}).get("opacity", 1)}},
        **trace,
    }


def hover(parts: Iterable[str]) -> str:
    return lines(line for part in parts for line in (textwrap.wrap(part, 80) if len(part) > 80 else [part]))


def error_bars(above: Iterable[float], below: Iterable[float]) -> dict[str, Any]:
    return {"type": "data", "array": list(above), "arrayminus": list(below), "width": 2, "thickness": 1.2}


def axis(title: str = "", /, **options: Any) -> dict[str, Any]:
    return {"title": {"text": text(title)}, "zeroline": False, "fixedrange": True, "automargin": True, **options}


def chart(traces: list[dict[str, Any]], title: str, height: int, **layout: Any) -> Chart:
    """`height` is that of the plot. The title and the legend add to it."""
    legend = sum(bool(trace.get("showlegend")) for trace in traces)
    shared = {
        "title": {
            "text": text(title),
            "font": {"size": 15},
            "yref": "container",
            "y": 1,
            "yanchor": "top",
            "pad": {"t": 10},
        },
        "height": height + 110 + LINE * legend,
        "margin": {"l": 10, "r": 10, "t": 60, "b": 10},
        "showlegend": legend > 0,
        "legend": {
            "orientation": "h",
            "yref": "container",
            "y": 0,
            "yanchor": "bottom",
            "x": 0,
            "maxheight": 0.6,
            "tracegroupgap": 0,
        },
        "hoverlabel": {"align": "left"},
        "hovermode": "closest",
    }
    return {"data": traces, "layout": shared | layout}


def panels(names: Sequence[str], across: int, x: dict, y: dict, shared_y: bool) -> tuple[dict[str, Any], int]:
    """The layout of a grid of plots, and its height. `place` puts a trace in one of them."""
    across = min(across, len(names))
    down = -(-len(names) // across)
    each, between = (230 if down > 1 else 310), 85
    height, gap = down * each + (down - 1) * between, 0.025 if shared_y else 0.08
    width = (1 - gap * (across - 1)) / across
    layout: dict[str, Any] = {"annotations": []}
    for number, name in enumerate(names):
        row, column = divmod(number, across)
        left, top = column * (width + gap), 1 - row * (each + between) / height
        own = place(number)
        follows = {"matches": "y"} if shared_y and number else {}
        bare = {"title": {"text": ""}, "showticklabels": False} if shared_y and column else {}
        layout["xaxis" + own["xaxis"][1:]] = x | {"domain": [left, min(left + width, 1)], "anchor": own["yaxis"]}
        layout["yaxis" + own["yaxis"][1:]] = (
            y | follows | bare | {"domain": [max(top - each / height, 0), top], "anchor": own["xaxis"]}
        )
        layout["annotations"].append(label(f"<b>{text(name)}</b>", x=left + width / 2, y=top))
    return layout, height


def place(number: int) -> dict[str, Any]:
    suffix = str(number + 1) * (number > 0)
    return {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}


def label(markup: str, **where: Any) -> dict[str, Any]:
    placed = {"xref": "paper", "yref": "paper", "xanchor": "center", "yanchor": "bottom"} | where
    return {"text": markup, "showarrow": False, "font": {"size": 13}, **placed}


def for_phone(original: Chart) -> Chart:
    """Plotly wraps no text by itself."""

    def wrapped(markup: str, width: int) -> list[str]:
        return textwrap.wrap(html.unescape(markup), width)

    layout = original["layout"]
    title = wrapped(layout["title"]["text"], 42)
    traces = [trace | {"name": lines(wrapped(trace.get("name", ""), 46))} for trace in original["data"]]
    above = LINE * (len(title) - 1)
    below = LINE * sum(trace["name"].count("<br>") + 0.3 for trace in traces if trace.get("showlegend"))
    changes = {
        "title": layout["title"] | {"text": lines(title), "pad": {"t": 10 + 12 * (len(title) > 1)}},
        "margin": layout["margin"] | {"t": layout["margin"]["t"] + above},
        "height": round(layout["height"] + above + below),
    }
    return {"data": traces, "layout": layout | changes}
