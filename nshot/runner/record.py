"""Scores a run's predictions, and turns them into its row of a result file."""

import json
import platform
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from nshot.example import Example
from nshot.metrics import calibration
from nshot.metrics.outcomes import UNPARSED, Outcome, fields_of
from nshot.metrics.predictions import Coverage, Entities, LabelScores, Predictions, Texts
from nshot.metrics.scores import ACCURACY, Clusters, get_metric
from nshot.metrics.scoring import scored
from nshot.models.known import facts
from nshot.runner.runs import Run, Sweep
from nshot.spec import digest
from nshot.store.results import FULLY_SUPERVISED
from nshot.store.schema import RUN

SENTENCES_IN_FULL = 200
"""Seed 0 keeps the tags and trees of this many queries, the first in sample order. All queries keep their counts."""

_clusters = lru_cache(maxsize=1)(Clusters)  # the runs of a language share their queries


def record(sweep: Sweep, run: Run, predictions: Sequence[Predictions], seconds: float) -> pa.Table:
    """Takes the predictions of each of the run's trials."""
    spec, design, task, first = run.spec, run.design, sweep.data.task, run.trials[0]
    outcomes = _outcomes(sweep, run, predictions)
    clusters = _clusters(tuple(outcome.cluster for outcome in outcomes))
    content_free = _content_free(predictions[0], outcomes)
    coverage = sum((own.coverage for own in predictions), Coverage())
    setting = design.setting or sweep.method.usual_setting(spec.shots)
    fully_supervised = setting in FULLY_SUPERVISED and first.source is not None and not spec.shots
    row = {
        "run_id": run.id,
        "result_id": spec.result_id,
        "method": spec.method,
        "setting": setting,
        "model": spec.model,
        "task": task.id,
        "dataset": task.datasets.get(spec.language, task.dataset),
        "split": task.query_split_names.get(spec.language, task.query_split),
        "language": spec.language,
        "support_language": spec.support_language,
        "source_language": design.source_language,
        "source_examples": len(first.source.examples) if first.source else None,
        "ways": len(first.labels) if task.kind == "classification" else None,
        "shots": None if fully_supervised else spec.shots,
        "shot_unit": spec.shot_unit,
        "support_size": None if fully_supervised else max(len(trial.support) for trial in run.trials),
        "seed": spec.seed,
        "scoring_mode": design.scoring_mode,
        "variant": ", ".join(choice.caption for choice in run.choices),
        "uses_bitext": facts(spec.model).uses_bitext,
        "target_dev_selection": design.selection_language not in (None, design.source_language),
        "query_set": digest(sorted(outcome.id for outcome in outcomes)),
        "examples": len(outcomes),
        "clusters": clusters.count,
        "split_size": len(outcomes) if run.scope.episodes else run.split_size,
        "shortened": sum(len(own.shortened) for own in predictions),
        "unknown_share": coverage.unknown_tokens / max(1, coverage.tokens),
        "note": " ".join(_notes(sweep, run, predictions, outcomes, coverage)),
        "spec": json.dumps(spec.canonical(), ensure_ascii=False),
        "settings": json.dumps(_settings(sweep), ensure_ascii=False),
        "environment": json.dumps(_environment(task.metrics, predictions[0]) | _data_hashes(sweep, run)),
        "created": datetime.now(UTC),
        "seconds": round(seconds, 2),
        "scores": _scores(task.metrics, run, outcomes, clusters, content_free, _floors(task.metrics, run, predictions)),
        "labels": run.labels,
        "support_ids": [] if run.scope.episodes or sweep.data.folds else [example.id for example in first.support],
        "content_free": content_free,
        "outcomes": [_stored(outcome, run, position) for position, outcome in enumerate(outcomes)],
    }
    return pa.Table.from_pylist([row], RUN)


def _outcomes(sweep: Sweep, run: Run, predictions: Sequence[Predictions]) -> list[Outcome]:
    """An outcome for each query, which one trial has answered, or else for each episode."""
    keep = not run.scope.episodes and (run.spec.seed == 0 or not sweep.method.has_cheap_seeds)
    metrics = sweep.data.task.metrics
    by_trial = [scored(trial.queries, own, metrics, keep) for trial, own in zip(run.trials, predictions, strict=True)]
    if not run.scope.episodes:
        return [outcome for outcomes in by_trial for outcome in outcomes]
    return [
        Outcome(id=f"episode-{n}", cluster=f"episode-{n}", correct=sum(o.correct for o in own), total=len(own))
        for n, own in enumerate(by_trial)
    ]


def _content_free(predictions: Predictions, outcomes: Sequence[Outcome]) -> list[list[float]] | None:
    """Calibration needs every label's log-probability, for the queries and for the inputs with no content."""
    if not isinstance(predictions, LabelScores) or predictions.content_free is None:
        return None
    complete = outcomes[0].log_probabilities and not np.isnan(predictions.content_free).any()
    return predictions.content_free.tolist() if complete else None


