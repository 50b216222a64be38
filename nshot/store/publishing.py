"""Moves local runs into the shipped results."""

import json
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from filelock import FileLock

from nshot import paths, progress
from nshot.errors import NshotError
from nshot.store import files
from nshot.store.selection import matches


def publish(filters: Mapping[str, Any]) -> int:
    """Leaves one shipped file per task and method. The local copies go last, so an interruption loses nothing."""
    if paths.INSTALLED:
        raise NshotError("Publishing adds runs to a checkout's results/runs. Clone nshot, and publish from there.")
    if paths.local_results() == paths.SHIPPED:
        raise NshotError("NSHOT_RESULTS is results/runs itself, so there is nothing to move. Point it elsewhere.")
    paths.SHIPPED.mkdir(parents=True, exist_ok=True)
    with FileLock(paths.SHIPPED / ".lock"):
        local, problems = files.read_folder(paths.local_results(), files.read)
        for problem in problems:
            progress.say(problem)
        if not local:
            raise NshotError("There are no local runs to publish. Make some with `nshot run`.")
        runs = pa.concat_tables(local.values())
        chosen = runs.filter(pa.array(matches(lambda name: runs[name].to_pylist(), filters)))
        if not len(chosen):
            raise NshotError("No local run matches. See what there is with `nshot scores --origin local`.")

        private = pa.array(["private" in json.loads(spec) for spec in chosen["spec"].to_pylist()])
        if not len(chosen := chosen.filter(pc.invert(private))):
            raise NshotError("Runs on your own data are never published, and there are no others that match.")
        if private.true_count:
            progress.say(f"Runs on your own data, which are never published: {private.true_count}.")

        for group in chosen.group_by(["task", "method"]).aggregate([]).to_pylist():
            old = [path for path in files.listing(paths.SHIPPED) if path.name.rpartition("-")[0] == files.stem(**group)]
            new = chosen.filter((pc.field("task") == group["task"]) & (pc.field("method") == group["method"]))
            files.replace(old, pa.concat_tables([*map(files.read, old), new]), paths.SHIPPED)

        moved = pc.unique(chosen["run_id"])
        files.remove(moved, local)
    return len(moved)
