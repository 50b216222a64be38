"""Rows of `scores` as cells, and as a plain list."""

from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import urlencode

import pandas as pd

from nshot import languages
from nshot.dashboard.tables.sheet import Cell, Column, Line, Sheet
from nshot.report import labels


def examples_link(row: Any) -> dict[str, str] | None:
    """The parameters of the Examples page, for a row that is stored."""
    return {"result": row.result_id, "calibration": row.calibration} if isinstance(row.result_id, str) else None


def link_of(row: Any) -> str:
    return f"examples?{urlencode(link)}" if (link := examples_link(row)) else ""


def score_cell(row: Any, rank: int = 0, said_already: Collection[str] = ()) -> Cell:
    notes = [note for note in labels.notes(row) if note not in said_already]
    return Cell(f"{row.value:.1f}", rank, notes, link_of(row), "\n".join(labels.details(row)))


def source_cell(row: Any, sources: Mapping[str, Any]) -> Cell:
    if row.origin != "published":
        return Cell(labels.origin(row))
    source = sources[row.source]
    authors = source.authors.split(", ")
    short = " & ".join(authors) if len(authors) < 3 else f"{authors[0]} et al."
    return Cell(f"{short} {source.year}", link=source.url, tooltip=source.title)


def listed(scores: pd.DataFrame, sources: Mapping[str, Any]) -> Sheet:
    rows: list[Any] = list(scores.sort_values(["language", "curve", "shots"]).itertuples())
    numbers = [labels.metric(rows[0].metric), "Low", "High", "Seeds", "Queries"]
    columns = [*map(Column, ["Language", "System", "Shots"]), *(Column(name, "number") for name in numbers)]
    lines = []
    for row in rows:
        names = map(Cell, [languages.name(row.language), labels.system_and_method(row), labels.shots(row)])
        ends = [Cell("" if pd.isna(end) else f"{end:.1f}") for end in (row.low, row.high)]
        counts = [Cell("" if pd.isna(count) else str(count)) for count in (row.seeds, row.examples)]
        cells = [*names, score_cell(row), *ends, *counts, source_cell(row, sources)]
        lines.append(Line(cells, block=hash((row.language, row.curve))))
    return Sheet([*columns, Column("Source")], lines, ["Low and High bound the 95% interval."])
