"""The jobs of one sweep in one language, each with its id, support set and queries."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from nshot.errors import Skipped, require
from nshot.methods.method import Design, Job, Method
from nshot.runner.experiment import Grid
from nshot.spec import RunSpec, digest
from nshot.tasks import Example, TaskData
from nshot.tasks.support import sample_classes, sample_queries, sample_support

SEEDS, SEEDS_FOR_OWN_DATA = (0, 1, 2), (0, 1, 2, 3, 4)


class Cells:
    def __init__(self, grid: Grid, name: str, method: Method, language: str) -> None:
        self.language = language
        self._grid, self._name, self._method, self._data = grid, name, method, method.data
        self._support_language = grid.support_language or language
        self._per_class = method.task.kind == "classification" and grid.shot_unit == "per-class"
        self._own = method.task.source is None
        self._queries = sample_queries(self._data.queries(language), limit=None)

    def most_shots(self) -> int:
        """The most that the data has and that the model's window holds, for every seed."""

        def too_many(shots: int) -> bool:
            try:
                return not all(self._method.holds(part) for job in self.jobs(shots) for part in job.parts)
            except Skipped:
                return True

        if self._own and self._per_class and self._name != "in-context":
            return self._largest_class()
        limit = 1
        while not too_many(limit):
            limit *= 2
        if limit == 1:
            raise Skipped("Not even one shot is possible. Run it with 1 shot to see why.")
        return bisect_left(range(limit), True, lo=limit // 2, key=too_many) - 1

    def jobs(self, shots: int) -> list[Job]:
        """One for each seed."""
        grid, data = self._grid, self._data
        design = self._method.design(self.language, shots, self._support_language)
        classes = design.classes or data.labels
        ways = grid.ways if grid.ways != len(classes) else None
        require((ways or 0) <= len(classes), f"There are {len(classes)} classes to score, so ways can be no more.")
        require(
            not design.draws_episodes or (self._per_class and not grid.limit),
            "Episodes draw their own queries, and shots per class. Leave limit and shot_unit out.",
        )
        draws = bool(shots)
        if shots and self._own and self._per_class:
            if shots > (most := self._largest_class()):
                raise Skipped(f"No class has more than {most} examples to draw support from. Use max for all of them.")
            draws = shots < most or self._name == "in-context"  # a prompt's order is drawn too
        seeds = grid.seeds or (SEEDS_FOR_OWN_DATA if self._own else SEEDS)
        return [self._job(design, shots, ways, seed) for seed in (seeds if draws or ways else (0,))]

    def _job(self, design: Design, shots: int, ways: int | None, seed: int) -> Job:
        data, limit = self._data, self._grid.limit
        classes = design.classes or data.labels
        labels = sample_classes(classes, ways, seed) if ways and not design.draws_episodes else classes
        scored = self._queries if labels == data.labels else [q for q in self._queries if q.label in labels]
        spec = RunSpec(
            method=self._name,
            method_version=self._method.version,
            model=self._method.model.name,
            revision=self._method.model.revision,
            task=data.task.id,
            language=self.language,
            data=digest(self._seen(design, shots)),
            queries=min(limit or len(self._queries), len(self._queries)),
            shots=shots,
            seed=seed,
            shot_unit=("per-class" if self._per_class else "total") if shots else None,
            support_language=self._support_language if shots else None,
            ways=ways,
            private=data.task.private or None,
            options=design.options,
        )
        job = Job(spec=spec, design=design, labels=labels, support=[], queries=scored[:limit], split_size=len(scored))
        if not data.folds:
            return replace(job, support=self._support(data, job))
        parts = []
        for number, fold in enumerate(data.folds):
            held_out = {query.id for query in fold.split(self.language, "test")}
            if queries := [query for query in job.queries if query.id in held_out]:
                parts.append(replace(job, support=self._support(fold, job), queries=queries, fold=number))
        return replace(job, queries=[query for part in parts for query in part.queries], folds=parts)

    def _seen(self, design: Design, shots: int) -> list[str]:
        data = self._data
        seen = [data.fingerprint(self.language, data.task.query_split), *design.source_data]
        if shots:
            splits = data.support_split(self._support_language), data.task.query_split
            seen += [data.fingerprint(self._support_language, split) for split in splits]
        return seen + [f"{len(data.folds)} folds"] * bool(data.folds)

    def _support(self, data: TaskData, job: Job) -> list[Example]:
        """In a user's own data, a rare class gives what it has."""
        if not job.spec.shots or job.design.draws_episodes:
            return []
        pool: Sequence[Example] = data.pool(self._support_language, self.language)
        pool = pool if job.labels == data.labels else [example for example in pool if example.label in job.labels]
        return sample_support(pool, job.spec.shots, job.spec.seed, job.labels if self._per_class else (), self._own)

    def _largest_class(self) -> int:
        parts = [part for part in self._data.folds if part.split(self.language, "test")] or [self._data]
        pools = [part.pool(self._support_language, self.language) for part in parts]
        if not all(pools):
            raise Skipped("Every labelled text is among the queries, so none is left to learn from.")
        return max(max(Counter(example.label for example in pool).values()) for pool in pools)
