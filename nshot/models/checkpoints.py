"""Trained weights on disk. A checkpoint's folder is named by a hash of all that its training depends on."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

from filelock import FileLock

from nshot import paths, progress
from nshot.models import tensor_files, training
from nshot.models.encoder import Encoder


def restore_or_train(
    folder: Path,
    description: Mapping[str, object],
    encoder: Encoder,
    objective: training.Objective,
    train: Callable[[Path], None],
) -> None:
    """`train` takes the file that keeps its state between interruptions. Frozen weights are not stored."""
    weights, state = folder / paths.WEIGHTS, folder / "state.safetensors"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):  # a second sweep waits for this training rather than repeat it
        if saved := tensor_files.load(weights):
            training.restore(encoder, objective, saved)
            return
        location = {"folder": str(encoder.folder)} if encoder.folder else {}
        with paths.written_atomically(folder / paths.CHECKPOINT_DESCRIPTION) as partial:
            partial.write_text(json.dumps({**description, **location}, indent=2))
        with progress.one_off():
            train(state)
        tensor_files.save(training.trainable(encoder, objective), weights)
        for leftover in (state, *folder.glob(".*.partial")):
            leftover.unlink(missing_ok=True)
