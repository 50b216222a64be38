"""Spreads trainings and units over a Ray cluster. This process stores everything, so no disk is shared.

Each worker is a Ray actor with a thread here that feeds it. A lost worker's task goes back into the queue.
"""

import logging
import os
import socket
import threading
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from nshot import paths, progress
from nshot.errors import NshotError, require
from nshot.methods.method import Job
from nshot.runner import remote
from nshot.runner.ledger import Ledger, WorkerLost
from nshot.runner.plan import Sweep
from nshot.runner.work import Unit

os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
try:
    import ray
except ImportError as error:
    raise NshotError('--ray needs Ray, here and on the cluster. Install it with: pip install "nshot[ray]"') from error

ATTEMPTS = 3
"""A task that loses this many workers is probably what kills them."""
SECONDS_WITHOUT_WORKERS = 600


class Stopped(BaseException):
    """Ends a feeding thread. One that is still inside Ray when the process exits crashes it."""


@dataclass(eq=False)
class Task:
    """A training, which has a folder, or else a unit."""

    unit: Unit
    folder: str = ""
    needs: list["Task"] = field(default_factory=list)
    done: bool = False
    error: Exception | None = None


def tasks_of(units: Iterable[Unit]) -> list[Task]:
    """The trainings come first. Each gets a job of every language that uses it, whose dev split may select it."""
    trainings: dict[tuple[int, str], Task] = {}
    tasks = [Task(unit) for unit in units]
    for task in tasks:
        for training in task.unit.trainings():
            shared = Task(Unit(task.unit.sweep, []), training.folder)
            shared.needs = [other for other in trainings.values() if other.folder == training.folder]
            shared = trainings.setdefault((id(task.unit.sweep), training.folder), shared)
            shared.unit.jobs.append(task.unit.jobs[0])
            task.needs.append(shared)
    return [*trainings.values(), *tasks]


class Actor:
    """A worker, as the ledger sees it."""

    def __init__(self, resources: dict[str, float], over: Callable[[], bool]) -> None:
        self._over = over
        self._actor: Any = ray.remote(remote.Remote).options(**resources).remote()
        self.sweep: Sweep | None = None
        self._sent: set[str] = set()
        self._call("ready")  # waits until Ray has room for it

    def alive(self) -> bool:
        try:
            self._call("ready")
        except WorkerLost:
            return False
        return True

    def train(self, task: Task) -> None:
        self._begin(task.unit.sweep)
        self._send(task.folder, weights=True)
        remote.unpack(paths.checkpoints() / task.folder, self._call("train", task.folder, task.unit.jobs))

    def prepare(self, unit: Unit) -> None:
        self._begin(unit.sweep)
        used = {unit.sweep.method.weights_for(part) for part in unit.jobs[0].parts}
        for training in unit.trainings():
            self._send(training.folder, weights=training.folder in used)
        self._call("prepare", unit.jobs)

    def compute(self, unit: Unit, job: Job) -> pa.Table:
        return self._call("compute", [other is job for other in unit.jobs].index(True))

    def _begin(self, sweep: Sweep) -> None:
        if self.sweep is not sweep:
            self._call("begin", remote.packed(sweep))
            self.sweep = sweep

    def _send(self, folder: str, weights: bool) -> None:
        files = remote.checkpoint(folder, weights and folder not in self._sent)
        self._call("receive", folder, files)
        self._sent |= {folder} if paths.WEIGHTS in files else set()

    def _call(self, name: str, *arguments: Any) -> Any:
        try:
            call = self._actor.call.remote(name, *arguments)
            while not ray.wait([call], timeout=0.2)[0]:
                if self._over():
                    raise Stopped
            answer = ray.get(call)
        except ray.exceptions.RayError as error:
            raise WorkerLost(type(error).__name__) from error
        if isinstance(answer, NshotError):
            raise answer
        return answer


class Queue:
    def __init__(self, tasks: list[Task], ledger: Ledger) -> None:
        self._tasks, self._waiting, self._ledger = tasks, list(tasks), ledger
        self._changed = threading.Condition()
        self._losses: Counter[Task] = Counter()
        self._workers = 0
        self._fatal: BaseException | None = None

    def _feed(self, resources: dict[str, float]) -> None:
        """Keeps one worker busy, and replaces it if it is lost."""
        try:
            losses = 0
            while not self._over():
                try:
                    self._keep_busy(Actor(resources, self._over))
                except WorkerLost as error:
                    losses += 1
                    require(losses < ATTEMPTS, f"Ray could not start a worker ({error}). Is nshot on every node?")
        except BaseException as error:
            with self._changed:
                self._fatal = self._fatal or (None if self._over() else error)
                self._changed.notify_all()

    def run(self, workers: list[dict[str, float]]) -> None:
        threads = [threading.Thread(target=self._feed, args=[resources], daemon=True) for resources in workers]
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
        return bool(self._fatal) or all(task.done for task in self._tasks)

    def _keep_busy(self, actor: Actor) -> None:
        with self._changed:
            self._workers += 1
        while task := self._next(actor):
            if not actor.alive():  # lost while idle
                self._lost(task, suspect=False)
                return
            try:
                self._do(task, actor)
            except WorkerLost:
                self._lost(task, suspect=True)
                return
            self._finish(task)

    def _next(self, actor: Actor) -> Task | None:
        """One with the model that it has loaded, if there is any."""
        with self._changed:
            while not self._over():
                if ready := [task for task in self._waiting if all(needed.done for needed in task.needs)]:
                    task = max(ready, key=lambda task: (bool(task.folder), task.unit.sweep is actor.sweep))
                    self._waiting.remove(task)
                    return task
                self._changed.wait()
        return None

    def _do(self, task: Task, actor: Actor) -> None:
        task.error = next((needed.error for needed in task.needs if needed.error), None)
        try:
            if not task.error:
                actor.train(task) if task.folder else self._ledger.work(task.unit, actor)
        except NshotError as error:
            task.error = error

    def _finish(self, task: Task) -> None:
        if task.error and not task.folder:
            self._ledger.fail(task.unit.pending(self._ledger.finished), task.error)
        with self._changed:
            task.done = True
            self._changed.notify_all()

    def _lost(self, task: Task, suspect: bool) -> None:
        with self._changed:
            self._workers -= 1
            self._losses[task] += suspect
            if self._losses[task] < ATTEMPTS:
                progress.say(f"A worker was lost. Another will go on with {task.unit.sweep}.")
                self._waiting.insert(0, task)
                self._changed.notify_all()
                return
        task.error = NshotError(f"{ATTEMPTS} workers were lost on it. It may need more memory than they have.")
        self._finish(task)


def spread(units: Iterable[Unit], ledger: Ledger, address: str) -> None:
    """A worker takes a GPU or, on a cluster without any, a node's cores."""
    tasks = tasks_of(units)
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
        Queue(tasks, ledger).run(workers[: len(tasks)])
    finally:
        ray.shutdown()


def _connect(address: str) -> None:
    """Ray would keep trying a wrong address for many minutes."""
    host, _, port = address.removeprefix("ray://").rpartition(":")
    require(address == "auto" or port.isdecimal(), "--ray takes the head's address, such as 10.0.0.1:6379, or auto.")
    try:
        if address != "auto":
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ray.exceptions.RayError) as error:
        raise NshotError(f"Could not join a Ray cluster at {address}: {error}. Start one with `ray start`.") from error
