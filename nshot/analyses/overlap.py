"""The share of a language's test subwords that also occur in the English training data."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd
from transformers import AutoTokenizer

from nshot.example import Example
from nshot.models.hub import ModelRef
from nshot.tasks import TaskData, get_task

TASKS = ("sib200", "xnli", "uner", "ud-pos", "ud-parsing")


def measure(model: ModelRef, tasks: Sequence[str] = TASKS) -> pd.DataFrame:
    """`by_type` counts each distinct subword once, and `by_token` counts every occurrence."""
    tokenizer = model.load_tokenizer(AutoTokenizer)
    rows = []
    for task in map(get_task, tasks):
        data = TaskData(task)
        english = _subwords(tokenizer, data.split("en", "train")).keys() - {tokenizer.unk_token_id}
        for language in task.languages:
            counts = _subwords(tokenizer, data.queries(language))
            seen = counts.keys() & english
            by_type, by_token = len(seen) / len(counts), sum(counts[token] for token in seen) / counts.total()
            rows.append((model.name, model.revision, task.id, language, 100 * by_type, 100 * by_token))
    return pd.DataFrame(rows, columns=["model", "revision", "task", "language", "by_type", "by_token"]).round(2)


def _subwords(tokenizer: Any, examples: Sequence[Example]) -> Counter[int]:
    texts = [" ".join([example.text, example.pair, *example.words]).strip() for example in examples]
    return Counter(token for ids in tokenizer(texts, add_special_tokens=False)["input_ids"] for token in ids)
