"""CSV and TSV, with commas, semicolons or tabs."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count, islice
from typing import Any

from nshot.errors import NshotError
from nshot.formats.limits import LOCAL, Limits
from nshot.formats.table import Table, bounded
from nshot.formats.text import unquoted

ROWS_TO_JUDGE = 200
NO_DELIMITER = "\x1f"
"""In a file with one column, commas are text."""

csv.field_size_limit(LOCAL.size)


def read(name: str, text: str, limits: Limits, header_merit: Callable[[list[str]], int]) -> Table:
    """`header_merit` says how much a row looks like the header, which settles the delimiter."""
    declared = re.match(r'"?sep=([,;\t|])"?[,;\t]*(\r\n|\r|\n)', text, re.IGNORECASE)  # a hint for Excel
    text = text[declared.end() :] if declared else text
    delimiter = declared[1] if declared else _delimiter(text, header_merit)
    rows, remarks = _rows(name, text, delimiter, limits)
    return Table(name, rows, range(1, len(rows) + 1), delimiter, remarks=remarks)


def _reader(text: str, delimiter: str, **dialect: Any) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, **dialect)


def _delimiter(text: str, header_merit: Callable[[list[str]], int]) -> str:
    def merit(delimiter: str) -> tuple[int, float]:
        rows = [row for row in islice(_reader(text[:1_000_000], delimiter), ROWS_TO_JUDGE) if any(row)]
        header = max(rows or [[]], key=header_merit)
        if not (known := header_merit(header)):
            [(width, times)] = Counter(map(len, rows)).most_common(1) or [(0, 0)]
            if width > 1:
                return 0, times
            return 0, 0.5 if delimiter == NO_DELIMITER else 0
        fitting = sum(len(row) == len(header) for row in rows) / len(rows)
        return known, fitting + (len(header) > 1)

    return max((NO_DELIMITER, "\t", ";", ","), key=merit)


def _rows(name: str, text: str, delimiter: str, limits: Limits) -> tuple[list[list[str]], list[str]]:
    """Scripts and people write quotation marks without escaping them. Then each line is a row. Also gives remarks."""
    quoted: list[list[str]] = []
    numbers = count(1)
    with suppress(csv.Error):
        quoted = bounded(name, (row for row in _reader(text, delimiter, strict=True) if next(numbers)), limits)
        merged = [n for n, row in enumerate(quoted, 1) if any(delimiter in c and re.search("[\r\n]", c) for c in row)]
        if not merged:
            return quoted, []
    plain = [
        list(map(unquoted, row)) for row in bounded(name, _reader(text, delimiter, quoting=csv.QUOTE_NONE), limits)
    ]
    filled = [row for row in plain if any(row)]
    widths = list(map(len, filled))
    even = len(set(widths[widths.index(max(widths)) :])) == 1 if widths else True  # titles are narrower
    known = {cell for row in quoted for cell in enumerate(row) if cell[1]}
    if even and (not quoted or all(not known.isdisjoint(enumerate(row)) for row in filled)):  # as labels recur
        return plain, ["Some quotation marks are not paired, so they were read as text, and each line as a row."]
    if quoted and even:
        return quoted, [f"Row {merged[0]} is one quoted text of several lines. If not, fix its quotation marks."]
    if quoted:
        return quoted, []
    raise NshotError(
        f"{name}, row {next(numbers)}: a quotation mark is not closed where its cell ends. Put the cell in quotes, and "
        'write each mark inside it twice: "He said ""no""".'
    )
