"""A file's cells, exactly as saved: with its titles, empty rows and extra columns."""

import io
import json
import math
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from nshot.errors import NshotError
from nshot.formats.limits import Limits
from nshot.formats.text import lines

_HALF_CHARACTER = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)
"""In JSON, what is left of an emoji where a text was cut. No file can hold it, so it becomes U+FFFD."""


@dataclass(frozen=True)
class Table:
    name: str
    rows: list[list[Any]]
    numbers: Sequence[int]
    """Each row's number, as the user's program shows it."""
    delimiter: str = ""
    """Set for delimited text."""
    keyed: bool = False
    """The first row holds the names of records' fields."""
    remarks: Sequence[str] = ()

    def where(self, row: int) -> str:
        return f"{self.name}, row {self.numbers[row]}"


class FormulaError(str):
    """What a failed formula leaves in its cell, such as #N/A."""


def text_of(cell: object) -> str:
    """Excel and pandas keep whole numbers as floats, and pandas marks a missing value with NaN."""
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, bool | list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def bounded(name: str, rows: Iterable[Sequence[Any]], limits: Limits) -> list[list[Any]]:
    """Stops reading as soon as a limit is passed. Empty rows at the end are dropped."""
    kept: list[list[Any]] = []
    filled = cells = characters = last = 0
    for row in rows:
        kept.append(list(row))
        cells += len(row) + 1
        characters += sum(len(cell) for cell in row if isinstance(cell, str | bytes))
        if any(cell not in (None, "") for cell in row):
            filled, last = filled + 1, len(kept)
        if filled > limits.rows + 1 or cells > limits.cells or characters > limits.unpacked:
            raise limits.too_much(name)
    return kept[:last]


def from_records(name: str, records: Iterable[tuple[int, Mapping[str, Any]]], limits: Limits) -> Table:
    fields: dict[str, None] = {}
    numbers = [0]

    def rows() -> Iterator[list[Any]]:
        for number, record in records:
            fields.update(dict.fromkeys(record))
            numbers.append(number)
            yield [record.get(field) for field in fields]

    body = bounded(name, rows(), limits)
    return Table(name, [list(fields), *body], numbers, keyed=True)


def json_lines(name: str, text: str, limits: Limits) -> Table:
    def parsed(number: int, line: str) -> Any:
        try:
            return json.loads(_HALF_CHARACTER.sub(lambda found: found[1] or r"\ufffd", line))
        except (ValueError, RecursionError) as error:
            number += getattr(error, "lineno", 1) - 1
            raise NshotError(f"{name}, line {number}: this is not valid JSON. Write one object a line.") from error

    def records() -> Iterator[tuple[int, Mapping[str, Any]]]:
        array = text.lstrip().startswith("[")
        for number, item in enumerate(parsed(1, text), 1) if array else ((n, parsed(n, s)) for n, s in lines(text)):
            if not isinstance(item, dict):
                raise NshotError(
                    f'{name}, row {number}: expected an object, such as {{"text": "...", "label": "..."}}.'
                )
            yield number, item

    return from_records(name, records(), limits)


def parquet(name: str, content: bytes, limits: Limits) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(io.BytesIO(content))
        unpacked = sum(file.metadata.row_group(n).total_byte_size for n in range(file.num_row_groups))
        if file.metadata.num_rows > limits.rows or unpacked > limits.unpacked:
            raise limits.too_much(name)
        records = (record for batch in file.iter_batches(batch_size=16) for record in batch.to_pylist())
        return from_records(name, enumerate(records, start=1), limits)
    except (pa.ArrowException, OSError) as error:
        raise NshotError(f"{name} is damaged, or not a Parquet file. Save it again.") from error


def excel(name: str, content: bytes, limits: Limits) -> Table:
    """The first visible sheet that has any cells. A formula gives its saved value."""
    import openpyxl

    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()) > limits.unpacked:
            raise limits.too_much(name)
        with warnings.catch_warnings(action="ignore"):  # about styles and validations, which are not read
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            for sheet in sheets:
                sheet.reset_dimensions()  # some programs state them wrongly
                if rows := bounded(name, (list(map(_value, row)) for row in sheet.rows), limits):
                    remarks = [f"Only the sheet {sheet.title!r} was read."] if len(sheets) > 1 else []
                    return Table(name, rows, range(1, len(rows) + 1), remarks=remarks)
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError, TypeError, ValueError) as error:
        raise NshotError(f"{name} is damaged, locked or an older kind of workbook. Save it as .xlsx.") from error
    return Table(name, [], [])


def _value(cell: Any) -> Any:
    """A workbook writes a control character, such as a carriage return, as _x000D_."""
    if cell.data_type == "e":
        return FormulaError(cell.value)
    if isinstance(cell.value, str):
        return re.sub(r"_x(00[01][0-9A-F])_", lambda code: chr(int(code[1], 16)), cell.value)
    return cell.value
