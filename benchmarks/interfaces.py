"""Time and peak memory of every command and Python function, on a small and a large input, cold and warm.

python -m benchmarks.interfaces [NAME ...]    # such as scores or "predict, saved"

A command is cold with empty folders for results and checkpoints, and warm when it is repeated. A function is cold in a
new process with such folders, imports included, and warm when that process calls it again.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from benchmarks.measuring import megabytes, report
from benchmarks.processes import NSHOT
from nshot import paths
from nshot.tasks import TaskData, get_task
from nshot.tasks.support import sample_queries

CLASSES, LABELLED_SHARE = 10, 0.2


class Case(NamedTuple):
    """Both are formatted with the values of a size. An empty one does not exist."""

    command: str
    function: str


SIZES: dict[str, dict[str, Any]] = {
    "small": {"rows": 200, "queries": 20, "languages": "de", "table": "scores", "demonstrations": 2},
    "large": {"rows": 5000, "queries": 200, "languages": "de,en,es,sw,zh", "table": "outcomes", "demonstrations": 100},
}
CASES = {
    "import torch and transformers": Case("", "from transformers import AutoModel, AutoTokenizer, BertModel"),
    "tasks": Case("tasks", ""),
    "methods": Case("methods", ""),
    "scores": Case("scores --language {languages}", "nshot.scores(language='{languages}'.split(','))"),
    "compare": Case(
        "compare --task sib200 --shots 4 --language {languages}",
        "nshot.compare('sib200', '{languages}'.split(','), 4)",
    ),
    "sql": Case("sql 'SELECT count(*) FROM {table}'", "nshot.sql('SELECT count(*) FROM {table}')"),
    "import": Case("import scores.csv", "nshot.import_results('scores.csv')"),
    "data show": Case("data show texts.csv", "nshot.read_examples('texts.csv')"),
    "dry run": Case(
        "run --method transfer --task sib200 --languages {languages} --shots 2 --dry-run",
        "nshot.run(method='transfer', task='sib200', languages='{languages}'.split(','), shots=2, dry_run=True)",
    ),
    "run, prompts": Case(
        "run --method in-context --task hwu64 --ways 5 --shots 2 --seeds 0 --limit {queries}",
        "nshot.run(method='in-context', task='hwu64', ways=5, shots=2, seeds=0, limit={queries})",
    ),
    "run, own data": Case("run --data texts.csv", "nshot.run(data='texts.csv')"),
    "prompt": Case("prompt 'Hund' {examples}", ""),
    "loglikelihoods": Case(
        "",
        "nshot.load_language_model('openai-community/gpt2').loglikelihoods([(t, ' yes') for t in texts[:{queries}]])",
    ),
    "predict": Case(
        "predict --support texts.csv --output out.xlsx --overwrite",
        "nshot.predict('texts.csv', output='out.xlsx', overwrite=True)",
    ),
    "predict, saved": Case(
        "predict --classifier ../classifier --queries texts.csv --output out.csv --overwrite",
        "nshot.Classifier.load('../classifier').predict(texts)",
    ),
    "Classifier.fit": Case("", "nshot.Classifier().fit(texts, labels)"),
    "suggest": Case("suggest --support texts.csv", "nshot.suggest('texts.csv')"),
    "check": Case("check --support texts.csv", "nshot.check('texts.csv')"),
    "forecast": Case("forecast --support texts.csv", "nshot.forecast('texts.csv')"),
}
WITHOUT_INPUT = ("import torch and transformers", "tasks", "methods")
WATCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print([time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss])
"""
"""A process's peak memory starts at its parent's, so this small one stands between."""
TWO_CALLS = """
import csv, json, sys, time
rows = list(csv.DictReader(open("texts.csv", encoding="utf-8")))
texts, labels = [row["text"] for row in rows], [row["label"] or None for row in rows]
times = []
for _ in range(2):
    started = time.perf_counter()
    import nshot
    exec(sys.argv[1])
    times.append(time.perf_counter() - started)
print(json.dumps(times))
"""


def write_inputs(folder: Path, rows: int) -> list[str]:
    """CLINC150's requests in ten groups of intents, and a table of made-up scores to import. It gives the texts."""
    data = TaskData(get_task("clinc150"))
    examples = sample_queries(data.split("en", "train"), rows)
    groups = [f"group {data.labels.index(example.label) % CLASSES}" for example in examples]
    labels = [group if number < LABELLED_SHARE * rows else "" for number, group in enumerate(groups)]
    texts = [example.text for example in examples]
    folder.mkdir()
    pd.DataFrame({"text": texts, "label": labels}).to_csv(folder / "texts.csv", index=False)
    scores = {"task": "xnli", "language": "de", "method": "transfer", "shots": 0, "metric": "accuracy", "value": 50}
    pd.DataFrame({"model": [f"model {n}" for n in range(rows)], **scores}).to_csv(folder / "scores.csv", index=False)
    return texts


def finished(command: list[str], folder: Path, store: str) -> tuple[float, float, list[bytes]]:
    """Its seconds, its peak memory in megabytes, and the lines that it printed."""
    variables = os.environ | {"NSHOT_RESULTS": f"{store}/results", "NSHOT_CHECKPOINTS": f"{store}/checkpoints"}
    variables["NSHOT_DATA"] = str(paths.data().resolve())
    done = subprocess.run([sys.executable, "-c", WATCHER, *command], cwd=folder, env=variables, capture_output=True)
    assert not done.returncode, done.stderr.decode()
    *printed, measured = done.stdout.splitlines()
    taken, peak = json.loads(measured)
    return taken, megabytes(peak), printed


def measure(case: Case, folder: Path, values: dict[str, Any]) -> dict[str, float]:
    row = {}
    if case.command:
        command = [*NSHOT, *shlex.split(case.command.format(**values))]
        with tempfile.TemporaryDirectory() as store:
            row["command, cold s"], row["command MB"], _ = finished(command, folder, store)
            row["command, warm s"], _, _ = finished(command, folder, store)
    if case.function:
        with tempfile.TemporaryDirectory() as store:
            command = [sys.executable, "-c", TWO_CALLS, case.function.format(**values)]
            _, row["Python MB"], printed = finished(command, folder, store)
            row["Python, cold s"], row["Python, warm s"] = json.loads(printed[-1])
    return row


def main(wanted: list[str]) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as home:
        for size, values in SIZES.items():
            folder = Path(home, size)
            texts = write_inputs(folder, values["rows"])
            shown = (f"--demonstration={text} => {text.split()[0]}" for text in texts[: values["demonstrations"]])
            values = values | {"examples": shlex.join(shown)}
            if size == "small" and (not wanted or "predict, saved" in wanted):
                finished([*NSHOT, "predict", "--support", "texts.csv", "--save", "../classifier"], folder, home)
            for name in wanted or CASES:
                case = CASES[name]
                if size == "small" or name not in WITHOUT_INPUT:
                    rows.append({"what": name, "input": size} | measure(case, folder, values))
    report(sorted(rows, key=lambda row: list(CASES).index(row["what"])))


if __name__ == "__main__":
    main(sys.argv[1:])
