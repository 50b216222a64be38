"""For one task and language: which system leads at each label budget, and what it takes to reach a score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from nshot.dashboard.tables.results import link_of
from nshot.dashboard.tables.sheet import Cell, Column, Line, Sheet
from nshot.report import labels
from nshot.report.series import headline
from nshot.store.significance import LEVEL, p_value


@dataclass(frozen=True)
class Lead:
    first: Any
    second: Any | None
    p: float | None


def contenders(scores: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The rows on the queries that most systems share, and the systems that were scored on others."""
    fully_trained = (scores["method"] == "transfer") & scores["setting"].isin(["in-language", "translate-train"])
    main = headline(scores[~fully_trained])
    rows = main if len(main) else scores[scores["calibration"] == "none"]
    sets = rows.groupby(["problem", "query_set"]).agg(systems=("curve", "nunique"), size=("examples", "max"))
    problem, query_set = sets.sort_values(["systems", "size"]).index[-1]
    shared = (rows["problem"] == problem) & (rows["query_set"] == query_set)
    return rows[shared], sorted({labels.system_and_method(row) for row in rows[~shared].itertuples()})


def lead(rows: Sequence[Any], budget: int) -> Lead | None:
    """Each system enters with the most examples that it was measured with, within the budget."""
    within = sorted((row for row in rows if row.support_size <= budget), key=lambda row: row.support_size)
    ranked = sorted({row.curve: row for row in within}.values(), key=lambda row: -row.value)
    if len(ranked) < 2:
        return Lead(ranked[0], None, None) if ranked else None
    return Lead(ranked[0], ranked[1], p_value(ranked[0], ranked[1]))


def by_budget(scores: pd.DataFrame) -> Sheet:
    rows: list[Any] = list(scores.itertuples())
    untrained = [row for row in rows if pd.isna(row.source_examples)]
    sections = {"With English training data": rows * (len(untrained) < len(rows)), "Without it": untrained}
    if not sections["With English training data"]:
        sections = {"Without English training data": untrained}
    lines = []
    for section, entrants in sections.items():
        for budget in sorted({int(row.support_size) for row in rows}):
            if found := lead(entrants, budget):
                lines.append(Line([Cell(str(budget)), *_cells(found, budget)], section))
    columns = [Column("Labels", "number"), Column("Leader"), Column(labels.metric(rows[0].metric), "number")]
    return Sheet([*columns, Column("Ahead of"), Column("By", "number"), Column("Significant?")], lines)


def _cells(found: Lead, budget: int) -> list[Cell]:
    def name(row: Any) -> Cell:
        return Cell(labels.system_and_method(row) + f", with {row.support_size}" * int(row.support_size < budget))

    first, second = found.first, found.second
    score = Cell(f"{first.value:.1f}", link=link_of(first), tooltip="\n".join(labels.details(first)))
    if second is None:
        return [name(first), score, Cell("The only system"), Cell(""), Cell("")]
    verdict = "Not tested" if found.p is None else f"{'Yes' if found.p < LEVEL else 'No'}, {labels.p_value(found.p)}"
    return [name(first), score, name(second), Cell(f"{first.value - second.value:.1f}"), Cell(verdict)]


def to_reach(scores: pd.DataFrame, target: float) -> pd.DataFrame:
    """For each system, the fewest measured examples whose mean score reaches the target."""
    found = []
    for _, curve in scores.sort_values("support_size").groupby("curve"):
        rows: list[Any] = list(curve.itertuples())
        reached = next((row for row in rows if round(row.value, 1) >= target), None)
        row = reached or rows[-1]
        needed = str(row.support_size) if reached else f"Not reached with {row.support_size}"
        cells = {
            "System": labels.system_and_method(row),
            "Labels needed": needed,
            "Score": Cell(f"{row.value:.1f}", link=link_of(row)),
            "95% interval": f"{row.low:.1f} to {row.high:.1f}",
            "Also trained on": labels.supervision(row),
        }
        found.append(((reached is None, row.support_size if reached else 0, -row.value), cells))
    return pd.DataFrame([cells for _, cells in sorted(found, key=lambda entry: entry[0])])
