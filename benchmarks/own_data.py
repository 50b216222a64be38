"""Time and memory of comparing methods on a user's file and labelling the rest, at 1,000 and 10,000 rows.

python -m benchmarks.own_data
"""

import os
import tempfile
from pathlib import Path

import pandas as pd

import nshot
from benchmarks.measuring import alone, report, seconds
from nshot.tasks import TaskData, get_task
from nshot.tasks.support import sample_queries

CLASSES = 10


def measure(rows: int) -> dict[str, float]:
    """Banking77's messages, in ten groups of intents. A tenth of the rows have no label."""
    data = TaskData(get_task("banking77"))
    examples = sample_queries(data.split("en", "train"), rows)
    labels = [
        f"group {data.labels.index(e.label) * CLASSES // len(data.labels)}" * (n % 10 > 0)
        for n, e in enumerate(examples)
    ]
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(NSHOT_RESULTS=f"{folder}/results", NSHOT_CHECKPOINTS=f"{folder}/checkpoints")
        file = Path(folder, "messages.csv")
        pd.DataFrame({"text": [example.text for example in examples], "label": labels}).to_csv(file, index=False)
        return {
            "rows": rows,
            "read s": seconds(lambda: nshot.read_examples(file)),
            "compare s": seconds(lambda: nshot.run(data=file)),
            "predict s": seconds(lambda: nshot.predict(file, output=Path(folder, "labelled.xlsx"))),
        }


if __name__ == "__main__":
    report([alone(measure, rows) for rows in (1_000, 10_000)])
