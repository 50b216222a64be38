"""A user's file as examples, with an account of whatever was left out or changed."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from nshot.errors import NshotError
from nshot.example import Example, Kind
from nshot.formats import delimited, sentences
from nshot.formats import table as tables
from nshot.formats.columns import Columns, Layout, header_merit, layout_of
from nshot.formats.limits import LOCAL, Limits
from nshot.formats.table import Table, text_of
from nshot.formats.text import decode, lines, read_bytes

CONLL = (".conll", ".iob", ".iob2", ".bio", ".bioes")
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".jsonl", ".ndjson", ".json", ".parquet", ".conllu", *CONLL)
RARE = 5
"""A class with fewer examples is pointed out."""
FOUND = Columns()


@dataclass(frozen=True)
class Reading:
    name: str
    kind: Kind
    examples: list[Example]
    """In the file's order, with or without answers."""
    remarks: list[str] = field(default_factory=list)
    table: Table | None = None
    layout: Layout | None = None
    rows: Sequence[int] = ()
    """Each example's row of the table."""

    @property
    def labelled(self) -> list[Example]:
        return [example for example in self.examples if example.label or example.answers or example.words]

    @property
    def has_pairs(self) -> bool:
        return self.layout is not None and "pair" in self.layout.roles

    def records(self, joined: bool = False, most: int | None = None) -> list[dict[str, Any]]:
        """Each example's fields, by their names in files. `joined` writes a sentence's lists as text."""
        if self.layout:
            roles = [role for role in Columns.model_fields if role in self.layout.roles]
            values = ((e.text, e.pair, e.label or None, next(iter(e.answers), None)) for e in self.examples[:most])
            return [{r: v for r, v in zip(Columns.model_fields, row, strict=True) if r in roles} for row in values]
        names = ["words", "tags", "heads", "relations"] if self.kind == "parsing" else ["words", "tags"]
        shown = (lambda items: " ".join(map(str, items))) if joined else list
        return [{name: shown(getattr(example, name)) for name in names} for example in self.examples[:most]]

    def account(self, labelled: bool = True) -> list[str]:
        """What was found, and then the remarks."""
        if not self.layout:
            return [f"{self.name}: {len(self.examples):,} sentences for {self.kind}.", *self.remarks]
        counts = Counter(example.label for example in self.examples if example.label)
        classes = f" in {len(counts)} classes" if counts else ""
        found = f"{len(self.examples):,} texts"
        if labelled:
            unlabelled = len(self.examples) - len(self.labelled)
            found = f"{len(self.labelled):,} labelled rows{classes}, and {unlabelled:,} without"
        columns = ", ".join(f"{role}: {self.layout.names[n]!r}" for role, n in self.layout.roles.items())
        said = [f"{self.name}: {found}. Columns: {columns}.", *self.remarks]
        if rare := [f"{label!r} ({count})" for label, count in sorted(counts.items()) if count < RARE]:
            said.append(f"Classes with fewer than {RARE} examples, whose scores are unreliable: {listed(rare)}.")
        return said


def read_file(path: Path, chosen: Columns = FOUND, labelled: bool = True) -> Reading:
    return read(path.name, content_of(path), chosen, LOCAL, labelled)


def content_of(path: Path) -> bytes:
    if path.is_file():
        LOCAL.check_size(path.name, path.stat().st_size)
    return read_bytes(path)


def read(name: str, content: bytes, chosen: Columns, limits: Limits, labelled: bool = True) -> Reading:
    limits.check_size(name, len(content))
    suffix = Path(name).suffix.lower()
    if suffix in (".xlsx", ".xlsm", ".xls", ".ods") or content.startswith(b"PK\x03\x04"):
        table = tables.excel(name, content, limits)
    elif suffix == ".parquet":
        table = tables.parquet(name, content, limits)
    else:
        text = decode(content, name)
        if suffix in (".jsonl", ".ndjson", ".json"):
            table = tables.json_lines(name, text, limits)
        elif suffix != ".csv" and (tagged := _sentences(name, suffix, text, chosen, limits)):
            return tagged
        else:
            table = delimited.read(name, text, limits, partial(header_merit, chosen=chosen))
    return from_table(table, chosen, limits, labelled)


