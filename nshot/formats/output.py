"""A user's table again, with two more columns, in a form that their spreadsheet opens properly."""

import datetime
import io
import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

from nshot.errors import NshotError
from nshot.export.writers import delimited, looks_like_formula
from nshot.formats.columns import Layout, plain
from nshot.formats.table import Table, text_of

FORMATS = (".csv", ".tsv", ".xlsx", ".jsonl", ".parquet")
ADDED = ("prediction", "probability")


@dataclass(frozen=True)
class Output:
    table: Table
    layout: Layout
    predictions: Mapping[int, tuple[str, float]]
    """The label and its probability, by the number of the row."""

    @property
    def added(self) -> list[str]:
        """The new columns' names, numbered if the table has such columns already."""
        taken = set(map(plain, self.layout.names))
        numbered = ([f"{name} {n}" for name in ADDED] for n in count(2))
        return next(names for names in chain([list(ADDED)], numbered) if taken.isdisjoint(map(plain, names)))

    def rows(self) -> list[list[Any]]:
        width = len(self.layout.names)
        new: dict[int | None, Any] = {**self.predictions, self.layout.header: self.added}  # type: ignore[dict-item]
        return [
            [*row[:width], *[None] * (width - len(row)), *new.get(number, (None, None))]
            if number >= (self.layout.header or 0)
            else row
            for number, row in enumerate(self.table.rows)
        ]

    def records(self) -> list[dict[str, Any]]:
        names = self.layout.names
        keys = [f"{name} ({n + 1})" if name in names[:n] else name for n, name in enumerate(names)] + self.added
        return [dict(zip(keys, row, strict=True)) for row in self.rows()[self.layout.first_row :]]

    def remarks(self, suffix: str) -> list[str]:
        if suffix not in (".csv", ".tsv"):
            return []
        changed = sum(looks_like_formula(text_of(cell)) for row in self.rows() for cell in row)
        if not changed:
            return []
        return [f"Cells that start like a formula, and got an apostrophe so that none can run: {changed:,}."]

    def encoded(self, suffix: str) -> bytes:
        match check_format(suffix):
            case ".xlsx":
                return _workbook(self.rows())
            case ".jsonl":
                return "".join(json.dumps(r, ensure_ascii=False, default=str) + "\n" for r in self.records()).encode()
            case ".parquet":
                return _parquet(self.records())
            case ".tsv":
                return _delimited(self.rows(), "\t")
        return _delimited(self.rows(), ";" if self.table.delimiter == ";" else ",")


def check_format(suffix: str) -> str:
    if suffix not in FORMATS:
        raise NshotError(f"The output's name must end in one of {', '.join(FORMATS)}.")
    return suffix


def _delimited(rows: list[list[Any]], delimiter: str) -> bytes:
    """An Excel that saves semicolons reads decimal commas. Any Excel needs the byte order mark to read UTF-8."""

    def written(cell: object) -> str:
        if delimiter == ";" and isinstance(cell, float):
            return text_of(cell).replace(".", ",")
        return text_of(cell)

    return delimited((map(written, row) for row in rows), delimiter, "\r\n").encode("utf-8-sig")


def _workbook(rows: list[list[Any]]) -> bytes:
    import xlsxwriter

    content = io.BytesIO()
    options = {"in_memory": True, "remove_timezone": True, "default_date_format": "yyyy-mm-dd hh:mm"}
    with xlsxwriter.Workbook(content, options) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            for column, cell in enumerate(row):
                typed = isinstance(cell, datetime.date | datetime.time) or (
                    isinstance(cell, int | float) and abs(cell) < 10**15  # Excel keeps 15 digits
                )
                write = sheet.write if typed else sheet.write_string
                if (text := text_of(cell)) and write(number, column, cell if typed else text):
                    raise NshotError(f"Row {number + 1} has a cell that is too long for Excel. Write a .csv file.")
    return content.getvalue()


def _parquet(records: list[dict[str, Any]]) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def column(cells: list[Any]) -> pa.Array:
        try:
            typed = pa.array(cells)
            pq.write_table(pa.table({"trial": typed}), io.BytesIO())
            return typed
        except (pa.ArrowException, OverflowError):  # a column may mix types, or have one that Parquet lacks
            return pa.array([None if cell is None else text_of(cell) for cell in cells])

    content = io.BytesIO()
    pq.write_table(pa.table({key: column([record[key] for record in records]) for key in records[0]}), content)
    return content.getvalue()
