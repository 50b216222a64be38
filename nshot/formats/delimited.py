"""CSV and TSV, with commas, semicolons, tabs or bars, and plain text with a row on each line."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, Literal

from nshot.export.writers import unescaped
from nshot.formats.limits import LOCAL, Limits
from nshot.formats.table import Row, Table, bounded
from nshot.formats.text import unquoted

ROWS_TO_JUDGE = 200
NO_DELIMITER = "\x1f"
"""In a file with one column, commas are text."""
DELIMITERS = {
    NO_DELIMITER: "in one column",
    "\t": "with tabs",
    ";": "with semicolons",
    ",": "with commas",
    "|": "with bars",
}
_OTHER_QUOTING: dict[str, dict[str, Any]] = {
    "A backslash was read as an escape.": {"escapechar": "\\"},
    "Single quotes were read as the marks around a cell.": {"quotechar": "'"},
}
MOST_FALSE_STARTS = 20
"""After this many quoted cells that never close, none may span lines. Each false start can read the whole file."""

csv.field_size_limit(LOCAL.size)

Rows = tuple[list[Row], list[int]]
Holds = Literal["labels", "texts", "lines"]
"""What a file is expected to hold. Lines are split only at tabs, or under a header with known names."""


def read(name: str, text: str, limits: Limits, header_merit: Callable[[Row], int], holds: Holds = "labels") -> Table:
    """`header_merit` says how much a row looks like the header, which settles the delimiter."""
    declared = re.match(r'"?sep=([,;\t|])"?[,;\t]*(\r\n|\r|\n)', text, re.IGNORECASE)  # a hint for Excel
    text = text[declared.end() :] if declared else text
    text = text.replace("\r\r\n", "\r\n")
    delimiter = declared[1] if declared else _delimiter(text, header_merit, holds)
    remarks: list[str] = []
    if delimiter == NO_DELIMITER and not name.lower().endswith((".csv", ".tsv")):
        rows, numbers = bounded(name, ([line.rstrip("\r\n")] for line in _lines(text)), limits)
    else:
        (rows, numbers), remarks = _rows(name, text, delimiter, limits)
    if "'" in text:
        rows = [list(map(unescaped, row)) for row in rows]
    if len(rows) > 2 and all(len(row) == len(rows[0]) + 1 and row[0].isdecimal() for row in rows[1:]) and rows[0][1:]:
        rows[0].insert(0, "")  # R writes no name above its row numbers
    return Table(name, "delimited", rows, numbers, delimiter=delimiter, remarks=remarks)


def _lines(text: str) -> Iterator[str]:
    return io.StringIO(text, newline="")


def _reader(lines: Iterable[str], delimiter: str, **dialect: Any) -> Iterator[list[str]]:
    dialect.setdefault("skipinitialspace", True)
    return csv.reader(lines, delimiter=delimiter, **dialect)


def _delimiter(text: str, header_merit: Callable[[Row], int], holds: Holds) -> str:
    """The one that gives a header with known names or, failing that, the most rows of one width."""

    def merit(delimiter: str) -> tuple[int, float]:
        start = _reader(_lines(text[:1_000_000]), delimiter, skipinitialspace=False)
        rows = list(islice((row for row in start if any(row)), ROWS_TO_JUDGE))
        header = max(rows or [[]], key=header_merit)
        fitting = sum(len(row) == len(header) for row in rows) / max(1, len(rows))
        if (known := header_merit(header)) and (known > 1 or len(header) == 1 or fitting >= 0.5):
            return known, fitting + (len(header) > 1)
        if delimiter == NO_DELIMITER:
            return 0, 0.5
        return 0, 0 if holds == "lines" and delimiter != "\t" else _rows_of_a_table(rows, holds == "labels")

    return max(DELIMITERS, key=merit)


def _rows_of_a_table(rows: list[list[str]], labelled: bool) -> int:
    """Gives 0 for prose that was split at commas: its rows differ in width, or are few cells with a space between."""
    [(width, times)] = Counter(len(row) for row in rows if len(row) > 1).most_common(1) or [(0, 0)]
    usual = [row for row in rows if len(row) == width]
    if labelled and 2 * times >= len(rows) and any(len({row[n] for row in usual}) <= 0.7 * times for n in (0, -1)):
        return times  # labels recur
    is_spaced = 2 * sum(row[-1].startswith(" ") for row in usual) > times and (width < 3 or times < 5)
    titles = rows.index(usual[0]) if usual else 0
    return times if times >= 0.9 * (len(rows) - min(titles, times - 1)) and not is_spaced else 0


def _rows(name: str, text: str, delimiter: str, limits: Limits) -> tuple[Rows, list[str]]:
    """Programs quote in other ways than Excel, and scripts and people often do not at all. Also gives remarks."""

    def parsed(**dialect: Any) -> Rows | None:
        try:
            return bounded(name, _reader(_lines(text), delimiter, strict=True, **dialect), limits)
        except csv.Error:
            return None

    def merged(found: Rows) -> list[int]:
        """The rows with a cell that looks like several rows."""
        rows = zip(*found, strict=True)
        return [n for row, n in rows if any(delimiter in cell and re.search("[\r\n]", cell) for cell in row)]

    quoted = parsed()
    if not (quoted and _are_even(quoted[0])):
        for remark, dialect in _OTHER_QUOTING.items():
            mark = dialect.get("quotechar", '\\"')
            if mark in text and (other := parsed(**dialect)) and _are_even(other[0]) and not merged(other):
                plain = parsed(quoting=csv.QUOTE_NONE)
                if "escapechar" in dialect or not (plain and _are_even(plain[0])):
                    return other, [remark]
    if quoted and not merged(quoted):
        return quoted, []

    unpaired = "Some quotation marks are not paired, so they were read as text."
    lines, numbers = parsed(quoting=csv.QUOTE_NONE) or ([], [])
    lines = [list(map(unquoted, row)) for row in lines]
    if not quoted:
        by_line = _are_even(lines) and delimiter != NO_DELIMITER
        return (lines, numbers) if by_line else bounded(name, _row_by_row(text, delimiter), limits), [unpaired]
    if not _are_even(lines):
        return quoted, []
    known = {cell for row in quoted[0] for cell in enumerate(row) if cell[1]}
    if all(not known.isdisjoint(enumerate(row)) for row in lines):  # each line has a label that other rows have
        return (lines, numbers), [unpaired]
    return quoted, [f"Row {merged(quoted)[0]} is one quoted text of several lines. If not, fix its quotation marks."]


def _are_even(rows: list[Row]) -> bool:
    """Whether all the rows have one width, apart from narrower titles above them."""
    widths = list(map(len, rows))
    usual = Counter(widths).most_common(1)[0][0] if widths else 0
    return not widths or (usual == max(widths) and len(set(widths[widths.index(usual) :])) == 1)


def _row_by_row(text: str, delimiter: str) -> Iterator[list[str]]:
    """A line whose quotation marks do not pair is a row of its own, and the others are read as usual."""
    lines, position, false_starts = list(_lines(text)), 0, 0
    while position < len(lines):
        end = len(lines) if false_starts < MOST_FALSE_STARTS else position + 1
        reader: Any = _reader(map(lines.__getitem__, range(position, end)), delimiter, strict=True)
        try:
            yield next(reader)
            position += reader.line_num
        except csv.Error:
            yield list(map(unquoted, next(_reader([lines[position]], delimiter, quoting=csv.QUOTE_NONE))))
            false_starts += reader.line_num > 1
            position += 1
