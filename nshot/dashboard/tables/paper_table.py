"""A comparison as a sheet, in the manner of a paper's table."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from nshot import languages
from nshot.dashboard.tables.comparison import AVERAGE, Block, Row, languages_of
from nshot.dashboard.tables.results import score_cell, source_cell
from nshot.dashboard.tables.sheet import Cell, Column, Line, Sheet
from nshot.report import labels
from nshot.tasks import all_tasks

LEGEND = (
    "The best (bold) and second best (underlined) are marked only among comparable rows, which stand together between "
    "two rules. An average covers the languages that all those rows have.",
    " ".join(f"{mark} {meaning}." for mark, meaning in labels.MARKS.values())
    + " The meanings of ♠ and † are inferred from where the paper puts them.",
)


def sheet_of(blocks: list[Block], sources: Mapping[str, Any], grouping: str = "") -> Sheet:
    groups = languages.grouped(languages_of(blocks), grouping)
    columns = [Column("System"), Column("Average", "number"), Column("Languages", "number"), Column("Source")]
    columns += [Column(languages.name(code), "number", group, code) for group, own in groups.items() for code in own]
    tasks = {row.first.task for block in blocks for row in block.rows}
    splits = {block.rows[0].first.split for block in blocks if pd.notna(block.rows[0].first.split)}
    lines = []
    for number, block in enumerate(blocks):
        for row in block.rows:
            first = row.first
            shared = [n for n in labels.notes(first) if all(n in labels.notes(one) for one in row.results.values())]
            remarks = [*_remarks(first, len(tasks) > 1, len(splits) > 1), *shared]
            cells = [Cell(_name(first), notes=remarks), *_average(row, block), source_cell(first, sources)]
            for column in columns[len(cells) :]:
                result = row.results.get(column.short)
                cells.append(score_cell(result, row.ranks.get(column.short, 0), shared) if result else Cell(""))
            lines.append(Line(cells, labels.SETTINGS.get(first.setting, first.setting), number, first.measured))
    return Sheet(columns, lines, LEGEND)


def _name(result: Any) -> str:
    name = labels.system(result)
    if result.task in all_tasks() and all_tasks()[result.task].stands_in_for:
        name += f" on {labels.short_title(result.task)}"
    if result.setting != "zero-shot-transfer" and labels.shots(result):
        name += f", {labels.shots(result)}"
    return name


def _remarks(result: Any, several_tasks: bool, several_splits: bool) -> list[str]:
    """What sets a row apart from the others of its table."""
    remarks = []
    if several_tasks and (other := all_tasks()[result.task].stands_in_for):
        theirs = all_tasks()[other].dataset
        remarks.append(f"Not comparable with the published rows: this is {result.dataset}, and not {theirs}.")
    if several_splits and pd.notna(result.split):
        remarks.append(f"Scored on the {result.split} split.")
    if result.method == "transfer" and pd.notna(result.source_examples):
        recipe = "" if "paper recipe" in result.variant else ", with the quick recipe and not the paper's grid search"
        remarks.append(f"One training run, on {labels.supervision(result)}{recipe}.")
    return remarks


def _average(row: Row, block: Block) -> list[Cell]:
    """Its value, and how many languages it covers."""
    if row.average is None:
        return [Cell(""), Cell("")]
    left_out, covered = (
        ", ".join(sorted(map(languages.name, codes))) for codes in (row.results.keys() - block.averaged, block.averaged)
    )
    shorter = (
        f"The average leaves out {left_out}." if len(left_out) < len(covered) else f"The average covers {covered}."
    )
    average = Cell(f"{row.average:.1f}", row.ranks.get(AVERAGE, 0), [shorter] * bool(left_out), tooltip=covered)
    return [average, Cell(str(len(block.averaged)), tooltip=covered)]
