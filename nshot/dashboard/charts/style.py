"""How charts look. They are plain dictionaries, since plotly's own objects take longer to build than to draw."""

import copy
import html
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from nshot.methods import METHODS
from nshot.models.known import facts
from nshot.report import labels
from nshot.store.results import Result

Chart = dict[str, Any]

COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#999933", "#8F55D6", "#8C564B", "#17BECF")
"""Each has a hue of its own. The methods' come first, and are from Okabe and Ito's palette for colour-blind readers."""
SYMBOLS = (
    *("circle", "diamond", "square", "triangle-up", "triangle-down", "star", "cross", "hexagon"),
    *("x", "triangle-left", "triangle-right", "bowtie"),
)
GREY = "#8A8F98"
BLUES = [[0, "#FAFCFE"], [0.5, "#C6E1F3"], [1, "#3F97D3"]]
"""Dark text is readable on all these shades."""
MARKERS_EXPLAINED = "Filled markers are measured. Open markers are published."
FONT = "Arial, Helvetica, sans-serif"
"""A saved image cannot carry the page's own font, and another would not fit the layout."""
_ORIGINS = ("shipped", "local", "imported", "published")
LINE = 19
"""The height of a line of a legend or title."""


class Palette:
    """A colour and a symbol for each method with each model. The symbol is the same on every page.

    A method's own colour goes to its default model or, without results for that, to its first. The other systems share
    the remaining colours, with different symbols. Within one chart, `for_chart` gives each a colour of its own.
    """

    def __init__(self, everything: Sequence[Result]) -> None:
        counts: Counter[tuple[int, tuple[str, str]]] = Counter()
        tasks = defaultdict(set)
        for result in everything:
            counts[_ORIGINS.index(result.origin), _system(result)] += 1
            tasks[_system(result)].add(result.task)
        systems = list(dict.fromkeys(key[1] for key in sorted(counts, key=lambda key: (key[0], -counts[key]))))
        self._looks: dict[tuple[str, str], tuple[str, int]] = {}
        for number, method in enumerate(METHODS.values()):
            default = method.name, facts(method.default_model).name
            if own := [system for system in systems if system[0] == method.name]:
                self._looks[default if default in own else own[0]] = method.colour, number
        free = [colour for colour in COLOURS if colour not in {method.colour for method in METHODS.values()}]
        for system in (system for system in systems if system not in self._looks):
            beside = [look for other, look in self._looks.items() if tasks[other] & tasks[system]]
            colours, symbols = (Counter(look[part] for look in beside) for part in (0, 1))
            colour = min(free, key=colours.__getitem__)
            symbol = min(range(len(SYMBOLS)), key=lambda number: ((colour, number) in beside, symbols[number]))
            self._looks[system] = colour, symbol

    def for_chart(self, results: Iterable[Result]) -> "Palette":
        """A system whose colour is taken borrows one that the chart lacks, for as long as there are any."""
        shown = set(map(_system, results))
        own = copy.copy(self)
        own._looks = {system: look for system, look in self._looks.items() if system in shown}
        spare = [colour for colour in COLOURS if colour not in {colour for colour, _ in own._looks.values()}]
        taken = set()
        for system, (colour, symbol) in own._looks.items():
            if colour in taken and spare:
                own._looks[system] = spare.pop(), symbol
            taken.add(colour)
        return own

    def marker(self, result: Result, size: int = 8, repeat: int = 0) -> dict[str, Any]:
        """`repeat` counts the traces that a chart has of this system already."""
        colour, number = self._looks[_system(result)]
        symbol = SYMBOLS[(number + repeat) % len(SYMBOLS)]
        if result.is_published:
            return {"color": colour, "symbol": f"{symbol}-open", "size": size, "line": {"width": 2, "color": colour}}
        return {"color": colour, "symbol": symbol, "size": size, "line": {"width": 0, "color": colour}}


def _system(result: Result) -> tuple[str, str]:
    return result.system.method, facts(result.model).name  # mBERT is mBERT, whoever measured it


def text(words: str) -> str:
    """Plotly reads some HTML in its labels."""
    return html.escape(words, quote=False)


def lines(parts: Iterable[str]) -> str:
    return "<br>".join(map(text, parts))


