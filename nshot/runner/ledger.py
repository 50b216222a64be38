"""Stores each run as it finishes, and keeps account of those that do not."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import pyarrow as pa

from nshot import paths
from nshot.errors import NshotError, Skipped, explained
from nshot.methods.method import Job
from nshot.runner.work import Unit, Worker
from nshot.store import files

FAILURES_TO_GIVE_UP = 8
"""If a sweep has no result, its languages fail this often for one cause, such as a download, before it is given up."""


class WorkerLost(Exception):
    """The job is not at fault, and another worker can take it."""


class Ledger:
    """Threads may share it."""

    def __init__(self, units: Sequence[Unit], advance: Callable[[], object]) -> None:
        self.finished = files.finished()
        self.computed = 0
        self._problems: dict[str, tuple[str, str, bool]] = {}
        """By run id: its name, the cause, and whether it is impossible."""
        self._working = {id(unit.sweep) for unit in units if len(unit.pending(self.finished)) < len(unit.jobs)}
        self._causes: dict[tuple[int, str], list[Unit]] = defaultdict(list)
        """By sweep and cause: the unit of each failure."""
        self._advance, self._lock = advance, threading.Lock()

    def work(self, unit: Unit, worker: Worker) -> None:
        """One job's failure does not stop the others. A failure to store a result does."""
        with self._lock:
            self.finished |= files.finished()  # another process may have been at it
        written: list[Path] = []
        prepared = False
        for job in (pending := unit.pending(self.finished)):
            if cause := self._hopeless(unit):
                self.fail([job], NshotError(cause))
                continue
            try:
                if not prepared:
                    worker.prepare(unit)
                    prepared = True
                row = worker.compute(unit, job)
            except WorkerLost:
                raise
            except Exception as error:
                if not isinstance(error, Skipped):
                    with self._lock:
                        self._causes[id(unit.sweep), explained(error)].append(unit)
                self.fail([job] if prepared else pending, error)
                if not prepared:
                    break
            else:
                written.append(self._store(unit, job, row))
        files.merge(written)

    def fail(self, jobs: Sequence[Job], error: BaseException) -> None:
        with self._lock:
            for job in jobs:
                name = ", ".join([str(job.spec), *job.design.variant])
                self._problems[job.spec.run_id] = name, explained(error), isinstance(error, Skipped)
                self._advance()

    def missing(self, skipped: bool) -> list[tuple[str, str]]:
        """The name and cause of each run that was skipped or else failed, and that no one has finished since."""
        problems = (problem for run_id, problem in self._problems.items() if run_id not in self.finished)
        return [(name, cause) for name, cause, impossible in problems if impossible == skipped]

    def _store(self, unit: Unit, job: Job, row: pa.Table) -> Path:
        path = files.write(row, paths.local_results())
        with self._lock:
            self.finished.add(job.spec.run_id)
            self._working.add(id(unit.sweep))
            self.computed += 1
            self._advance()
        return path

    def _hopeless(self, unit: Unit) -> str | None:
        """One language's trouble says nothing about the others."""
        with self._lock:
            for (sweep, cause), units in self._causes.items():
                failing = sweep == id(unit.sweep) and sweep not in self._working and len(units) >= FAILURES_TO_GIVE_UP
                if failing and (unit in units or len(set(units)) > 1):
                    return cause
        return None


def grouped(verb: str, causes: Iterable[tuple[str, str]]) -> list[str]:
    """A line for each cause."""
    by_cause = defaultdict(list)
    for run, cause in causes:
        by_cause[cause].append(run)
    return [
        f"{verb} {runs[0]}{f' and {len(runs) - 1} more' * (len(runs) > 1)}: {cause}" for cause, runs in by_cause.items()
    ]
