"""Weights and vectors on disk, with a checksum. All of them can be computed again."""

import zlib
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from nshot import paths, progress
from nshot.errors import NshotError


def load(path: Path) -> dict[str, torch.Tensor] | None:
    """Gives None if the file is missing or damaged. A damaged one is deleted, so that it is computed again."""
    try:
        with safe_open(path, "pt") as file:
            tensors, stated = file.get_tensors(), (file.metadata() or {}).get("checksum")
        if stated in (None, _checksum(tensors)):
            return dict(tensors)
    except FileNotFoundError:
        return None
    except SafetensorError:
        pass
    progress.say(f"{path} is damaged, so it is computed again.")
    path.unlink(missing_ok=True)
    return None


def save(tensors: Mapping[str, torch.Tensor], path: Path) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    try:
        with paths.written_atomically(path) as partial:
            save_file(plain, partial, {"checksum": _checksum(plain)})
    except SafetensorError as error:
        raise NshotError(f"Could not write to {path.parent}: {error}. NSHOT_CHECKPOINTS sets that folder.") from error


def _checksum(tensors: Mapping[str, torch.Tensor]) -> str:
    checksum = 0
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].numpy().data, zlib.crc32(name.encode(), checksum))
    return str(checksum)
