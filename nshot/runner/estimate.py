"""What an experiment has left to compute, and about how long that takes on this machine."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from pathlib import Path

import pandas as pd

from nshot import paths
from nshot.example import Example
from nshot.methods.learner import tokens_in
from nshot.models.hub import ModelRef
from nshot.models.settings import Precision
from nshot.runner.execute import requests_for
from nshot.runner.plan import Plan
from nshot.runner.runs import Learners, Run, Sweep, Trial

OPERATIONS_TO_READ, OPERATIONS_TO_TRAIN = 2, 6
"""The operations that each token costs for each weight."""
SHARE_OF_PRODUCT_RATE = 0.7
"""Whole runs reach about this share. docs/clusters.md compares such estimates with real times."""
COLUMNS = ["task", "method", "model", "variant", "stored", "left", "trainings", "requests", "pflop", "minutes"]

Text = tuple[str, ...]


def work_left(plan: Plan, finished: set[str]) -> pd.DataFrame:
    """A row for each sweep. `pflop` counts 10^15 operations."""
    rows = []
    counted: set[Path] = set()
    cached: dict[tuple[ModelRef, str], set[Text]] = defaultdict(set)
    for sweep, group in groupby(plan.units, lambda unit: unit.sweep):
        units = list(group)
        left = trainings = requests = 0
        per_weight = 0.0
        for unit in units:
            runs = unit.pending(finished)
            left += len(runs)
            learners = Learners(unit, plan.shared)
            needed = [own for options in learners.trainings(runs) for own in options]
            for training in needed:
                if training.folder not in counted and not (training.folder / paths.WEIGHTS).exists():
                    counted.add(training.folder)
                    trainings += 1
                    per_weight += OPERATIONS_TO_TRAIN * training.tokens
            served = requests_for(unit, runs, plan.shared)
            requests += served or 0
            if sweep.method.model_role and served is None:
                # The vectors of an encoder that no run trains are kept for all later sweeps of the task.
                already_read = set() if needed else cached[sweep.model, sweep.data.task.id]
                per_weight += OPERATIONS_TO_READ * _tokens_read(sweep, runs, learners, already_read)
        operations = per_weight * _layer_weights(sweep.model) if per_weight else 0.0
        seconds = operations / _rate("float32" if sweep.method.prompts else "mixed") if operations else 0.0
        variant = ", ".join(choice.caption for choice in units[0].runs[0].choices)
        stored = sum(len(unit.runs) for unit in units) - left
        described = sweep.data.task.id, sweep.method.name, sweep.model.name, variant
        rows.append(
            (*described, stored, left, trainings, requests, round(operations / 1e15, 4), round(seconds / 60, 1))
        )
    return pd.DataFrame(rows, columns=COLUMNS)


def _tokens_read(sweep: Sweep, runs: Sequence[Run], learners: Learners, already_read: set[Text]) -> float:
    """An encoder reads each text once, and adds it to `already_read`. A prompt reads it in every trial."""
    trials = [(run, trial) for run in runs for trial in run.trials]
    if sweep.method.prompts:
        shares_prefixes = not sweep.model.config().get("is_encoder_decoder")
        prompts = (example for run, trial in trials for example in _in_prompts(sweep, run, trial, shares_prefixes))
        return tokens_in(prompts, around=8 + 2 * len(sweep.data.labels))
    lists = {id(own): own for _, t in trials for own in (t.support, t.queries, *t.unlabelled.values())}
    texts = {(example.text, example.pair, *example.words): example for own in lists.values() for example in own}
    unread = [example for text, example in texts.items() if text not in already_read]
    already_read.update(texts)
    fits = sum(learners.of(run, t).tokens_per_fit(t.support, t.labels, t.queries) for run, t in trials)
    return tokens_in(unread, multilingual=True) + fits


def _in_prompts(sweep: Sweep, run: Run, trial: Trial, shares_prefixes: bool) -> list[Example]:
    """A causal model reads the demonstrations once, if all the queries have the same."""
    some = trial.queries[:2]
    first, *others = (list(sweep.method.demonstrations_of(run.spec.options, trial.support, query)) for query in some)
    readings = 1 if shares_prefixes and others in ([], [first]) else len(trial.queries)
    return [*trial.queries, *first * readings]


def _layer_weights(model: ModelRef) -> int:
    """A transformer's layer has about twelve square matrices."""
    return 12 * model.depth() * model.width() ** 2


@cache
def _rate(precision: Precision) -> float:
    from nshot.models import hardware

    return SHARE_OF_PRODUCT_RATE * hardware.product_rate(hardware.product_dtype(precision), seconds=0.3)
