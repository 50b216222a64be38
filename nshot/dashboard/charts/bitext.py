"""What other encoders gain over mBERT, where they were trained and scored alike."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

from nshot import languages
from nshot.dashboard.charts import style
from nshot.methods.transfer.method import TRANSFER
from nshot.models.known import facts
from nshot.report import labels
from nshot.report.series import grouped, headline
from nshot.store.averages import Gain, gain_of
from nshot.store.results import Result


class Breakdown(NamedTuple):
    title: str
    key: Callable[[Result], str]
    """The row that a result belongs to. An empty one leaves it out."""


BREAKDOWNS = {
    "task": Breakdown("Task, with no shots", lambda r: "" if r.shots else labels.task_title(r.task)),
    "family": Breakdown("Language family, with no shots", lambda r: "" if r.shots else languages.family(r.language)),
    "shots": Breakdown("Task and shots", lambda r: f"{labels.short_title(r.task)}, {labels.shots(r)}"),
}
Gains = dict[str, dict[str, Gain]]
"""By model, and then by row."""


def gains(results: Sequence[Result], breakdown: Breakdown) -> Gains:
    """English is left out, since the encoders were trained on it. Each task counts by its own metric."""
    transferred = [r for r in headline(results) if r.origin == "shipped" and r.supervision.regime == "transfer"]
    metrics = {task: labels.metrics_of(task, own)[0] for task, own in grouped(transferred, lambda r: r.task).items()}
    abroad = [r for r in transferred if r.language != "en" and r.metric == metrics[r.task] and breakdown.key(r)]
    by_model = grouped(sorted(abroad, key=lambda r: (r.task, r.shots)), lambda result: result.model)
    baseline = grouped(by_model.pop(TRANSFER.default_model, []), breakdown.key)
    found: Gains = {}
    for model, own in by_model.items():
        for row, ours in grouped(own, breakdown.key).items():
            if gain := gain_of(ours, baseline.get(row, [])):
                found.setdefault(model, {})[row] = gain
    return found


def tasks_of(found: Gains) -> list[str]:
    return sorted({ours.task for own in found.values() for gain in own.values() for ours, _ in gain.pairs})


def summary(found: Gains) -> str:
    """Each encoder against mBERT, and then each one with bitext against each other one without."""
    said = []
    for own in found.values():
        row, largest = max(own.items(), key=lambda item: item[1].estimate.value)
        said.append(_standing(list(own.values())))
        if len(own) > 1 and largest.estimate.low > 0:
            said.append(f"Its largest gain is {labels.gain(largest)}, in the row “{row}”.")
    with_bitext = [own for model, own in found.items() if facts(model).uses_bitext]
    without_bitext = [own for model, own in found.items() if not facts(model).uses_bitext]
    for ours, theirs in product(with_bitext, without_bitext):
        direct = [gain_of(_results(ours[row]), _results(theirs[row])) for row in ours if row in theirs]
        if shared := [gain for gain in direct if gain]:
            said.append(_standing(shared))
    return " ".join(said)


def _results(gain: Gain) -> list[Result]:
    return [ours for ours, _ in gain.pairs]


def _standing(rows: Sequence[Gain]) -> str:
    """An encoder is ahead or behind only where its interval leaves 0 out."""
    ahead, behind = sum(gain.estimate.low > 0 for gain in rows), sum(gain.estimate.high < 0 for gain in rows)
    ours, theirs = map(labels.model, rows[0].pairs[0])
    if len(rows) == 1:
        return f"{ours} differs from {theirs} by {labels.gain(rows[0])}."
    lead = f"{ours} is clearly ahead of {theirs} in {ahead or 'none'} of {len(rows)} rows"
    return f"{lead}, and behind in {behind or 'none'}."


def figure(found: Gains, palette: style.Palette) -> style.Chart:
    rows = list(dict.fromkeys(row for own in found.values() for row in own))
    firsts = [next(iter(own.values())).pairs[0][0] for own in found.values()]
    palette, traces = palette.for_chart(firsts), []
    for number, (first, own) in enumerate(zip(firsts, found.values(), strict=True)):
        nudge = 0.25 * (number - (len(found) - 1) / 2)
        margins = [gain.estimate.margin for gain in own.values()]
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "x": [gain.estimate.value for gain in own.values()],
                "y": [rows.index(row) + nudge for row in own],
                "error_x": style.error_bars(margins, margins),
                "marker": palette.marker(first, size=9),
                "name": style.text(labels.system(first)),
                "hovertext": [style.hover([row, labels.gain(gain)]) for row, gain in own.items()],
                "hoverinfo": "text",
                "showlegend": True,
            }
        )
    zero = {"zeroline": True, "zerolinecolor": style.GREY, "zerolinewidth": 2, "rangemode": "tozero", "showgrid": True}
    ticks = {"tickvals": list(range(len(rows))), "ticktext": list(map(style.text, rows))}
    axes = {
        "xaxis": style.axis("Points above mBERT", **zero),
        "yaxis": style.axis(range=[len(rows) - 0.5, -0.5], **ticks),
    }
    tasks = tasks_of(found)
    title = "Other encoders against mBERT, in transfer from English"
    title = f"{title}: {labels.task_title(tasks[0])}" if len(tasks) == 1 else title
    return style.chart(traces, title, 40 + 30 * len(rows), **axes)
