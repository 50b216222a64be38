"""How well `nshot predict` finds entities in raw text after a few tagged sentences, with its defaults.

python -m benchmarks.tagging

The tagged sentences come from Universal NER's English training split, and each has an entity. The texts are its test
sentences. A found entity counts if its type and both its offsets are right.
"""

import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.measuring import report
from benchmarks.processes import NSHOT
from nshot.example import Example
from nshot.metrics.spans import spans
from nshot.tasks import TaskData, get_task
from nshot.tasks.support import sample_queries

SENTENCES, TEXTS = (20, 100), 1000
Entity = tuple[int, int, int, str]
"""The text's number, the two offsets, and the type."""


def true_entities(examples: Sequence[Example]) -> set[Entity]:
    entities = set()
    for number, example in enumerate(examples):
        for span in spans(example.tags):
            end = len(" ".join(example.words[: span.end]))
            entities.add((number, end - len(" ".join(example.words[span.start : span.end])), end, span.type))
    return entities


def found_entities(support: Sequence[Example], examples: Sequence[Example], folder: Path) -> set[Entity]:
    sentences = ("".join(map("{}\t{}\n".format, own.words, own.tags)) for own in support)
    (folder / "tagged.conll").write_text("\n".join(sentences), encoding="utf-8")
    (folder / "texts.json").write_text(json.dumps([{"text": " ".join(own.words)} for own in examples]))
    command = [*NSHOT, "predict", "--support", "tagged.conll", "--queries", "texts.json", "--output", "found.jsonl"]
    subprocess.run(command, cwd=folder, env=os.environ | {"NSHOT_CHECKPOINTS": str(folder)}, check=True)
    rows = map(json.loads, (folder / "found.jsonl").read_bytes().splitlines())
    return {
        (number, own["start"], own["end"], own["label"]) for number, row in enumerate(rows) for own in row["entities"]
    }


def main() -> None:
    data, rows = TaskData(get_task("uner")), []
    with_entities = [example for example in data.split("en", "train") if spans(example.tags)]
    examples = sample_queries(data.split("en", "test"), TEXTS)
    true = true_entities(examples)
    for count in SENTENCES:
        with tempfile.TemporaryDirectory() as folder:
            found = found_entities(sample_queries(with_entities, count), examples, Path(folder))
        right = 100 * len(found & true)
        scores = {"precision": right / max(len(found), 1), "recall": right / len(true)}
        rows.append({"sentences": count, **scores, "F1": 2 * right / (len(found) + len(true))})
    report(rows)


if __name__ == "__main__":
    main()
