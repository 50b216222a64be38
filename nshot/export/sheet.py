"""A table with emphasis, footnotes and links, and its form in HTML, CSV, Markdown and LaTeX."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from html import escape
from itertools import groupby
from string import ascii_lowercase
from typing import Literal

import pandas as pd

from nshot import export

LONG = 45
"""Text of more characters may wrap."""


@dataclass(frozen=True)
class Cell:
    text: str
    rank: int = 0
    """1 is bold, and 2 underlined."""
    notes: Sequence[str] = ()
    link: str = ""
    tooltip: str = ""


@dataclass(frozen=True)
class Column:
    name: str
    kind: Literal["text", "number"] = "text"
    group: str = ""
    short: str = ""
    """Its name on paper, where width is scarce."""


@dataclass(frozen=True)
class Line:
    cells: Sequence[Cell]
    section: str = ""
    block: int = 0
    """A rule stands between blocks."""
    shaded: bool = False


@dataclass(frozen=True)
class Sheet:
    columns: Sequence[Column]
    lines: Sequence[Line]
    legend: Sequence[str] = ()
    letters: dict[str, str] = field(init=False, default_factory=dict)
    """Each footnote's."""

    def __post_init__(self) -> None:
        notes = dict.fromkeys(note for line in self.lines for cell in line.cells for note in cell.notes)
        self.letters.update({note: ascii_lowercase[n % 26] * (n // 26 + 1) for n, note in enumerate(notes)})

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Sheet":
        """A value may be a Cell already."""
        columns = [
            Column(str(name), "number" if number else "text")
            for name, number in zip(table.columns, export.numeric(table), strict=True)
        ]
        rows = table.astype(object).where(table.notna(), "").itertuples(index=False)
        return cls(columns, [Line([v if isinstance(v, Cell) else Cell(str(v)) for v in row]) for row in rows])

    def marks(self, cell: Cell) -> str:
        return ",".join(self.letters[note] for note in cell.notes)

    def blocks(self) -> Iterator[tuple[str, list[Line]]]:
        """Each with its section's title, if it is the section's first."""
        last = ""
        for (section, _), lines in groupby(self.lines, lambda line: (line.section, line.block)):
            yield section * (section != last), list(lines)
            last = section


def to_html(sheet: Sheet, whole: bool = False) -> str:
    """Unless it is `whole`, a tall table scrolls under its heading. If it is, the first column stays in view."""
    upright = sum(bool(column.short) for column in sheet.columns) > 6

    def tag(number: int, text: str, extra: str = "") -> str:
        length = "long" if len(text) > LONG else "short"
        kind = "pinned" if whole and not number else "number" if sheet.columns[number].kind == "number" else length
        return f'class="{kind}{extra}" dir="auto"'

    def cell(number: int, cell: Cell) -> str:
        body = ("{}", "<b>{}</b>", "<u>{}</u>")[cell.rank].format(escape(cell.text))
        if cell.link:
            body = f'<a href="{escape(cell.link)}" target="_blank">{body}</a>'
        if cell.notes:
            body += f'<sup title="{escape(" ".join(cell.notes))}">{sheet.marks(cell)}</sup>'
        tooltip = f' title="{escape(cell.tooltip)}"' * bool(cell.tooltip)
        return f"<td {tag(number, cell.text)}{tooltip}>{body}</td>"

    groups = "".join(
        f'<th class="{"group" * bool(group)}" colspan="{len(list(columns))}">{escape(group)}</th>'
        for group, columns in groupby(sheet.columns, lambda column: column.group)
    )
    names = "".join(
        f"<th {tag(n, c.name, ' upright' * (upright and bool(c.short)))}><span>{escape(c.name)}</span></th>"
        for n, c in enumerate(sheet.columns)
    )
    head = f"<tr>{groups}</tr>" * any(column.group for column in sheet.columns) + f"<tr>{names}</tr>"
    body = []
    for title, lines in sheet.blocks():
        heading = f'<tr class="section"><th colspan="{len(sheet.columns)}"><span>{escape(title)}</span></th></tr>'
        rows = [
            f'<tr class="{"shaded" * line.shaded}">{"".join(map(cell, range(len(line.cells)), line.cells))}</tr>'
            for line in lines
        ]
        body.append(f"<tbody>{heading * bool(title)}{''.join(rows)}</tbody>")
    notes = [*map(escape, sheet.legend), *(f"<sup>{mark}</sup> {escape(note)}" for note, mark in sheet.letters.items())]
    return (
        f'<div class="sheet{" whole" * whole}"><table><thead>{head}</thead>{"".join(body)}</table></div>'
        f'<div class="sheet-notes">{"".join(f"<p>{note}</p>" for note in notes)}</div>'
    )


def to_csv(sheet: Sheet) -> str:
    """Numbers stay numbers, so the footnotes go into a column of their own."""
    table = pd.DataFrame([[cell.text for cell in line.cells] for line in sheet.lines])
    table.columns = [column.name for column in sheet.columns]
    if any(line.section for line in sheet.lines):
        table.insert(0, "Setting", [line.section for line in sheet.lines])
    if sheet.letters:
        named = (zip(sheet.columns, line.cells, strict=True) for line in sheet.lines)
        table["Notes"] = [
            " ".join(f"{column.name}: {note}" for column, cell in line for note in cell.notes) for line in named
        ]
    return export.to_csv(table)


def to_markdown(sheet: Sheet) -> str:
    plain = export.escape_markdown
    cell = _marked_up(sheet, plain, ("{}", "**{}**", "<ins>{}</ins>"), "<sup>{}</sup>")
    rows = [[plain(column.name) for column in sheet.columns]]
    rows.append(["---:" if column.kind == "number" else "---" for column in sheet.columns])
    for title, lines in sheet.blocks():
        rows += [[title and f"*{plain(title)}*", *[""] * (len(sheet.columns) - 1)]] * bool(title or len(rows) > 2)
        rows += [list(map(cell, line.cells)) for line in lines]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    notes = [*map(plain, sheet.legend), *(f"<sup>{mark}</sup> {plain(note)}" for note, mark in sheet.letters.items())]
    return table + "".join(f"\n{note}\n" for note in notes)


def to_latex(sheet: Sheet) -> str:
    """Needs the booktabs package."""
    plain = export.escape_latex
    cell = _marked_up(sheet, plain, ("{}", r"\textbf{{{}}}", r"\underline{{{}}}"), r"\textsuperscript{{{}}}")
    alignment = "".join("r" if column.kind == "number" else "l" for column in sheet.columns)
    header = " & ".join(plain(column.short or column.name) for column in sheet.columns)
    source = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header + r" \\"]
    for title, lines in sheet.blocks():
        source.append(r"\midrule")
        source += [rf"\multicolumn{{{len(sheet.columns)}}}{{l}}{{\textit{{{plain(title)}}}}} \\"] * bool(title)
        source += [" & ".join(map(cell, line.cells)) + r" \\" for line in lines]
    source += [r"\bottomrule", r"\end{tabular}"]
    notes = [
        *map(plain, sheet.legend),
        *(rf"\textsuperscript{{{m}}}{plain(note)}" for note, m in sheet.letters.items()),
    ]
    return "\n".join([*source, *(rf"\par{{\footnotesize {note}}}" for note in notes), ""])


def _marked_up(sheet: Sheet, plain: Callable[[str], str], ranks: Sequence[str], raised: str) -> Callable[[Cell], str]:
    def marked_up(cell: Cell) -> str:
        return ranks[cell.rank].format(plain(cell.text)) + raised.format(sheet.marks(cell)) * bool(cell.notes)

    return marked_up
