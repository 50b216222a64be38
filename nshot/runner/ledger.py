"""Stores each run as it finishes, and keeps account of those that do not."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import pyarrow as pa

from nshot import paths
from nshot.errors import NshotError, Skipped, explained
from nshot.methods.method import Job
from nshot.runner.work import Unit, Worker
from nshot.store import files

FAILURES_TO_GIVE_UP = 4
"""A sweep that has no result and has failed so often for one cause, such as a download, is not tried further."""


class WorkerLost(Exception):
    """The job is not at fault, and another worker can take it."""


class Ledger:
    """Threads may share it."""

    def __init__(self, units: Sequence[Unit], advance: Callable[[], object]) -> None:
        self.finished = files.finished()
        self.computed = 0
        self.skipped: dict[str, str] = {}
        self.failed: dict[str, str] = {}
        self._working = {id(unit.sweep) for unit in units if len(unit.pending(self.finished)) < len(unit.jobs)}
        self._causes: dict[int, Counter[str]] = defaultdict(Counter)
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
                self._causes[id(unit.sweep)][explained(error)] += not isinstance(error, Skipped)
                self.fail([job] if prepared else pending, error)
                if not prepared:
                    break
            else:
                written.append(self._store(unit, job, row))
        files.merge(written)

    def fail(self, jobs: Sequence[Job], error: BaseException) -> None:
        with self._lock:
            for job in jobs:
                (self.skipped if isinstance(error, Skipped) else self.failed)[str(job.spec)] = explained(error)
                self._advance()

    def _store(self, unit: Unit, job: Job, row: pa.Table) -> Path:
        path = files.write(row, paths.local_results())
        with self._lock:
            self.finished.add(job.spec.run_id)
            self._working.add(id(unit.sweep))
            self.computed += 1
            self._advance()
        return path

    def _hopeless(self, unit: Unit) -> str | None:
        causes = {} if id(unit.sweep) in self._working else self._causes[id(unit.sweep)]
        return next((cause for cause, count in causes.items() if count >= FAILURES_TO_GIVE_UP), None)


def grouped(verb: str, causes: dict[str, str]) -> list[str]:
    """A line for each cause."""
    by_cause = defaultdict(list)
    for run, cause in causes.items():
        by_cause[cause].append(run)
    return [
        f"{verb} {runs[0]}{f' and {len(runs) - 1} more' * (len(runs) > 1)}: {cause}" for cause, runs in by_cause.items()
    ]
