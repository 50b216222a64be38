"""Computes the runs that are not stored yet."""

import tempfile
from collections import deque
from collections.abc import Iterable

from nshot import paths, progress
from nshot.errors import NshotError, require
from nshot.runner.experiment import Grid
from nshot.runner.ledger import Ledger, grouped
from nshot.runner.plan import plan
from nshot.runner.work import Here, Unit, parts, shard_of, units_of
from nshot.store import files


def planned(grids: Iterable[Grid], shard: str | None) -> tuple[list[Unit], dict[str, str]]:
    """The units, and why each impossible cell is left out. Every mistake surfaces here, before any long work."""
    sweeps = [sweep for grid in grids for sweep in plan(grid)]
    skipped = {cell: reason for sweep in sweeps for cell, reason in sweep.skipped.items()}
    units = units_of(sweeps)
    require(units, "\n".join(grouped("Skipped", skipped.items())))
    if shard and not (units := shard_of(units, shard)):
        progress.say(f"Shard {shard} is empty: the experiment has fewer parts than that.")
    return units, skipped


def execute(grids: Iterable[Grid], ray: str | None = None, shard: str | None = None) -> set[str]:
    """Gives the ids of the results. If any run fails, it raises once the others are done."""
    units, skipped = planned(grids, shard)
    specs = {job.spec.run_id: job.spec for unit in units for job in unit.jobs}
    stored = files.finished()
    if left := len(specs.keys() - stored):
        _check_folder(private=any(spec.private for spec in specs.values()))
    if requests := sum(unit.sweep.method.requests(parts(unit.pending(stored))) for unit in units):
        progress.say(f"Requests to send to the server: {requests:,}.")

    with progress.bar("Running", left, "runs") as bar:
        ledger = Ledger(units, bar.update)
        queue = deque(unit for unit in units if unit.pending(stored))
        del units  # so that a sweep's model is freed once it is done
        if ray and queue:
            from nshot.runner.cluster import spread

            spread(queue, ledger, ray)
        else:
            _in_this_process(queue, ledger)

    done = {spec.result_id for run_id, spec in specs.items() if run_id in ledger.finished}
    messages = grouped("Skipped", [*skipped.items(), *ledger.missing(skipped=True)])
    summary = (
        f"Runs: {ledger.computed} computed, {len(specs.keys() & ledger.finished) - ledger.computed} already stored"
    )
    if failed := ledger.missing(skipped=False):
        causes = {cause for _, cause in failed}
        require(done or len(causes) > 1, causes.pop())
        summary += f", {len(failed)} failed. The same command tries only those again."
        raise NshotError("\n".join([*messages, *grouped("Failed:", failed), summary]))
    require(done or not specs, "\n".join(messages))
    for message in (*messages, f"{summary}."):
        progress.say(message)
    return done


def _check_folder(private: bool) -> None:
    folder = paths.local_results()
    require(not (private and folder == paths.SHIPPED), "Runs on your own data are never put in results/runs.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise NshotError(f"Cannot write to {folder}: {error.strerror}. Set NSHOT_RESULTS to another folder.") from error


def _in_this_process(queue: deque[Unit], ledger: Ledger) -> None:
    broken: dict[str, Exception] = {}
    while queue:
        unit = queue.popleft()
        for training in unit.trainings() if unit.pending(ledger.finished) else ():
            try:
                if training.folder not in broken:
                    training.run()
            except Exception as error:
                broken[training.folder] = error.with_traceback(None)  # its frames hold the weights
            if training.folder in broken:
                ledger.fail(unit.pending(ledger.finished), broken[training.folder])
                break
        else:
            ledger.work(unit, Here())
