"""Simulates a person who labels QuickFit's ten sets, and measures each step of the way.

python -m benchmarks.labelling [dev] [suggestions] [forecast] [doubts] [trust] [TASK ...]

The texts to label come from the training split. Scores are on the test split or, with `dev`, on the data that the
constants in nshot/labelling were chosen on. The encoder is never tuned, as on the Your data page.
"""

import random
import sys
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measuring import report
from benchmarks.quickfit_dev import LANGUAGES, DevData
from nshot import paths
from nshot.example import Example
from nshot.labelling import USUAL_ACCURACY, doubts, forecast, random_sample, suggestions
from nshot.labelling.corpus import Corpus
from nshot.labelling.fitted import NO_CLASS, Fitted, fit_with
from nshot.labelling.held_out import cross_validate
from nshot.methods.learner import Learner, Unlabelled, label_scores
from nshot.methods.quickfit.method import unlabelled_wanted
from nshot.models.shared import Shared
from nshot.runner.experiment import grid_of
from nshot.runner.plan import Plan
from nshot.runner.runs import Learners
from nshot.store.catalogue import open_catalogue
from nshot.tasks import TaskData, get_task
from nshot.tasks.support import sample_queries, sample_support

INTENTS = ("banking77", "clinc150", "hwu64")
MOST_QUERIES, ROUNDS, DRAWS = 1000, 8, 2
SWAPPED, READ = 0.05, 0.075
Row = dict[str, Any]


@dataclass(eq=False)
class TaskCorpus(Corpus):
    """Its pool is in the task's language, so that the experiments' cached vectors serve."""

    language: str = ""

    @property
    def pool(self) -> Unlabelled:
        texts = list(self.unlabelled.values())
        return {"und": texts, self.language: texts}


class Trial:
    """One set: texts whose labels can be asked for, and queries."""

    def __init__(self, data: TaskData, language: str, shared: Shared) -> None:
        self.data, self.language, self.name = data, language, f"{data.task.id} {language}"
        grid = {"method": "quickfit", "task": data.task.id, "languages": language, "shots": 0, "tuning": False}
        plan = Plan(shared)
        plan.add(grid_of(grid | {"limit": MOST_QUERIES}), data)
        [unit], [run] = plan.units, plan.runs
        self.learner: Learner = Learners(unit, shared).of(run, run.trials[0])
        self.queries = run.trials[0].queries
        self.texts = sample_queries(data.pool(language, language), unlabelled_wanted(len(data.labels)))

    def corpus(self, labelled: Set[str], texts: Sequence[Example] | None = None) -> Corpus:
        """Only the texts with these hashes show their labels."""
        examples = [own if own.content in labelled else own.unanswered() for own in texts or self.texts]
        return TaskCorpus(examples, dict.fromkeys(self.data.labels, ""), self.language)

    def random_order(self, draw: int) -> list[str]:
        return random.Random(draw).sample([example.content for example in self.texts], len(self.texts))

    def accuracy(self, corpus: Corpus) -> float:
        predictor = self.learner.fit(corpus.labelled, corpus.labels, corpus.pool, seed=0)
        scores = label_scores(predictor, [query.unanswered() for query in self.queries]).log_probabilities
        return 100 * np.mean([corpus.labels[n] == q.label for n, q in zip(scores.argmax(1), self.queries, strict=True)])