def from_table(table: Table, chosen: Columns, limits: Limits, labelled: bool = True) -> Reading:
    layout = layout_of(table, chosen, labelled)
    examples, rows = [], []
    left_out = defaultdict(list)
    for number, row in enumerate(table.rows):
        if number == layout.header or not any(text_of(cell).strip() for cell in row):
            continue
        if number < layout.first_row:
            left_out["Above the header"].append(number)
        elif layout.header is not None and row == table.rows[layout.header]:
            left_out["A repeat of the header"].append(number)
        elif (example := _example(table, number, layout, limits)).text:
            examples.append(example)
            rows.append(number)
        else:
            left_out["Without a text"].append(number)
    if not examples:
        raise NshotError(f"{table.name} has no texts in the column {layout.names[layout.roles['text']]!r}.")
    if len(examples) > limits.rows or sum(len(e.text) + len(e.pair) for e in examples) > limits.size:
        raise limits.too_much(table.name)

    remarks = list(table.remarks)
    if layout.header is None:
        remarks.append("There is no header, so the first row is an example.")
    elif not table.keyed and not header_merit(layout.names, chosen):
        remarks.append(f"Row {table.numbers[layout.header]} was taken for the header. If it is an example, add one.")
    for cause, numbers in left_out.items():
        remarks.append(f"{cause}, and so left out: row {listed(str(table.numbers[n]) for n in numbers)}.")
    [examples], merged = with_one_spelling([examples])
    if (classes := len({example.label for example in examples} - {""})) > limits.classes:
        raise NshotError(
            f"{table.name}: the column {layout.names[layout.roles['label']]!r} has {classes:,} different labels, and "
            f"the limit is {limits.classes}. Is it the right column?"
        )
    kind: Kind = "translation" if "translation" in layout.roles else "classification"
    return Reading(table.name, kind, examples, remarks + merged, table, layout, rows)


def _example(table: Table, number: int, layout: Layout, limits: Limits) -> Example:
    row, width = table.rows[number], len(layout.names)
    if any(text_of(cell).strip() for cell in row[width:]):
        raise NshotError(
            f"{table.where(number)}: {len(row)} cells, where the table has {width} columns. If its text holds a "
            f"{table.delimiter!r}, put the text in quotes."
        )
    cells = {}
    for role, column in layout.roles.items():
        cell = row[column] if column < len(row) else None
        if isinstance(cell, tables.FormulaError):
            raise NshotError(f"{table.where(number)}: the {role} is the error {cell}. Correct it, or empty the cell.")
        if isinstance(cell, list | dict | bytes):
            raise NshotError(
                f"{table.where(number)}: the {role} is not a single text or number. Give one for each row."
            )
        cells[role] = unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", text_of(cell))).strip()
        if len(cells[role]) > limits.text:
            raise NshotError(f"{table.where(number)}: the {role} is over {limits.text:,} characters. Shorten it.")
    return Example(
        text=cells["text"],
        pair=cells.get("pair", ""),
        label=" ".join(cells.get("label", "").replace("\u200b", "").split()),
        answers=tuple(filter(None, [cells.get("translation")])),
    )


def with_one_spelling(sets: Sequence[list[Example]]) -> tuple[list[list[Example]], list[str]]:
    """Labels that differ only in case, or as 1 and 1.0 do, take their commonest spelling. Also says which did."""
    spellings = defaultdict(list)
    counts = Counter(example.label for examples in sets for example in examples)
    for label in sorted(counts, key=lambda label: (-counts[label], label.swapcase())):
        spellings[re.sub(r"^(-?\d+)[.,]0$", r"\1", label.casefold())].append(label)
    usual = {label: first for first, *others in spellings.values() for label in others}
    changes = listed(f"{label!r} as {first!r}" for label, first in usual.items())
    spelled = [[replace(e, label=usual[e.label]) if e.label in usual else e for e in examples] for examples in sets]
    return spelled, [f"Labels read as one: {changes}."] if usual else []


def listed(items: Iterable[str], most: int = 8) -> str:
    every = list(items)
    shown = ", ".join(every[:most])
    return f"{shown} and {len(every) - most:,} more" if len(every) > most else shown


def _sentences(name: str, suffix: str, text: str, chosen: Columns, limits: Limits) -> Reading | None:
    """Reads a file with a word on each line. Gives None if the file is a table."""
    start = [line for _, line in lines(text[:20_000].rpartition("\n")[0] or text)][:40]
    rows = [line.split() for line in start if not line.startswith(("#", "-DOCSTART-"))] or [[]]
    tagged = [n for n in range(1, min(map(len, rows))) if all(sentences.ENTITY_TAG.fullmatch(row[n]) for row in rows)]
    kind: Kind
    if suffix == ".conllu" or (suffix == ".conll" and not tagged and len(rows[0]) >= 10):
        trees = (chosen.label or "").lower() != "upos" and any(row[6:7] != ["_"] for row in rows)
        kind, examples = "parsing" if trees else "tagging", sentences.conllu(text, name, trees)
    elif suffix in CONLL or tagged:
        numbered = len(rows[0]) > 2 and all(row[0].isdecimal() for row in rows)
        last = not tagged or tagged[-1] == min(map(len, rows)) - 1
        kind, examples = "entities", sentences.conll(text, name, None, int(numbered), -1 if last else tagged[-1])
    else:
        return None
    if not examples:
        raise NshotError(f"{name} is empty. It needs a line for each word.")
    if len(examples) > limits.rows:
        raise limits.too_much(name)
    return Reading(name, kind, examples)
