"""Lays one task's scores out as a paper's table: which rows are comparable, their averages and their ranks."""

from collections import defaultdict
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import pandas as pd

from nshot.report import labels
from nshot.tasks import all_tasks

AVERAGE = "average"


@dataclass
class Row:
    """A system at one setting and shot count."""

    results: dict[str, Any]
    """Rows of `scores`, by language."""
    average: float | None = None
    ranks: dict[str, int] = field(default_factory=dict)
    """1 for the best and 2 for the second, by language or AVERAGE."""

    @property
    def first(self) -> Any:
        return next(iter(self.results.values()))


@dataclass
class Block:
    """Rows that may be ranked against each other."""

    rows: list[Row]
    averaged: list[str]
    """The languages in the averages."""


def blocks_of(scores: pd.DataFrame) -> list[Block]:
    """Takes the rows of one metric, with the columns that `series.annotated` adds."""
    grouped: dict[tuple, dict[str, Row]] = defaultdict(dict)
    result: Any
    for result in scores.sort_values("measured", kind="stable").itertuples():
        key = (result.setting, result.basis, str(result.shots), str(result.shot_unit))
        grouped[key].setdefault(result.series, Row({})).results[result.language] = result
    blocks = [_block(list(rows.values())) for rows in grouped.values()]

    def place(block: Block) -> tuple:
        first = block.rows[0].first
        shots = -1 if pd.isna(first.shots) else first.shots
        return [*labels.SETTINGS, first.setting].index(first.setting), pd.isna(first.split), shots

    return sorted(blocks, key=place)


def languages_of(blocks: list[Block]) -> list[str]:
    return sorted(
        {code for block in blocks for row in block.rows for code in row.results}, key=lambda code: (code != "en", code)
    )


def stands_apart(result: Any) -> bool:
    """Whether it was scored on another treebank than the published systems."""
    task = all_tasks().get(result.task)
    return task is not None and result.dataset == task.datasets.get(result.language)


def _block(rows: list[Row]) -> Block:
    task = all_tasks().get(rows[0].first.task)
    averaged = [
        language
        for language in rows[0].results
        if all(language in row.results and not stands_apart(row.results[language]) for row in rows)
        and not (task and language in task.average_without)
    ]
    for language in {language for row in rows for language in row.results}:
        by_dataset = defaultdict(list)
        for row in rows:
            if language in row.results:
                by_dataset[row.results[language].dataset].append((row, row.results[language].value))
        for entries in by_dataset.values():
            _rank(entries, language)
    if averaged:
        averages = [(row, fmean(row.results[language].value for language in averaged)) for row in rows]
        for row, average in averages:
            row.average = average
        _rank(averages, AVERAGE)
    return Block(rows, sorted(averaged))


def _rank(entries: list[tuple[Row, float]], column: str) -> None:
    """Scores that look equal share a rank. A row with nothing to compare it to has none."""
    order = sorted({round(value, 1) for _, value in entries}, reverse=True)
    for row, value in entries:
        if (rank := order.index(round(value, 1)) + 1) <= 2 and len(entries) > 1:
            row.ranks[column] = rank
