"""Reads Excel workbooks."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.styles.numbers import is_datetime

from nshot.errors import NshotError
from nshot.formats.limits import Limits
from nshot.formats.table import MOST_HEADER_ROWS, Ambiguous, Row, Table, bounded, listed, sample_of

ROWS_TO_JUDGE = 500


def read(name: str, content: bytes, sheet: str | None, limits: Limits, header_merit: Callable[[Row], int]) -> Table:
    """A formula gives its saved value. `header_merit` says how much a row looks like a header."""
    try:
        _check_size(name, content, limits)
        with warnings.catch_warnings(action="ignore"):  # about styles and validations, which are not read
            sheets = {own.title: own for own in opened(content).worksheets}
            if not sheets:
                raise NshotError(
                    f"{name} has no sheet that nshot can read. If it is Strict Open XML, save it as .xlsx."
                )
            reader = _Reader(name, limits)
            visible = [title for title, own in sheets.items() if own.sheet_state == "visible"]
            titles = [title for title in sheets if title.casefold() == (sheet or "").casefold()]
            if not titles and sheet in [str(number) for number in range(1, len(visible) + 1)]:
                titles = [visible[int(sheet) - 1]]
            if not titles and (sheet or len(visible) != 1):
                starts = {title: reader.start_of(sheets[title]) for title in visible}
                titles = [_chosen(name, {title: rows for title, rows in starts.items() if rows}, sheet, header_merit)]
            title = (titles or visible)[0]
            rows, numbers = bounded(name, reader.rows_of(sheets[title]), limits)
    except NshotError:
        raise
    except Exception as error:  # on a damaged file, openpyxl passes on whatever zipfile, zlib or its parser raised
        raise NshotError(f"{name} is damaged, locked or an older kind of workbook. Save it as .xlsx.") from error
    return Table(name, "workbook", rows, numbers, sheet=title, sheets=visible, content=content)


def opened(content: bytes) -> Any:
    return openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)


def _check_size(name: str, content: bytes, limits: Limits) -> None:
    """Time and memory go with the number of XML tags. A cell has about four."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(part.file_size for part in archive.infolist()) > limits.unpacked:
        raise limits.too_much(name)
    if sum(archive.read(part).count(b"<") for part in archive.infolist()) > 2 * limits.cells:
        raise limits.too_much(name)


def _chosen(name: str, starts: dict[str, list[Row]], asked: str | None, header_merit: Callable[[Row], int]) -> str:
    """The only sheet with cells, the first whose header names texts and labels, or the longest if it names either."""
    if not starts:
        raise NshotError(f"{name} is empty. It needs a header, and a row for each text.")
    merits = {title: max(map(header_merit, rows[:MOST_HEADER_ROWS])) for title, rows in starts.items()}
    longest = max(starts, key=lambda title: len(starts[title]))
    plain = [title for title in starts if merits[title] > 1]
    if plain and 3 * len(starts[plain[0]]) < max(len(starts[title]) for title in plain):
        plain.pop(0)  # so short a sheet is a key to the labels
    if merits[longest] or len(starts) == 1:
        plain.append(longest)
    if plain and not asked:
        return plain[0]
    described = listed((f"{title!r} (starts with {sample_of(rows[0])})" for title, rows in starts.items()), most=30)
    cause = f"no sheet is named {asked!r}" if asked else "it is not clear which sheet holds the texts"
    table = Table(name, "workbook", [], [], sheets=list(starts))
    raise Ambiguous(f"{name}: {cause}. Choose from: {described}.", "sheet", table)


class _Reader:
    """openpyxl fills in every empty cell before one that is only styled, so the reader counts what it passes over."""

    def __init__(self, name: str, limits: Limits) -> None:
        self._name, self._limits, self._passed = name, limits, 0

    def rows_of(self, sheet: Any) -> Iterator[Row]:
        sheet.reset_dimensions()  # some programs state them wrongly
        for cells in sheet.rows:
            self._passed += len(cells) + 1
            if self._passed > 20 * self._limits.cells:
                raise self._limits.too_much(self._name)
            row = [None if cell.value is None else _value(cell) for cell in cells]
            while row and row[-1] is None:
                row.pop()
            yield row

    def start_of(self, sheet: Any) -> list[Row]:
        return list(islice(filter(None, self.rows_of(sheet)), ROWS_TO_JUDGE))


def _value(cell: Any) -> Any:
    """What the user sees: 01067 with its zero, 25% and not 0.25, and a date without a time."""
    value, shown_as = cell.value, cell.number_format or ""
    if isinstance(value, str):  # a workbook writes a control character, such as a carriage return, as _x000D_
        return re.sub(r"_x(00[01][0-9A-F])_", lambda code: chr(int(code[1], 16)), value)
    if isinstance(value, datetime.datetime) and is_datetime(shown_as.lower()) == "date":
        return value.date() if value.time() == datetime.time() else value
    if type(value) is int and re.fullmatch("00+", shown_as):
        return f"{value:0{len(shown_as)}}"
    if type(value) in (int, float) and shown_as.endswith("%"):
        return f"{100 * value:.12g}%"
    return value
