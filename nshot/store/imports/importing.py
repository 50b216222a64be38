"""Reads result files, and stores what is new in them."""

import json
from collections.abc import Collection
from pathlib import Path

import pyarrow as pa

from nshot import paths, progress
from nshot.errors import NshotError, require
from nshot.formats.text import decode, read_bytes
from nshot.store import files
from nshot.store.imports import harness, score_table
from nshot.store.imports.score import ImportedScore, ImportOverrides, language_code, task_id
from nshot.store.schema import RUN


def import_results(path: Path, overrides: ImportOverrides) -> int:
    """Takes a file, or a folder of the harness's. Either all of it is stored or none. Gives the count of new scores."""
    require(overrides.scale in (None, 1, 100), "The scale is 1 or 100.")
    remarks: list[str] = []
    sources = sorted(path.rglob("*.json")) if path.is_dir() else [path]
    read = {source: _scores(source, overrides, remarks, strict=source == path) for source in sources}
    require(any(read.values()), " ".join([f"{path} has no scores to import.", *remarks]))
    if unsplit := [source.name for source, scores in read.items() if any(not score.split for score in scores)]:
        remarks.append(f"{unsplit[0]} does not say which split it scores. To state it, import it again with a split.")

    remarks += _overruled([score for scores in read.values() for score in scores], overrides)
    stored = files.finished()
    rows = {row["run_id"]: row for source, scores in read.items() for row in (s.row(source.name) for s in scores)}
    new = [row for run_id, row in rows.items() if run_id not in stored]
    if new:
        files.write(pa.Table.from_pylist(new, RUN), paths.local_results())
    replaced = _remove_outdated(rows)
    summary = f"Scores: {len(new)} imported, {len(rows) - len(new)} already stored"
    if replaced:
        summary += f", {replaced} replaced"
    for line in (*dict.fromkeys(remarks), f"{summary}."):
        progress.say(line)
    return len(new)


def _scores(path: Path, overrides: ImportOverrides, remarks: list[str], strict: bool) -> list[ImportedScore]:
    if path.suffix.lower() != ".json":
        return score_table.scores(path, overrides, remarks)
    try:
        file = json.loads(decode(read_bytes(path), path.name, overrides.encoding).text)
        if isinstance(file, dict) and isinstance(file.get("results"), dict):
            return harness.scores(path, file, overrides, remarks)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise NshotError(f"{path.name} is damaged, or not a results file of lm-evaluation-harness.") from error
    require(not strict, f"{path.name} has no `results`, so it is not a results file of lm-evaluation-harness.")
    return []


def _overruled(scores: list[ImportedScore], overrides: ImportOverrides) -> list[str]:
    """What the user gave fills in where a file does not say. If it fits no score at all, it is refused."""
    given: dict[str, Collection[object]] = {
        "language": [language_code(code, "The language") for code in overrides.languages.values()],
        "shots": overrides.shots.values(),
        "split": [overrides.split] if overrides.split else [],
        "task": [task_id(overrides.task)] if overrides.task else [],
        "model": [overrides.model] if overrides.model else [],
        "method": [overrides.method.casefold()] if overrides.method else [],
    }
    remarks = []
    for name, values in given.items():
        stored = {getattr(score, name) for score in scores}
        if unused := set(values) - stored:
            raise NshotError(f"No score has {unused.pop()} as its {name}, since the file states another. Leave it out.")
        if values and stored - set(values):
            remarks.append(f"Where the file states the {name}, that was kept in place of the one that you gave.")
    return remarks


def _remove_outdated(rows: dict[str, dict]) -> int:
    """The same entries, as they were imported with other flags or values."""
    entries = {row["entry"] for row in rows.values()}
    specs, _ = files.read_folder(paths.local_results(), lambda path: files.read(path, ["run_id", "spec"]))
    removed = 0
    for path, table in specs.items():
        others = [run for run in table.to_pylist() if run["run_id"] not in rows]
        if outdated := [run["run_id"] for run in others if json.loads(run["spec"]).get("entry") in entries]:
            files.remove(pa.array(outdated), {path: files.read(path)})
            removed += len(outdated)
    return removed
