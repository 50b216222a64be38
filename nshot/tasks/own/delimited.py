"""CSV and TSV, with commas, semicolons or tabs."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from nshot.errors import NshotError
from nshot.tasks.own.limits import LOCAL, Limits
from nshot.tasks.own.table import Table, bounded
from nshot.tasks.readers import unquoted

ROWS_TO_JUDGE = 200
NO_DELIMITER = "\x1f"
"""In a file with one column, commas are text."""

csv.field_size_limit(LOCAL.size)


def read(name: str, text: str, limits: Limits, header_merit: Callable[[list[str]], int]) -> Table:
    """`header_merit` says how much a row looks like the header, which settles the delimiter."""
    declared = re.match(r'"?sep=([,;\t|])"?[,;\t]*(\r\n|\r|\n)', text, re.IGNORECASE)  # a hint for Excel
    text = text[declared.end() :] if declared else text
    delimiter = declared[1] if declared else _delimiter(text, header_merit)
    rows = _rows(name, text, delimiter, limits)
    return Table(name, rows, range(1, len(rows) + 1), delimiter)


def _reader(text: str, delimiter: str, **dialect: Any) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, **dialect)


def _delimiter(text: str, header_merit: Callable[[list[str]], int]) -> str:
    def merit(delimiter: str) -> tuple[int, float]:
        rows = [row for row in islice(_reader(text[:1_000_000], delimiter), ROWS_TO_JUDGE) if any(row)]
        header = max(rows or [[]], key=header_merit)
        if not (known := header_merit(header)):
            [(width, count)] = Counter(map(len, rows)).most_common(1) or [(0, 0)]
            return 0, count * (width > 1) or 0.5 * (delimiter == NO_DELIMITER)
        fitting = sum(len(row) == len(header) for row in rows) / len(rows)
        return known, fitting + (len(header) > 1)

    return max((NO_DELIMITER, "\t", ";", ","), key=merit)


def _rows(name: str, text: str, delimiter: str, limits: Limits) -> list[list[str]]:
    """Scripts and people write quotation marks without escaping them. Then each line is a row."""
    quoted: list[list[str]] = []
    count = 0

    def counted(row: list[str]) -> list[str]:
        nonlocal count
        count += 1
        return row

    with suppress(csv.Error):
        quoted = bounded(name, map(counted, _reader(text, delimiter, strict=True)), limits)
        if not any(delimiter in cell and re.search("[\r\n]", cell) for row in quoted for cell in row):
            return quoted
    plain = bounded(name, _reader(text, delimiter, quoting=csv.QUOTE_NONE), limits)
    widths = [len(row) for row in plain if any(row)]
    even = len(set(widths[widths.index(max(widths)) :])) <= 1 if widths else True  # titles are narrower
    if even and (not quoted or delimiter == "\t"):
        return [list(map(unquoted, row)) for row in plain]
    if quoted:
        return quoted
    raise NshotError(
        f"{name}, row {count + 1}: a quotation mark is not closed where its cell ends. Put the cell in quotes, and "
        'write each mark inside it twice: "He said ""no""".'
    )
