"""All results in an in-memory DuckDB database, rebuilt whenever the result files change."""

import re
import threading
from collections import defaultdict
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nshot import paths, progress
from nshot.errors import NshotError
from nshot.metrics.intervals import pool
from nshot.metrics.scores import ERROR_TERMS
from nshot.store import files
from nshot.store.schema import RUN, SUMMARY
from nshot.tasks import all_tasks

NOTE_SEPARATOR = " · "
"""Between the sentences of a row's `note`."""

Contents = tuple[tuple[Path, int, int], ...]

_IN_MEMORY = """
    CREATE TEMP VIEW runs AS
    SELECT * EXCLUDE (file) REPLACE (if(json_exists(spec, 'imported'), 'imported', origin) AS origin) FROM run_files
"""
_ON_DISK = """
    CREATE TEMP VIEW run_details AS
    SELECT run_id, labels, support_ids, content_free, outcomes FROM read_parquet(getvariable('files'), filename = true)
    WHERE (run_id, filename) IN (SELECT (run_id, file) FROM run_files);
    CREATE TEMP VIEW outcomes AS SELECT run_id, unnest(outcomes, max_depth := 2) FROM run_details
"""


class Catalogue:
    """Holds the runs' summaries. Their examples stay on disk until a query asks for them."""

    def __init__(self, tables: dict[str, dict[Path, pa.Table]], problems: list[str]) -> None:
        self.problems = problems
        """Why each unreadable file was left out."""
        self._files = [str(path) for by_path in tables.values() for path in by_path]
        config: dict = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        self._database = database = duckdb.connect(config=config)

        runs = _distinct_runs(tables)
        self._runs = runs.drop_columns("scores")
        """DuckDB reads it in place. A copy would take more memory and time than all the rest."""
        database.register("run_files", self._runs)
        self.places: dict[str, list[tuple[str, str]]] = defaultdict(list)
        """For each result: the files that hold its runs, and its language."""
        for place in runs.group_by(["result_id", "file", "language"]).aggregate([]).to_pylist():
            self.places[place["result_id"]].append((place["file"], place["language"]))
        database.from_arrow(_pooled(runs)).create("pooled")
        database.from_arrow(_tasks()).create("tasks")
        database.execute("SET VARIABLE folder = ?", [str(paths.PUBLISHED)])
        for script in ("published.sql", "scores.sql"):
            database.execute(Path(__file__).with_name(script).read_text(encoding="utf-8"))
        del runs
        pa.default_memory_pool().release_unused()

    @cached_property
    def scores(self) -> pd.DataFrame:
        return self.query("FROM scores")

    @cached_property
    def sources(self) -> dict[str, Any]:
        return {str(source.source): source for source in self.query("FROM sources").itertuples()}

    def query(self, sql: str, *parameters: object) -> pd.DataFrame:
        """Any thread may call it. Whatever the statement changes in the database is undone."""
        with self._database.cursor() as cursor:
            try:
                statements = cursor.extract_statements(sql)
                if len(statements) != 1:
                    raise NshotError("Give exactly one SQL statement, such as: SELECT * FROM scores LIMIT 5")
                cursor.register("run_files", self._runs)
                cursor.begin()
                cursor.execute(_IN_MEMORY)
                if re.search("outcomes|run_details", sql, re.IGNORECASE) and self._files:
                    cursor.execute("SET VARIABLE files = ?", [self._files])
                    cursor.execute(_ON_DISK)
                return cursor.execute(sql, parameters).df()
            except duckdb.Error as error:
                raise NshotError(f"The query failed. {error}") from error


def contents() -> Contents:
    """Changes when a result file is added, removed or replaced."""
    found = []
    for path in (*files.listing(paths.local_results()), *files.listing(paths.SHIPPED)):
        try:
            status = path.stat()
        except FileNotFoundError:  # merged into a newer file just now
            continue
        found.append((path, status.st_size, status.st_mtime_ns))
    return tuple(found)


_opening = threading.Lock()


def open_catalogue() -> Catalogue:
    with _opening:
        return _catalogue_of(contents())


@lru_cache(maxsize=1)
def _catalogue_of(_: Contents) -> Catalogue:
    tables, problems = {}, []
    for origin, folder in (("local", paths.local_results()), ("shipped", paths.SHIPPED)):  # as publishing moves them
        tables[origin], trouble = files.read_folder(folder, lambda path: files.read(path, list(SUMMARY)))
        problems += trouble
    for problem in problems:
        progress.say(problem)
    return Catalogue(tables, problems)


def _distinct_runs(tables: dict[str, dict[Path, pa.Table]]) -> pa.Table:
    """A run found twice counts once, and as shipped if either copy is."""
    parts = [("shipped", Path(), RUN.empty_table().select(list(SUMMARY)))]
    parts += [(origin, *item) for origin in ("shipped", "local") for item in tables[origin].items()]
    runs = pa.concat_tables(
        table.add_column(1, "origin", pa.repeat(origin, len(table))).append_column(
            "file", pa.repeat(str(path), len(table))
        )
        for origin, path, table in parts
    )
    repeated = runs["run_id"].to_pandas().duplicated()
    return runs.filter(pa.array(~repeated)) if repeated.any() else runs


def _pooled(runs: pa.Table) -> pa.Table:
    lists = runs["scores"].combine_chunks()
    scores, run = lists.flatten(), pc.list_parent_indices(lists)
    keys = pa.table(
        {
            "result_id": runs["result_id"].take(run),
            "metric": scores.field("metric"),
            "calibration": scores.field("calibration"),
        }
    )
    groups = keys.to_pandas().groupby(keys.column_names, sort=False).ngroup().to_numpy(np.int64)
    errors = scores.field("errors").flatten().to_numpy().astype(np.float32).reshape(-1, ERROR_TERMS)
    clusters = runs["clusters"].fill_null(2**30).take(run).to_numpy()  # an import may give an error and no count
    pooled = pool(groups, scores.field("value").to_numpy(), errors, clusters)
    floors = np.bincount(groups, scores.field("floor").to_numpy(zero_copy_only=False)) / pooled.seeds
    table = keys.take(np.unique(groups, return_index=True)[1])
    for name, values in (vars(pooled) | {"floor": floors}).items():
        table = table.append_column(name, pa.array(values, from_pandas=True))  # NaN becomes NULL
    return table


def _tasks() -> pa.Table:
    tasks = all_tasks().values()
    return pa.table(
        {
            "task": [task.id for task in tasks],
            "declared_dataset": [task.dataset for task in tasks],
            "support_split": [task.support_splits[0] for task in tasks],
            "full_train_size": [task.full_train_size for task in tasks],
            "language_notes": pa.array([task.language_notes for task in tasks], pa.map_(pa.string(), pa.string())),
        }
    )
