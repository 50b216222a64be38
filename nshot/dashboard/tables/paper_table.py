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
    " ".join(f"{mark} {meaning}." for mark, meaning in labels.MARKS.items())
    + " The meanings of ♠ and † are inferred from where the paper puts them.",
)


def sheet_of(blocks: list[Block], grouping: str = "") -> Sheet:
    groups = languages.grouped(languages_of(blocks), grouping)
    columns = [Column("System"), Column("Average", "number"), Column("Languages", "number"), Column("Source")]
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
            name = _name(first, with_method=len(methods) > 1)
            cells = [Cell(name, notes=remarks), *_average(row, block), source_cell(first)]
            for column in columns[len(cells) :]:
                result = row.results.get(column.short)
                cells.append(score_cell(result, row.ranks.get(column.short, 0), shared) if result else Cell(""))
            lines.append(Line(cells, section, number, shaded=not first.is_published))
    return Sheet(columns, lines, LEGEND)


def _name(result: Result, with_method: bool) -> str:
    name = labels.system_and_method(result) if with_method else labels.system(result)
    if result.task in all_tasks() and all_tasks()[result.task].stands_in_for:
        name += f" on {labels.short_title(result.task)}"
    return name if result.supervision.setting == ZERO_SHOT_TRANSFER else labels.joined(name, labels.shots(result))


def _remarks(result: Result, several_tasks: bool, several_splits: bool) -> list[str]:
    """What sets a row apart from the others of its table."""
    remarks = []
    if several_tasks and (other := all_tasks()[result.task].stands_in_for):
        theirs = all_tasks()[other].dataset
        remarks.append(f"Not comparable with the published rows: this is {result.dataset}, and not {theirs}.")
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
