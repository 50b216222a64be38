"""What is left to compute, in the units that a worker takes, and the worker that computes them in this process."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import pyarrow as pa

from nshot.errors import NshotError
from nshot.methods.method import Evaluation, Job, Training
from nshot.runner.plan import Sweep
from nshot.runner.record import record


@dataclass(frozen=True, eq=False)
class Unit:
    """One sweep in one language. It has the finished jobs too, so that a resumed sweep forms the same batches."""

    sweep: Sweep
    jobs: list[Job]

    def pending(self, finished: set[str]) -> list[Job]:
        return [job for job in self.jobs if job.spec.run_id not in finished]

    def trainings(self) -> list[Training]:
        return self.sweep.method.trainings(parts(self.jobs))


def parts(jobs: Sequence[Job]) -> list[Job]:
    return [part for job in jobs for part in job.parts]


def units_of(sweeps: Sequence[Sweep]) -> list[Unit]:
    return [Unit(sweep, jobs) for sweep in sweeps for jobs in sweep.jobs.values()]


def shard_of(units: list[Unit], shard: str) -> list[Unit]:
    """Units that share a training stay together. What is stored has no effect, as shards start apart."""
    index, _, count = shard.partition("/")
    if not (index.isdecimal() and count.isdecimal() and int(index) <= int(count) > 0):
        raise NshotError(f"--shard takes i/n, such as 3/8, with i from 1 to n or from 0 to n - 1, and not {shard!r}.")
    keys = [tuple(t.folder for t in unit.trainings()) or number for number, unit in enumerate(units)]
    places = {key: place for place, key in enumerate(dict.fromkeys(keys))}
    return [unit for unit, key in zip(units, keys, strict=True) if (places[key] - int(index)) % int(count) == 0]


class Worker(Protocol):
    def prepare(self, unit: Unit) -> None: ...

    def compute(self, unit: Unit, job: Job) -> pa.Table:
        """The job's row of a result file."""


class Here:
    def prepare(self, unit: Unit) -> None:
        unit.sweep.method.prepare(parts(unit.jobs))

    def compute(self, unit: Unit, job: Job) -> pa.Table:
        started = time.perf_counter()
        evaluations = [unit.sweep.method.evaluate(part) for part in job.parts]
        return record(unit.sweep, job, _joined(evaluations), time.perf_counter() - started)


def _joined(folds: list[Evaluation]) -> Evaluation:
    """Each query has been scored once, by the fold that held it out."""
    if len(folds) == 1:
        return folds[0]
    total = sum(len(fold.outcomes) for fold in folds)
    return Evaluation(
        outcomes=[outcome for fold in folds for outcome in fold.outcomes],
        environment=folds[0].environment,
        floors={name: sum(f.floors[name] * len(f.outcomes) for f in folds) / total for name in folds[0].floors},
        unknown_share=sum(fold.unknown_share * len(fold.outcomes) for fold in folds) / total,
        notes=list(dict.fromkeys(note for fold in folds for note in fold.notes)),
    )
