"""For one task and language: the leader at each label budget, and the labels that each system needs for a score."""

from collections.abc import Sequence

import pandas as pd

from nshot.dashboard.tables.results import link_of
from nshot.export.sheet import Cell, Column, Line, Sheet
from nshot.report import labels
from nshot.report.recommendations import label_count, needs_other_language, ranked
from nshot.report.series import curves_of
from nshot.store.results import Result
from nshot.store.significance import LEVEL, p_value


def leaders(results: Sequence[Result]) -> Sheet:
    untrained = [result for result in results if not needs_other_language(result)]
    sections = {"": list(results)}
    if len(untrained) < len(results):
        sections = {"Without English training data": untrained, "With English training data allowed": list(results)}
    lines = []
    for section, entrants in sections.items():
        for budget in sorted(set(map(label_count, results))):
            if best := ranked(entrants, budget):
                lines.append(Line([Cell(str(budget)), *_lead(best, budget)], section))
    columns = [Column("Labels", "number"), Column("Leader"), Column(labels.metric(results[0].metric), "number")]
    return Sheet([*columns, Column("Runner-up"), Column("Lead", "number"), Column("Significant?")], lines)


def needed(results: Sequence[Result], target: float) -> pd.DataFrame:
    """For each system, the fewest measured examples whose mean score reaches the target."""
    found = []
    for curve in curves_of(results):
        reached = min((result for result in curve if round(result.value, 1) >= target), key=label_count, default=None)
        result = reached or max(curve, key=label_count)
        cells = {
            "System": labels.system_and_method(result),
            "Labels needed": str(label_count(result)) if reached else f"Not reached with {label_count(result)}",
            "Score": Cell(f"{result.value:.1f}", link=link_of(result)),
            "95% interval": "" if result.low is None else f"{result.low:.1f} to {result.high:.1f}",
            "Also learns from": labels.other_labels(result),
        }
        found.append(((reached is None, label_count(result) if reached else 0, -result.value), cells))
    return pd.DataFrame([cells for _, cells in sorted(found, key=lambda entry: entry[0])])


def _lead(best: Sequence[Result], budget: int) -> list[Cell]:
    def name(result: Result) -> Cell:
        fewer = f"using {label_count(result) or 'none'} of the labels" if label_count(result) < budget else ""
        return Cell(labels.joined(labels.system_and_method(result), fewer))

    first = best[0]
    score = Cell(f"{first.value:.1f}", link=link_of(first), tooltip="\n".join(labels.details(first)))
    if len(best) == 1:
        return [name(first), score, Cell("No other system beats a trivial answer"), Cell(""), Cell("")]
    p = p_value(first, best[1])
    verdict = "Not tested" if p is None else f"{'Yes' if p < LEVEL else 'No'}, {labels.p_value(p)}"
    return [name(first), score, name(best[1]), Cell(f"{first.value - best[1].value:.1f}"), Cell(verdict)]
