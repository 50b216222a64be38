"""Spreads trainings and units over a Ray cluster. This process stores everything, so no disk is shared.

Each worker is a Ray actor with a thread here that feeds it. A lost worker's assignment goes back into the queue.
"""

import contextvars
import logging
import os
import socket
import threading
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from nshot import paths, progress
from nshot.errors import NshotError, require
from nshot.methods.learner import best
from nshot.models.shared import Shared
from nshot.runner import remote
from nshot.runner.ledger import Ledger, WorkerLost
from nshot.runner.runs import Learners, Run, Sweep, Unit

os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
try:
    import ray
except ImportError as error:
    raise NshotError(
        'A cluster needs Ray, here and on every node. Install it with: pip install "nshot[ray]"'
    ) from error

ATTEMPTS = 3
"""An assignment that loses this many workers is probably what kills them."""
SECONDS_WITHOUT_WORKERS = 600


class Stopped(BaseException):
    """Ends a feeding thread. One that is still inside Ray when the process exits crashes it."""


@dataclass(eq=False)
class Assignment:
    """A training, which has a folder, or else a unit."""

    unit: Unit
    folder: Path | None = None
    needs: list["Assignment"] = field(default_factory=list)
    done: bool = False
    error: Exception | None = None


def assignments_of(units: Iterable[Unit], shared: Shared) -> list[Assignment]:
    """The trainings come first. Each gets a run of every language that uses it, whose dev split may select it."""
    trainings: dict[tuple[Sweep, Path], Assignment] = {}
    assignments = [Assignment(unit) for unit in units]
    for assignment in assignments:
        unit = assignment.unit
        options = Learners(unit, shared).trainings(unit.runs)
        for folder in dict.fromkeys(training.folder for own in options for training in own):
            if (unit.sweep, folder) not in trainings:
                same = [other for other in trainings.values() if other.folder == folder]
                trainings[unit.sweep, folder] = Assignment(Unit(unit.sweep, []), folder, same)
            trainings[unit.sweep, folder].unit.runs.append(unit.runs[0])
            assignment.needs.append(trainings[unit.sweep, folder])
    return [*trainings.values(), *assignments]


class Actor:
    """A worker on the cluster, as the ledger sees it."""

    def __init__(self, resources: dict[str, float], shared: Shared, over: Callable[[], bool]) -> None:
        self._shared, self._over = shared, over
        reuses_caches = shared.folder == paths.checkpoints()
        self._actor: Any = ray.remote(remote.RemoteWorker).options(**resources).remote(reuses_caches)
        self.sweep: Sweep | None = None
        self._has_weights: set[Path] = set()
        self._call("ready")  # waits until Ray has room for it

    def alive(self) -> bool:
        try:
            self._call("ready")
        except WorkerLost:
            return False
        return True

    def train(self, unit: Unit, folder: Path) -> None:
        self._send_sweep(unit.sweep)
        self._send_checkpoint(folder, weights=True)
        remote.unpack(folder, self._call("train", folder.name, unit.runs))

    def begin(self, unit: Unit) -> None:
        self._send_sweep(unit.sweep)
        for trainings in Learners(unit, self._shared).trainings(unit.runs):
            used = trainings[best(trainings)]
            for training in trainings:
                self._send_checkpoint(training.folder, weights=training is used)
        self._call("begin", unit.runs)

    def compute(self, run: Run) -> pa.Table:
        return self._call("compute", run.id)

    def _send_sweep(self, sweep: Sweep) -> None:
        if self.sweep is not sweep:
            self._call("take_sweep", sweep, {name: path.read_bytes() for name, path in sweep.model.files().items()})
            self.sweep = sweep

    def _send_checkpoint(self, folder: Path, weights: bool) -> None:
        files = remote.checkpoint_files(folder, weights and folder not in self._has_weights)
        self._call("take_checkpoint", folder.name, files)
        if paths.WEIGHTS in files:
            self._has_weights.add(folder)

    def _call(self, name: str, *arguments: Any) -> Any:
        try:
            call = self._actor.call.remote(name, *arguments)
            while not ray.wait([call], timeout=0.2)[0]:
                progress.stop_if_cancelled()
                if self._over():
                    raise Stopped
            answer = ray.get(call)
        except ray.exceptions.RayError as error:
            raise WorkerLost(type(error).__name__) from error
        if isinstance(answer, NshotError):
            raise answer
        return answer


