"""Lays one task's scores out as a paper's table: which rows are comparable, their averages and their ranks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from nshot.methods import METHODS
from nshot.methods.quickfit.method import QUICKFIT
from nshot.report import labels
from nshot.report.series import curve_id, grouped
from nshot.store.results import FEW_SHOT_CLASSIFIER, FEW_SHOT_TRANSFER, ZERO_SHOT_TRANSFER, Result
from nshot.tasks import all_tasks

AVERAGE = "average"


@dataclass(eq=False)
class Row:
    """A system at one setting and shot count."""

    results: dict[str, Result]
    """Its result in each language."""
    average: float | None = None
    ranks: dict[str, int] = field(default_factory=dict)
    """By language or AVERAGE: 1 where it is the best of its block, and 2 where it is the second."""

    @property
    def first(self) -> Result:
        return next(iter(self.results.values()))


@dataclass
class Block:
    """Rows that may be ranked against each other."""

    rows: list[Row]
    averaged: list[str]
    """The languages in the averages."""


def blocks_of(results: Sequence[Result]) -> list[Block]:
    """Takes the results of one metric. Within a block, the published rows come first."""
    ordered = sorted(results, key=lambda result: not result.is_published)
    comparable = grouped(ordered, lambda r: (r.supervision.setting, r.basis, r.shots, r.supervision.shot_unit))
    blocks = []
    for own in comparable.values():
        by_series = grouped(own, lambda result: result.series).values()
        blocks.append(_block([Row({result.language: result for result in series}) for series in by_series]))

    def place(block: Block) -> tuple:
        """The transfer settings come first, then the methods' own, and last those with a whole training set."""
        first, setting = block.rows[0].first, block.rows[0].first.supervision.setting
        order = [ZERO_SHOT_TRANSFER, FEW_SHOT_TRANSFER, QUICKFIT.name, FEW_SHOT_CLASSIFIER, *sorted(METHODS)]
        order += labels.SETTINGS
        name = setting if setting in labels.SETTINGS else first.system.method
        section = order.index(name) if name in order else len(order)
        return section, name, first.problem.split is None, -1 if first.shots is None else first.shots

    return sorted(blocks, key=place)


def rows_by_id(blocks: Sequence[Block]) -> dict[str, Row]:
    """Each row, under the id that names it in a link."""
    rows: dict[str, Row] = {}
    for row in (row for block in blocks for row in block.rows):
        name = _link_id(row.first)
        while name in rows:  # as where two methods have the same model and setting
            name += f"~{row.first.system.method}"
        rows[name] = row
    return rows


def _link_id(result: Result) -> str:
    shots = "" if result.shots is None else str(result.shots)
    return "~".join(filter(None, [curve_id(result), shots, result.supervision.shot_unit]))


def languages_of(blocks: list[Block]) -> list[str]:
    return sorted(
        {code for block in blocks for row in block.rows for code in row.results}, key=lambda code: (code != "en", code)
    )


def stands_apart(result: Result) -> bool:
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
