"""Moves local runs into the shipped results."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from filelock import FileLock

from nshot import paths, progress
from nshot.errors import NshotError
from nshot.formats.table import listed
from nshot.store import files
from nshot.store.selection import matches

MOST_LOG_PROBABILITIES = 50_000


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

        chosen = _shareable(chosen, names_imports=bool(filters.get("task") or filters.get("model")))
        for group in chosen.group_by(["task", "method"]).aggregate([]).to_pylist():
            old = [path for path in files.listing(paths.SHIPPED) if path.name.rpartition("-")[0] == files.stem(**group)]
            new = chosen.filter((pc.field("task") == group["task"]) & (pc.field("method") == group["method"]))
            files.replace(old, pa.concat_tables([*map(files.read, old), _lighter(new)]), paths.SHIPPED)

        moved = pc.unique(chosen["run_id"])
        files.remove(moved, local)
    for line in _listing(chosen):
        progress.say(line)
    return len(moved)


def _shareable(runs: pa.Table, names_imports: bool) -> pa.Table:
    """An imported table may be as private as a user's own data, so it is shared only on purpose."""
    causes: list[str | None] = []
    for spec in map(json.loads, runs["spec"].to_pylist()):
        if "private" in spec:
            causes.append("Runs on your own data, which are never published")
        elif "imported" in spec and not names_imports:
            causes.append("Imported scores, which stay local unless you name their task or model")
        else:
            causes.append(None)
    kept_back = [f"{cause}: {count:,}." for cause, count in Counter(filter(None, causes)).items()]
    if all(causes):
        raise NshotError(" ".join(["There is nothing to publish.", *kept_back]))
    for line in kept_back:
        progress.say(line)
    return runs.filter(pa.array([cause is None for cause in causes]))


def _lighter(runs: pa.Table) -> pa.Table:
    """Large tables of log-probabilities would soon fill a repository. They stay where calibration needs them."""
    rows = [runs.slice(number, 1) for number in range(len(runs))]
    for number, row in enumerate(rows):
        numbers = row["outcomes"][0].values.field("log_probabilities").flatten() if row["outcomes"][0].is_valid else ()
        if len(numbers) > MOST_LOG_PROBABILITIES and not row["content_free"][0].is_valid:
            [run] = row.to_pylist()
            run["outcomes"] = [outcome | {"log_probabilities": None} for outcome in run["outcomes"]]
            rows[number] = pa.Table.from_pylist([run], runs.schema)
    return pa.concat_tables(rows).combine_chunks()


def _listing(runs: pa.Table) -> list[str]:
    """A line for each task and model, with the name of any file that was imported, since that is shared too."""
    groups = defaultdict(list)
    for run in runs.select(["task", "method", "model", "language", "settings"]).to_pylist():
        file = json.loads(run["settings"]).get("file")
        origin = f", imported from {file}" if file else ""
        groups[f"{run['task']}, {run['method']}, {run['model']}{origin}"].append(run["language"])
    return [f"Moved {name}: {len(own):,} runs, in {listed(sorted(set(own)))}." for name, own in sorted(groups.items())]