class Queue:
    def __init__(self, assignments: list[Assignment], ledger: Ledger, shared: Shared) -> None:
        self._assignments, self._waiting = assignments, list(assignments)
        self._ledger, self._shared = ledger, shared
        self._changed = threading.Condition()
        self._losses: Counter[Assignment] = Counter()
        self._workers = 0
        self._fatal: BaseException | None = None

    def _feed(self, resources: dict[str, float]) -> None:
        """Keeps one worker busy, and replaces it if it is lost."""
        try:
            losses = 0
            while not self._over():
                try:
                    self._keep_busy(Actor(resources, self._shared, self._over))
                except WorkerLost as error:
                    losses += 1
                    require(losses < ATTEMPTS, f"Ray could not start a worker ({error}). Is nshot on every node?")
        except BaseException as error:
            with self._changed:
                self._fatal = self._fatal or (None if self._over() else error)
                self._changed.notify_all()

    def run(self, workers: list[dict[str, float]]) -> None:
        threads = [  # each takes along the listener and the cancellation of this thread
            threading.Thread(target=contextvars.copy_context().run, args=[self._feed, resources], daemon=True)
            for resources in workers
        ]
        for thread in threads:
            thread.start()
        try:
            self._wait()
        finally:
            with self._changed:
                self._fatal = self._fatal or Stopped()
                self._changed.notify_all()
            for thread in threads:
                thread.join()

    def _wait(self) -> None:
        with self._changed:
            while not self._over():
                changed = self._changed.wait(SECONDS_WITHOUT_WORKERS)
                require(changed or self._workers, "The cluster has had no free worker for ten minutes. Run it again.")
            if self._fatal:
                raise self._fatal

    def _over(self) -> bool:
        return bool(self._fatal) or all(assignment.done for assignment in self._assignments)

    def _keep_busy(self, actor: Actor) -> None:
        with self._changed:
            self._workers += 1
        while assignment := self._next(actor):
            if not actor.alive():  # lost while idle
                self._lost(assignment, suspect=False)
                return
            try:
                self._do(assignment, actor)
            except WorkerLost:
                self._lost(assignment, suspect=True)
                return
            self._finish(assignment)

    def _next(self, actor: Actor) -> Assignment | None:
        """Waits for an assignment. One with the model that the worker has loaded is preferred."""
        with self._changed:
            while not self._over():
                if ready := [
                    assignment for assignment in self._waiting if all(needed.done for needed in assignment.needs)
                ]:
                    assignment = max(
                        ready, key=lambda assignment: (bool(assignment.folder), assignment.unit.sweep is actor.sweep)
                    )
                    self._waiting.remove(assignment)
                    return assignment
                self._changed.wait()
        return None

    def _do(self, assignment: Assignment, actor: Actor) -> None:
        assignment.error = next((needed.error for needed in assignment.needs if needed.error), None)
        try:
            if assignment.error:
                return
            if assignment.folder:
                actor.train(assignment.unit, assignment.folder)
            else:
                self._ledger.work(assignment.unit, actor)
        except NshotError as error:
            assignment.error = error

    def _finish(self, assignment: Assignment) -> None:
        if assignment.error and not assignment.folder:
            self._ledger.fail(assignment.unit.pending(self._ledger.finished), assignment.error)
        with self._changed:
            assignment.done = True
            self._changed.notify_all()

    def _lost(self, assignment: Assignment, suspect: bool) -> None:
        with self._changed:
            self._workers -= 1
            if suspect:
                self._losses[assignment] += 1
            if self._losses[assignment] < ATTEMPTS:
                progress.say(f"A worker was lost. Another will go on with {assignment.unit.sweep}.")
                self._waiting.insert(0, assignment)
                self._changed.notify_all()
                return
        assignment.error = NshotError(f"{ATTEMPTS} workers were lost on it. It may need more memory than they have.")
        self._finish(assignment)


def spread(units: Iterable[Unit], ledger: Ledger, shared: Shared, address: str) -> None:
    """A worker takes a GPU or, on a cluster without any, a node's cores."""
    assignments = assignments_of(units, shared)
    _connect(address)
    try:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
        require(nodes, "No node of the cluster has a CPU to spare. Start one with `ray start --address`.")
        workers: list[dict[str, float]]
        if gpus := [node for node in nodes if node.get("GPU")]:
            cores = min(node["CPU"] / node["GPU"] for node in gpus)
            workers = [{"num_gpus": 1, "num_cpus": int(cores)}] * int(sum(node["GPU"] for node in gpus))
        else:
            workers = [{"num_cpus": node["CPU"]} for node in nodes]
        progress.say(f"Workers on the cluster: {len(workers)}.")
        Queue(assignments, ledger, shared).run(workers[: len(assignments)])
    finally:
        ray.shutdown()


def _connect(address: str) -> None:
    """Ray would keep trying a wrong address for many minutes."""
    require(
        "://" not in address,
        "nshot does not use Ray Client. On a node of the cluster, give the head's address, such as 10.0.0.1:6379.",
        "ray",
    )
    host, _, port = address.rpartition(":")
    require(
        address == "auto" or port.isdecimal(), "Give the Ray head's address, such as 10.0.0.1:6379, or auto.", "ray"
    )
    try:
        if address != "auto":
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ray.exceptions.RayError) as error:
        raise NshotError(f"Could not join a Ray cluster at {address}: {error}. Start one with `ray start`.") from error
