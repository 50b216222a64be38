"""Finds a table's header."""

import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from nshot.errors import NshotError, require
from nshot.formats.options import NONE, ROLES
from nshot.formats.table import MOST_HEADER_ROWS, Ambiguous, Layout, Row, Table, listed, sample_of, text_of

DATE = re.compile(
    r"(\d{4}[-./]\d\d?[-./]\d\d?|\d\d?[-./]\d\d?[-./](\d{4}|\d\d)|(\d\d?\.?[ -]\w{3,9}\.?|\w{3,9}\.? \d\d?,)[ -]\d{4})"
    r"([ T,]+\d\d?:\d\d.*)?|\d\d?:\d\d(:\d\d)?"
)
_NUMBER = re.compile(r"-?\d[\d.,]*")


def plain(header: object) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFC", text_of(header)[:500]).casefold())


@cache
def known_names() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_name("column_names.toml").read_text(encoding="utf-8"))


def header_merit(row: Row, expected: Mapping[str, str]) -> int:
    """How many roles the row names. `expected` holds names that the user gave, or that another file has."""
    cells = {plain(cell) for cell in row if not text_of(cell).rstrip().endswith(("?", "!", "."))} - {""}
    named = {role for role in ROLES if not cells.isdisjoint(known_names()[role])}
    if not cells.isdisjoint(known_names()["doubtful_label"]):
        named.add("label")
    given = {role: plain(name) for role, name in expected.items() if not name.isdecimal() and name != NONE}
    return len(named | {role for role, name in given.items() if name and name in map(plain, row)})


def with_header(table: Table, chosen: str | None, expected: Mapping[str, str]) -> Layout:
    """The table's layout, without any roles yet."""
    if table.form == "records":
        return layout_with(table, 0, 1)
    if chosen:
        return chosen_header(table, chosen)
    for row, cells in enumerate(table.rows[:3]):
        if any(cell.startswith('{"importid"') for cell in _cells(cells)):  # the last row of a Qualtrics header
            return layout_with(table, 0, row + 1)
    header = _header(table, expected)
    return layout_with(table, header, 0 if header is None else _after_the_header(table, header))


def layout_with(table: Table, header: int | None, first_row: int) -> Layout:
    """In delimited text, a row with more cells than the header has was probably split inside its text."""
    if table.form != "delimited":
        width = max(map(len, table.rows))
    elif header is None:
        width = Counter(map(len, table.rows)).most_common(1)[0][0]
    else:
        width = max(map(len, table.rows[header:first_row]))
    cells = ["" if header is None else text_of(table.cell(header, column)).strip() for column in range(width)]
    return Layout(header, first_row, [cell or f"column {number}" for number, cell in enumerate(cells, start=1)])


def chosen_header(table: Table, chosen: str) -> Layout:
    if chosen.strip().casefold() in (NONE, "0"):
        return layout_with(table, None, 0)
    require(
        re.fullmatch(r"\s*\d{1,9}(\s*[-,]\s*\d{1,9})*\s*", chosen),
        f"The header row is a number, a range such as 1-3, or none, and not {chosen!r}.",
    )
    numbers = list(map(int, re.findall(r"\d+", chosen)))
    rows = [row for row, number in enumerate(table.numbers) if min(numbers) <= number <= max(numbers)]
    if not rows:
        raise NshotError(f"{table.name}: row {chosen} is empty, so it is not the header. Choose another.", "header_row")
    return layout_with(table, rows[0], rows[-1] + 1)


def _cells(row: Row) -> list[str]:
    return [text_of(cell).strip().casefold() for cell in row]


def _header(table: Table, expected: Mapping[str, str]) -> int | None:
    """A row with known names or, failing that, the first full one. None if that looks like an example."""
    start = range(min(len(table.rows), MOST_HEADER_ROWS))
    widths = [sum(map(bool, _cells(table.rows[row]))) for row in start]
    merits = [header_merit(table.rows[row], expected) for row in start]
    wide = Counter(width for width in widths if width > 1)
    usual = min(wide, key=lambda width: (-wide[width], width), default=1)
    named = max(start, key=lambda row: (merits[row], widths[row] >= usual))
    if merits[named] > 1:
        return named
    if usual == 1:  # any line of a single column may be a word such as Question, so a header must come first
        after_titles = named == 0 or (named < 4 and _follows_a_gap(table, named))
        return named if merits[named] and after_titles else None

    full = next(row for row in start if widths[row] >= usual)
    cells, below = _cells(table.rows[full]), list(map(_cells, table.rows[full + 1 :]))
    seen = {cell for row in below for cell in enumerate(row) if cell[1]}
    once = [cell for column, cell in enumerate(cells) if (column, cell) not in seen]
    if header_merit(once, expected):
        return full
    if len(once) == len(cells) and _reads_as_names(table, full, cells, below):
        return full
    return named if merits[named] and named < full else None


def _follows_a_gap(table: Table, row: int) -> bool:
    """Whether a blank row comes before it and none after it, as where a title stands above a header."""
    before, own, *after = table.numbers[row - 1 : row + 2]
    return own > before + 1 and after == [own + 1]


def _reads_as_names(table: Table, row: int, cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Takes a row none of whose cells recurs. A survey's header has whole sentences, and an example may be short."""
    if cells == list(map(str, range(len(cells)))):  # pandas numbers the columns that have no names
        return True
    columns = [Counter(own[n] for own in below if n < len(own) and own[n]) for n in range(len(cells))]
    for cell, counts in zip(cells, columns, strict=True):
        if counts and all(map(_is_typed, counts)):
            return not _is_typed(cell)
    labels = [cell for cell, own in zip(cells, columns, strict=True) if len(own) > 1 and min(own.values()) > 1]
    known = {name for role in ROLES for name in known_names()[role]}
    is_sentence = any(len(cell.split()) > 5 or (cell.endswith((".", "!", "。")) and " " in cell) for cell in cells)
    are_names = all(len(words) < 2 or not known.isdisjoint(map(plain, words)) for words in map(str.split, cells))
    if (are_names and not is_sentence) or any(cell.endswith(("?", "？", ":")) for cell in labels):
        return True
    if is_sentence and not labels:  # other labels occur only once too
        return False
    shown = listed((sample_of([cell]) for cell in table.rows[row]), most=4)
    cause = f"{table.where(row)} could be the header or an example: {shown}. Choose {table.numbers[row]} or none."
    raise Ambiguous(cause, "header_row", table)


def _is_typed(cell: str) -> bool:
    return bool(DATE.fullmatch(cell) or _NUMBER.fullmatch(cell))


def _after_the_header(table: Table, header: int) -> int:
    """Survey tools write up to three rows of headers. The later ones lack the dates or numbers that every row has."""
    rest = list(map(_cells, table.rows[header + 3 : header + 500]))
    columns = range(min(map(len, rest), default=0))
    typed = [column for column in columns if len(rest) > 2 and all(_is_typed(row[column]) for row in rest)]
    seen = {cell for row in rest for cell in enumerate(row) if cell[1]}
    first_row = header + 1
    while typed and first_row < header + 3:
        cells = dict(enumerate(_cells(table.rows[first_row])))
        if any(_is_typed(cells.get(column, "")) for column in typed) or not seen.isdisjoint(cells.items()):
            break
        first_row += 1
    return first_row
