"""Whether a model fits in memory. On a shared host, an out-of-memory kill takes every visitor down."""

import ctypes
import gc
import platform
import sys
from pathlib import Path

import huggingface_hub
import psutil

from nshot.errors import NshotError
from nshot.models.hub import WEIGHT_FILES, ModelRef, plain_errors
from nshot.models.known import facts

CGROUP = Path("/sys/fs/cgroup")
LIBRARY_BYTES = 400e6
"""What importing torch and transformers takes."""
WORKING_BYTES = 250e6
BYTES_PER_PARAMETER = 6
"""Four for float32, and two for the copy that exists while loading converts it."""


def used() -> int:
    return int(psutil.Process().memory_info().rss)


def hand_back() -> None:
    """Collects what is unused. glibc would keep it, in a pool for each thread, and each visitor has a thread."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL("libc.so.6").malloc_trim(0)


def free() -> float:
    """psutil sees the whole machine, so a container's own limit is read as well."""
    room = [float(psutil.virtual_memory().available)]
    for limit in (CGROUP / "memory.max", CGROUP / "memory" / "memory.limit_in_bytes"):
        if limit.is_file() and (text := limit.read_text().strip()).isdecimal():
            room.append(int(text) - used())
    return min(room)


def needed(parameters: int) -> float:
    libraries = 0 if "torch" in sys.modules else LIBRARY_BYTES
    return parameters * BYTES_PER_PARAMETER + WORKING_BYTES + libraries


def weights_of(model: ModelRef) -> int:
    """In bytes, once it is loaded."""
    return 4 * _parameters(model)


def has_room_for(model: ModelRef) -> bool:
    return needed(_parameters(model)) <= free()


def check_room_for(model: ModelRef) -> None:
    if (need := needed(_parameters(model))) > (room := free()):
        raise NshotError(
            f"{model.name} needs about {need / 1e9:.1f} GB of memory, and this machine has {max(room, 0) / 1e9:.1f} GB "
            "free. Choose a smaller model, or run nshot on your own computer."
        )


def _parameters(model: ModelRef) -> int:
    """Where the count is unknown, the weights' files give an upper bound."""
    if known := facts(model.name).parameters:
        return known
    if (files := model.downloaded_weights()) or model.folder:
        return sum(path.stat().st_size for path in files) // 2
    with plain_errors(model.name):
        about = huggingface_hub.model_info(model.name, revision=model.revision, files_metadata=True)
    if about.safetensors:
        return about.safetensors.total
    return sum(file.size or 0 for file in about.siblings or () if file.rfilename.endswith(WEIGHT_FILES)) // 2
