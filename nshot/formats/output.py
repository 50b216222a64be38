"""A user's table again, with two more columns, in a form that their spreadsheet and nshot both read properly."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from typing import Any

from nshot.errors import NshotError
from nshot.export.writers import delimited, looks_like_formula
from nshot.formats.header import plain
from nshot.formats.table import Layout, Row, Table, text_of

FORMATS = (".csv", ".tsv", ".xlsx", ".jsonl", ".parquet")
ADDED = ("prediction", "probability")


@dataclass(frozen=True)
class PredictedTable:
    table: Table
    layout: Layout
    predictions: Mapping[int, tuple[str, float]]
    """The label and its probability, by the index of the row."""

    @cached_property
    def names(self) -> list[str]:
        """A table without a header has its columns named for their roles. An odd row may need further columns."""
        layout, rows = self.layout, self.table.rows[self.layout.first_row :]
        width = max(len(layout.names), *(len(row) for row in rows if any(row[len(layout.names) :])), 0)
        names = [*layout.names, *(f"column {number + 1}" for number in range(len(layout.names), width))]
        for role, column in layout.roles.items() if layout.header is None else ():
            names[column] = role
        return names

    @cached_property
    def added(self) -> list[str]:
        """The new columns' names, numbered if the table has such columns already."""
        taken = set(map(plain, self.names))
        numbered = ([f"{name} {n}" for name in ADDED] for n in count(2))
        return next(names for names in chain([list(ADDED)], numbered) if taken.isdisjoint(map(plain, names)))

    def rows(self) -> dict[int, Row]:
        """By their numbers, from 1. Empty rows keep their places, and a table without a header gets one."""
        table, header, width = self.table, self.layout.header, len(self.names)
        numbers = range(1, len(table.rows) + 1) if table.form == "records" else table.numbers
        rows: dict[int, Row] = {1: [*self.names, *self.added]} if header is None else {}
        shift = len(rows)
        for index, (number, row) in enumerate(zip(numbers, table.rows, strict=True)):
            new = self.added if index == header else self.predictions.get(index, (None, None))
            is_title = index < (header or 0)
            rows[number + shift] = row if is_title else [*(table.cell(index, n) for n in range(width)), *new]
        return rows

    def records(self) -> list[dict[str, Any]]:
        """Records keep their nested fields."""
        keys = [name if self.names.index(name) == n else f"{name} ({n + 1})" for n, name in enumerate(self.names)]
        records = []
        for index in range(self.layout.first_row, len(self.table.rows)):
            if self.table.form == "records":
                record = dict(self.table.records[index - 1])
            else:
                record = {key: self.table.cell(index, column) for column, key in enumerate(keys)}
            records.append(record | dict(zip(self.added, self.predictions.get(index, (None, None)), strict=True)))
        return records

    def remarks(self, suffix: str) -> list[str]:
        remarks = []
        if self.table.unread:
            remarks.append(f"Lines that could not be read, and are not in the output: {len(self.table.unread):,}.")
        cells = (cell for row in self.rows().values() for cell in row) if suffix in (".csv", ".tsv") else ()
        if changed := sum(looks_like_formula(text_of(cell)) for cell in cells):
            remarks.append(f"Cells that start like a formula, and got an apostrophe so that none can run: {changed:,}.")
        return remarks

    def encoded(self, suffix: str) -> bytes:
        match check_format(suffix):
            case ".xlsx":
                return self._workbook()
            case ".jsonl":
                lines = (json.dumps(_finite(record), ensure_ascii=False, default=text_of) for record in self.records())
                return "".join(f"{line}\n" for line in lines).encode()
            case ".parquet":
                from nshot.formats import parquet

                return parquet.written(self.records(), self.added, self.table.content if self.table.records else b"")
            case ".tsv":
                return _delimited(self.rows(), "\t")
        return _delimited(self.rows(), ";" if self.table.delimiter == ";" else ",")

    def _workbook(self) -> bytes:
        from nshot.formats import workbook_output  # its libraries are slow to import

        table, header = self.table, self.layout.header
        if table.form != "workbook":
            return workbook_output.new_workbook(self.rows())
        cells: dict[int, Any] = {table.numbers[index]: own for index, own in self.predictions.items()}
        if header is not None:
            cells[table.numbers[header]] = self.added
        return workbook_output.with_cells_added(table.content, table.sheet, len(self.names), cells)


def check_format(suffix: str) -> str:
    if suffix not in FORMATS:
        raise NshotError(f"The output's name must end in one of {', '.join(FORMATS)}.")
    return suffix


def _finite(value: Any) -> Any:
    """JSON has neither NaN, which marks a missing value, nor infinity."""
    if isinstance(value, dict):
        return {str(key): _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def _delimited(rows: Mapping[int, Row], delimiter: str) -> bytes:
    """An Excel that saves semicolons reads decimal commas. Any Excel needs the byte order mark to read UTF-8."""

    def written(cell: object) -> str:
        if delimiter == ";" and isinstance(cell, float):
            return text_of(cell).replace(".", ",")
        return text_of(cell)

    every = (map(written, rows.get(number, ())) for number in range(1, max(rows) + 1))
    return delimited(every, delimiter, "\r\n").encode("utf-8-sig")
