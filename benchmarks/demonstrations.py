"""What demonstrations do to a small language model's answers, on SIB-200's dev split.

python -m benchmarks.demonstrations [wordings] [orders]
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measuring import report
from nshot.example import Example
from nshot.methods.in_context.method import IN_CONTEXT
from nshot.methods.in_context.prompting import LocalPrompter
from nshot.metrics import calibration
from nshot.models.hub import find_model
from nshot.models.language_model import LanguageModel
from nshot.tasks import TaskData, get_task
from nshot.tasks.prompts import Prompt, declared_prompt
from nshot.tasks.support import sample_support, shuffled

LANGUAGES, SHOTS, SUPPORT_SETS, ORDERS = ("de", "en"), (1, 4), 2, 6
TOPICS = "entertainment, geography, health, politics, science and technology, sports or travel"
WORDINGS = {
    "question first": {"directive": f"Is each text about {TOPICS}?", "template": "Text: {text}\nTopic:"},
    "question after each text": {"directive": "", "template": f"Text: {{text}}\nIs this about {TOPICS}?\nTopic:"},
}
Row = dict[str, Any]


class Trial:
    def __init__(self) -> None:
        self.data = TaskData(get_task("sib200"))
        self.prompt = declared_prompt(self.data.task)
        self.model = LanguageModel(find_model(IN_CONTEXT.default_model))

    def support(self, language: str, shots: int, seed: int) -> list[Example]:
        return sample_support(self.data.pool(language, language), shots, seed, self.data.labels)

    def scores(self, prompt: Prompt, language: str, support: Sequence[Example]) -> Row:
        labels, queries = self.data.labels, self.data.split(language, "dev")
        prompter = LocalPrompter(self.model, prompt, labels)
        log_probabilities = prompter.classify(prompter.prompts(support, queries))
        gold, answers = np.array([labels.index(query.label) for query in queries]), log_probabilities.argmax(1)
        row = {
            "accuracy": 100 * np.mean(answers == gold),
            "with batch calibration": 100 * np.mean(calibration.batch(log_probabilities).argmax(1) == gold),
            "answers that are the commonest one": 100 * np.bincount(answers).max() / len(answers),
        }
        for place, example in zip(("first", "last"), (*support[:1], *support[-1:]), strict=False):
            row[f"that are the {place} demonstration's"] = 100 * np.mean(answers == labels.index(example.label))
        return row


def by_wording(trial: Trial) -> Iterator[Row]:
    for language, wording, shots in product(LANGUAGES, WORDINGS, (0, *SHOTS)):
        prompt, seeds = trial.prompt.model_copy(update=WORDINGS[wording]), range(SUPPORT_SETS if shots else 1)
        runs = pd.DataFrame(trial.scores(prompt, language, trial.support(language, shots, seed)) for seed in seeds)
        yield {"language": language, "wording": wording, "shots": shots, **runs.mean()}


def by_order(trial: Trial) -> Iterator[Row]:
    """One support set is shown in several orders, with the task's own prompt."""
    for language, shots in product(LANGUAGES, SHOTS):
        orders = (shuffled(trial.support(language, shots, 0), f"trial order {number}") for number in range(ORDERS))
        runs = pd.DataFrame(trial.scores(trial.prompt, language, order) for order in orders)
        ends = {"worst order": runs["accuracy"].min(), "best order": runs["accuracy"].max()}
        yield {"language": language, "shots": shots, **ends, **runs.mean()}


PARTS: dict[str, Callable[[Trial], Iterator[Row]]] = {"wordings": by_wording, "orders": by_order}

if __name__ == "__main__":
    trial = Trial()
    for part in sys.argv[1:] or PARTS:
        report(list(PARTS[part](trial)))
