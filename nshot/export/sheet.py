"""A table with emphasis, footnotes and links."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from string import ascii_lowercase
from typing import Literal

import pandas as pd


@dataclass(frozen=True)
class Cell:
    text: str
    rank: int = 0
    """A cell of rank 1 is bold, and one of rank 2 is underlined."""
    notes: Sequence[str] = ()
    link: str = ""
    tooltip: str = ""


@dataclass(frozen=True)
class Column:
    name: str
    kind: Literal["text", "number"] = "text"
    group: str = ""
    short: str = ""
    """The column's name on paper, where width is scarce."""


@dataclass(frozen=True)
class Line:
    cells: Sequence[Cell]
    section: str = ""
    block: int = 0
    """A rule is drawn wherever this number changes."""
    shaded: bool = False
    pick: str = ""
    """A line with this can be clicked, and the page is then told the value."""


@dataclass(frozen=True)
class Sheet:
    columns: Sequence[Column]
    lines: Sequence[Line]
    legend: Sequence[str] = ()
    title: str = ""
    """An exported table carries it."""

    @classmethod
    def of(cls, table: pd.DataFrame, legend: Sequence[str] = ()) -> "Sheet":
        """A missing value gives an empty cell. A value may be a Cell already."""
        columns = [
            Column(str(name), "number" if pd.api.types.is_numeric_dtype(dtype) else "text")
            for name, dtype in table.dtypes.items()
        ]
        rows = table.astype(object).where(table.notna(), "").itertuples(index=False)
        lines = [Line([value if isinstance(value, Cell) else Cell(str(value)) for value in row]) for row in rows]
        return cls(columns, lines, legend)

    @cached_property
    def letters(self) -> dict[str, str]:
        """The letter that marks each footnote."""
        notes = dict.fromkeys(note for line in self.lines for cell in line.cells for note in cell.notes)
        return {note: ascii_lowercase[n % 26] * (n // 26 + 1) for n, note in enumerate(notes)}

    def marks(self, cell: Cell) -> str:
        return ",".join(self.letters[note] for note in cell.notes)

    def marked_up(self, cell: Cell, escape: Callable[[str], str], ranks: Sequence[str], raised: str) -> str:
        """`ranks` has a format string for each rank of a cell, and `raised` is the one for its footnotes' letters."""
        text = ranks[cell.rank].format(escape(cell.text))
        return text + raised.format(self.marks(cell)) if cell.notes else text

    def footnotes(self, escape: Callable[[str], str], raised: str) -> list[str]:
        return [*map(escape, self.legend), *(raised.format(mark) + escape(note) for note, mark in self.letters.items())]

    def blocks(self) -> Iterator[tuple[str, list[Line]]]:
        """Yields each block's title and lines. Only the first block of a section has the section's title."""
        previous = ""
        for (section, _), lines in groupby(self.lines, lambda line: (line.section, line.block)):
            yield "" if section == previous else section, list(lines)
            previous = section


def without_empty_columns(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, (table.notna() & (table.astype(str) != "")).any()]
