"""QuickFit against SetFit, with the same encoder, support sets, queries and threads.

pip install --no-deps setfit==1.2.0 && python -m benchmarks.setfit_peer [SHOTS ...]
"""

import sys
import tempfile
import time
from collections.abc import Callable
from statistics import fmean

import pandas as pd

from benchmarks.measuring import report
from nshot.methods.learner import label_scores
from nshot.methods.quickfit.method import QUICKFIT
from nshot.models.shared import Shared
from nshot.runner.experiment import grid_of
from nshot.runner.plan import plan_of
from nshot.runner.runs import Learners, Trial
from nshot.tasks import get_task
from nshot.tasks.prompts import label_words

LANGUAGES = {"emotion": "en", "trec": "en", "umsab": "de", "sst5": "en", "sib200": "de"}
PAIR_ITERATIONS = 20
"""As in SetFit's paper. Its other settings are the library's."""
SHOTS_WITH_NAMES, TEMPLATES_PER_LABEL = 8, 8
"""As in the authors' runs with sentences made from the label names."""

Predict = Callable[[], list[str]]


def setfit(trial: Trial, words: dict[str, str]) -> Callable[[], Predict]:
    """Loads the model, and gives the function that trains it. With `words`, it learns from the label names too."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments, get_templated_dataset

    model = SetFitModel.from_pretrained(QUICKFIT.default_model)
    targets = [trial.labels.index(example.label) for example in trial.support]
    data = Dataset.from_dict({"text": [example.text for example in trial.support], "label": targets})
    if words:
        names = [words.get(label, label) for label in trial.labels]
        data = get_templated_dataset(data, candidate_labels=names, sample_size=TEMPLATES_PER_LABEL)

    def train() -> Predict:
        with tempfile.TemporaryDirectory() as folder:
            quiet = {"output_dir": folder, "save_strategy": "no", "report_to": "none", "show_progress_bar": False}
            Trainer(model, TrainingArguments(num_iterations=PAIR_ITERATIONS, **quiet), data).train()
        return lambda: [trial.labels[number] for number in model.predict([query.text for query in trial.queries])]

    return train


def timed(train: Callable[[], Predict], trial: Trial) -> dict[str, float]:
    started = time.perf_counter()
    predictions = train()()
    seconds = time.perf_counter() - started
    right = [found == query.label for found, query in zip(predictions, trial.queries, strict=True)]
    return {"accuracy": 100 * fmean(right), "seconds": seconds}


def measure(task: str, shots: int) -> list[dict[str, object]]:
    """The times run from texts to predictions. No vector is cached, and the models are loaded beforehand."""
    grid = {"method": "quickfit", "task": task, "languages": LANGUAGES[task], "shots": shots, "seeds": 0}
    plan = plan_of([grid_of(grid)], Shared())
    [unit], [run] = plan.units, plan.runs
    [trial] = run.trials
    Learners(unit, Shared(shelf=plan.shared.shelf)).of(run, trial).fit([], trial.labels, {}, 0)  # loads the encoder

    def quickfit() -> Predict:
        predictor = Learners(unit, plan.shared).of(run, trial).fit(trial.support, trial.labels, trial.unlabelled, 0)
        return lambda: [trial.labels[n] for n in label_scores(predictor, trial.inputs).log_probabilities.argmax(1)]

    words = {label: label for label in trial.labels} | label_words(get_task(task))
    systems = {"QuickFit": quickfit, "SetFit": setfit(trial, {})}
    if shots == SHOTS_WITH_NAMES:
        systems["SetFit with names"] = setfit(trial, words)
    return [{"shots": shots, "task": task, "system": name} | timed(train, trial) for name, train in systems.items()]


def main(shot_counts: list[int]) -> None:
    for shots in shot_counts:
        rows = []
        for task in LANGUAGES:
            rows += (own := measure(task, shots))
            report(own)
        means = pd.DataFrame(rows).groupby(["shots", "system"], sort=False)[["accuracy", "seconds"]].mean()
        report(means.reset_index().to_dict("records"))


if __name__ == "__main__":
    main([int(count) for count in sys.argv[1:]] or [2, 8])
