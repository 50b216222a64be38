"""Expands an experiment's grids into a plan. Every mistake surfaces here, before any long work."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from nshot import progress
from nshot.errors import NshotError, Skipped, require, unknown
from nshot.methods import METHODS, default_methods, get_method
from nshot.methods.method import Method
from nshot.models.shared import Shared
from nshot.runner.experiment import Grid
from nshot.runner.run_planner import RunPlanner
from nshot.runner.runs import Learners, Run, Sweep, Unit
from nshot.spec import parse
from nshot.tasks import Task, TaskData, get_task
from nshot.tasks.own import sources


@dataclass
class Plan:
    shared: Shared
    """What the runs share. Planning itself may load a model into it, to see how many shots fit."""
    units: list[Unit] = field(default_factory=list)
    skipped: dict[str, NshotError] = field(default_factory=dict)
    """Why each impossible cell was left out."""

    @property
    def runs(self) -> list[Run]:
        return [run for unit in self.units for run in unit.runs]

    def add(self, grid: Grid, data: TaskData) -> None:
        """Adds the grid's runs on data that has been read already."""
        task = data.task
        for language in (*(grid.languages or ()), *filter(None, [grid.support_language])):
            task.check_language(language)
        require(
            task.kind == "classification" or not grid.ways, f"ways applies to classification, and {task.id} is not."
        )
        languages = grid.languages or task.languages
        for sweep in _sweeps(grid, data):
            with progress.steps(f"Reading {task.id}", len(languages), "languages") as advance:
                for language in languages:
                    self._add_unit(sweep, language)
                    advance(1)

    def keep_shard(self, shard: str) -> None:
        """Units that share a training stay together. Stored runs count too, so that a later shard splits alike."""
        index, _, count = shard.partition("/")
        if not (index.isdecimal() and count.isdecimal() and int(index) <= int(count) > 0):
            raise NshotError(f"A shard is i/n, such as 3/8, with i from 1 to n or from 0 to n - 1, and not {shard!r}.")
        places: dict[object, int] = {}
        kept = []
        for unit in self.units:
            trainings = Learners(unit, self.shared).trainings(unit.runs)
            folders = frozenset(training.folder for own in trainings for training in own)
            if (places.setdefault(folders or unit, len(places)) - int(index)) % int(count) == 0:
                kept.append(unit)
        if self.units and not kept:
            progress.say(f"Shard {shard} is empty: the experiment has fewer parts than that.")
        self.units = kept

    def _add_unit(self, sweep: Sweep, language: str) -> None:
        """Of the default shots for a user's own data, the impossible ones are left out without a word."""
        planner, task = RunPlanner(sweep, language), sweep.data.task
        asked = sweep.grid.shots or (sweep.method.shots_for_own_data if task.is_own else (0,))
        by_shots: dict[int, list[Run]] = {}
        for shots in asked:
            progress.pause()
            try:
                count = planner.most_shots(self.shared) if shots == "max" else shots
                by_shots[count] = by_shots.get(count) or planner.runs(count)
            except Skipped as reason:
                if sweep.grid.shots or shots == asked[0]:
                    self.skipped[f"{task.id}, {language}, {sweep.model.name}, {shots} shots"] = reason
        if by_shots:
            self.units.append(Unit(sweep, [run for runs in by_shots.values() for run in runs]))


def plan_of(grids: Iterable[Grid], shared: Shared) -> Plan:
    plan = Plan(shared)
    for grid in grids:
        if grid.method:  # reading the data may take long
            _check_settings(grid, list(map(get_method, grid.method)))
        for data in _datasets(grid):
            for remark in data.remarks:
                progress.say(remark)
            plan.add(grid, data)
    return plan


def _datasets(grid: Grid) -> Iterator[TaskData]:
    if grid.data:
        require(len(grid.languages or ()) < 2, "Your data takes one language code. For several languages, give mul.")
        yield sources.named(grid.data, grid.test_data, grid, *grid.languages or ())
    for name in grid.task or ():
        yield sources.declared(Path(name).expanduser()) if name.endswith(".toml") else TaskData(get_task(name))


def _sweeps(grid: Grid, data: TaskData) -> Iterator[Sweep]:
    """Each setting goes to the methods that take it, and the models to those that use one."""
    task = data.task
    methods = list(map(get_method, grid.method)) if grid.method else _suited(task, grid)
    _check_settings(grid, methods)
    some_use_models = any(method.model_role for method in methods)
    for method in methods:
        require(
            task.kind in method.kinds,
            f"{task.id} is a {task.kind} task, and {method.name} does {', '.join(method.kinds)}.",
        )
        given = {name: value for name, value in grid.settings.items() if name in method.settings_type.model_fields}
        settings = parse(method.settings_type, given)
        names = grid.model if method.model_role or not some_use_models else None
        models = [method.find_model(name, settings) for name in names or (None,)]
        for model, own_settings in product(models, method.expand(task, settings)):
            yield Sweep(grid, method, model, own_settings, given, data)


def _suited(task: Task, grid: Grid) -> list[Method]:
    """The default methods for a user's own data. A server can only be meant for a method that takes one."""
    if "endpoint" in grid.settings:
        return [method for method in METHODS.values() if "endpoint" in method.settings_type.model_fields]
    return default_methods(task.kind)


def _check_settings(grid: Grid, methods: Sequence[Method]) -> None:
    accepted = {name for method in methods for name in method.settings_type.model_fields}
    for name in grid.settings:
        if name not in accepted:
            known = {*Grid.model_fields, *accepted} - {"settings"}
            raise unknown("setting", name, known, f" for {' and '.join(method.name for method in methods)}")
