"""Turns the summaries of stored runs into typed results."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from nshot.example import Kind
from nshot.methods.method import Scope
from nshot.models.known import facts
from nshot.spec import ShotUnit
from nshot.store.editions import Computed, told_apart
from nshot.store.imports.score import imported_choices
from nshot.store.results import Origin, Problem, Result, Supervision, System
from nshot.store.specs import SpecKey, interpret
from nshot.tasks import Task, all_tasks

SPLIT_NOT_STATED = "The source does not say which split it scores."
_KIND_BY_METRIC: dict[str, Kind] = {
    "las": "parsing",
    "uas": "parsing",
    "f1": "entities",
    "chrf": "translation",
}


@dataclass(frozen=True, slots=True)
class StoredScore:
    """A row of stored.sql."""

    result_id: str
    seed: int
    unpublished: bool
    created: datetime
    shortened: int | None
    method: str
    setting: str
    model: str
    task: str
    dataset: str
    split: str | None
    language: str
    support_language: str | None
    source_language: str | None
    source_examples: int | None
    classes: int | None
    shots: int | None
    shot_unit: ShotUnit | None
    support_size: int | None
    scoring_mode: str
    uses_bitext: bool | None
    target_dev_selection: bool | None
    query_set: str | None
    examples: int | None
    split_size: int | None
    unknown_share: float | None
    note: str
    settings: str
    imported_from: str | None
    imported_variant: str | None
    low: float | None
    high: float | None
    revision: str | None
    private: bool
    ways: int | None
    fixed_support: bool
    data: str | None
    options: str
    answers: str | None
    training: str | None
    test_file: str | None
    metric: str
    calibration: str
    value: float
    sd: float | None
    seeds: int
    floor: float | None

    @property
    def sample(self) -> int | None:
        return self.examples if self.examples and self.split_size and self.examples < self.split_size else None


def results_of(rows: Sequence[StoredScore]) -> list[Result]:
    interpreted = cache(interpret)
    kinds = {row.result_id: _KIND_BY_METRIC[row.metric] for row in rows if row.metric in _KIND_BY_METRIC}
    computed = []
    for row in rows:
        task = all_tasks().get(row.task)
        if row.imported_from:
            kind: Kind = "classification"  # its examples are right or wrong, whatever the task
            choices, scope = imported_choices(row.imported_variant or ""), Scope()
        else:
            kind = task.kind if task else kinds.get(row.result_id, "classification" if row.classes else "tagging")
            where = row.language, row.support_language, row.ways, row.fixed_support
            choices, scope = interpreted(SpecKey(row.method, row.options, row.settings, row.task, kind, *where))
        system = System(row.method, row.model, choices, row.calibration, row.imported_from, row.revision)
        result = _result(row, system, Problem(row.task, row.split, row.sample, row.ways, scope), kind)
        columns = _chosen_columns(row.settings)
        computed.append(Computed(result, row.data, row.options, row.answers, row.training, row.test_file, columns))
    return told_apart(computed)


@cache
def _chosen_columns(settings: str) -> str:
    given = json.loads(settings)
    parts = [f"sheet {given['sheet']}"] if "sheet" in given else []
    parts += [f"{role} column {name}" for role, name in given.get("columns", {}).items()]
    return ", ".join(parts) or "columns as found"


def _result(row: StoredScore, system: System, problem: Problem, kind: Kind) -> Result:
    task, known_bitext = all_tasks().get(row.task), facts(row.model).uses_bitext
    reduced = task and task.full_train_size and row.source_examples and row.source_examples < task.full_train_size
    supervision = Supervision(
        setting=row.setting,
        shots=row.shots,
        shot_unit=row.shot_unit,
        support_size=row.support_size,
        support_language=row.support_language,
        source_language=row.source_language,
        source_examples=row.source_examples,
        reduced_to=row.source_examples if reduced else None,
        uses_bitext=row.uses_bitext if known_bitext is None else known_bitext,
        target_dev_selection=row.target_dev_selection,
    )
    origin: Origin = "local" if row.unpublished else "shipped"
    return Result(
        origin="imported" if row.imported_from else origin,
        system=system,
        problem=problem,
        supervision=supervision,
        kind=kind,
        notes=_notes(row, task, problem, supervision),
        language=row.language,
        dataset=row.dataset,
        metric=row.metric,
        value=row.value,
        low=row.low,
        high=row.high,
        sd=row.sd,
        floor=row.floor,
        seeds=row.seeds,
        classes=row.classes,
        examples=row.examples,
        split_size=row.split_size,
        query_set=row.query_set,
        scoring_mode=row.scoring_mode,
        unknown_share=row.unknown_share,
        result_id=row.result_id,
        created=row.created,
        unpublished=row.unpublished,
        private=row.private,
    )


def _notes(row: StoredScore, task: Task | None, problem: Problem, supervision: Supervision) -> tuple[str, ...]:
    notes = []
    if task and row.dataset != task.dataset:
        notes.append(f"Scored on {row.dataset}, which the published systems were not.")
    if row.split is None:
        notes.append(SPLIT_NOT_STATED)
    if problem.sample:
        notes.append(f"Scored on {row.examples:,} of the {row.split_size:,} {row.split or 'labelled'} examples.")
    if task and supervision.reduced_to:
        had = f"{task.full_train_size:,} examples that published systems had"
        notes.append(f"Trained on {supervision.reduced_to:,} of the {had}.")
    supported_by_source = row.support_language and row.support_language == row.source_language
    if supported_by_source and task and task.support_splits[0] == "train" and not problem.scope.unseen_classes:
        notes.append("The support set comes from the data that the model was trained on.")
    if row.calibration == "batch":
        notes.append("Batch calibration uses the unlabelled queries.")
    if row.shortened:
        notes.append(f"Long queries that lost demonstrations: up to {row.shortened} in a run.")
    if (row.unknown_share or 0) > 0.5:
        notes.append("The tokenizer does not know most of this language's tokens.")
    if task and row.language in task.language_notes:
        notes.append(task.language_notes[row.language])
    return (*notes, row.note) if row.note else tuple(notes)
