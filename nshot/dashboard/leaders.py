"""For one task and language: which system leads at each label budget, and what it takes to reach a score."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from nshot.dashboard.tables.results import link_of
from nshot.export.sheet import Cell, Column, Line, Sheet
from nshot.report import labels
from nshot.report.series import calibrated, curves_of, grouped, headline
from nshot.store.results import FULLY_SUPERVISED, Result
from nshot.store.significance import LEVEL, p_value


@dataclass(frozen=True)
class Lead:
    first: Result
    second: Result | None
    p: float | None


def can_contend(result: Result) -> bool:
    return result.query_set is not None and result.supervision.support_size is not None


def contenders(results: Sequence[Result]) -> tuple[list[Result], list[str]]:
    """The results on the queries that most systems share, and the names of the systems that were scored on others."""
    few_shot = [r for r in results if not (r.is_trained and r.supervision.setting in FULLY_SUPERVISED)]
    entrants = headline(few_shot) or calibrated(results, "none") or results
    by_queries = grouped(entrants, lambda result: (result.problem, result.query_set)).values()
    shared = max(by_queries, key=lambda own: (len({r.curve for r in own}), own[0].examples, own[0].problem.version))
    return shared, sorted({labels.system_and_method(result) for result in entrants if result not in shared})


def lead(results: Sequence[Result], budget: int) -> Lead | None:
    """Each system enters with the most examples that it was measured with, within the budget."""
    within = sorted((result for result in results if _labels(result) <= budget), key=_labels)
    ranked = sorted({result.curve: result for result in within}.values(), key=lambda result: -result.value)
    if len(ranked) < 2:
        return Lead(ranked[0], None, None) if ranked else None
    return Lead(ranked[0], ranked[1], p_value(ranked[0], ranked[1]))


def by_budget(results: Sequence[Result]) -> Sheet:
    untrained = [result for result in results if not result.is_trained]
    sections = {"Without English training data": untrained}
    if len(untrained) < len(results):
        sections = {"With English training data": list(results), "Without it": untrained}
    lines = []
    for section, entrants in sections.items():
        for budget in sorted(set(map(_labels, results))):
            if found := lead(entrants, budget):
                lines.append(Line([Cell(str(budget)), *_cells(found, budget)], section))
    columns = [Column("Labels", "number"), Column("Leader"), Column(labels.metric(results[0].metric), "number")]
    return Sheet([*columns, Column("Ahead of"), Column("By", "number"), Column("Significant?")], lines)


def to_reach(results: Sequence[Result], target: float) -> pd.DataFrame:
    """For each system, the fewest measured examples whose mean score reaches the target."""
    found = []
    for curve in curves_of(results):
        reached = min((result for result in curve if round(result.value, 1) >= target), key=_labels, default=None)
        result = reached or max(curve, key=_labels)
        cells = {
            "System": labels.system_and_method(result),
            "Labels needed": str(_labels(result)) if reached else f"Not reached with {_labels(result)}",
            "Score": Cell(f"{result.value:.1f}", link=link_of(result)),
            "95% interval": "" if result.low is None else f"{result.low:.1f} to {result.high:.1f}",
            "Also trained on": labels.other_labels(result),
        }
        found.append(((reached is None, _labels(result) if reached else 0, -result.value), cells))
    return pd.DataFrame([cells for _, cells in sorted(found, key=lambda entry: entry[0])])


def _labels(result: Result) -> int:
    return result.supervision.support_size or 0


def _cells(found: Lead, budget: int) -> list[Cell]:
    def name(result: Result) -> Cell:
        fewer = f"with {_labels(result)}" if _labels(result) < budget else ""
        return Cell(labels.joined(labels.system_and_method(result), fewer))

    first, second = found.first, found.second
    score = Cell(f"{first.value:.1f}", link=link_of(first), tooltip="\n".join(labels.details(first)))
    if second is None:
        return [name(first), score, Cell("The only system"), Cell(""), Cell("")]
    verdict = "Not tested" if found.p is None else f"{'Yes' if found.p < LEVEL else 'No'}, {labels.p_value(found.p)}"
    return [name(first), score, name(second), Cell(f"{first.value - second.value:.1f}"), Cell(verdict)]