def points(results: Sequence[Result], x: Sequence[float], bars: bool = True, **trace: Any) -> dict[str, Any]:
    """A trace of results. Pointing at one explains it, and a click shows where it came from."""
    own = {
        "type": "scatter",
        "x": list(x),
        "y": [result.value for result in results],
        "hovertext": [hover(labels.details(result)) for result in results],
        "hoverinfo": "text",
        "customdata": list(map(point_id, results)),
        "unselected": {"marker": {"opacity": trace.get("marker", {}).get("opacity", 1)}},
    }
    if bars:
        above = [None if result.high is None else result.high - result.value for result in results]
        below = [None if result.low is None else result.value - result.low for result in results]
        own["error_y"] = error_bars(above, below)
    return own | trace


def point_id(result: Result) -> str:
    """Names a result to the browser, which sends it back with a click."""
    name = result.result_id or f"{hash(result.series)} {result.language}"
    return f"{name} {result.metric} {result.system.calibration}"


def hover(parts: Iterable[str]) -> str:
    return lines(line for part in parts for line in (textwrap.wrap(part, 80) if len(part) > 80 else [part]))


def error_bars(above: Iterable[float | None], below: Iterable[float | None]) -> dict[str, Any]:
    return {"type": "data", "array": list(above), "arrayminus": list(below), "width": 2, "thickness": 1.2}


def axis(title: str = "", /, **options: Any) -> dict[str, Any]:
    return {"title": {"text": text(title)}, "zeroline": False, "fixedrange": True, "automargin": True, **options}


def chart(traces: list[dict[str, Any]], title: str, height: int, **layout: Any) -> Chart:
    """`height` is that of the plot. The title and the legend add to it. The legend also explains any marks."""
    for explained in labels.marks_in(trace.get("name", "") for trace in traces if trace.get("showlegend")):
        unseen = {"type": "scatter", "x": [None], "y": [None], "mode": "markers", "marker": {"color": "rgba(0,0,0,0)"}}
        traces = [*traces, unseen | {"name": explained, "showlegend": True}]
    legend = sum(bool(trace.get("showlegend")) for trace in traces)
    shared = {
        "title": {
            "text": text(title),
            "font": {"size": 15, "family": FONT},
            "yref": "container",
            "y": 1,
            "yanchor": "top",
            "pad": {"t": 10},
        },
        "height": height + 110 + LINE * legend,
        "margin": {"l": 10, "r": 10, "t": 60, "b": 10},
        "showlegend": legend > 0,
        "legend": {
            "orientation": "v",
            "yref": "container",
            "y": 0,
            "yanchor": "bottom",
            "x": 0,
            "maxheight": 0.6,
            "tracegroupgap": 0,
        },
        "font": {"family": FONT},
        "hoverlabel": {"align": "left"},
        "hovermode": "closest",
    }
    return {"data": traces, "layout": shared | layout}


def panels(names: Sequence[str], across: int, x: dict, y: dict, shared_y: bool) -> tuple[dict[str, Any], int]:
    """The layout of a grid of plots, and its height. `place` puts a trace in one of them."""
    across = min(across, len(names))
    down = -(-len(names) // across)
    each, between = (230 if down > 1 else 270), 85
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
    suffix = str(number + 1) if number else ""
    return {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}


def label(markup: str, **where: Any) -> dict[str, Any]:
    placed = {"xref": "paper", "yref": "paper", "xanchor": "center", "yanchor": "bottom"} | where
    return {"text": markup, "showarrow": False, "font": {"size": 13}, **placed}


def wrapped_to(original: Chart, characters: int) -> Chart:
    """Plotly wraps no text by itself."""

    def wrapped(markup: str, width: int) -> list[str]:
        return textwrap.wrap(html.unescape(markup), width)

    layout = original["layout"]
    title = wrapped(layout["title"]["text"], characters * 4 // 5)
    traces = [trace | {"name": lines(wrapped(trace.get("name", ""), characters))} for trace in original["data"]]
    above = LINE * (len(title) - 1)
    below = LINE * sum(trace["name"].count("<br>") + 0.3 for trace in traces if trace.get("showlegend"))
    changes = {
        "title": layout["title"] | {"text": lines(title), "pad": {"t": 22 if len(title) > 1 else 10}},
        "margin": layout["margin"] | {"t": layout["margin"]["t"] + above},
        "height": round(layout["height"] + above + below),
    }
    return {"data": traces, "layout": layout | changes}
