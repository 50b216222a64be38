"""Immutable result files. A change writes a new file, renames it into place, and only then deletes the old ones."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from nshot import paths
from nshot.errors import NshotError
from nshot.spec import digest
from nshot.store.schema import FORMAT_VERSION, RUN, SUMMARY, VERSION_KEY

RUNS_PER_ROW_GROUP = 256
"""Reading one run's examples reads its whole group."""


def listing(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*.parquet"))


def read(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    with opened(path) as file:
        return file.read(columns, use_threads=False)


@contextmanager
def opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            version = int((file.schema_arrow.metadata or {})[VERSION_KEY])
            if version > FORMAT_VERSION:
                raise NshotError(
                    f"{path.name} is in results format {version}, and this nshot reads up to {FORMAT_VERSION}. "
                    "Upgrade nshot to see its runs."
                )
            yield file
    except FileNotFoundError:
        raise
    except (OSError, KeyError, ValueError) as error:
        raise NshotError(f"{path.name} is damaged, or not an nshot result file. Remove it, and run again.") from error


def read_folder(folder: Path, reader: Callable[[Path], pa.Table]) -> tuple[dict[Path, pa.Table], list[str]]:
    """The sound files, and what is wrong with the others."""
    tables: dict[Path, pa.Table] = {}
    problems: dict[Path, str] = {}
    gone: set[Path] = set()
    # A file that vanishes was merged into a newer one, so look again until nothing is new.
    while new := [path for path in listing(folder) if path not in tables and path not in problems and path not in gone]:
        for path in new:
            try:
                tables[path] = reader(path)
            except FileNotFoundError:
                gone.add(path)
            except NshotError as error:
                problems[path] = str(error)
    return tables, list(problems.values())


def stem(task: str, method: str) -> str:
    """A task may be named by a user's file."""
    return re.sub(r"[^\w-]", "_", f"{task[:60]}-{method[:20]}")


def write(runs: pa.Table, folder: Path) -> Path:
    """The name comes from the runs' ids, so writing the same runs twice leaves one file."""
    first_rows = {run_id: row for row, run_id in reversed(list(enumerate(runs["run_id"].to_pylist())))}
    order = [(name, "ascending") for name in ("task", "language", "model", "variant", "shots", "seed", "run_id")]
    runs = runs.take(list(first_rows.values())).sort_by(order).cast(RUN)
    path = folder / f"{stem(runs['task'][0].as_py(), runs['method'][0].as_py())}-{digest(sorted(first_rows))}.parquet"
    with paths.written_atomically(path) as partial:
        pq.write_table(
            runs,
            partial,
            row_group_size=RUNS_PER_ROW_GROUP,
            compression="zstd",
            compression_level=12 if len(runs) > 1 else 1,
            write_page_checksum=True,
            write_statistics=["run_id", "task", "language"],
        )
    return path


def replace(old: Iterable[Path], runs: pa.Table, folder: Path) -> None:
    new = write(runs, folder) if len(runs) else None
    for path in old:
        if path != new:
            path.unlink(missing_ok=True)


def merge(files: Sequence[Path]) -> None:
    """Many small files are slow to open."""
    tables = {}
    for path in files:
        try:
            tables[path] = read(path)
        except FileNotFoundError:  # another process has merged or published it
            continue
    if len(tables) > 1:
        # Windows cannot delete a file that the dashboard is reading. A run that is stored twice counts once.
        with suppress(PermissionError):
            replace(tables, pa.concat_tables(tables.values()), files[0].parent)


def remove(run_ids: pa.Array, tables: Mapping[Path, pa.Table]) -> None:
    for path, table in tables.items():
        if len(rest := table.filter(~pc.field("run_id").isin(run_ids))) < len(table):
            replace([path], rest, path.parent)


def finished() -> set[str]:
    """The ids of all stored runs, shipped or local, apart from files that the catalogue leaves out."""
    found: set[str] = set()
    for folder in (paths.local_results(), paths.SHIPPED):  # in the order that publishing moves them
        tables, _ = read_folder(folder, lambda path: _ids(path, path.stat().st_mtime_ns))
        found.update(run_id for table in tables.values() for run_id in table["run_id"].to_pylist())
    return found


@lru_cache(maxsize=10_000)
def _ids(path: Path, _changed: int) -> pa.Table:
    """It reads what the catalogue reads, so that the two agree on what is damaged."""
    return read(path, list(SUMMARY)).select(["run_id"])
