"""A file's cells as they were saved, with its titles and extra columns, and without its empty rows."""

import ast
import datetime
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from nshot.errors import NshotError
from nshot.formats.limits import Limits

Row = list[Any]
MOST_HEADER_ROWS = 50
"""A header is looked for among this many rows."""
_WRITTEN_LIST = re.compile(r"""\[(['"{\[].*|[\d, ]*)\]|\{".*\}""", re.DOTALL)
_SPACE_FOR_COMMA = re.compile(r"(?<=[^,\[ ]')\s+(?=')|(?<=\d) +(?=\d[\d ]*\]$)")


@dataclass(frozen=True)
class Table:
    name: str
    form: Literal["delimited", "words", "workbook", "records"]
    """Records have their fields' names as the first row. Words come from a file with one on each line."""
    rows: list[Row]
    numbers: Sequence[int]
    """Each row's number, as the user's program shows it."""
    encoding: str = ""
    delimiter: str = ""
    sheet: str = ""
    sheets: Sequence[str] = ()
    """All that could have been read: a workbook's sheets, or a JSON object's lists."""
    unread: Mapping[int, str] = field(default_factory=dict)
    """Why a row could not be read at all, by its number."""
    remarks: Sequence[str] = ()
    records: Sequence[Mapping[str, Any]] = ()
    """For records: each one as it was, with its nested fields."""
    content: bytes = b""
    """For a workbook or a Parquet file: the file itself, to which predictions are added."""

    def where(self, row: int) -> str:
        return f"{self.name}, row {self.numbers[row]}"

    def header_rows(self, layout: "Layout") -> str:
        """As a user would choose them: 2, 1-3 or none."""
        if layout.header is None:
            return "none"
        first, last = self.numbers[layout.header], self.numbers[layout.first_row - 1]
        return str(first) if first == last else f"{first}-{last}"

    def cell(self, row: int, column: int) -> Any:
        return self.rows[row][column] if column < len(self.rows[row]) else None


@dataclass(frozen=True)
class Layout:
    header: int | None
    """The index of the row with the columns' names, or None if the table has none."""
    first_row: int
    """The index of the first row after all the rows of the header."""
    names: list[str]
    roles: dict[str, int] = field(default_factory=dict)
    """The column of the text, and of any pair, label or translation."""
    chosen: frozenset[str] = frozenset()
    """The roles that the user chose a column for."""


class Ambiguous(NshotError):
    """The user has to choose. The table and the layout hold what is settled, so that a page can offer the choices."""

    def __init__(self, cause: str, option: str, table: Table, layout: Layout | None = None) -> None:
        super().__init__(cause, option)
        self.table, self.layout = table, layout


def text_of(cell: object) -> str:
    """Excel and pandas keep whole numbers as floats, and pandas marks a missing value with NaN."""
    if isinstance(cell, str):
        return cell
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, bool | list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    if isinstance(cell, datetime.time) and not (cell.second or cell.microsecond):
        return cell.isoformat("minutes")
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def items_of(cell: object) -> list[Any]:
    """A cell as a list. In a CSV file, pandas writes ['a', 'b'], ['a' 'b'] or [0, 1], and other tools write JSON."""
    if isinstance(cell, str) and len(cell) < 20_000 and _WRITTEN_LIST.fullmatch(cell):
        with suppress(SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
            cell = json.loads(cell) if '{"' in cell else ast.literal_eval(_SPACE_FOR_COMMA.sub(", ", cell))
    if isinstance(cell, dict) and cell.keys() == {"choices"}:  # Label Studio's several choices
        cell = cell["choices"]
    if isinstance(cell, list):
        return cell
    return [cell] if text_of(cell).strip() else []


def marks_a_span(value: object) -> bool:
    """Annotation tools give an entity as an object with its offsets, or as [start, end, type]."""
    if isinstance(value, dict):
        return {"start", "end"} <= value.keys() or {"start_offset", "end_offset"} <= value.keys()
    return isinstance(value, list) and list(map(type, value)) == [int, int, str]


def bounded(name: str, rows: Iterable[Sequence[Any]], limits: Limits) -> tuple[list[Row], list[int]]:
    """The rows that are not empty, and their numbers. It stops reading as soon as a limit is passed."""
    kept, numbers = [], []
    cells = characters = 0
    for number, row in enumerate(rows, start=1):
        if any(map(str.strip, map(text_of, row))):
            kept.append(list(row))
            numbers.append(number)
            cells += len(row)
            characters += sum(len(cell) for cell in row if isinstance(cell, str))
            if len(kept) > limits.rows + MOST_HEADER_ROWS or cells > limits.cells or characters > limits.unpacked:
                raise limits.too_much(name)
    return kept, numbers


def listed(items: Iterable[str], most: int = 8) -> str:
    every = list(items)
    shown = ", ".join(every[:most])
    return f"{shown} and {len(every) - most:,} more" if len(every) > most else shown


def shortened(text: str, characters: int) -> str:
    """On one line, and without control characters, which a terminal would obey."""
    line = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text[: 10 * characters]).split())
    return f"{line[:characters]}…" if len(line) > characters else line


def sample_of(cells: Iterable[object]) -> str:
    """The start of the first cell that is filled, in quotes."""
    return repr(shortened(next(filter(str.strip, map(text_of, cells)), ""), 30))
