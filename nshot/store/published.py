"""The scores that papers have published, as transcribed in results/published."""

import csv
from dataclasses import dataclass
from functools import cache
from typing import Any

from nshot import paths
from nshot.methods.method import Choice, Scope
from nshot.store.results import FEW_SHOT_TRANSFER, ZERO_SHOT_TRANSFER, Problem, Result, Supervision, System
from nshot.store.stored import SPLIT_NOT_STATED
from nshot.tasks import get_task

_TRAINED_ON_ENGLISH = (ZERO_SHOT_TRANSFER, FEW_SHOT_TRANSFER, "translate-test")


@dataclass(frozen=True)
class Paper:
    source: str
    authors: str
    year: str
    title: str
    url: str
    read_from: str

    @property
    def citation(self) -> str:
        names = self.authors.split(", ")
        return f"{' & '.join(names) if len(names) < 3 else f'{names[0]} et al.'} {self.year}"


@cache
def papers() -> dict[str, Paper]:
    return {row["source"]: Paper(**row) for row in _rows("sources.csv")}


@cache
def distances_from_english() -> dict[str, float]:
    """By language, from Wu and Dredze's parsing table."""
    stated = {row["language"]: row["parsing_distance_to_en"] for row in _rows("languages.csv")}
    return {language: float(distance) for language, distance in stated.items() if distance}


@cache
def published_results() -> list[Result]:
    return list(map(_result, _rows("scores.csv")))


def _rows(name: str) -> list[dict[str, Any]]:
    with (paths.PUBLISHED / name).open(encoding="utf-8", newline="") as file:
        return [{column: cell or None for column, cell in row.items()} for row in csv.DictReader(file)]


def _result(row: dict[str, Any]) -> Result:
    """A translation's language is a pair, such as en-fr."""
    task, flags = get_task(row["task"]), {"true": True, "false": False, None: None}
    first, _, second = row["language"].partition("-")
    from_english = first == "en" and bool(second)
    choices = [Choice("direction", "from-english", "from English")] if from_english else []
    if row["variant"]:
        choices.append(Choice("variant", row["variant"], row["variant"]))

    shots = int(row["shots"]) if row["shots"] else None
    if row["setting"] == ZERO_SHOT_TRANSFER:
        shots = 0
    supervision = Supervision(
        setting=row["setting"],
        shots=shots,
        shot_unit=row["shot_unit"],
        support_size=shots if shots == 0 or row["shot_unit"] == "total" else None,
        source_language="en" if row["setting"] in _TRAINED_ON_ENGLISH else None,
        uses_bitext=flags[row["uses_bitext"]],
        target_dev_selection=flags[row["target_dev_selection"]],
        also_used=row["also_used"] or "",
    )
    notes = []
    if row["dataset"] != task.dataset:
        notes.append(f"Scored on {row['dataset']}, and not on {task.dataset}.")
    if row["split"] is None:
        notes.append(SPLIT_NOT_STATED)
    if row["also_used"]:
        notes.append(f"It also used {row['also_used']}.")
    if row["note"]:
        notes.append(row["note"].rstrip(".") + ".")
    return Result(
        origin="published",
        system=System(row["method"], row["system"], tuple(choices), row["calibration"] or "none", row["source"]),
        problem=Problem(task.id, row["split"], scope=Scope(from_english=from_english)),
        supervision=supervision,
        language=second if from_english else first,
        dataset=row["dataset"],
        kind=task.kind,
        metric=row["metric"],
        value=float(row["value"]),
        sd=float(row["sd"]) if row["sd"] else None,
        notes=tuple(notes),
        concurrent=flags[row["concurrent"]],
        parameters=row["parameters"],
    )
