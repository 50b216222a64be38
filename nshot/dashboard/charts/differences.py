"""Each language's difference from a chosen baseline."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from nshot import languages
from nshot.dashboard.charts import style
from nshot.dashboard.tables.comparison import Row
from nshot.models.known import facts
from nshot.report import labels
from nshot.report.series import why_apart
from nshot.store.results import ZERO_SHOT_TRANSFER

RIVALS = 3


def name(row: Row, task: str = "") -> str:
    """A row of another task than the page's says so."""
    first = row.first
    shots = "" if first.supervision.setting == ZERO_SHOT_TRANSFER else labels.shots(first)
    training = labels.training(first) if first.is_published or first.is_trained else ""
    remarks = labels.joined(
        training, shots, labels.other_dataset(list(row.results.values()), task), labels.origin(first)
    )
    return f"{labels.system_and_method(first)} ({remarks})"


def default_baseline(rows: Sequence[Row], task: str = "") -> Row:
    """Zero-shot mBERT, and as published if it is. Without it, a measured row with as many shots as most papers use."""
    own = [row for row in rows if row.first.task == task] or rows
    published = Counter(row.first.shots for row in own if row.first.is_published)

    def merit(row: Row) -> tuple:
        first = row.first
        if (facts(first.model).name, first.supervision.setting) == ("mBERT", ZERO_SHOT_TRANSFER):
            return 2, first.is_published, 0
        return int(not first.is_published), published[first.shots], _mean(row)

    return max(own, key=merit)


def default_rivals(rows: Sequence[Row], baseline: Row) -> list[Row]:
    """The strongest few that were published for the same data and shots, and as many that were measured."""
    base = baseline.first
    others = [row for row in rows if row is not baseline and row.results.keys() & baseline.results.keys()]
    others = sorted((row for row in others if row.first.task == base.task), key=lambda row: -_mean(row))
    alike = [row for row in others if row.first.shots == base.shots and row.first.is_trained <= base.is_trained]
    if base.supervision.setting == ZERO_SHOT_TRANSFER:
        alike = [row for row in others if row.first.supervision.setting == ZERO_SHOT_TRANSFER]
    published = [row for row in alike if row.first.is_published]
    theirs = [row for row in published if row.first.system.source == base.system.source] or published
    return [*theirs[:RIVALS], *[row for row in alike if not row.first.is_published][:RIVALS]] or others[:RIVALS]


def _mean(row: Row) -> float:
    return fmean(result.value for result in row.results.values())


def summary(baseline: Row, rivals: Sequence[Row]) -> str:
    """Each rival's mean difference, over the languages that it shares with the baseline."""
    parts = []
    for rival in rivals:
        pairs = [(own, baseline.results[code]) for code, own in rival.results.items() if code in baseline.results]
        measured = "" if rival.first.is_published else "measured here"
        less_data = "trained on less data" if rival.first.supervision.reduced_to else ""
        remarks = labels.joined(measured, less_data if baseline.first.is_published else "")
        who = labels.system(rival.first) if rival.first.is_trained else labels.system_and_method(rival.first)
        gap = fmean(ours.value - theirs.value for ours, theirs in pairs)
        parts.append(f"{gap:+.1f} for {who}" + (f" ({remarks})" if remarks else ""))
    on_average = " on average" if len(baseline.results) > 1 else ""
    name = labels.system_and_method(baseline.first) + (" as published" if baseline.first.is_published else "")
    start = f"The baseline, {name}, scores {_mean(baseline):.1f}{on_average}."
    return f"{start} The difference is {labels.in_words(parts)}."


def caveats(baseline: Row, rivals: Sequence[Row]) -> list[str]:
    """The reason for each ≠ mark in the chart."""
    return list(
        dict.fromkeys(
            f"≠ {labels.system(rival.first)}. {why}"
            for rival in rivals
            for code, result in rival.results.items()
            if code in baseline.results and (why := why_apart(result, baseline.results[code]))
        )
    )


def figure(
    baseline: Row,
    rivals: Sequence[Row],
    palette: style.Palette,
    grouping: str = "",
    upright: bool = False,
    task: str = "",
) -> style.Chart:
    """`upright` lists the languages down the side, for a narrow screen."""
    shared = [code for code in baseline.results if any(code in rival.results for rival in rivals)]
    groups = languages.grouped(sorted(shared, key=lambda code: -baseline.results[code].value), grouping)
    ticks: list[str] = []
    place: dict[str, int] = {}
    for group, codes in groups.items():
        if group:
            ticks.append(f"<b>{style.text(group)}</b>")
        place |= {code: len(ticks) + number for number, code in enumerate(codes)}
        ticks += [style.text(languages.name(code)) for code in codes]

    palette, traces = palette.for_chart(rival.first for rival in rivals), []
    for number, rival in enumerate(rivals):
        pairs = [(rival.results[c], baseline.results[c]) for c in place if c in rival.results]
        repeat = sum(other.first.model == rival.first.model for other in rivals[:number])
        apart = [why_apart(*pair) for pair in pairs]
        nudge = 0.5 * (number - (len(rivals) - 1) / 2) / len(rivals)
        where, gaps = [place[ours.language] + nudge for ours, _ in pairs], [a.value - b.value for a, b in pairs]
        traces.append(
            style.points(
                [ours for ours, _ in pairs],
                gaps if upright else where,
                bars=False,
                y=where if upright else gaps,
                mode="markers+text",
                cliponaxis=False,
                marker=palette.marker(rival.first, size=9, repeat=repeat),
                text=["≠" if why and not all(apart) else "" for why in apart],  # otherwise, the legend has the mark
                textposition="middle right" if upright else "top center",
                name=style.text(f"{name(rival, task)} ≠" if all(apart) else name(rival, task)),
                hovertext=[
                    style.hover(filter(None, [f"{gap:+.1f} from {theirs.value:.1f}", why, *labels.details(ours)]))
                    for (ours, theirs), gap, why in zip(pairs, gaps, apart, strict=True)
                ],
                showlegend=True,
            )
        )
    ends = [-0.6, len(ticks) - 0.4]
    listed = {"tickvals": list(range(len(ticks))), "ticktext": ticks, "range": ends[::-1] if upright else ends}
    codes_axis = style.axis("Language", tickangle=-50 if len(ticks) > 10 and not upright else 0, **listed)
    zero = {"zeroline": True, "zerolinecolor": style.GREY, "zerolinewidth": 2, "rangemode": "tozero"}
    gaps_axis = style.axis(f"{labels.metric(baseline.first.metric)} minus the baseline's", **zero)
    x, y = (gaps_axis, codes_axis) if upright else (codes_axis, gaps_axis)
    height = 24 * len(ticks) + 20 if upright else 250
    title = f"{labels.task_title(baseline.first.task)}: difference from {name(baseline, task)}"
    return style.chart(traces, title, height, xaxis=x, yaxis=y)
