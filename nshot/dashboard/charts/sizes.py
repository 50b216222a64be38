"""Score against a language model's size, as GPT-3's paper draws it."""

from collections.abc import Sequence

from nshot.dashboard.charts import style
from nshot.models.known import facts
from nshot.report import labels
from nshot.report.series import grouped
from nshot.store.results import Result

UNITS = {"M": 1e6, "B": 1e9}
FEWEST_SIZES = 4


def with_sizes(results: Sequence[Result]) -> dict[Result, float]:
    """Each model's parameters, for the prompted results at the shot counts that a paper gives for several sizes."""
    sizes = {}
    for result in results:
        if not result.method.prompts or result.supervision.shot_unit == "per-class":
            continue
        printed = result.parameters
        size = float(printed[:-1]) * UNITS[printed[-1]] if printed else facts(result.model).parameters
        if size:
            sizes[result] = size
    published = grouped((result for result in sizes if result.is_published), lambda result: result.shots)
    shots = {count for count, own in published.items() if len({sizes[result] for result in own}) >= FEWEST_SIZES}
    return {result: size for result, size in sizes.items() if result.shots in shots}


def _family(result: Result) -> str:
    """A paper names a model by its family and then its size, as in GPT-3 175B."""
    return result.model.split()[0]


def figure(sizes: dict[Result, float], palette: style.Palette, across: int) -> style.Chart:
    """Takes one language. There is a panel for each shot count, and a paper's models of one family form one line."""
    panels = grouped(sorted(sizes, key=lambda result: (result.shots, sizes[result])), lambda result: result.shots or 0)
    palette = palette.for_chart(sizes)
    traces, legend_groups, families = [], dict[str, str](), dict[str, int]()
    for number, panel in enumerate(panels.values()):
        lines = grouped(panel, lambda r: (r.system.source, r.problem.split, _family(r)) if r.is_published else r.curve)
        for line in lines.values():
            first = line[0]
            name, marker = labels.system(first), palette.marker(first)
            if first.is_published:
                split = f"{first.problem.split} split" if first.problem.split else ""
                name = labels.joined(_family(first), labels.origin(first), split)
                symbol = style.SYMBOLS[families.setdefault(name, len(families)) % len(style.SYMBOLS)]
                marker = {"color": style.GREY, "symbol": f"{symbol}-open", "size": 8, "line": {"width": 2}}
            traces.append(
                style.points(
                    line,
                    [sizes[result] for result in line],
                    mode="lines+markers",
                    marker=marker,
                    line={"color": marker["color"], "width": 1},
                    name=style.text(name),
                    showlegend=name not in legend_groups,
                    legendgroup=legend_groups.setdefault(name, name),
                    **style.place(number),
                )
            )
    x = style.axis("Parameters", type="log", tickvals=[1e8, 1e9, 1e10, 1e11], ticktext=["100M", "1B", "10B", "100B"])
    names = list(map(labels.shot_count, panels))
    layout, height = style.panels(names, across, x, style.axis(labels.metric(first.metric)), shared_y=True)
    return style.chart(traces, f"{labels.task_title(first.task)}: score by model size", height, **layout)
