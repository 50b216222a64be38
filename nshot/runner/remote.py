"""What runs in a cluster's worker. It is sent all that it needs, except for models on the Hugging Face Hub."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from nshot import paths
from nshot.errors import NshotError, Skipped, explained
from nshot.methods.method import Job, Method
from nshot.runner.plan import Sweep
from nshot.runner.work import Here, Unit, parts

Files = dict[str, bytes]
"""A folder's, by name."""


def packed(sweep: Sweep) -> tuple[Any, ...]:
    """With its data, and without any weights that the planning has loaded."""
    method = sweep.method
    files = {path.name: path.read_bytes() for path in method.model.files()}
    return sweep.grid, type(method), method.model, files, method.data, sweep.settings


def checkpoint(folder: str, weights: bool = True) -> Files:
    """A training's finished files."""
    place = paths.checkpoints() / folder
    wanted = [*place.glob("*.json"), *place.glob(paths.WEIGHTS if weights else "none")]
    return {path.name: path.read_bytes() for path in wanted}


def unpack(folder: Path, files: Files) -> None:
    for name, content in files.items():
        if not (folder / name).exists():
            with paths.written_atomically(folder / name) as partial:
                partial.write_bytes(content)


class Remote:
    """It keeps one sweep's weights loaded. It returns its errors, so that one from Ray means that it was lost."""

    def call(self, name: str, *arguments: Any) -> Any:
        step: Callable[..., Any] = getattr(self, name)
        try:
            return step(*arguments)
        except Exception as error:
            return (Skipped if isinstance(error, Skipped) else NshotError)(explained(error))

    def ready(self) -> None:
        pass

    def begin(self, sweep: tuple[Any, ...]) -> None:
        grid, kind, model, files, data, settings = sweep
        if files:
            model = replace(model, folder=paths.checkpoints() / "models" / model.revision)
            unpack(model.folder, files)
        method: Method = kind(model, data, settings)
        self._sweep = Sweep(grid, method, settings)
        self._unit = Unit(self._sweep, [])

    def receive(self, folder: str, files: Files) -> None:
        unpack(paths.checkpoints() / folder, files)

    def train(self, folder: str, jobs: list[Job]) -> Files:
        [training] = [training for training in self._sweep.method.trainings(parts(jobs)) if training.folder == folder]
        training.run()
        return checkpoint(folder)

    def prepare(self, jobs: list[Job]) -> None:
        self._unit = Unit(self._sweep, jobs)
        Here().prepare(self._unit)

    def compute(self, number: int) -> pa.Table:
        return Here().compute(self._unit, self._unit.jobs[number])
