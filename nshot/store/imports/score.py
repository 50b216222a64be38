"""One imported score, and its row of a result file."""

import json
import re
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Any

import numpy as np

from nshot import languages
from nshot.errors import NshotError
from nshot.formats.header import plain
from nshot.methods.method import Choice
from nshot.metrics.outcomes import Outcome
from nshot.metrics.scores import ERROR_TERMS
from nshot.models.known import facts
from nshot.spec import digest
from nshot.store.results import FEW_SHOT_TRANSFER, ZERO_SHOT_TRANSFER
from nshot.tasks import all_tasks


@dataclass(frozen=True, kw_only=True)
class ImportOverrides:
    """What a user states about a file, for where the file does not say."""

    model: str | None = None
    task: str | None = None
    method: str | None = None
    split: str | None = None
    encoding: str | None = None
    languages: dict[str, str] = field(default_factory=dict)
    shots: dict[str, int] = field(default_factory=dict)
    """The languages and shots are by the name of a task in the file. The empty name stands for all of them."""
    scale: int | None = None

    @property
    def language(self) -> str | None:
        return self.languages.get("")


@dataclass(frozen=True, kw_only=True)
class ImportedScore:
    tool: str
    entry: str
    """A hash of its place and content in the file. Importing that again replaces it."""
    model: str
    task: str
    language: str
    metric: str
    value: float
    shots: int | None
    shot_unit: str = "total"
    method: str
    setting: str
    split: str | None = None
    dataset: str | None = None
    variant: str = ""
    calibration: str = "none"
    scoring_mode: str = ""
    stderr: float | None = None
    low: float | None = None
    high: float | None = None
    examples: int | None = None
    split_size: int | None = None
    labels: tuple[str, ...] = ()
    outcomes: tuple[Outcome, ...] = ()

    def row(self, file: str) -> dict[str, Any]:
        described = {name: value for name, value in vars(self).items() if name not in ("outcomes", "labels")}
        spec = {"imported": described.pop("tool")} | {name: v for name, v in described.items() if v is not None}
        query_set = digest(sorted(outcome.id for outcome in self.outcomes)) if self.outcomes else None
        errors = np.zeros(ERROR_TERMS)
        errors[0] = np.nan if self.stderr is None else self.stderr
        score = {"metric": self.metric, "calibration": self.calibration, "value": self.value, "errors": errors.tolist()}
        declared = all_tasks().get(self.task)
        return described | {
            **dict.fromkeys(["run_id", "result_id"], digest([spec, query_set])),
            "dataset": self.dataset or (declared.dataset if declared else self.task),
            "source_language": "en" if self.setting in (ZERO_SHOT_TRANSFER, FEW_SHOT_TRANSFER) else None,
            "shot_unit": self.shot_unit if self.shots else None,
            "support_size": self.shots if self.shot_unit == "total" or not self.shots else None,
            "seed": 0,
            "uses_bitext": facts(self.model).uses_bitext,
            "query_set": query_set,
            "clusters": self.examples,
            "note": "",
            "spec": json.dumps(spec, ensure_ascii=False),
            "settings": json.dumps({"file": file}, ensure_ascii=False),
            "environment": "{}",
            "created": datetime.now(UTC),
            "scores": [score],
            "labels": self.labels,
            "outcomes": list(map(asdict, self.outcomes)),
        }


def imported_choices(variant: str) -> tuple[Choice, ...]:
    """An import's variant is input, in the form that docs/importing.md gives: parts with commas between them."""
    parts = variant.split(", ") if variant else []
    return tuple(Choice("prompt" if re.fullmatch(r"prompt \w+", part) else "variant", part, part) for part in parts)


def task_id(text: str) -> str:
    """Papers write XNLI and SST-2 for xnli and sst2."""
    return next((task for task in all_tasks() if plain(task) == plain(text)), text)


def language_code(text: str, where: str) -> str:
    if not (code := languages.code_of(text)):
        raise NshotError(f"{where}: {text!r} is not a language. Give an ISO 639 code, such as de.")
    return code