def _scores(
    metrics: Sequence[str],
    run: Run,
    outcomes: Sequence[Outcome],
    clusters: Clusters,
    content_free: list[list[float]] | None,
    floors: dict[str, float],
) -> list[dict[str, Any]]:
    fields = fields_of(outcomes)
    scores = {(name, "none"): clusters.score(get_metric(name), get_metric(name).counts(fields)) for name in metrics}
    for name in ("contextual", "batch") if content_free else ():
        scores["accuracy", name] = clusters.score(
            ACCURACY, calibration.counts(name, fields, run.labels, content_free or [])
        )
    return [
        {
            "metric": metric,
            "calibration": name,
            "value": s.value,
            "floor": floors.get(metric),
            "errors": s.errors.tolist(),
        }
        for (metric, name), s in scores.items()
        if np.isfinite(s.value)
    ]


def _floors(metrics: Sequence[str], run: Run, predictions: Sequence[Predictions]) -> dict[str, float]:
    """The score of a trivial answer: a guess in an episode, a copy of the input, or the commonest label or tag."""
    if run.scope.episodes:
        return {"accuracy": 100 / len(run.trials[0].labels)}
    queries: list[Example] = [query for trial in run.trials for query in trial.queries]
    if isinstance(predictions[0], Texts):
        texts = [query.text for query in queries]
        copies = scored(queries, Texts(texts, texts, predictions[0].language), metrics)
        return {name: get_metric(name).value(copies) for name in metrics}
    labels = Counter(label for query in queries for label in query.tags or (query.label,))
    return {"accuracy": 100 * max(labels.values()) / labels.total()}


def _notes(
    sweep: Sweep, run: Run, predictions: Sequence[Predictions], outcomes: Sequence[Outcome], coverage: Coverage
) -> list[str]:
    spec, first = run.spec, predictions[0]
    notes = [*run.design.notes, *dict.fromkeys(note for own in predictions for note in own.notes)]
    if isinstance(first, Entities) and (unseen := sorted(set(run.labels) - set(first.types))):
        notes.append(f"{', '.join(unseen)} is read as O, because the training data has no such entities.")
    if coverage.cut:
        notes.append(f"{len(coverage.cut)} queries were cut to the encoder's {coverage.length} tokens.")
    if sweep.data.folds:
        notes.append(f"Cross-validated in {len(run.trials)} folds.")
    if spec.shot_unit == "per-class" and any(len(t.support) < spec.shots * len(t.labels) for t in run.trials):
        notes.append("A class with fewer examples than the shots gave all that it has.")
    if unparsed := sum(outcome.prediction == UNPARSED for outcome in outcomes):
        notes.append(f"Answers that named no label, and count as wrong: {unparsed:,} with seed {spec.seed}.")
    return notes


def _environment(metrics: Sequence[str], predictions: Predictions) -> dict[str, str]:
    environment = {"nshot": version("nshot"), "python": platform.python_version(), **predictions.environment}
    if isinstance(predictions, Texts):
        from nshot.metrics.translation import signature  # sacrebleu is slow to import

        environment |= {name: signature(name, predictions.language) for name in metrics if name != "accuracy"}
    return environment


def _data_hashes(sweep: Sweep, run: Run) -> dict[str, str]:
    """The spec hashes all the data together. Telling versions of a problem from those of a training takes the parts."""
    hashes = {"answers": sweep.data.fingerprint(run.spec.language, sweep.data.task.query_split)}
    if sources := sorted({trial.source.fingerprint for trial in run.trials if trial.source}):
        hashes["training data"] = digest(sources)
    return hashes


def _settings(sweep: Sweep) -> dict[str, Any]:
    """What the user set, without folders or a server's address."""
    grid, task = sweep.grid, sweep.data.task.id
    declared = [name for name in grid.task or () if name.endswith(".toml") and task.startswith(Path(name).stem)]
    files = {"data": grid.data, "test_data": grid.test_data, "task": next(iter(declared), None)}
    named = {key: Path(name).name if Path(name).expanduser().exists() else name for key, name in files.items() if name}
    return named | grid.chosen | {key: "URL" if key == "endpoint" else value for key, value in sweep.given.items()}


def _stored(outcome: Outcome, run: Run, position: int) -> dict[str, Any]:
    row = {name: getattr(outcome, name) for name in Outcome.__dataclass_fields__}
    if outcome.cluster == outcome.id:
        row["cluster"] = None
    if run.trials[0].queries[0].words and (run.spec.seed or position >= SENTENCES_IN_FULL):
        row["gold"] = row["prediction"] = None
    return row
