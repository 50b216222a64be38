"""A comparison as a sheet, in the manner of a paper's table."""

from nshot import languages
from nshot.dashboard.tables.comparison import AVERAGE, Block, Row, languages_of
from nshot.dashboard.tables.results import score_cell, source_cell
from nshot.export.sheet import Cell, Column, Line, Sheet
from nshot.report import labels
from nshot.report.series import grouped
from nshot.store.results import ZERO_SHOT_TRANSFER, Result
from nshot.tasks import all_tasks

LEGEND = (
    "The best (bold) and second best (underlined) are marked only among comparable rows, which stand together between "
    "two rules. An average covers the languages that all those rows have.",
    "On Wu and Dredze's rows, the meanings of ♠ and † are inferred from where their paper puts them.",
)


def sheet_of(blocks: list[Block], grouping: str = "", task: str = "") -> Sheet:
    groups = languages.grouped(languages_of(blocks), grouping)
    has_averages = len(languages_of(blocks)) > 1
    averages = [Column("Average", "number"), Column("Languages", "number")] if has_averages else []
    columns = [Column("System"), *averages, Column("Source")]
    columns += [Column(languages.name(code), "number", group, code) for group, own in groups.items() for code in own]
    firsts = [row.first for block in blocks for row in block.rows]
    tasks, splits = {first.task for first in firsts}, {first.problem.split for first in firsts} - {None}
    sections = grouped(firsts, lambda first: first.supervision.setting)
    lines = []
    for number, block in enumerate(blocks):
        for row in block.rows:
            first, section = row.first, labels.setting(row.first)
            shared = [n for n in labels.notes(first) if all(n in labels.notes(one) for one in row.results.values())]
            remarks = [*_remarks(first, len(tasks) > 1, len(splits) > 1), *shared]
            methods = {other.system.method for other in sections[first.supervision.setting]}
            name = _name(row, task, with_method=len(methods) > 1)
            cells = [Cell(name, notes=remarks), *(_average(row, block) if has_averages else ()), source_cell(first)]
            for column in columns[len(cells) :]:
                result = row.results.get(column.short)
                cells.append(score_cell(result, row.ranks.get(column.short, 0), shared) if result else Cell(""))
            lines.append(Line(cells, section, number, shaded=not first.is_published))
    return Sheet(columns, lines, LEGEND if any(first.system.source == "wu2019" for first in firsts) else LEGEND[:1])


def _name(row: Row, task: str, with_method: bool) -> str:
    """A row says what it was scored on, unless that is the task's own dataset."""
    result = row.first
    name = labels.system_and_method(result) if with_method else labels.system(result)
    name = f"{name} {labels.other_dataset(list(row.results.values()), task or result.task)}".strip()
    return name if result.supervision.setting == ZERO_SHOT_TRANSFER else labels.joined(name, labels.shots(result))


def _remarks(result: Result, several_tasks: bool, several_splits: bool) -> list[str]:
    """What sets a row apart from the others of its table."""
    remarks = []
    if several_tasks and (other := all_tasks()[result.task].stands_in_for):
        theirs = all_tasks()[other].dataset
        remarks.append(f"Not comparable with the rows on {theirs}: this is {result.dataset}.")
    if several_splits and result.problem.split:
        remarks.append(f"Scored on the {result.problem.split} split.")
    if result.is_trained:
        quick = result.supervision.setting in labels.SETTINGS and not result.system.chose("recipe")
        recipe = ", with the quick recipe and not the paper's grid search" if quick else ""
        remarks.append(f"One training run, on {labels.other_labels(result)}{recipe}.")
    return remarks


def _average(row: Row, block: Block) -> list[Cell]:
    """The cells for the row's average, and for how many languages that covers."""
    if row.average is None:
        return [Cell(""), Cell("")]
    left_out, covered = (
        ", ".join(sorted(map(languages.name, codes))) for codes in (row.results.keys() - block.averaged, block.averaged)
    )
    shorter = (
        f"The average leaves out {left_out}." if len(left_out) < len(covered) else f"The average covers {covered}."
    )
    average = Cell(f"{row.average:.1f}", row.ranks.get(AVERAGE, 0), [shorter] if left_out else [], tooltip=covered)
    return [average, Cell(str(len(block.averaged)), tooltip=covered)]
