"""A table as CSV, JSON, Markdown or LaTeX."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence

import pandas as pd

from nshot.export.sheet import Cell, Sheet

_NUMBER = r"\s*[+-][\d.,]*([eE][+-]?\d+)?%?\s*"
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "·": r"$\cdot$"}
_LATEX |= {character: f"\\{character}" for character in "&%$#_{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
_LATEX |= {"♠": r"$\spadesuit$", "†": r"$\dagger$", "◊": r"$\diamond$", "≠": r"$\neq$", "→": r"$\to$"}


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
    """Numbers stay numbers, so the sections and the footnotes each go into a column of their own."""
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
    return delimited([header, *rows])


def to_json(table: pd.DataFrame) -> str:
    return table.to_json(orient="records", force_ascii=False, date_format="iso", indent=2, default_handler=str) + "\n"


def to_markdown(sheet: Sheet) -> str:
    raised = "<sup>{}</sup>"
    marked_up = _marking_up(sheet, escape_markdown, ("{}", "**{}**", "<ins>{}</ins>"), raised)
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
    return table + "".join(f"\n{note}\n" for note in _footnotes(sheet, escape_markdown, raised + " "))


def to_latex(sheet: Sheet) -> str:
    """The document needs the booktabs package."""
    raised = r"\textsuperscript{{{}}}"
    marked_up = _marking_up(sheet, escape_latex, ("{}", r"\textbf{{{}}}", r"\underline{{{}}}"), raised)
    alignment = "".join("r" if column.kind == "number" else "l" for column in sheet.columns)
    header = " & ".join(escape_latex(column.short or column.name) for column in sheet.columns)
    source = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header + r" \\"]
    for title, lines in sheet.blocks():
        source.append(r"\midrule")
        if title:
            source.append(rf"\multicolumn{{{len(sheet.columns)}}}{{l}}{{\textit{{{escape_latex(title)}}}}} \\")
        source += [" & ".join(map(marked_up, line.cells)) + r" \\" for line in lines]
    source += [r"\bottomrule", r"\end{tabular}"]
    source += [rf"\par{{\footnotesize {note}}}" for note in _footnotes(sheet, escape_latex, raised)]
    return "\n".join(source) + "\n"


def escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$~&:#])", r"\\\1", " ".join(text.split()))


def escape_latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in " ".join(text.split()))


def _marking_up(sheet: Sheet, escape: Callable[[str], str], ranks: Sequence[str], raised: str) -> Callable[[Cell], str]:
    """`ranks` has a format string for each rank of a cell, and `raised` is the one for its footnotes' letters."""

    def marked_up(cell: Cell) -> str:
        text = ranks[cell.rank].format(escape(cell.text))
        return text + raised.format(sheet.marks(cell)) if cell.notes else text

    return marked_up


def _footnotes(sheet: Sheet, escape: Callable[[str], str], raised: str) -> list[str]:
    return [*map(escape, sheet.legend), *(raised.format(mark) + escape(note) for note, mark in sheet.letters.items())]
