"""All results, typed and in an in-memory DuckDB database. It is rebuilt whenever the result files change."""

import csv
import json
import re
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import JsonValue

from nshot import paths, progress
from nshot.errors import NshotError
from nshot.metrics.contrasts import Sketch
from nshot.metrics.intervals import pool
from nshot.metrics.scores import ERROR_TERMS
from nshot.spec import RunSpec
from nshot.store import files, stored, tables
from nshot.store.published import published_results
from nshot.store.results import Result
from nshot.store.schema import RUN, SUMMARY
from nshot.store.specs import spec_of

Contents = tuple[tuple[Path, int, int], ...]
Summaries = Mapping[Path, pa.Table]

_IN_MEMORY = """
    CREATE TEMP VIEW runs AS
    SELECT * EXCLUDE (file) REPLACE (if(json_exists(spec, 'imported'), 'imported', origin) AS origin) FROM run_files
"""
_ON_DISK = """
    CREATE TEMP VIEW run_details AS
    SELECT run_id, labels, support_ids, content_free, outcomes FROM read_parquet(getvariable('files'), filename = true)
    WHERE ((run_id, filename) IN (SELECT (run_id, file) FROM run_files)) IS TRUE;
    CREATE TEMP VIEW outcomes AS SELECT run_id, unnest(outcomes, max_depth := 2) FROM run_details
"""
"""Without `IS TRUE`, DuckDB makes the condition a join, for which it holds every outcome in memory."""


class Provenance(NamedTuple):
    """How a result was computed, as its run with the lowest seed has recorded it."""

    seeds: list[int]
    spec: RunSpec | None
    """An imported result has none."""
    settings: dict[str, JsonValue]
    environment: dict[str, str]


class _Seeds(NamedTuple):
    """The runs behind each pooled score, in the order of those scores and then of the seeds."""

    starts: np.ndarray
    seeds: np.ndarray
    values: np.ndarray
    errors: np.ndarray
    """For each pooled score, the mean over its runs."""
    clusters: list[int]


