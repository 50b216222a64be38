"""A user's table again, with more columns, in a form that their spreadsheet and nshot both read properly."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, count
from typing import Any

from nshot.errors import NshotError
from nshot.export.writers import delimited, looks_like_formula
from nshot.formats.header import plain
from nshot.formats.labels import Review, review_columns
from nshot.formats.table import Layout, Row, Table, text_of

FORMATS = (".csv", ".tsv", ".xlsx", ".jsonl", ".parquet")


@dataclass(frozen=True)
class ExtendedTable:
    table: Table
    layout: Layout
    headers: Sequence[str] = ()
    cells: Mapping[int, Sequence[Any]] = field(default_factory=dict)
    """A value under each of the new headers, by the index of the row."""
    labels: Mapping[int, str] = field(default_factory=dict)
    """These go into the label column, by the index of the row. A table without that column gets one."""

    @cached_property
    def names(self) -> list[str]:
        """A table without a header has its columns named for their roles. An odd row may need further columns."""
        layout, rows = self.layout, self.table.rows[self.layout.first_row :]
        width = max(len(layout.names), *(len(row) for row in rows if any(row[len(layout.names) :])), 0)
        names = [*layout.names, *(f"column {number + 1}" for number in range(len(layout.names), width))]
        for role, column in layout.roles.items() if layout.header is None else ():
            names[column] = role
        if self.labels and "label" not in layout.roles:
            names += _unused(["label"], names)
        return names

    @cached_property
    def added(self) -> list[str]:
        return _unused(self.headers, self.names)

    @cached_property
    def _reviews(self) -> dict[int, Review]:
        return review_columns(self.layout)

    @cached_property
    def _relabelled_columns(self) -> list[int]:
        """The table's own columns that new labels change. Every record gets these in the same form."""
        if not self.labels or "label" not in self.layout.roles:
            return []
        return [self.layout.roles["label"], *self._reviews]

    def _changes(self, index: int) -> dict[int, Any]:
        """The cells that a row gets, by their columns."""
        is_header = index == self.layout.header
        changes = dict(enumerate(self.added if is_header else self.cells.get(index, ()), start=len(self.names)))
        label_column = self.layout.roles.get("label", len(self.names) - 1)
        if index in self.labels:
            changes[label_column] = self.labels[index]
            for column, review in self._reviews.items():
                if review.refuses(self.table.cell(index, column)):  # that was about the old label
                    changes[column] = review.accepted
        elif is_header and self.labels and "label" not in self.layout.roles:
            changes[label_column] = self.names[-1]
        return changes

    def rows(self) -> dict[int, Row]:
        """By their numbers, from 1. Empty rows keep their places, and a table without a header gets one."""
        table, header, width = self.table, self.layout.header, len(self.names) + len(self.added)
        numbers = range(1, len(table.rows) + 1) if table.form == "records" else table.numbers
        rows: dict[int, Row] = {1: [*self.names, *self.added]} if header is None else {}
        shift = len(rows)
        for index, (number, row) in enumerate(zip(numbers, table.rows, strict=True)):
            changes, is_title = self._changes(index), index < (header or 0)
            rows[number + shift] = row if is_title else [changes.get(n, table.cell(index, n)) for n in range(width)]
        return rows

    def records(self) -> list[dict[str, Any]]:
        """Records keep their nested fields."""
        keys = [name if self.names.index(name) == n else f"{name} ({n + 1})" for n, name in enumerate(self.names)]
        records, every_key = [], [*keys, *self.added]
        for index in range(self.layout.first_row, len(self.table.rows)):
            if self.table.form == "records":
                record = dict(self.table.records[index - 1])
            else:
                record = {key: self.table.cell(index, column) for column, key in enumerate(keys)}
            changes = {every_key[column]: cell for column, cell in self._changes(index).items()}
            empty = {key: None for key in every_key[len(self.layout.names) :] if key not in record}
            for column in self._relabelled_columns:
                cell = changes.pop(keys[column], self.table.cell(index, column))  # a Hub file's numbers become names
                record = _with_field(record, keys[column], cell)
            records.append(record | empty | changes)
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

                keeps_its_columns = self.table.records and not self.labels
                return parquet.written(self.records(), self.added, self.table.content if keeps_its_columns else b"")
            case ".tsv":
                return _delimited(self.rows(), "\t")
        return _delimited(self.rows(), ";" if self.table.delimiter == ";" else ",")

    def _workbook(self) -> bytes:
        from nshot.formats import workbook_output  # its libraries are slow to import

        table = self.table
        if table.form != "workbook":
            return workbook_output.new_workbook(self.rows())
        changes = {number: self._changes(index) for index, number in enumerate(table.numbers)}
        return workbook_output.with_cells_changed(table.content, table.sheet, changes)


def _with_field(record: dict[str, Any], name: str, value: Any) -> dict[str, Any]:
    """A name such as meta.label leads into a nested object."""
    outer, _, inner = name.partition(".")
    if inner and name not in record and isinstance(record.get(outer), dict):
        return record | {outer: _with_field(record[outer], inner, value)}
    return record | {name: value}


def _unused(wanted: Sequence[str], names: Sequence[str]) -> list[str]:
    """The wanted headers, numbered if the table has such columns already."""
    taken = set(map(plain, names))
    numbered = ([f"{name} {n}" for name in wanted] for n in count(2))
    return next(own for own in chain([list(wanted)], numbered) if taken.isdisjoint(map(plain, own)))


def check_format(suffix: str, formats: Sequence[str] = FORMATS) -> str:
    if suffix not in formats:
        raise NshotError(f"The output's name must end in one of {', '.join(formats)}.")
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
