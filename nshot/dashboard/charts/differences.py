"""Each language's difference from a chosen baseline."""

from collections.abc import Sequence
from statistics import fmean

from nshot import languages
from nshot.dashboard.charts import style
from nshot.dashboard.tables.comparison import Row
from nshot.report import labels
from nshot.report.series import why_apart
from nshot.store.results import ZERO_SHOT_TRANSFER

RIVALS = 3


def name(row: Row) -> str:
    first, setting = row.first, row.first.supervision.setting
    parts = [setting if setting in labels.SETTINGS else first.method.title]
    if setting != ZERO_SHOT_TRANSFER:
        parts.append(labels.shots(first))
    return f"{labels.system(first)} ({labels.joined(*parts, labels.origin(first))})"


def default_baseline(rows: Sequence[Row]) -> Row:
    """Published zero-shot mBERT, where the task has it."""
    return max(rows, key=lambda row: (row.first.model == "mBERT", row.first.supervision.setting == ZERO_SHOT_TRANSFER))


def default_rivals(rows: Sequence[Row], baseline: Row) -> list[Row]:
    """The strongest few from the baseline's own table, and what was measured here."""
    others = [row for row in rows if row is not baseline and row.results.keys() & baseline.results.keys()]
    alike = [row for row in others if row.first.supervision.setting == baseline.first.supervision.setting]
    theirs = [
        row for row in alike if row.first.is_published and row.first.system.source == baseline.first.system.source
    ]
    theirs.sort(key=lambda row: -fmean(result.value for result in row.results.values()))
    return [*theirs[:RIVALS], *[row for row in alike if not row.first.is_published][:RIVALS]] or others[:RIVALS]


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
    baseline: Row, rivals: Sequence[Row], palette: style.Palette, grouping: str = "", upright: bool = False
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

    traces = []
    for number, rival in enumerate(rivals):
        pairs = [(rival.results[c], baseline.results[c]) for c in place if c in rival.results]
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
                marker=palette.marker(rival.first, size=9),
                text=["≠" if why else "" for why in apart],
                textposition="middle right" if upright else "top center",
                name=style.text(f"{name(rival)} ≠" if all(apart) else name(rival)),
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
    height = 24 * len(ticks) + 20 if upright else 320
    return style.chart(traces, f"Difference from {name(baseline)}", height, xaxis=x, yaxis=y)