def suggesting(trial: Trial) -> Iterator[Row]:
    """Suggestions label a fifth of the texts. Random choice gets as many labels, and twice as many."""
    batch = len(trial.texts) // 5 // ROUNDS
    labelled: set[str] = set()
    for done in range(1, ROUNDS + 1):
        labelled |= {own.content for own in suggestions.suggest(trial.learner, trial.corpus(labelled), batch)}
        if done not in (ROUNDS // 2, ROUNDS):
            continue
        corpus = trial.corpus(labelled)
        row: Row = {"labels": len(labelled)}
        row["suggested"] = truth = trial.accuracy(corpus)
        for name, count in (("random", len(labelled)), ("twice as many random", 2 * len(labelled))):
            row[name] = np.mean(
                [trial.accuracy(trial.corpus(set(trial.random_order(n)[:count]))) for n in range(DRAWS)]
            )
        held_out = cross_validate(trial.learner, corpus)
        row["plain cross-validation"] = 100 * held_out.right.mean()
        if measured := forecast.scored(corpus, [held_out], random_sample.typical_of_file(corpus)).measured:
            row |= {"estimate": measured[-1].value, "covered": 100 * (measured[-1].low <= truth <= measured[-1].high)}
        yield row


def forecasting(trial: Trial) -> Iterator[Row]:
    """From random labels alone, it forecasts the accuracy with four times as many."""
    for draw in range(DRAWS):
        order, count = trial.random_order(draw), len(trial.texts) // (5 * (1 + draw % 2))
        corpus = trial.corpus(set(order[:count]))
        outlook = forecast.outlook_of(trial.learner, corpus, set(order[:count]))
        yield {"labels": count} | _backtest(outlook, 4 * count, trial.accuracy(trial.corpus(set(order[: 4 * count]))))


def _backtest(outlook: forecast.Outlook, labels: float, truth: float) -> Row:
    said, now = outlook.at(labels), outlook.measured[-1].value
    return {
        **{"before": outlook.measured[0].value, "now": now, "forecast": said.value, "truth": truth},
        **{"error": abs(said.value - truth), "error of no change": abs(now - truth)},
        "in range": 100 * (said.low <= truth <= said.high),
    }


def forecasting_shipped_curves() -> Iterator[Row]:
    """From two points of each shipped curve of QuickFit, it forecasts the third."""
    curves: dict[tuple[str, str], dict[int, Any]] = {}
    for r in open_catalogue().measured:
        is_default = r.system.method == "quickfit" and r.model == r.method.default_model and not r.system.choices
        if is_default and r.origin == "shipped" and r.metric == "accuracy" and r.shots and r.task in LANGUAGES:
            curves.setdefault((r.task, r.language), {})[r.supervision.support_size or 0] = r
    for (task, language), curve in sorted(curves.items()):
        for size in sorted(curve):
            if size / 4 in curve and size * 4 in curve and language in LANGUAGES[task]:
                scores = {float(own): curve[own].value for own in (size // 4, size)}
                outlook = forecast.from_scores(size, curve[size].examples, scores, changed=0.2)
                yield {"set": f"{task} {language}", "labels": size} | _backtest(
                    outlook, 4 * size, curve[4 * size].value
                )


def doubting(trial: Trial) -> Iterator[Row]:
    if trial.data.task.id not in INTENTS:
        return
    generator, texts = random.Random(0), list(trial.texts)
    swapped = set(generator.sample(range(len(texts)), round(SWAPPED * len(texts))))
    for position in swapped:
        others = [label for label in trial.data.labels if label != texts[position].label]
        texts[position] = replace(texts[position], label=generator.choice(others))
    checked = doubts.check(trial.learner, TaskCorpus(texts, {}, trial.language))
    first = {doubt.position for doubt in checked.doubts[: round(READ * len(texts))]}
    yield {"rows": len(texts), "swaps found": 100 * len(first & swapped) / len(swapped), "twins": len(checked.twins)}


def trusting(trial: Trial) -> Iterator[Row]:
    """With 8 labelled texts of each class."""
    pool = trial.data.pool(trial.language, trial.language)
    for draw in range(DRAWS):
        support = sample_support(pool, 8, draw, trial.data.labels)
        corpus = trial.corpus(
            {own.content for own in support}, list({own.content: own for own in (*support, *trial.texts)}.values())
        )
        classifier = fit_with(trial.learner, trial.learner, corpus)
        verdicts = _judged(classifier, trial.queries)
        right, marks = verdicts["right"], verdicts["needs_review"]
        familiar = [example for example in trial.texts if example.content in corpus.unlabelled]
        row = {
            "calibration error": _calibration_error(verdicts),
            "on the unlabelled texts": _calibration_error(_judged(classifier, familiar[-MOST_QUERIES:])),
            "unmarked": 100 * marks.isna().mean(),
            f"right among those, of {USUAL_ACCURACY} asked": 100 * right[marks.isna()].mean(),
            "marked as no class": 100 * (marks == NO_CLASS).mean(),
        }
        if trial.data.task.id == "clinc150":
            split = "oos_val" if isinstance(trial.data, DevData) else "oos_test"
            strays = [example.unanswered() for example in trial.data.split("en", split)]
            marks = pd.DataFrame(classifier.verdicts(strays))["needs_review"]
            row |= {"out of scope: no class": 100 * (marks == NO_CLASS).mean(), "any mark": 100 * marks.notna().mean()}
        yield row


def _judged(classifier: Fitted, examples: Sequence[Example]) -> pd.DataFrame:
    verdicts = pd.DataFrame(classifier.verdicts([example.unanswered() for example in examples]))
    return verdicts.assign(right=verdicts["prediction"] == [example.label for example in examples])


def _calibration_error(verdicts: pd.DataFrame) -> float:
    """The mean gap between probability and accuracy, in ten equal ranges of probability."""
    tenths = (10 * verdicts["probability"]).clip(upper=9).astype(int)
    return 100 * (verdicts["right"] - verdicts["probability"]).groupby(tenths).sum().abs().sum() / len(verdicts)


PARTS: dict[str, Callable[[Trial], Iterator[Row]]] = {
    "suggestions": suggesting,
    "forecast": forecasting,
    "doubts": doubting,
    "trust": trusting,
}


def _with_mean(rows: list[Row]) -> None:
    report([*rows, {"set": "mean", **pd.DataFrame(rows).mean(numeric_only=True).to_dict()}])


def main(words: list[str]) -> None:
    shared, kind = Shared(paths.checkpoints()), DevData if "dev" in words else TaskData
    tasks = [task for task in LANGUAGES if task in words] or list(LANGUAGES)
    trials = [Trial(kind(get_task(task)), language, shared) for task in tasks for language in LANGUAGES[task]]
    for part in [part for part in PARTS if part in words] or PARTS:
        _with_mean([{"set": trial.name} | row for trial in trials for row in PARTS[part](trial)])
        if part == "forecast" and kind is TaskData:
            _with_mean(list(forecasting_shipped_curves()))


if __name__ == "__main__":
    main(sys.argv[1:])
