"""An experiment: a grid of runs, from a TOML file, flags or keyword arguments."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, PositiveInt
from pydantic_core import to_jsonable_python

from nshot.errors import NshotError, require
from nshot.formats.options import FileSettings
from nshot.formats.text import read_toml
from nshot.spec import ShotUnit, parse

_Item = TypeVar("_Item")
Several = Annotated[
    tuple[_Item, ...],
    BeforeValidator(lambda value: (value,) if isinstance(value, str | int) else value),
    AfterValidator(lambda values: tuple(dict.fromkeys(values))),
    Field(min_length=1),
]
"""One value or a list of them."""


class Grid(FileSettings):
    method: Several[str] | None = None
    """It may be left out for a user's own data, which then gets the methods that suit it."""
    task: Several[str] | None = None
    """Ids, or TOML files that declare tasks."""
    data: str | None = None
    test_data: str | None = None
    model: Several[str] | None = None
    """Left out, each method takes its default model."""
    languages: Several[str] | None = None
    """Left out, all the task's languages are run."""
    shots: Several[NonNegativeInt | Literal["max"]] | None = None
    seeds: Several[Annotated[int, Field(ge=0, lt=2**31)]] | None = None
    limit: PositiveInt | None = None
    shot_unit: ShotUnit = "per-class"
    support_language: str | None = None
    ways: Annotated[int, Field(ge=2)] | None = None
    fixed_support: bool = False
    """Takes the support set that published work shares, in place of drawing one."""
    settings: dict[str, Any] = {}
    """Every other key. The method checks them."""


def grid_of(values: Mapping[str, Any]) -> Grid:
    values = to_jsonable_python(dict(values), fallback=lambda value: np.asarray(value).tolist())  # ranges, arrays
    known = {name: value for name, value in values.items() if name in Grid.model_fields and name != "settings"}
    grid = parse(Grid, {**known, "settings": {name: value for name, value in values.items() if name not in known}})
    require(grid.task or grid.data, "The setting 'task' is missing. Add it, or give your own `data`.")
    require(not (grid.task and grid.data), "Give a task or your own data, and not both.")
    require(grid.data or not (grid.test_data or grid.chosen), "Test data, and choices about a file, need `data`.")
    require(
        not (grid.fixed_support and (grid.ways or grid.shot_unit == "total")),
        "A fixed support set has all the classes, with shots per class. Leave ways and shot_unit out.",
    )
    own = all(task.endswith(".toml") for task in grid.task or ())
    require(grid.method or own, "The setting 'method' is missing. Add it.")
    return grid


def read_experiment(path: Path, overrides: Mapping[str, Any]) -> list[Grid]:
    """Each [[grid]] table is a grid, with the keys above the first one as its defaults."""
    shared = read_toml(path, "experiment")
    grids = shared.pop("grid", [{}])
    if not isinstance(grids, list) or not all(isinstance(grid, dict) for grid in grids):
        raise NshotError(f"{path}: start each grid with [[grid]], in double brackets.")
    try:
        return [grid_of({**_beside(path.parent, shared | grid), **overrides}) for grid in grids]
    except NshotError as error:
        raise NshotError(f"{path}: {error}") from error


def _beside(folder: Path, values: dict[str, Any]) -> dict[str, Any]:
    """An experiment's files are looked for in its own folder first."""

    def found(name: Any) -> Any:
        if isinstance(name, list):
            return list(map(found, name))
        return str(folder / name) if isinstance(name, str) and "." in name and (folder / name).is_file() else name

    return values | {key: found(values[key]) for key in ("task", "data", "test_data") if key in values}
