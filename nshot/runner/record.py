"""Turns a job's evaluation into its row of a result file."""

import json
import platform
from collections import Counter
from datetime import UTC, datetime
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from nshot import languages
from nshot.methods.method import Evaluation, Job
from nshot.metrics import calibration
from nshot.metrics.outcomes import UNPARSED, Outcome, columns_of
from nshot.metrics.scores import Clusters, counts_of
from nshot.models.known import facts
from nshot.runner.experiment import Grid
from nshot.runner.plan import Sweep
from nshot.spec import digest
from nshot.store.schema import RUN

SENTENCES_IN_FULL = 200
"""Seed 0 keeps the tags and trees of this many queries, the first in sample order. All queries keep their counts."""

_clusters = lru_cache(maxsize=1)(Clusters)  # the runs of a language share their queries


def record(sweep: Sweep, job: Job, evaluation: Evaluation, seconds: float) -> pa.Table:
    spec, design, data = job.spec, job.design, sweep.method.data
    task, outcomes = data.task, evaluation.outcomes
    if not design.draws_episodes:
        _identify(outcomes, job)
    clusters = _clusters(tuple(outcome.cluster for outcome in outcomes))
    floors = {"accuracy": _majority(job)} | evaluation.floors
    scores = {(metric, "none"): clusters.score(metric, counts_of(metric, outcomes)) for metric in task.metrics}
    if evaluation.content_free and task.kind == "classification":
        for name in ("contextual", "batch"):
            counts = calibration.counts(name, columns_of(outcomes), job.labels, evaluation.content_free)
            scores["accuracy", name] = clusters.score("accuracy", counts)

    variant = list(design.variant)
    if spec.support_language not in (None, spec.language):
        variant.append(f"{languages.name(spec.support_language)} support")
    if spec.ways:
        variant.append(f"{spec.ways}-way")
    supports = [part.support for part in job.parts]
    ways = (spec.ways or len(job.labels)) if task.kind == "classification" else None
    support_size = spec.shots * (ways or 0) if design.draws_episodes else max(map(len, supports))
    fully_supervised = design.setting in ("in-language", "translate-train") and not spec.shots
    row = {
        "run_id": spec.run_id,
        "result_id": spec.result_id,
        "method": spec.method,
        "setting": design.setting,
        "model": spec.model,
        "task": task.id,
        "dataset": task.datasets.get(spec.language, task.dataset),
        "split": task.query_split,
        "language": spec.language,
        "support_language": spec.support_language,
        "source_language": design.source_language,
        "source_examples": design.source_examples,
        "ways": ways,
        "shots": None if fully_supervised else spec.shots,
        "shot_unit": spec.shot_unit,
        "support_size": None if fully_supervised else support_size,
        "seed": spec.seed,
        "scoring_mode": design.scoring_mode,
        "variant": ", ".join(variant),
        "uses_bitext": facts(spec.model).uses_bitext,
        "target_dev_selection": design.target_dev_selection,
        "query_set": digest(sorted(outcome.id for outcome in outcomes)),
        "examples": len(outcomes),
        "clusters": clusters.count,
        "split_size": len(outcomes) if design.draws_episodes else job.split_size,
        "shortened": sum(outcome.demonstrations is not None for outcome in outcomes),
        "unknown_share": evaluation.unknown_share,
        "note": " ".join([*design.notes, *evaluation.notes, *_notes(job, outcomes)]),
        "spec": json.dumps(spec.canonical(), ensure_ascii=False),
        "settings": json.dumps(_settings(sweep.grid, task.id), ensure_ascii=False),
        "environment": json.dumps(
            {"nshot": version("nshot"), "python": platform.python_version(), **evaluation.environment}
        ),
        "created": datetime.now(UTC),
        "seconds": round(seconds, 2),
        "scores": [
            {
                "metric": metric,
                "calibration": name,
                "value": s.value,
                "floor": floors.get(metric),
                "errors": s.errors.tolist(),
            }
            for (metric, name), s in scores.items()
            if np.isfinite(s.value)
        ],
        "labels": job.labels,
        "support_ids": [example.id for example in job.support],
        "content_free": evaluation.content_free,
        "outcomes": [_stored(outcome) for outcome in outcomes],
    }
    return pa.Table.from_pylist([row], RUN)


def _notes(job: Job, outcomes: list[Outcome]) -> list[str]:
    unparsed = sum(outcome.prediction == UNPARSED for outcome in outcomes)
    drawn = [] if job.design.draws_episodes else [len(part.support) for part in job.parts]
    short = job.spec.shot_unit == "per-class" and any(size < job.spec.shots * len(job.labels) for size in drawn)
    notes = {
        f"Cross-validated in {len(job.folds)} folds.": job.folds,
        "A class with fewer examples than the shots gave all that it has.": short,
        f"Answers that named no label, and count as wrong: {unparsed:,} with seed {job.spec.seed}.": unparsed,
    }
    return [note for note, applies in notes.items() if applies]


def _settings(grid: Grid, task: str) -> dict[str, Any]:
    """What the user set, without folders or a server's address."""
    declared = [name for name in grid.task or () if name.endswith(".toml") and task.startswith(Path(name).stem)]
    files = {"data": grid.data, "test_data": grid.test_data, "task": next(iter(declared), None)}
    named = {key: Path(name).name if Path(name).expanduser().exists() else name for key, name in files.items() if name}
    chosen = {"columns": columns} if (columns := grid.columns.canonical()) else {}
    return named | chosen | {key: "URL" if key == "endpoint" else value for key, value in grid.settings.items()}


def _identify(outcomes: list[Outcome], job: Job) -> None:
    for position, (outcome, query) in enumerate(zip(outcomes, job.queries, strict=True)):
        outcome.id, outcome.cluster = query.id, query.cluster
        if query.words and (job.spec.seed or position >= SENTENCES_IN_FULL):
            outcome.gold = outcome.prediction = None


def _stored(outcome: Outcome) -> dict[str, Any]:
    row = {name: getattr(outcome, name) for name in Outcome.__dataclass_fields__}
    return row | {"cluster": outcome.cluster if outcome.cluster != outcome.id else None}


def _majority(job: Job) -> float | None:
    """The score of always giving the queries' most frequent label or tag."""
    labels = Counter(label for query in job.queries for label in query.tags or (query.label,) if label)
    return 100 * max(labels.values()) / labels.total() if labels else None
