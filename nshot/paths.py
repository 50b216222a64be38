"""Where nshot keeps things."""

import os
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).resolve().parent
INSTALLED = (_PACKAGE / "bundle").is_dir()
HOME = _PACKAGE / "bundle" if INSTALLED else _PACKAGE.parent
"""The folder with app.py, the pages and the shipped results: the checkout, or the wheel's copy of it."""

REPLACED = HOME / "results" / "replaced.csv"
PUBLISHED = HOME / "results" / "published"
SHIPPED = HOME / "results" / "runs"
ANALYSES = HOME / "results" / "analyses"
REPLIES = "replies.sqlite"
"""The file under NSHOT_CHECKPOINTS that keeps what servers have answered."""
CHECKPOINT_DESCRIPTION, WEIGHTS = "checkpoint.json", "weights.safetensors"
"""The files in a checkpoint's folder. The weights are written last."""


def local_results() -> Path:
    return _setting("NSHOT_RESULTS", (Path.cwd() if INSTALLED else HOME) / "results" / "local")


def data() -> Path:
    return _setting("NSHOT_DATA", user_cache_path("nshot") / "data")


def checkpoints() -> Path:
    return _setting("NSHOT_CHECKPOINTS", user_cache_path("nshot") / "checkpoints")


def _setting(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().resolve()


@contextmanager
def written_atomically(path: Path) -> Iterator[Path]:
    """Yields a hidden file to write, and renames it to `path`. A reader sees the whole file or none."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        if path.exists():  # a private file stays private, also while it is written
            partial.touch(stat.S_IMODE(path.stat().st_mode) | stat.S_IRUSR | stat.S_IWUSR)
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
