"""What each part of QuickFit adds."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from nshot import languages
from nshot.dashboard.charts import style
from nshot.methods.quickfit.method import QUICKFIT, WITHOUT
from nshot.models.known import facts
from nshot.report import labels
from nshot.report.series import grouped
from nshot.store.averages import gain_of
from nshot.store.results import Result

SHOTS = 4
PARTS = {"names": "Label names", "unlabelled": "Unlabelled texts", "tuning": "Tuning the encoder"}


class Ablation(NamedTuple):
    whole: Result
    without: dict[str, Result]
    """For each part, the result of the recipe that lacks it."""

    def gain(self, part: str) -> float:
        return self.whole.value - self.without[part].value


def ablations(results: Sequence[Result]) -> list[Ablation]:
    """One for each task and language that was measured whole, and without each of the parts."""
    cell = QUICKFIT.name, QUICKFIT.default_model, SHOTS, "accuracy"
    own = [r for r in results if (r.system.method, r.model, r.shots, r.metric) == cell and r.query_set]
    found = []
    for alike in grouped(own, lambda result: (result.problem, result.language, result.query_set)).values():
        by_choices = {result.system.choices: result for result in alike}
        without = {part: by_choices[(choice,)] for part, choice in WITHOUT.items() if (choice,) in by_choices}
        if () in by_choices and len(without) == len(PARTS):
            found.append(Ablation(by_choices[()], without))
    return found


def sentence(found: Sequence[Ablation]) -> str:
    names, unlabelled, tuning = (fmean(one.gain(part) for one in found) for part in PARTS)
    where = f"On average over these {len(found)} test sets" if len(found) > 1 else "On this test set"
    return (
        f"{where}, with {SHOTS} shots per class, accuracy changes by {names:+.1f} points with the label names, by "
        f"{unlabelled:+.1f} with unlabelled texts, and by {tuning:+.1f} with tuning. A missing bar is a change of 0."
    )


def figure(found: Sequence[Ablation]) -> style.Chart:
    """A bar for each part, in each dataset."""
    rows = [f"{labels.short_title(one.whole.task)}, {languages.name(one.whole.language)}" for one in found]
    traces = []
    for (part, title), colour in zip(PARTS.items(), style.COLOURS, strict=False):
        hover = [f"{title}: {one.whole.value:.1f} with, and {one.without[part].value:.1f} without" for one in found]
        gains = [gain_of([one.whole], [one.without[part]]) for one in found]
        margins = [gain.estimate.margin if gain else None for gain in gains]
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "x": [one.gain(part) for one in found],
                "y": list(map(style.text, rows)),
                "error_x": style.error_bars(margins, margins) | {"color": style.GREY},
                "name": title,
                "marker": {"color": colour},
                "hovertext": hover,
                "hoverinfo": "text",
                "customdata": [style.point_id(one.without[part]) for one in found],
                "showlegend": True,
            }
        )
    title = f"What QuickFit with {facts(QUICKFIT.default_model).name} loses without each part"
    axes = {
        "xaxis": style.axis(
            f"Points of accuracy at {SHOTS} shots per class, with 95% intervals",
            zeroline=True,
            zerolinecolor=style.GREY,
            showgrid=True,
        ),
        "yaxis": style.axis(autorange="reversed"),
    }
    return style.chart(traces, title, 32 * len(rows), **axes)
