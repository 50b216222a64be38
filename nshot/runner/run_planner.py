"""Draws the runs of a sweep in one language: each one's id, and all the data that its learner and predictor get."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from nshot import languages
from nshot.errors import Skipped, require
from nshot.example import Example, fingerprint, from_english
from nshot.methods.method import Cell, Circumstances, Design, Scope
from nshot.models.shared import Shared
from nshot.runner.runs import Learners, Run, Sweep, Trial, Unit
from nshot.spec import RunSpec, digest
from nshot.store.specs import choices_of
from nshot.tasks import TaskData
from nshot.tasks.data import SourceData
from nshot.tasks.episodes import episodes, unseen_classes
from nshot.tasks.support import sample_classes, sample_queries, sample_support, shuffled

SEEDS, SEEDS_FOR_OWN_DATA = (0, 1, 2), (0, 1, 2, 3, 4)


class RunPlanner:
    def __init__(self, sweep: Sweep, language: str) -> None:
        self._sweep, self._grid, self._data, self._task = sweep, sweep.grid, sweep.data, sweep.data.task
        self._language, self._support_language = language, sweep.grid.support_language or language
        self._per_class = self._task.kind == "classification" and sweep.grid.shot_unit == "per-class"
        self._queries = sample_queries(self._data.queries(language), limit=None)

    def most_shots(self, shared: Shared) -> int:
        """The most that the data has and that the model's window holds, for every seed."""
        prompts = self._sweep.method.prompts
        if self._task.is_own and self._per_class and not prompts:
            return self._largest_class()

        def too_many(shots: int) -> bool:
            try:
                runs = self.runs(shots)
            except Skipped:
                return True
            return prompts and not self._fit_the_window(runs, shared)

        limit = 1
        while not too_many(limit):
            limit *= 2
        if limit == 1:
            raise Skipped("Not even one shot is possible. Run it with 1 shot to see why.")
        return bisect_left(range(limit), True, lo=limit // 2, key=too_many) - 1

    def runs(self, shots: int) -> list[Run]:
        """A run for each seed, or a single one where no seed would change anything."""
        sweep, grid, data, method = self._sweep, self._grid, self._data, self._sweep.method
        if shots < method.fewest_shots:
            fewest = "1 shot" if method.fewest_shots == 1 else f"{method.fewest_shots} shots"
            raise Skipped(f"The method {method.name} needs examples of each class. Use {fewest} or more.")
        cell = Cell(sweep.model, data, sweep.settings, self._language, shots, self._support_language, bool(data.folds))
        design = method.design(cell)
        scope = method.scope(design.options)
        require(
            not scope.unseen_classes or len(data.labels) >= 4, f"{data.task.id} has too few classes to hold half out."
        )
        classes = unseen_classes(data.labels) if scope.unseen_classes else data.labels
        ways = grid.ways if grid.ways != len(classes) else None
        require((ways or 0) <= len(classes), f"There are {len(classes)} classes to score, so ways can be no more.")
        require(
            not scope.episodes or (self._per_class and not grid.limit),
            "Episodes draw their own queries, and shots per class. Leave limit and shot_unit out.",
        )
        fixed_support = grid.fixed_support and shots > 0
        require(not (fixed_support and scope.episodes), "Episodes draw their own support. Leave fixed_support out.")
        draws_support = shots > 0 and not fixed_support
        if shots and self._task.is_own and self._per_class:
            if shots > (most := self._largest_class()):
                raise Skipped(f"No class has more than {most} examples to draw support from. Use max for all of them.")
            draws_support = shots < most or method.prompts  # a prompt's order is drawn too

        given = [self._besides_the_support(part, design, scope) for part in data.folds or [data]]
        spec = RunSpec(
            method=method.name,
            method_version=method.version,
            model=sweep.model.name,
            revision=sweep.model.revision,
            task=self._task.id,
            language=self._language,
            data=digest(self._fingerprints(design, given, shots)),
            queries=min(grid.limit or len(self._queries), len(self._queries)),
            shots=shots,
            seed=0,
            shot_unit=("per-class" if self._per_class else "total") if shots else None,
            support_language=self._support_language if shots else None,
            ways=ways,
            fixed_support=fixed_support or None,
            private=self._task.private or None,
            options=design.options,
        )
        declared = None if self._task.is_own else self._task
        circumstances = Circumstances(declared, self._task.kind, self._language, spec.support_language, sweep.given)
        choices = choices_of(method, design.options, circumstances, ways, fixed_support)
        blank = Run(spec=spec, design=design, scope=scope, choices=choices, labels=classes, trials=given, split_size=0)
        seeds = grid.seeds or (SEEDS_FOR_OWN_DATA if self._task.is_own else SEEDS)
        return [self._drawn(blank, seed) for seed in (seeds if draws_support or ways else (0,))]

    def _besides_the_support(self, data: TaskData, design: Design, scope: Scope) -> Trial:
        """A trial with only its unlabelled texts and source data. `data` is the whole data, or one fold of it."""
        unlabelled = {}
        for language in {self._language, self._support_language} if design.unlabelled_texts else ():
            texts = sample_queries(data.pool(language, self._language), design.unlabelled_texts)
            unlabelled[language] = [example.unanswered() for example in texts]
        source = self._source(data, design.source_language, dev=False)
        if source and scope.unseen_classes:
            scored = unseen_classes(data.labels)
            source = replace(source, examples=[example for example in source.examples if example.label not in scored])
        dev = self._source(data, design.selection_language, dev=True)
        return Trial(labels=(), support=[], queries=[], unlabelled=unlabelled, source=source, dev=dev)

    def _source(self, data: TaskData, language: str | None, dev: bool) -> SourceData | None:
        if language is None:
            return None
        owner = data if language in self._task.languages else self._data  # the folds share another task's training
        source = owner.source_data(language, self._language, dev)
        if not source.examples:
            split = "dev split to select on" if dev else "train split"
            raise Skipped(f"{source.task.id} has no {split} in {languages.name(language)}, apart from the queries.")
        return source

    def _fingerprints(self, design: Design, given: Sequence[Trial], shots: int) -> list[str]:
        """Identifies all the data that the run can see."""
        data, language, support_language = self._data, self._language, self._support_language
        seen = [data.fingerprint(language, self._task.query_split)]
        if design.unlabelled_texts:
            seen.append(data.fingerprint(language, data.support_split(language)))
        seen += dict.fromkeys(trial.source.fingerprint for trial in given if trial.source)
        seen += dict.fromkeys(trial.dev.fingerprint for trial in given if trial.dev)
        if shots:
            splits = data.support_split(support_language), self._task.query_split
            seen += [data.fingerprint(support_language, split) for split in splits]
            if not data.folds and (left_out := data.near_copies(support_language, language)):
                seen.append(fingerprint(left_out))
        if shots and self._grid.fixed_support:
            seen.append(fingerprint(data.fixed_support(support_language, shots)))
        if data.folds:
            seen.append(f"{len(data.folds)} folds")
        return seen

    def _drawn(self, blank: Run, seed: int) -> Run:
        """The run with one seed's classes, support sets and queries."""
        data, spec, scope = self._data, blank.spec.model_copy(update={"seed": seed}), blank.scope
        labels = sample_classes(blank.labels, spec.ways, seed) if spec.ways and not scope.episodes else blank.labels
        scored = self._queries if labels == data.labels else [q for q in self._queries if q.label in labels]
        queries, trials = scored[: self._grid.limit], []
        if scope.episodes:
            pool = data.pool(self._support_language, self._language)
            sizes = {"ways": spec.ways or len(labels), "queries_per_class": scope.episode_queries or 0}
            for episode in episodes(pool, queries, labels, **sizes, shots=spec.shots, count=scope.episodes, seed=seed):
                trials.append(replace(blank.trials[0], **vars(episode)))
        else:
            for part, trial in zip(data.folds or [data], blank.trials, strict=True):
                held_out = queries
                if data.folds:
                    ids = {query.id for query in part.split(self._language, "test")}
                    held_out = [query for query in queries if query.id in ids]
                if held_out:
                    support = self._support(part, labels, spec)
                    if scope.from_english:
                        support, held_out = from_english(support), from_english(held_out, data.queries(self._language))
                    trials.append(replace(trial, labels=labels, support=support, queries=held_out))
        return replace(blank, spec=spec, labels=labels, trials=trials, split_size=len(scored))

    def _support(self, data: TaskData, labels: tuple[str, ...], spec: RunSpec) -> list[Example]:
        """In a user's own data, a rare class gives what it has."""
        if not spec.shots:
            return []
        if spec.fixed_support:
            fixed = data.fixed_support(self._support_language, spec.shots)
            return shuffled((example for example in fixed if example.label in labels), "order")
        pool = data.pool(self._support_language, self._language)
        if labels != data.labels:
            pool = [example for example in pool if example.label in labels]
        return sample_support(pool, spec.shots, spec.seed, labels if self._per_class else (), self._task.is_own)

    def _largest_class(self) -> int:
        parts = [part for part in self._data.folds if part.split(self._language, "test")] or [self._data]
        pools = [part.pool(self._support_language, self._language) for part in parts]
        if not all(pools):
            raise Skipped("Every labelled text is among the queries, so none is left to learn from.")
        return max(max(Counter(example.label for example in pool).values()) for pool in pools)

    def _fit_the_window(self, runs: list[Run], shared: Shared) -> bool:
        learners = Learners(Unit(self._sweep, runs), shared)
        for run in runs:
            for trial in run.trials:
                learner = learners.of(run, trial)
                require(learner.window(), "A server does not tell its window. Give numbers of shots, not max.")
                if not learner.has_room(trial.support, trial.labels, trial.inputs):
                    return False
        return True
