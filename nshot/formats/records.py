"""Records, as JSON, Parquet and Hub datasets hold them. Nested fields become columns, such as data.text."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

from nshot.errors import NshotError
from nshot.formats.limits import Limits
from nshot.formats.options import FileOptions
from nshot.formats.table import Ambiguous, Table, listed, marks_a_span, sample_of
from nshot.formats.text import lines

Record = Mapping[str, Any]
LONGEST_NAME = 200
"""Fields under a longer name stay in one cell, since each column's name would repeat it."""
_HALF_CHARACTER = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)
"""In JSON, what is left of an emoji where a text was cut. No file can hold it, so it becomes U+FFFD."""
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)(?: , )?")


def from_records(
    name: str, records: Iterable[tuple[int, Record]], limits: Limits, features: Record | None = None
) -> Table:
    """`features` are a Hub dataset's, which give the names of labels that are stored as numbers."""
    label_names = {field: names for field, feature in (features or {}).items() if (names := _label_names(feature))}
    fields: dict[str, None] = {}
    rows, numbers, originals = [], [0], []
    cells = characters = 0
    for number, record in records:
        named = {field: _named(record.get(field), names) for field, names in label_names.items()}
        flat = _flattened({**record, **named}, "")
        fields.update(dict.fromkeys(flat))
        rows.append([flat.get(field) for field in fields])
        numbers.append(number)
        originals.append(record)
        cells += len(fields)
        characters += sum(len(cell) for cell in flat.values() if isinstance(cell, str | bytes))
        if len(rows) > limits.rows or cells > limits.cells or characters > limits.unpacked:
            raise limits.too_much(name)
    return Table(name, "records", [list(fields), *rows], numbers, records=originals)


def _flattened(value: Any, name: str) -> dict[str, Any]:
    """A list of one is its item. In a longer list of objects, each field's values are gathered in a list."""
    while isinstance(value, list) and len(value) < 2:
        value = value[0] if value else None
    if _has_fields(value, name):
        flat = {}
        for key, item in value.items():
            field = f"{name}.{key}" if name else key or " "
            if isinstance(item, list | dict):
                flat.update(_flattened(item, field))
            else:
                flat[field] = item
        return flat
    if isinstance(value, list) and all(_has_fields(item, name) for item in value):
        gathered: dict[str, list[Any]] = {}
        for item in value:
            for field, cell in _flattened(item, name).items():
                gathered.setdefault(field, []).append(cell)
        return gathered
    return {name: value}


def _has_fields(value: Any, name: str) -> bool:
    """A span has a label too, but of a part of the text, and so must not become the column `label`."""
    if not isinstance(value, dict):
        return False
    return not name or (len(name) < LONGEST_NAME and not marks_a_span(value))


def _label_names(feature: Any) -> list[str]:
    while isinstance(feature, dict) and "feature" in feature:  # a list of labels, such as a sentence's tags
        feature = feature["feature"]
    return feature.get("names", []) if isinstance(feature, dict) and feature.get("_type") == "ClassLabel" else []


def _named(value: Any, names: list[str]) -> Any:
    """A hidden label is -1."""
    if isinstance(value, list):
        return [_named(item, names) for item in value]
    return names[value] if isinstance(value, int) and 0 <= value < len(names) else None


def from_json(name: str, text: str, options: FileOptions, limits: Limits) -> Table:
    """An object on each line, a list of objects, or an object that holds the table."""
    text = _HALF_CHARACTER.sub(lambda found: found[1] or r"\ufffd", text)
    if text.count("{") + text.count("[") > limits.cells:
        raise limits.too_much(name)
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        if not re.fullmatch(r"\s*\{.*\S.*", next(lines(text), (0, "{}"))[1]) and name.lower().endswith(".json"):
            raise NshotError(f"{name}, line {error.lineno}: this is not valid JSON. Correct the line.") from error
        document = None
    except ValueError:  # a number with thousands of digits
        document = None
    if isinstance(document, dict) and not name.lower().endswith((".jsonl", ".ndjson")):
        if tables := {key: own for key, own in document.items() if _is_table(own)}:
            return _wrapped(name, tables, options, limits)
        document = _by_columns(document)
    options.refuse(name, "one list of records", "sheet")
    if isinstance(document, list) and all(isinstance(item, str) for item in document):
        document = [{"text": item} for item in document]
    elif isinstance(document, list) and all(isinstance(item, list) for item in document):
        document = [{f"column {number}": cell for number, cell in enumerate(row, start=1)} for row in document]
    unread: dict[int, str] = {}

    def records() -> Iterator[tuple[int, Record]]:
        for number, item in enumerate(document, 1) if isinstance(document, list) else lines(text):
            try:
                record = item if isinstance(document, list) else json.loads(item)
            except ValueError:
                record = None
            if isinstance(record, dict):
                yield number, record
            else:
                unread[number] = 'this is not valid JSON, or no object such as {"text": "...", "label": "..."}'
            if len(unread) > limits.rows:
                raise limits.too_much(name)

    return replace(from_records(name, records(), limits), unread=unread)


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _wrapped(name: str, tables: Mapping[str, list[Record]], options: FileOptions, limits: Limits) -> Table:
    keys = list(tables)
    chosen = options.sheet or (keys[0] if len(keys) == 1 else None)
    if chosen is None or chosen not in tables:
        described = listed(
            f"{key!r} ({len(own):,} records, {sample_of(own[0].values())})" for key, own in tables.items()
        )
        cause = f"{name}: choose the list to read from: {described}."
        raise Ambiguous(cause, "sheet", Table(name, "records", [], [], sheets=keys))
    return replace(from_records(name, enumerate(tables[chosen], 1), limits), sheet=chosen, sheets=keys)


def _by_columns(document: Record) -> list[Any]:
    """pandas saves an object for each column or each row, or a list of rows. Anything else is one record."""
    if all(key.isdecimal() and isinstance(row, dict) for key, row in document.items()):
        return list(document.values())
    columns, rows = document.get("columns"), document.get("data")
    if isinstance(columns, list) and isinstance(rows, list) and all(isinstance(row, list) for row in rows):
        return [dict(zip(map(str, columns), row, strict=False)) for row in rows]
    values = [dict(enumerate(own)) if isinstance(own, list) else own for own in document.values()]
    if values and all(isinstance(own, dict) and own.keys() == values[0].keys() for own in values):
        return [{field: own[row] for field, own in zip(document, values, strict=True)} for row in values[0]]
    return [document]


def is_fasttext(text: str) -> bool:
    return any(_FASTTEXT_LABEL.search(line) for _, line in islice(lines(text), 50))


def from_fasttext(name: str, text: str, limits: Limits) -> Table:
    """A text on each line, with its labels as words that start with __label__."""
    records = (
        (number, {"text": _FASTTEXT_LABEL.sub("", line).strip(), "label": _FASTTEXT_LABEL.findall(line)})
        for number, line in lines(text)
    )
    return from_records(name, records, limits)
