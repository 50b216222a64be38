"""A user's accuracy by the number of labels: measured, and then forecast."""

from collections.abc import Sequence
from typing import Any

from nshot.dashboard.charts import style
from nshot.labelling.forecast import Outlook, Point
from nshot.labelling.learners import labelling_methods

_TICKS = [digit * 10**power for power in range(7) for digit in (1, 2, 5)]


def figure(outlook: Outlook, target: float) -> style.Chart:
    colour, measured, ahead = labelling_methods()[0].colour, outlook.measured, outlook.ahead()
    band = {
        "type": "scatter",
        "x": [point.labels for point in (*ahead, *reversed(ahead))],
        "y": [*(point.high for point in ahead), *(point.low for point in reversed(ahead))],
        **{"mode": "none", "fill": "toself", "fillcolor": "rgba(138, 143, 152, 0.22)", "hoverinfo": "skip"},
    }
    bars = style.error_bars((p.high - p.value for p in measured), (p.value - p.low for p in measured))
    goal: dict[str, Any] = {
        "type": "scatter",
        "x": [measured[0].labels, ahead[-1].labels],
        "y": [target, target],
        "hoverinfo": "skip",
    }
    named: dict[str, dict[str, Any]] = {
        "80% range of the forecast": band,
        "Forecast": _through(ahead) | {"mode": "lines", "line": {"color": colour, "dash": "dash"}},
        "Cross-validated on part of the labels, with 95% intervals": _through(measured)
        | {"mode": "lines+markers", "line": {"color": colour}, "marker": {"size": 8}, "error_y": bars},
        f"Your target, {target:g}%": goal | {"mode": "lines", "line": {"color": style.GREY, "dash": "dot"}},
    }
    if (likely := outlook.needed(target)[1]) and measured[-1].value < target:
        star = {"mode": "markers", "marker": {"color": colour, "symbol": "star", "size": 14}}
        named[f"About {likely:,} labels reach it"] = _through([outlook.at(likely)]) | star
    return style.chart(
        [trace | {"name": name, "showlegend": True} for name, trace in named.items()],
        "Your data: accuracy by number of labels",
        280,
        xaxis=style.axis("Labels in all", type="log", tickvals=_TICKS, tickformat=","),
        yaxis=style.axis("Accuracy, %"),
    )


def _through(points: Sequence[Point]) -> dict[str, Any]:
    return {
        "type": "scatter",
        "x": [point.labels for point in points],
        "y": [point.value for point in points],
        "hovertext": [f"{p.labels:,.0f} labels: {p.value:.0f}% ({p.low:.0f} to {p.high:.0f})" for p in points],
        "hoverinfo": "text",
    }
