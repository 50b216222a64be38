"""Expands a grid into sweeps: each one method with one model on one task."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from nshot import progress
from nshot.errors import NshotError, Skipped, require, unknown
from nshot.methods import get_method
from nshot.methods.method import Job, Method
from nshot.runner.experiment import Grid
from nshot.runner.jobs import Cells
from nshot.tasks import TaskData, get_task
from nshot.tasks.own import sources

SUITED = {"classification": ("prototypes", "tf-idf"), "translation": ("in-context",)}
"""The methods for a user's own data, if they name none. Sentences get transfer."""


@dataclass
class Sweep:
    grid: Grid
    method: Method
    settings: Mapping[str, Any]
    """The method's, where the grid's stand for several."""
    jobs: dict[str, list[Job]] = field(default_factory=dict)
    """By language."""
    skipped: dict[str, str] = field(default_factory=dict)
    """Why each impossible cell was left out."""

    def __str__(self) -> str:
        return f"{self.method.task.id}, {self.method.model.name}"


def plan(grid: Grid) -> Iterator[Sweep]:
    for name in grid.method or ():  # before any data is read
        _grid_for(name, grid.method or (), grid)
    for data in _datasets(grid):
        for remark in data.remarks:
            progress.say(remark)
        yield from sweeps_of(grid, data)


def sweeps_of(grid: Grid, data: TaskData) -> Iterator[Sweep]:
    task = data.task
    for language in (*(grid.languages or ()), *filter(None, [grid.support_language])):
        task.check_language(language)
    require(task.kind == "classification" or not grid.ways, f"ways applies to classification, and {task.id} is not.")
    names = grid.method or (("in-context",) if "endpoint" in grid.settings else SUITED.get(task.kind, ("transfer",)))
    for name in names:
        kind, own = get_method(name), _grid_for(name, names, grid)
        if task.kind not in kind.kinds:
            raise NshotError(f"{task.id} is a {task.kind} task, and {name} does {', '.join(kind.kinds)}.")
        models = [kind.find_model(model, own.settings) for model in own.model or (None,)]
        for model, settings in product(models, kind.expand(task, own.settings)):
            sweep = Sweep(own, kind(model, data, settings), settings)
            languages = grid.languages or task.languages
            with progress.bar(f"Reading {task.id}", len(languages), "languages") as bar:
                for language in languages:
                    _add_language(sweep, Cells(own, name, sweep.method, language))
                    bar.update()
            yield sweep


def _grid_for(method: str, among: tuple[str, ...], grid: Grid) -> Grid:
    if method == "tf-idf" and len(among) > 1:  # the model and the settings are meant for the other methods
        return grid.model_copy(update={"model": None, "settings": {}})
    accepted = get_method(method).accepts.model_fields
    for name in grid.settings:
        if name not in accepted:
            raise unknown("setting", name, {*Grid.model_fields, *accepted} - {"settings"}, f" for {method}")
    return grid


def _datasets(grid: Grid) -> Iterator[TaskData]:
    if grid.data:
        require(len(grid.languages or ()) < 2, "Your data takes one language code. For several languages, give mul.")
        yield sources.named(grid.data, grid.test_data, grid.columns, *grid.languages or ())
    for name in grid.task or ():
        yield sources.declared(Path(name).expanduser()) if name.endswith(".toml") else TaskData(get_task(name))


def _add_language(sweep: Sweep, cells: Cells) -> None:
    method, planned = sweep.method, set()
    asked = sweep.grid.shots or ((0,) if method.task.source else method.shots_for_own_data)
    for shots in asked:
        try:
            count = cells.most_shots() if shots == "max" else shots
            jobs = [] if count in planned else cells.jobs(count)
        except Skipped as reason:
            if sweep.grid.shots or shots == asked[0]:
                sweep.skipped[f"{method.task.id}, {cells.language}, {method.model.name}, {shots} shots"] = str(reason)
        else:
            planned.add(count)
            sweep.jobs.setdefault(cells.language, []).extend(jobs)
