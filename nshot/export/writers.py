"""A table as CSV, JSON, Markdown or text for a terminal."""

import csv
import io
import re
from collections.abc import Iterable
from functools import partial
from itertools import zip_longest

import pandas as pd
from rich.cells import cell_len

from nshot.export.sheet import Sheet

_NUMBER = r"\s*[+-][\d.,]*([eE][+-]?\d+)?%?\s*"
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
"""All but the line break. A terminal would obey them."""


def looks_like_formula(text: str) -> bool:
    """It also holds after apostrophes, so that `unescaped` can tell the one that was added from a text's own."""
    return bool(re.match(r"'*([\t\r]|\s*[=+\-@])", text)) and not re.fullmatch(_NUMBER, text.lstrip("'"))


def unescaped(cell: str) -> str:
    """A cell as it was before `delimited` wrote it."""
    return cell[1:] if cell.startswith("'") and looks_like_formula(cell) else cell


def delimited(rows: Iterable[Iterable[str]], delimiter: str = ",", line_end: str = "\n") -> str:
    """A spreadsheet would run text that starts like a formula, so such text gets a leading apostrophe."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=line_end)
    writer.writerows([f"'{cell}" if looks_like_formula(cell) else cell for cell in row] for row in rows)
    return text.getvalue()


def to_csv(sheet: Sheet) -> str:
    """Numbers stay numbers, so the sections, footnotes, title and key each go into a column of their own."""
    header = [column.name for column in sheet.columns]
    rows = [[cell.text for cell in line.cells] for line in sheet.lines]
    if sheet.letters:
        for row, line in zip(rows, sheet.lines, strict=True):
            named = zip(header, line.cells, strict=True)
            row.append(" ".join(f"{name}: {note}" for name, cell in named for note in cell.notes))
        header.append("Notes")
    if any(line.section for line in sheet.lines):
        header = ["Setting", *header]
        rows = [[line.section, *row] for row, line in zip(rows, sheet.lines, strict=True)]
    if sheet.title:
        header += ["Table", "Key"]
        rows = [[*row, sheet.title, "" if number else " ".join(sheet.legend)] for number, row in enumerate(rows)]
    return delimited([header, *rows])


def to_json(table: pd.DataFrame) -> str:
    return table.to_json(orient="records", force_ascii=False, date_format="iso", indent=2, default_handler=str) + "\n"


def to_markdown(sheet: Sheet) -> str:
    raised = "<sup>{}</sup>"
    marked_up = partial(sheet.marked_up, escape=escape_markdown, ranks=("{}", "**{}**", "<ins>{}</ins>"), raised=raised)
    rows = [[escape_markdown(column.name) for column in sheet.columns]]
    rows.append(["---:" if column.kind == "number" else "---" for column in sheet.columns])
    blanks = [""] * (len(sheet.columns) - 1)
    for number, (title, lines) in enumerate(sheet.blocks()):
        if title:
            rows.append([f"*{escape_markdown(title)}*", *blanks])
        elif number > 0:
            rows.append(["", *blanks])
        rows += [list(map(marked_up, line.cells)) for line in lines]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    heading = f"**{escape_markdown(sheet.title)}**\n\n" if sheet.title else ""
    return heading + table + "".join(f"\n{note}\n" for note in sheet.footnotes(escape_markdown, raised + " "))


def escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$~&:#])", r"\\\1", " ".join(text.split()))


def to_text(sheet: Sheet) -> str:
    """Aligned columns under a ruled header. rich's own tables take a millisecond for each row."""
    header = [_terminal_lines(column.name) for column in sheet.columns]
    rows = [header, *([_terminal_lines(cell.text) for cell in line.cells] for line in sheet.lines)]
    lines = [line for row in rows for line in zip_longest(*row, fillvalue="")]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def aligned(line: tuple[str, ...]) -> str:
        cells = []
        for text, width, column in zip(line, widths, sheet.columns, strict=True):
            padding = " " * (width - cell_len(text))
            cells.append(padding + text if column.kind == "number" else text + padding)
        return "   ".join(cells).rstrip() + "\n"

    drawn = list(map(aligned, lines))
    drawn.insert(max(map(len, header), default=0), "─" * (sum(widths) + 3 * (len(widths) - 1)) + "\n")
    return "".join(drawn)


def _terminal_lines(text: str) -> list[str]:
    return _CONTROL_CHARACTERS.sub(" ", text).split("\n")
