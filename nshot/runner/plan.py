"""Expands a grid into jobs, each with its id, support set and queries."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product

from nshot import progress
from nshot.errors import NshotError, Skipped, unknown
from nshot.methods import get_method
from nshot.methods.method import Job, Method, require
from nshot.models.hub import find_model
from nshot.runner.experiment import Grid
from nshot.spec import RunSpec, digest
from nshot.tasks import Example, TaskData, get_task
from nshot.tasks.support import sample_classes, sample_queries, sample_support


@dataclass
class Sweep:
    """The jobs of one method, model and task."""

    grid: Grid
    method: Method
    jobs: dict[str, list[Job]] = field(default_factory=dict)
    """By language."""
    skipped: dict[str, str] = field(default_factory=dict)
    """Why each impossible cell was left out."""


def plan(grid: Grid) -> Iterator[Sweep]:
    kind = get_method(grid.method)
    for name in grid.settings:
        if name not in kind.accepts.model_fields:
            known = {*Grid.model_fields, *kind.accepts.model_fields} - {"settings"}
            raise unknown("setting", name, known, f" for {grid.method}")
    for task in map(get_task, grid.task):
        for language in (*(grid.languages or ()), *filter(None, [grid.support_language])):
            task.check_language(language)
        require(
            task.kind == "classification" or not grid.ways, f"ways applies to classification, and {task.id} is not."
        )
        if task.kind not in kind.kinds:
            raise NshotError(f"{task.id} is a {task.kind} task, and {grid.method} does {', '.join(kind.kinds)}.")
        data = TaskData(task)
        models = map(find_model, grid.model or (kind.default_model,))
        for model, settings in product(models, kind.expand(task, grid.settings)):
            sweep = Sweep(grid, kind(model, data, settings))
            languages = grid.languages or task.languages
            with progress.bar(f"Reading {task.id}", len(languages), "languages") as bar:
                for language in languages:
                    _add_language(sweep, language)
                    bar.update()
            yield sweep


def _add_language(sweep: Sweep, language: str) -> None:
    grid, data = sweep.grid, sweep.method.data
    queries = sample_queries(data.queries(language), limit=None)
    for shots in grid.shots:
        try:
            count = _most_shots(sweep, language, queries) if shots == "max" else shots
            jobs = _jobs(sweep, language, count, queries)
        except Skipped as reason:
            sweep.skipped[f"{data.task.id}, {language}, {sweep.method.model.name}, {shots} shots"] = str(reason)
        else:
            if shots != "max" or count not in grid.shots:
                sweep.jobs.setdefault(language, []).extend(jobs)


def _most_shots(sweep: Sweep, language: str, queries: list[Example]) -> int:
    """The most that the data has and that the model's window holds, for every seed."""

    def too_many(shots: int) -> bool:
        try:
            return not all(map(sweep.method.holds, _jobs(sweep, language, shots, queries)))
        except Skipped:
            return True

    limit = 1
    while not too_many(limit):
        limit *= 2
    if limit == 1:
        raise Skipped("Not even one shot is possible. Run it with 1 shot to see why.")
    return bisect_left(range(limit), True, lo=limit // 2, key=too_many) - 1


def _jobs(sweep: Sweep, language: str, shots: int, queries: list[Example]) -> list[Job]:
    """One for each seed."""
    grid, method, data = sweep.grid, sweep.method, sweep.method.data
    support_language = grid.support_language or language
    design = method.design(language, shots, support_language)
    classes = design.classes or data.labels
    ways = grid.ways if grid.ways != len(classes) else None
    require((ways or 0) <= len(classes), f"There are {len(classes)} classes to score, so ways can be no more.")
    per_class = data.task.kind == "classification" and grid.shot_unit == "per-class"
    require(
        not design.draws_episodes or (per_class and not grid.limit),
        "Episodes draw their own queries, and shots per class. Leave limit and shot_unit out.",
    )
    seen = [data.fingerprint(language, data.task.query_split), *design.source_data]
    if shots:
        splits = data.support_split(support_language), data.task.query_split
        seen += [data.fingerprint(support_language, split) for split in splits]

    jobs = []
    for seed in grid.seeds if shots or ways else (0,):  # with nothing to draw, all seeds are one run
        labels = sample_classes(classes, ways, seed) if ways and not design.draws_episodes else classes
        narrowed = labels != data.labels
        support = []
        if shots and not design.draws_episodes:
            pool = [e for e in data.pool(support_language, language) if not narrowed or e.label in labels]
            support = sample_support(pool, shots, seed, labels if per_class else ())
        spec = RunSpec(
            method=grid.method,
            method_version=method.version,
            model=method.model.name,
            revision=method.model.revision,
            task=data.task.id,
            language=language,
            data=digest(seen),
            queries=min(grid.limit or len(queries), len(queries)),
            shots=shots,
            seed=seed,
            shot_unit=("per-class" if per_class else "total") if shots else None,
            support_language=support_language if shots else None,
            ways=ways,
            options=design.options,
        )
        scored = [query for query in queries if query.label in labels] if narrowed else queries
        jobs.append(
            Job(
                spec=spec,
                design=design,
                labels=labels,
                support=support,
                queries=scored[: grid.limit],
                split_size=len(scored),
            )
        )
    return jobs
