"""A plain table of scores, with a row for each."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from nshot.errors import NshotError, require, unknown
from nshot.formats import delimited
from nshot.formats.files import content_of
from nshot.formats.header import plain
from nshot.formats.limits import LOCAL
from nshot.formats.table import listed
from nshot.formats.text import decode
from nshot.methods import METHODS
from nshot.spec import digest
from nshot.store.imports.score import ImportedScore, ImportOverrides, language_code, task_id

REQUIRED = ("task", "language", "model", "method", "shots", "metric", "value")
MISSING = ("NA", "N/A", "#N/A", "NAN", "-", "–")
SYNONYMS = {"score": "value", "system": "model", "lang": "language"}
OTHER_SETTINGS = ("translate-train", "translate-test")
"""Papers have these settings too, besides the methods' usual ones."""


def scores(path: Path, overrides: ImportOverrides, remarks: list[str]) -> list[ImportedScore]:
    def names(row: Sequence[str]) -> list[str]:
        return [SYNONYMS.get(plain(cell), plain(cell)) for cell in row]

    def merit(row: Sequence[str]) -> int:
        return len({*REQUIRED} & {*names(row)})

    table = delimited.read(path.name, decode(content_of(path), path.name, overrides.encoding).text, LOCAL, merit)
    first = max(range(len(table.rows[:50])), key=lambda row: merit(table.rows[row]), default=None)
    header = [] if first is None else names(table.rows[first])
    require({"metric", "value"} <= {*header}, f"{path.name} needs a header with the columns metric and value.")
    for name in REQUIRED:
        require(header.count(name) < 2, f"{path.name} has two columns for the {name}. Remove one.")
    rows = {}
    for number, row in enumerate(table.rows):
        if number > (first or 0) and any(map(str.strip, row)) and names(row) != header:
            require(
                not any(row[len(header) :]), f"{table.where(number)}: more cells than the header has. Quote the value."
            )
            rows[table.where(number)] = {name: cell.strip() for name, cell in zip(header, row, strict=False)}
    if missing := [where for where, cells in rows.items() if cells.get("value", "").upper() in MISSING]:
        remarks.append(f"Without a score, and so left out: {listed(missing)}.")
        rows = {where: cells for where, cells in rows.items() if where not in missing}
    require(rows, f"{path.name} has no scores under its header.")

    highest: dict[str, float] = defaultdict(float)
    for where, cells in rows.items():
        value = 100 if "%" in cells.get("value", "") else _number(cells, "value", where) or 0
        metric = cells.get("metric", "").casefold()
        highest[metric] = max(highest[metric], value)
    require(overrides.scale != 1 or min(highest.values()) <= 1, f"{path.name} has values above 1. Leave the scale out.")
    for metric, value in highest.items():
        ask = f"{path.name}: no value of {metric} is above 1. Say whether a perfect score is 1 or 100."
        require(overrides.scale or value > 1, ask, "scale")
    found: dict[str, ImportedScore] = {}
    for where, cells in rows.items():
        shares = overrides.scale == 1 and highest[cells.get("metric", "").casefold()] <= 1
        score = _score(cells, where, digest([path.name, cells]), overrides, 100 if shares else 1)
        same = found.setdefault(repr(replace(score, entry="", value=0)), score).value == score.value
        require(same, f"{where}: an earlier row gives another score for the same thing. Tell them apart by a variant.")
    return list(found.values())


def _number(row: dict[str, str], name: str, where: str) -> float | None:
    cell = row.get(name, "").removesuffix("%").strip()
    require(cell or name != "value", f"{where}: no value. Fill it in, or delete the row.")
    require(
        re.fullmatch(r"(\d*[.,]?\d+([eE][+-]?\d+)?)?", cell),
        f"{where}: the {name} {cell!r} is not a number. Correct it.",
    )
    return float(cell.replace(",", ".")) if cell else None


def _count(row: dict[str, str], name: str, where: str) -> int | None:
    cell = row.get(name, "")
    require(re.fullmatch(r"(\d{1,9}([.,]00?)?)?", cell), f"{where}: the {name} {cell!r} is not a plain whole number.")
    return int(re.split("[.,]", cell)[0]) if cell else None


def _score(row: dict[str, str], where: str, entry: str, overrides: ImportOverrides, factor: int) -> ImportedScore:
    def said(name: str) -> str:
        if not (value := row.get(name) or getattr(overrides, name, None)):
            require(name != "metric", f"{where} does not say the metric. Fill it in.")
            raise NshotError(f"{where} does not say the {name}. Fill it in, or state it for the whole file.", name)
        return " ".join(value.split())

    if (method := said("method").casefold()) not in METHODS:
        raise unknown("method", method, METHODS, f" in {where}")
    shots = overrides.shots.get("") if (count := _count(row, "shots", where)) is None else count
    setting = row.get("setting") or METHODS[method].usual_setting(shots)
    unsaid = f"{where} does not say the shots. Fill them in, or state them for the whole file."
    require(shots is not None or row.get("setting"), unsaid, "shots")
    usual = {other.usual_setting(count) for other in METHODS.values() for count in (0, 1)}
    if setting not in (known := usual.union(OTHER_SETTINGS)):
        raise unknown("setting", setting, known, f" in {where}")
    numbers: dict[str, Any] = {
        n: (x := _number(row, n, where)) and x * factor for n in ("value", "stderr", "low", "high")
    }
    require(numbers["value"] <= 100, f"{where}: the value {row['value']} is above a perfect score. Correct it.")
    unit, calibration = row.get("shotunit") or "total", row.get("calibration") or "none"
    require(unit in ("per-class", "total"), f"{where}: shot_unit is per-class or total.")
    require(calibration in ("none", "contextual", "batch"), f"{where}: calibration is none, contextual or batch.")
    metric = said("metric").casefold()
    described = {
        "model": said("model"),
        "task": task_id(said("task")),
        "language": language_code(said("language"), where),
        "metric": "accuracy" if metric == "acc" else metric,
        "split": row.get("split", "").casefold() or overrides.split,
        "dataset": row.get("dataset") or None,
        "variant": row.get("variant", ""),
    }
    fields: dict[str, Any] = {"method": method, "setting": setting, "shots": shots, "shot_unit": unit, **described}
    return ImportedScore(
        tool="a table",
        entry=entry,
        calibration=calibration,
        examples=_count(row, "examples", where),
        **fields,
        **numbers,
    )
