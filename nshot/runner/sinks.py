"""Where finished runs go: into result files, into memory, or into a comparison with the stored ones."""

import tempfile
import threading
from abc import ABC, abstractmethod
from collections import defaultdict
from pathlib import Path

import pyarrow as pa

from nshot import paths
from nshot.errors import NshotError, require
from nshot.runner.runs import Run, Unit
from nshot.store import files
from nshot.store.catalogue import Catalogue, open_catalogue
from nshot.store.details import runs_of
from nshot.store.results import Result
from nshot.store.schema import SUMMARY


class Sink(ABC):
    """A cluster's threads share it, each with a unit of its own."""

    @abstractmethod
    def finished(self) -> set[str]:
        """The ids of the runs that need not be computed."""

    @abstractmethod
    def add(self, unit: Unit, run: Run, row: pa.Table) -> None: ...

    def check_ready_for(self, runs: list[Run]) -> None:  # noqa: B027
        """Raises if these runs could not be added, before they are computed."""

    def end(self, unit: Unit) -> None:  # noqa: B027
        """No more of the unit's runs follow."""


class MemorySink(Sink):
    """Nothing is written."""

    def __init__(self) -> None:
        self._rows: dict[str, pa.Table] = {}

    def finished(self) -> set[str]:
        return set(self._rows)

    def add(self, unit: Unit, run: Run, row: pa.Table) -> None:
        self._rows[run.id] = row.select(list(SUMMARY))

    def results(self) -> list[Result]:
        local = {Path(): pa.concat_tables(self._rows.values())} if self._rows else {}
        return Catalogue({}, local, []).measured


class FileSink(Sink):
    """Each run gets a file in NSHOT_RESULTS as it finishes, and a unit's files are merged at its end."""

    def __init__(self) -> None:
        self._written: dict[Unit, list[Path]] = defaultdict(list)

    def finished(self) -> set[str]:
        return files.finished()

    def check_ready_for(self, runs: list[Run]) -> None:
        folder, private = paths.local_results(), any(run.spec.private for run in runs)
        require(not (private and folder == paths.SHIPPED), "Runs on your own data are never put in results/runs.")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            cause = f"Cannot write to {folder}: {error.strerror}. Set NSHOT_RESULTS to another folder."
            raise NshotError(cause) from error

    def add(self, unit: Unit, run: Run, row: pa.Table) -> None:
        self._written[unit].append(files.write(row, paths.local_results()))

    def end(self, unit: Unit) -> None:
        files.merge(self._written.pop(unit, []))


class RecomputingSink(FileSink):
    """It takes every run again. One that is stored is compared with its stored copy, which stays as it is."""

    def __init__(self) -> None:
        super().__init__()
        self._stored, self._seen, self._counting = files.finished(), set[str](), threading.Lock()
        self.runs = self.answers = self.changed_answers = 0
        self.largest_difference = 0.0
        open_catalogue()  # `runs_of` then knows every run that is stored

    def finished(self) -> set[str]:
        return set(self._seen)

    def check_ready_for(self, runs: list[Run]) -> None:
        if new := [run for run in runs if run.id not in self._stored]:
            super().check_ready_for(new)

    def add(self, unit: Unit, run: Run, row: pa.Table) -> None:
        self._seen.add(run.id)
        if run.id not in self._stored:
            super().add(unit, run, row)
            return
        stored_runs = runs_of(run.spec.result_id)
        [old] = stored_runs.slice(stored_runs["seed"].index(run.spec.seed).as_py(), 1).to_pylist()
        [new] = row.select(["outcomes", "scores"]).to_pylist()
        answers = [{o["id"]: [o[name] for name in _COMPARED] for o in own["outcomes"]} for own in (old, new)]
        values = [{(s["metric"], s["calibration"]): s["value"] for s in own["scores"]} for own in (old, new)]
        differences = [abs(values[0][key] - values[1][key]) for key in values[0].keys() & values[1].keys()]
        with self._counting:
            self.runs += 1
            self.answers += len(answers[1])
            self.changed_answers += sum(answers[0].get(name) != answer for name, answer in answers[1].items())
            self.largest_difference = max([self.largest_difference, *differences])

    def agreement(self) -> str:
        if not self.runs:
            return "None of these runs was stored, so there was nothing to compare."
        return (
            f"Stored runs that were computed again: {self.runs:,}. Of their {self.answers:,} predictions, "
            f"{self.changed_answers:,} differ, and a run's score differs by at most {self.largest_difference:.2f} "
            "points. Rounding on other hardware changes up to about 1% of the predictions, and a new training can "
            "change more. The stored runs stay as they were."
        )


_COMPARED = ("prediction", "correct", "predicted", "attached")
"""The counts are compared too, because a sentence or an episode may be stored without its prediction."""