class Catalogue:
    """Holds the runs' summaries. Their examples stay on disk until something asks for them."""

    def __init__(self, shipped: Summaries, local: Summaries, problems: list[str]) -> None:
        self.problems = problems
        """Why each unreadable file was left out."""
        self._files = [str(path) for path in (*local, *shipped)]
        config: dict = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        self._database, self._creating = duckdb.connect(config=config), threading.Lock()

        runs = _distinct_runs(shipped, local)
        self._pooled, self._seeds = _pooled(runs)
        self._runs = runs.drop_columns("scores")
        """DuckDB reads this in place. A copy would take more memory and time than all the rest."""
        self.places: dict[str, list[tuple[Path, str]]] = defaultdict(list)
        """For each result: the files that hold its runs, and its language."""
        for place in runs.group_by(["result_id", "file", "language"]).aggregate([]).to_pylist():
            self.places[place["result_id"]].append((Path(place["file"]), place["language"]))
        del runs
        pa.default_memory_pool().release_unused()

    @cached_property
    def measured(self) -> list[Result]:
        """The results that are stored, whether nshot or another tool measured them."""
        with self._cursor() as cursor:
            cursor.register("pooled", self._pooled)
            found = cursor.execute(_sql("stored.sql")).fetchall()
            names = [name for name, *_ in cursor.description]
        rows = [stored.StoredScore(**dict(zip(names, values, strict=True))) for values in found]
        return sorted(stored.results_of(rows), key=_listing_order)

    @cached_property
    def results(self) -> list[Result]:
        """By task: the stored results, and then the published ones in their papers' order."""
        return sorted([*self.measured, *published_results()], key=lambda result: result.task)

    def sketch(self, result: Result) -> Sketch:
        """For a stored result."""
        number, seeds = self._numbers[result.result_id, result.metric, result.system.calibration], self._seeds
        own = slice(seeds.starts[number], seeds.starts[number + 1])
        return Sketch(tuple(seeds.seeds[own].tolist()), seeds.values[own], seeds.errors[number], seeds.clusters[number])

    @cached_property
    def _numbers(self) -> dict[tuple, int]:
        keys = zip(*(self._pooled[name].to_pylist() for name in ("result_id", "metric", "calibration")), strict=True)
        return {key: number for number, key in enumerate(keys)}

    def provenance(self, result_id: str) -> Provenance:
        runs = self._runs.filter(pc.field("result_id") == result_id).sort_by("seed")
        spec, settings, environment = (runs[name][0].as_py() for name in ("spec", "settings", "environment"))
        return Provenance(runs["seed"].to_pylist(), spec_of(spec), json.loads(settings), json.loads(environment))

    def query(self, sql: str) -> pd.DataFrame:
        """Any thread may call it. Whatever the statement changes in the database is undone."""
        with self._creating:
            if not self._database.execute("SHOW TABLES").fetchall():
                self._create_tables()
        with self._cursor() as cursor:
            try:
                if len(cursor.extract_statements(sql)) != 1:
                    raise NshotError("Give exactly one SQL statement, such as: SELECT * FROM scores LIMIT 5")
                cursor.begin()
                cursor.execute(_IN_MEMORY)
                if re.search("outcomes|run_details", sql, re.IGNORECASE) and self._files:
                    cursor.execute("SET VARIABLE files = ?", [self._files])
                    cursor.execute(_ON_DISK)
                return cursor.execute(sql).df()
            except duckdb.Error as error:
                raise NshotError(f"The query failed. {error}") from error

    @contextmanager
    def _cursor(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """Threads that shared a connection would get each other's rows."""
        with self._database.cursor() as cursor:
            cursor.register("run_files", self._runs)
            yield cursor

    def _create_tables(self) -> None:
        with self._cursor() as cursor:
            cursor.from_arrow(tables.scores_table(self.results)).create("scores")
            cursor.from_arrow(tables.prompt_spread(self.measured)).create("prompt_spread")
            cursor.execute("SET VARIABLE folder = ?", [str(paths.PUBLISHED)])
            cursor.execute(_sql("published.sql"))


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
_last_opened: dict[Contents, Catalogue] = {}


def open_catalogue() -> Catalogue:
    with _opening:
        if (present := contents()) not in _last_opened:
            _last_opened.clear()
            _last_opened[present] = _read_catalogue()
        return _last_opened[present]


def last_catalogue() -> Catalogue:
    """It is no older than any result at hand, so a page with many tests need not list the folders for each."""
    with _opening:
        catalogue = next(iter(_last_opened.values()), None)
    return catalogue or open_catalogue()


@cache
def replacements() -> dict[str, str]:
    """For each shipped result that a fix has replaced, the id of the new one, so that links to it still open."""
    with paths.REPLACED.open(encoding="utf-8", newline="") as file:
        return {row["old"]: row["new"] for row in csv.DictReader(file)}


def _read_catalogue() -> Catalogue:
    def summary(path: Path) -> pa.Table:
        return files.read(path, list(SUMMARY))

    local, local_problems = files.read_folder(paths.local_results(), summary)  # first, as publishing moves runs from it
    shipped, shipped_problems = files.read_folder(paths.SHIPPED, summary)
    for problem in (problems := local_problems + shipped_problems):
        progress.say(problem)
    return Catalogue(shipped, local, problems)


def _sql(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _listing_order(result: Result) -> tuple:
    system, size = result.system, result.supervision.support_size
    described = result.task, system.method, system.model, system.variant, result.edition, result.language
    calibration = system.calibration != "none", system.calibration
    return *described, np.inf if size is None else size, calibration, result.metric, result.result_id


def _distinct_runs(shipped: Summaries, local: Summaries) -> pa.Table:
    """A run found twice counts once, and as shipped if either copy is."""
    parts = [("shipped", Path(), RUN.empty_table().select(list(SUMMARY)))]
    parts += [("shipped", *item) for item in shipped.items()] + [("local", *item) for item in local.items()]
    runs = pa.concat_tables(
        table.add_column(1, "origin", pa.repeat(origin, len(table))).append_column(
            "file", pa.repeat(str(path), len(table))
        )
        for origin, path, table in parts
    )
    repeated = runs["run_id"].to_pandas().duplicated()
    return runs.filter(pa.array(~repeated)) if repeated.any() else runs


def _pooled(runs: pa.Table) -> tuple[pa.Table, _Seeds]:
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
    seeds = runs["seed"].take(run).to_numpy()
    order, starts = np.lexsort([seeds, groups]), np.concatenate([[0], np.cumsum(pooled.seeds)])
    mean_errors = np.add.reduceat(errors[order], starts[:-1]) / pooled.seeds[:, None].astype(np.float32)
    values = scores.field("value").to_numpy()[order]
    return table, _Seeds(starts, seeds[order], values, mean_errors, clusters[order][starts[:-1]].tolist())
