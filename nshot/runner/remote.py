"""What runs in a cluster's worker. It is sent all that it needs, except for models on the Hugging Face Hub."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from nshot import paths
from nshot.errors import explained
from nshot.models.shared import Shared
from nshot.runner.runs import Learners, Run, Sweep, Unit
from nshot.runner.worker import LocalWorker

Files = dict[str, bytes]
"""The contents of a folder's files, by their names within it."""


def checkpoint_files(folder: Path, weights: bool = True) -> Files:
    """A training's finished files."""
    wanted = list(folder.glob("*.json"))
    if weights:
        wanted += folder.glob(paths.WEIGHTS)
    return {path.name: path.read_bytes() for path in wanted}


def unpack(folder: Path, files: Files) -> None:
    for name, content in files.items():
        if not (folder / name).exists():
            with paths.written_atomically(folder / name) as partial:
                partial.write_bytes(content)


class RemoteWorker:
    """It returns its errors in place of raising them, so that an error from Ray means that the worker was lost."""

    def __init__(self, reuses_caches: bool) -> None:
        self._scratch = None if reuses_caches else tempfile.TemporaryDirectory()
        self._shared = Shared(Path(self._scratch.name) if self._scratch else paths.checkpoints())
        self._worker = LocalWorker(self._shared)

    def call(self, name: str, *arguments: Any) -> Any:
        step: Callable[..., Any] = getattr(self, name)
        try:
            return step(*arguments)
        except Exception as error:
            return explained(error)

    def ready(self) -> None:
        pass

    def take_sweep(self, sweep: Sweep, model_files: Files) -> None:
        if model_files:
            folder = self._shared.training_folder("models") / sweep.model.revision
            unpack(folder, model_files)
            sweep = replace(sweep, model=replace(sweep.model, folder=folder))
        self._sweep = sweep

    def take_checkpoint(self, name: str, files: Files) -> None:
        unpack(self._shared.training_folder(name), files)

    def train(self, name: str, runs: list[Run]) -> Files:
        for trainings in Learners(Unit(self._sweep, runs), self._shared).trainings(runs):
            for training in trainings:
                if training.folder.name == name:
                    training.complete()
        return checkpoint_files(self._shared.training_folder(name))

    def begin(self, runs: list[Run]) -> None:
        self._runs = {run.id: run for run in runs}
        self._worker.begin(Unit(self._sweep, runs))

    def compute(self, run_id: str) -> pa.Table:
        return self._worker.compute(self._runs[run_id])
