"""The one runner. The terminal, Python, the pages and Ray all compute their runs through `execute`."""

import threading
from collections.abc import Sequence
from dataclasses import replace

from nshot import progress
from nshot.models.shared import Shared
from nshot.runner.ledger import Ledger, Report
from nshot.runner.plan import Plan
from nshot.runner.runs import Learners, Run, Unit
from nshot.runner.sinks import Sink
from nshot.runner.worker import LocalWorker


def execute(
    plan: Plan,
    sink: Sink,
    listener: progress.Listener | None = None,
    cancel: threading.Event | None = None,
    ray: str | None = None,
) -> Report:
    """Computes the runs that the sink lacks, here or on the Ray cluster at that address.

    The listener gets messages and progress, which otherwise go to stderr. Setting `cancel` stops the work at its next
    step, and the runs that have finished stay in the sink.
    """
    finished = sink.finished()
    pending = {unit: runs for unit in plan.units if (runs := unit.pending(finished))}
    left = {run.id: run for runs in pending.values() for run in runs}
    if left:
        sink.check_ready_for(list(left.values()))
    ledger, cancelled = Ledger(plan.units, sink), False
    try:
        with progress.watched(listener, cancel):
            if requests := sum(requests_for(unit, runs, plan.shared) or 0 for unit, runs in pending.items()):
                progress.say(f"Requests to send to the server: {requests:,}.")
            with progress.steps("Running", len(left), "runs") as advance:
                ledger.advance = advance
                if ray and pending:
                    from nshot.runner.cluster import spread  # Ray is optional

                    spread(list(pending), ledger, plan.shared, ray)
                else:
                    worker = LocalWorker(plan.shared)
                    for unit in pending:
                        ledger.work(unit, worker)
    except progress.Cancelled:
        cancelled = True
    report = ledger.report()
    return replace(report, skipped=[*plan.skipped.items(), *report.skipped], cancelled=cancelled)


def requests_for(unit: Unit, runs: Sequence[Run], shared: Shared) -> int | None:
    """How many requests these runs would send. None means that their model runs on this machine."""
    if not unit.sweep.method.prompts:
        return None
    learners, requests = Learners(unit, shared), set()
    for run in runs:
        for trial in run.trials:
            if (own := learners.of(run, trial).requests(trial.support, trial.labels, trial.inputs)) is None:
                return None
            requests |= own
    return len(requests)
