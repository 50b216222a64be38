"""A plain table of scores, with a row for each."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from nshot.errors import NshotError, require, unknown
from nshot.spec import digest
from nshot.store.imports.score import Score, Told, language_code, task_id
from nshot.tasks.own import delimited
from nshot.tasks.own.columns import plain
from nshot.tasks.own.limits import LOCAL
from nshot.tasks.own.reading import content_of
from nshot.tasks.readers import decode

REQUIRED = ("task", "language", "model", "method", "shots", "metric", "value")
SYNONYMS = {"score": "value", "system": "model", "lang": "language"}
SETTINGS = {
    "in-context": "in-context",
    "prototypes": "episodic",
    "transfer": "few-shot-transfer",
    "tf-idf": "in-language",
}


def scores(path: Path, told: Told) -> list[Score]:
    def names(row: Sequence[str]) -> list[str]:
        return [SYNONYMS.get(plain(cell), plain(cell)) for cell in row]

    def merit(row: Sequence[str]) -> int:
        return len({*REQUIRED} & {*names(row)})

    table = delimited.read(path.name, decode(content_of(path), path.name), LOCAL, merit)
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
    require(rows, f"{path.name} has no rows under its header.")

    require(told.scale in (None, 1, 100), "--scale is 1 or 100.")
    highest: dict[str, float] = defaultdict(float)
    for where, cells in rows.items():
        value = 100 if "%" in cells.get("value", "") else _number(cells, "value", where) or 0
        metric = cells.get("metric", "").casefold()
        highest[metric] = max(highest[metric], value)
    for metric, value in highest.items():
        ask = f"{path.name}: no value of {metric} is above 1. Say what a perfect score is: --scale 1, or 100."
        require(told.scale or value > 1, ask)
    found: dict[str, Score] = {}
    for where, cells in rows.items():
        shares = told.scale == 1 and highest[cells.get("metric", "").casefold()] <= 1
        score = _score(cells, where, told, 100 if shares else 1)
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


def _score(row: dict[str, str], where: str, told: Told, factor: int) -> Score:
    def said(name: str) -> str:
        if not (value := row.get(name) or getattr(told, name, None)):
            raise NshotError(f"{where} does not say the {name}. Fill it in{f', or add --{name}' * (name != 'metric')}.")
        return " ".join(value.split())

    if (method := said("method").casefold()) not in SETTINGS:
        raise unknown("method", method, SETTINGS, f" in {where}")
    shots = told.shots.get("") if (count := _count(row, "shots", where)) is None else count
    setting = row.get("setting") or ("zero-shot-transfer" if method == "transfer" and not shots else SETTINGS[method])
    require(shots is not None or row.get("setting"), f"{where} does not say the shots. Fill them in, or add --shots.")
    if setting not in (known := {*SETTINGS.values(), "zero-shot-transfer", "translate-train", "translate-test"}):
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
        "split": row.get("split", "").casefold() or told.split,
        "dataset": row.get("dataset") or None,
        "variant": row.get("variant", ""),
    }
    fields: dict[str, Any] = {"method": method, "setting": setting, "shots": shots, "shot_unit": unit, **described}
    return Score(
        tool="a table",
        entry=digest([where.rpartition(", row")[0], row]),
        calibration=calibration,
        examples=_count(row, "examples", where),
        **fields,
        **numbers,
    )
