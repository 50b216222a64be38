"""Turns the summaries of stored runs into typed results."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache

from nshot.example import Kind
from nshot.methods.method import Scope
from nshot.models.known import facts
from nshot.spec import ShotUnit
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
class Row:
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
    data: str | None
    options: str
    metric: str
    calibration: str
    value: float
    sd: float | None
    seeds: int
    floor: float | None

    @property
    def sample(self) -> int | None:
        return self.examples if self.examples and self.split_size and self.examples < self.split_size else None


Answers = Callable[[str], str | None]
"""Takes a result's id, and gives a hash of the gold answers of its queries, if they were kept."""


def results_of(rows: Sequence[Row], answers: Answers) -> list[Result]:
    interpreted = cache(interpret)
    kinds = {row.result_id: _KIND_BY_METRIC[row.metric] for row in rows if row.metric in _KIND_BY_METRIC}
    systems, problems, all_kinds = [], [], []
    for row in rows:
        task = all_tasks().get(row.task)
        if row.imported_from:
            kind: Kind = "classification"  # its examples are right or wrong, whatever the task
            choices, scope = imported_choices(row.imported_variant or ""), Scope()
        else:
            kind = task.kind if task else kinds.get(row.result_id, "classification" if row.classes else "tagging")
            where = row.language, row.support_language, row.ways
            choices, scope = interpreted(SpecKey(row.method, row.options, row.settings, row.task, kind, *where))
        systems.append(System(row.method, row.model, choices, row.calibration, row.imported_from, row.revision))
        problems.append(Problem(row.task, row.split, row.sample, row.ways, scope))
        all_kinds.append(kind)
    problems = _with_versions(problems, rows, answers)
    systems = _with_editions(systems, problems, rows)
    return list(map(_result, rows, systems, problems, all_kinds))


def _result(row: Row, system: System, problem: Problem, kind: Kind) -> Result:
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
        **{name: getattr(row, name) for name in _COPIED},
    )


_COPIED = (
    *("language", "dataset", "metric", "value", "low", "high", "sd", "floor", "seeds", "classes", "examples"),
    *("split_size", "query_set", "scoring_mode", "unknown_share", "result_id", "created", "unpublished", "private"),
)


def _notes(row: Row, task: Task | None, problem: Problem, supervision: Supervision) -> tuple[str, ...]:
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


def _with_versions(problems: list[Problem], rows: Sequence[Row], answers: Answers) -> list[Problem]:
    """One task in one language has a version for each set of queries and gold answers that it was run with."""
    groups = defaultdict(list)
    for number, (problem, row) in enumerate(zip(problems, rows, strict=True)):
        if not row.imported_from:
            groups[row.task, row.language, problem.sample, problem.ways, problem.scope].append(number)
    versioned = list(problems)
    for numbers in groups.values():
        own = [rows[number] for number in numbers]
        keys = _version_keys(own, answers)
        firsts = dict(zip(reversed(keys), reversed(own), strict=True))
        if len(firsts) > 1:
            order = list(dict.fromkeys(keys))
            captions = _version_captions([firsts[key] for key in order])
            for number, key in zip(numbers, keys, strict=True):
                version = order.index(key)
                versioned[number] = replace(problems[number], version=version, version_caption=captions[version])
    return versioned


def _version_keys(rows: Sequence[Row], answers: Answers) -> list[Hashable]:
    """The spec hashes the answers together with other data. So where that hash differs, the stored answers are read."""
    task = all_tasks().get(rows[0].task)
    pinned = task and task.source and not task.source.licensed
    gold: dict[str | None, str | None] = {}
    if not pinned and len({row.data for row in rows}) > 1:
        for row in rows:
            gold[row.data] = gold.get(row.data) or answers(row.result_id)
    known = {row.query_set: gold[row.data] for row in reversed(rows) if gold.get(row.data)}
    return [(row.split, row.query_set, gold.get(row.data) or known.get(row.query_set)) for row in rows]


def _version_captions(versions: Sequence[Row]) -> list[str]:
    """Takes a row of each version, and says what sets each apart. A shipped version needs no caption."""

    def traits(row: Row) -> list[str]:
        settings = json.loads(row.settings)
        columns = ", ".join(f"{role} column {name}" for role, name in settings.get("columns", {}).items())
        scored_on = settings.get("test_data") or row.split
        return [f"on {scored_on}", f"{row.split_size:,} rows", columns or "columns as found"]

    differing = [trait for trait in zip(*map(traits, versions), strict=True) if len(set(trait)) > 1]
    captions = [[trait[number] for trait in differing] for number in range(len(versions))]
    return [
        ", ".join(caption if captions.count(caption) == 1 else [*caption, f"data version {number}"])
        if row.unpublished or number > 1
        else ""
        for number, (caption, row) in enumerate(zip(captions, versions, strict=True), start=1)
    ]


def _with_editions(systems: list[System], problems: list[Problem], rows: Sequence[Row]) -> list[System]:
    """Keeps a result apart from an earlier one that it would otherwise share a point of a curve with."""
    first_revisions: dict[tuple[str, str], str | None] = {}
    editions: dict[Hashable, list[tuple[tuple[str | None, str], set[Hashable]]]] = defaultdict(list)
    numbered = []
    for system, problem, row in zip(systems, problems, rows, strict=True):
        # The data of a zero-shot run holds no support pool, so it is hashed differently from the others'.
        known = editions[system, problem, row.setting, row.language, row.metric, bool(row.shots)]
        made_from, point = (row.data, row.options), (row.shots, row.shot_unit)
        free = (n for n, (other, points) in enumerate(known) if other == made_from and point not in points)
        edition = next(free, len(known))
        if edition == len(known):
            known.append((made_from, set()))
        known[edition][1].add(point)

        captions = []
        if row.revision and first_revisions.setdefault((row.task, row.model), row.revision) != row.revision:
            captions.append(f"revision {row.revision[:7]}")
        if edition and row.imported_from:
            captions.append(f"other import {edition}")
        elif edition:
            same_data = any(other[0] == row.data for other, _ in known[:edition])
            captions.append(f"other {'settings' if same_data else 'training data'} {edition}")
        numbered.append(replace(system, edition=edition, edition_caption=", ".join(captions)) if captions else system)
    return numbered
