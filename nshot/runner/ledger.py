"""Hands each run to the sink as it finishes, and keeps account of those that do not."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from nshot.errors import NshotError, Skipped, explained
from nshot.runner.runs import Run, Sweep, Unit
from nshot.runner.sinks import Sink
from nshot.runner.worker import Worker

FAILURES_TO_GIVE_UP = 8
"""A sweep with no result yet is given up once this many of its languages have failed for the same cause."""


class WorkerLost(Exception):
    """The run is not at fault, and another worker can take it."""


@dataclass
class Report:
    """What became of a plan's runs."""

    result_ids: set[str] = field(default_factory=set)
    """The results that have a finished run."""
    computed: int = 0
    already_finished: int = 0
    skipped: list[tuple[str, NshotError]] = field(default_factory=list)
    """The name of each run or cell that is impossible, and why."""
    failed: list[tuple[str, NshotError]] = field(default_factory=list)
    cancelled: bool = False

    def lines(self) -> list[str]:
        summary = f"Runs: {self.computed} computed, {self.already_finished} already stored"
        if self.failed:
            summary += f", {len(self.failed)} failed. The same command tries only those again"
        return [*_by_cause("Skipped", self.skipped), *_by_cause("Failed:", self.failed), f"{summary}."]

    def check(self) -> None:
        """Raises if any run failed, or if every one was impossible."""
        errors = {error.cause: error for _, error in self.failed}
        if len(errors) == 1 and not self.result_ids:
            raise self.failed[0][1]
        if errors:
            options = dict.fromkeys(option for error in errors.values() for option in error.options)
            raise NshotError("\n".join(self.lines()), *options)
        if self.skipped and not self.result_ids:
            raise NshotError("\n".join(_by_cause("Skipped", self.skipped)))


class Ledger:
    """Threads may share it."""

    def __init__(self, units: Sequence[Unit], sink: Sink) -> None:
        self.finished = sink.finished()
        self.advance: Callable[[int], None] = lambda runs: None
        """The ledger calls this with the number of runs that have just finished, failed or been skipped."""
        self._sink, self._lock = sink, threading.Lock()
        self._runs = {run.id: run for unit in units for run in unit.runs}
        self._computed: set[str] = set()
        self._errors: dict[str, NshotError] = {}
        self._working = {unit.sweep for unit in units if len(unit.pending(self.finished)) < len(unit.runs)}
        """The sweeps that have a finished run."""
        self._failures: dict[tuple[Sweep, str], list[Unit]] = defaultdict(list)
        """By sweep and cause: the unit of each failure."""

    def work(self, unit: Unit, worker: Worker) -> None:
        """One run's failure does not stop the others. A failure to store a result does."""
        with self._lock:
            self.finished |= self._sink.finished()  # another process may have been at it
        pending, begun = unit.pending(self.finished), False
        for run in pending:
            if cause := self._hopeless(unit):
                self.fail([run], NshotError(cause))
                continue
            try:
                if not begun:
                    worker.begin(unit)
                    begun = True
                row = worker.compute(run)
            except WorkerLost:
                raise
            except Exception as error:
                if not isinstance(error, Skipped):
                    with self._lock:
                        self._failures[unit.sweep, explained(error).cause].append(unit)
                self.fail([run] if begun else pending, error)
                if not begun:
                    break
            else:
                self._sink.add(unit, run, row)
                with self._lock:
                    self.finished.add(run.id)
                    self._computed.add(run.id)
                    self._working.add(unit.sweep)
                    self.advance(1)
        self._sink.end(unit)

    def fail(self, runs: Sequence[Run], error: BaseException) -> None:
        with self._lock:
            self._errors |= dict.fromkeys((run.id for run in runs), explained(error))
            self.advance(len(runs))

    def report(self) -> Report:
        """A run that failed here, and that another process has finished since, counts as finished."""
        done = [run for run in self._runs.values() if run.id in self.finished]
        errors = [(str(self._runs[name]), error) for name, error in self._errors.items() if name not in self.finished]
        return Report(
            result_ids={run.spec.result_id for run in done},
            computed=len(self._computed),
            already_finished=len(done) - len(self._computed),
            skipped=[(name, error) for name, error in errors if isinstance(error, Skipped)],
            failed=[(name, error) for name, error in errors if not isinstance(error, Skipped)],
        )

    def _hopeless(self, unit: Unit) -> str | None:
        """The cause that the unit's runs would fail for. One language's trouble says nothing about the others."""
        with self._lock:
            for (sweep, cause), units in self._failures.items():
                failing = sweep is unit.sweep and sweep not in self._working and len(units) >= FAILURES_TO_GIVE_UP
                if failing and (unit in units or len(set(units)) > 1):
                    return cause
        return None


def _by_cause(verb: str, errors: Iterable[tuple[str, NshotError]]) -> list[str]:
    """A line for each cause."""
    names = defaultdict(list)
    for name, error in errors:
        names[error.cause].append(name)
    lines = []
    for cause, (first, *others) in names.items():
        more = f" and {len(others)} more" if others else ""
        lines.append(f"{verb} {first}{more}: {cause}")
    return lines
