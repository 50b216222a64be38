"""Finds a table's header, and which columns hold the texts and their answers."""

import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from nshot.errors import NshotError
from nshot.formats.table import Table, text_of
from nshot.spec import Frozen

ROWS_TO_SEARCH = 50
NONE = "none"


class Columns(Frozen):
    """A user's choice: each a header, a number from 1, or `none`. What is left out is found."""

    text: str | None = None
    pair: str | None = None
    label: str | None = None
    translation: str | None = None


@dataclass(frozen=True)
class Layout:
    header: int | None
    """The number of the header's row, or None if the table has no header."""
    names: list[str]
    roles: dict[str, int]
    """The column of each field of `Columns` that the table has."""

    @property
    def first_row(self) -> int:
        return 0 if self.header is None else self.header + 1

    def same_texts(self) -> Columns:
        """For a file of new texts, which probably has the same headers."""
        return Columns(**{role: self.names[n] for role, n in self.roles.items() if role in ("text", "pair")})


class Ambiguous(NshotError):
    """The user has to choose a column. `layout` has what is settled."""

    def __init__(self, cause: str, layout: Layout, *options: str) -> None:
        super().__init__(cause, *options)
        self.layout = layout


def plain(header: object) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFC", text_of(header)).casefold())


def header_merit(row: Sequence[Any], chosen: Columns) -> int:
    """How many roles the row names."""
    cells = set(map(plain, row))
    given = {role: plain(name) for role, name in chosen.canonical().items() if not name.isdecimal() and name != NONE}
    return sum(not cells.isdisjoint([*names, given.get(role)]) for role, names in _known().items())


def layout_of(table: Table, chosen: Columns, labelled: bool = True) -> Layout:
    """Unless the file has to be `labelled`, only its texts are looked for, and a chosen header may be missing."""
    chosen = chosen if labelled else chosen.model_copy(update={"label": None, "translation": None})
    filled = [number for number, row in enumerate(table.rows) if any(text_of(cell).strip() for cell in row)]
    if len(filled) <= table.keyed:
        raise NshotError(f"{table.name} is empty. It needs a header, and a row for each text.")
    header = 0 if table.keyed else _header(table, filled[:ROWS_TO_SEARCH], chosen)
    start = filled[0] if header is None else header
    width = len(table.rows[start]) if table.delimiter else max(map(len, table.rows))
    cells = [] if header is None else [text_of(cell).strip() for cell in table.rows[header]]
    names = [(cells[n] if n < len(cells) else "") or f"column {n + 1}" for n in range(width)]
    layout = Layout(header, names, {})

    keys, choices = list(map(plain, names)), chosen.canonical()
    if not labelled:
        choices = {
            role: name for role, name in choices.items() if plain(name) in keys or name.isdecimal() or name == NONE
        }
    for role, name in choices.items():
        if name != NONE:
            layout.roles[role] = _chosen(table, layout, role, name)
    if len(set(layout.roles.values())) < len(layout.roles):
        raise Ambiguous(f"{table.name}: one column is chosen for two things. Choose another.", layout)
    if {*keys} - {"id"} == {"source", "target"} and not choices:
        layout.roles.update(text=keys.index("source"), translation=keys.index("target"))
    for role in ("text", "pair", "label", "translation"):
        answered = role in ("label", "translation") and {"label", "translation"} & layout.roles.keys()
        if role not in choices and role not in layout.roles and not answered and (labelled or role in ("text", "pair")):
            _by_name(table, layout, role)
    _by_looks(table, layout, wants_label=labelled and "label" not in choices)
    return layout


def _header(table: Table, rows: list[int], chosen: Columns) -> int | None:
    """A row with known names or, failing that, the first full one. None if that looks like an example."""

    def cells(row: int) -> list[str]:
        return [text_of(cell).strip().casefold() for cell in table.rows[row]]

    widths = {row: sum(map(bool, cells(row))) for row in rows}
    wide = Counter(width for width in widths.values() if width > 1)
    usual = min(wide, key=lambda width: (-wide[width], width), default=1)
    named = max(rows, key=lambda row: (header_merit(table.rows[row], chosen), widths[row] >= usual))
    merit, full = header_merit(table.rows[named], chosen), next(row for row in rows if widths[row] >= usual)
    if merit > 1 or (merit and usual == 1):
        return named
    below = {pair for row in range(full + 1, len(table.rows)) for pair in enumerate(cells(row)) if pair[1]}
    once = [cell for column, cell in enumerate(cells(full)) if (column, cell) not in below]
    sentence = any(len(cell.split()) > 5 or (cell.endswith((".", "!", "。")) and " " in cell) for cell in once)
    if header_merit(once, chosen) or (usual > 1 and len(once) == len(cells(full)) and not sentence):
        return full
    return named if merit and named < full else None


def _chosen(table: Table, layout: Layout, role: str, name: str) -> int:
    found = [number for number, header in enumerate(layout.names) if plain(header) == plain(name)]
    if name.isdecimal() and 0 < int(name) <= len(layout.names):
        return int(name) - 1
    if len(found) != 1:
        raise _ask(table, layout, role, f"{len(found) or 'no'} columns are named {name!r}", range(len(layout.names)))
    return found[0]


def _by_name(table: Table, layout: Layout, role: str) -> None:
    free = {n: plain(name) for n, name in enumerate(layout.names) if n not in layout.roles.values()}
    best, *others = _known()[role]
    found = [n for n, name in free.items() if name == best] or [n for n, name in free.items() if name in others]
    if len(found) > 1:
        raise _ask(table, layout, role, f"several columns could hold the {role}", found)
    if found:
        layout.roles[role] = found[0]


def _by_looks(table: Table, layout: Layout, wants_label: bool) -> None:
    """Texts are much the longest cells, and labels are the only short ones that repeat."""
    body = table.rows[layout.first_row :]

    def free() -> dict[int, list[str]]:
        unused = (n for n in range(len(layout.names)) if n not in layout.roles.values())
        columns = {n: [cell for row in body if n < len(row) and (cell := text_of(row[n]).strip())] for n in unused}
        return {n: cells for n, cells in columns.items() if cells}

    if "text" not in layout.roles:
        letters = {n: sum(c.isalpha() for cell in set(cells) for c in cell) for n, cells in free().items()}
        found = [n for n, count in letters.items() if count and 3 * count >= max(letters.values())]
        if len(found) != 1:
            raise _ask(table, layout, "text", "it is not clear which column holds the texts", found or letters)
        layout.roles["text"] = found[0]
    if wants_label and not {"label", "translation"} & layout.roles.keys():
        columns = free()
        found = [n for n, cells in columns.items() if 1 < len({cell.casefold() for cell in cells}) <= 0.7 * len(cells)]
        if len(found) > 1:
            raise _ask(table, layout, "label", "several columns could hold the labels", found)
        if found:
            layout.roles["label"] = found[0]


def _ask(table: Table, layout: Layout, role: str, cause: str, among: Iterable[int]) -> Ambiguous:
    where = table.name if layout.header is None or table.keyed else table.where(layout.header)
    listed = ", ".join(f"{n + 1} ({layout.names[n][:40]})" for n in list(among)[:30])
    return Ambiguous(f"{where}: {cause}. Choose the {role} column from: {listed}.", layout, f"{role}_column")


@cache
def _known() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_name("column_names.toml").read_text(encoding="utf-8"))
