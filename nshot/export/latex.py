"""A table as LaTeX that fits the page of a standard article. The document needs the booktabs package."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from math import ceil

from nshot.export.sheet import Line, Sheet

_ESCAPES = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "·": r"$\cdot$"}
_ESCAPES |= {character: f"\\{character}" for character in "&%$#_{}"}
_ESCAPES |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
_ESCAPES |= {"♠": r"$\spadesuit$", "†": r"$\dagger$", "◊": r"$\diamond$", "≠": r"$\neq$", "→": r"$\to$"}
_RAISED = r"\textsuperscript{{{}}}"

PAGE_WIDTH, CHARACTER, GAP = 345, 4.9, 6
"""In points: an article's text, a generous character at the size of a footnote, and the space between columns."""
NARROWEST_TEXT, WIDEST_TEXT = 70, 130
MOST_LINES = 42
"""A longer table goes on in a second one, so that a page can break between them."""


def to_latex(sheet: Sheet) -> str:
    """A wide table is split into parts, each of which repeats the first columns."""
    widths = _widths(sheet)
    source = [r"\begingroup\footnotesize\raggedright\setlength{\tabcolsep}{3pt}"]
    if sheet.title:
        source.append(rf"\noindent\textbf{{{escape_latex(sheet.title)}}}\par\nobreak\smallskip")
    for columns in _column_groups(sheet, widths):
        for rows in _pages(sheet, columns, widths):
            alignment = "".join("r" if sheet.columns[n].kind == "number" else "l" for n in columns)
            header = [_boxed(escape_latex(_heading(sheet, n)), _heading(sheet, n), widths[n]) for n in columns]
            source += [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", " & ".join(header) + r" \\"]
            source += [*rows, r"\bottomrule", r"\end{tabular}\par\medskip"]
    source += [rf"{note}\par" for note in sheet.footnotes(escape_latex, _RAISED)]
    return "\n".join([*source, r"\endgroup"]) + "\n"


def escape_latex(text: str) -> str:
    return "".join(_ESCAPES.get(character, character) for character in " ".join(text.split()))


def _heading(sheet: Sheet, column: int) -> str:
    return sheet.columns[column].short or sheet.columns[column].name


def _plain(sheet: Sheet, line: Line, column: int) -> str:
    return line.cells[column].text + sheet.marks(line.cells[column])


def _widths(sheet: Sheet) -> list[float]:
    """Columns of text wrap, and narrow down where that lets the table stay in one piece."""
    wanted = [
        CHARACTER * max(map(len, [_heading(sheet, n), *(_plain(sheet, line, n) for line in sheet.lines)]))
        for n in range(len(sheet.columns))
    ]

    def capped(most: float) -> list[float]:
        both = zip(sheet.columns, wanted, strict=True)
        return [min(width, most) if column.kind == "text" else width for column, width in both]

    for most in range(PAGE_WIDTH, NARROWEST_TEXT - 1, -5):
        if _total(capped(most)) <= PAGE_WIDTH:
            return capped(most)
    return capped(WIDEST_TEXT if len(_leading(sheet)) < 2 else NARROWEST_TEXT)


def _total(widths: Sequence[float]) -> float:
    return sum(widths) + GAP * len(widths)


def _leading(sheet: Sheet) -> list[int]:
    """The columns that say which row it is."""
    return list(takewhile(lambda n: sheet.columns[n].kind == "text", range(min(3, len(sheet.columns)))))


def _column_groups(sheet: Sheet, widths: Sequence[float]) -> list[list[int]]:
    leading = _leading(sheet)
    groups = [list(leading)]
    for column in range(len(leading), len(widths)):
        if _total([widths[n] for n in (*groups[-1], column)]) > PAGE_WIDTH and groups[-1] != leading:
            groups.append(list(leading))
        groups[-1].append(column)
    return groups


def _pages(sheet: Sheet, columns: Sequence[int], widths: Sequence[float]) -> Iterator[list[str]]:
    """The source of the rows, a page at a time. A row with nothing in these columns is left out."""
    own_columns = columns[len(_leading(sheet)) :] or columns
    width, heading = _total([widths[n] for n in columns]) - GAP, ""
    rows: list[str] = []
    height = 0.0
    for title, lines in sheet.blocks():
        heading = title or heading
        for number, line in enumerate(own for own in lines if any(own.cells[n].text for n in own_columns)):
            if height > MOST_LINES:
                yield rows
                rows, height = [], 0
            if number == 0 or not rows:
                rows.append(r"\midrule")
                height += 0.6
            if heading:
                italic = _boxed(rf"\textit{{{escape_latex(heading)}}}", heading, width)
                rows.append(rf"\multicolumn{{{len(columns)}}}{{l}}{{{italic}}} \\")
                height, heading = height + _line_count(heading, width), ""
            rows.append(" & ".join(_cell(sheet, line, n, widths[n]) for n in columns) + r" \\")
            height += max(_line_count(_plain(sheet, line, n), widths[n]) for n in columns)
    yield rows


def _cell(sheet: Sheet, line: Line, column: int, width: float) -> str:
    ranks = ("{}", r"\textbf{{{}}}", r"\underline{{{}}}")
    source = sheet.marked_up(line.cells[column], escape_latex, ranks, _RAISED)
    return _boxed(source, _plain(sheet, line, column), width)


def _line_count(text: str, width: float) -> int:
    return max(1, ceil(CHARACTER * len(text) / max(width, 1) - 1e-9))


def _boxed(source: str, text: str, width: float) -> str:
    if _line_count(text, width) == 1:
        return source
    breakable = re.sub(r"[/+_]", r"\g<0>\\allowbreak{}", source)
    return rf"\parbox[t]{{{width:.0f}pt}}{{\raggedright {breakable}\strut}}"
