"""Weights and vectors on disk. All of them can be computed again."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from nshot import paths
from nshot.errors import NshotError


def load(path: Path) -> dict[str, torch.Tensor]:
    try:
        return load_file(path)
    except SafetensorError as error:
        raise NshotError(f"{path} is damaged. Delete it, and it will be computed again.") from error


def save(tensors: dict[str, torch.Tensor], path: Path) -> None:
    try:
        with paths.written_atomically(path) as partial:
            save_file({name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}, partial)
    except SafetensorError as error:
        raise NshotError(f"Could not write to {path.parent}: {error}. NSHOT_CHECKPOINTS sets that folder.") from error
