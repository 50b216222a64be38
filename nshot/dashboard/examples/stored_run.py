"""One run's outcomes, as the Examples page needs them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nshot.metrics import calibration
from nshot.store.details import runs_of
from nshot.store.results import Result
from nshot.store.schema import OUTCOME


@dataclass(frozen=True)
class StoredRun:
    seed: int
    labels: list[str]
    support_ids: list[str]
    outcomes: pd.DataFrame
    """A row for each query, by its id. `confidence` is the prediction's probability, where that was kept."""


def seeds_of(result: Result) -> list[int]:
    """The seeds that kept their predictions or, if none did, all of them."""
    runs = runs_of(str(result.result_id))
    seeds = runs["seed"].to_pylist()
    predicted = [outcomes.values.field("prediction").null_count < len(outcomes) for outcomes in runs["outcomes"]]
    return [seed for seed, kept in zip(seeds, predicted, strict=True) if kept] or seeds


def stored_run(result: Result, seed: int) -> StoredRun:
    """One seed's run, under the result's calibration. A result without that seed gives its first."""
    runs = runs_of(str(result.result_id))
    seeds = runs["seed"].to_pylist()
    [run] = runs.slice(seeds.index(seed) if seed in seeds else 0, 1).to_pylist()
    outcomes = pd.DataFrame(run["outcomes"], columns=OUTCOME.names).set_index("id").assign(confidence=np.nan)
    if len(outcomes) and outcomes["log_probabilities"].notna().all():
        scores = np.array(outcomes["log_probabilities"].tolist(), float)
        if result.system.calibration != "none":
            scores = calibration.corrected(result.system.calibration, scores, run["content_free"])
            outcomes["prediction"] = np.array(run["labels"])[scores.argmax(1)]
            outcomes["correct"] = (outcomes["prediction"] == outcomes["gold"]).astype(int)
        outcomes["confidence"] = np.exp(scores.max(1))
    return StoredRun(run["seed"], run["labels"] or [], run["support_ids"] or [], outcomes)


def errors(outcomes: pd.DataFrame) -> pd.DataFrame:
    """The most confident first, and of sentences, those with the largest share of mistakes."""
    misses = _mistakes(outcomes)
    wrong = outcomes.assign(share=misses / (outcomes["total"] + 10))[(misses > 0) & outcomes["prediction"].notna()]
    return wrong.sort_values(["confidence", "share"], ascending=False, kind="stable")


def disagreements(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """The queries on which one makes fewer mistakes than the other. Adds `other` and `lead`."""
    others = theirs.assign(other=theirs["prediction"], their_mistakes=_mistakes(theirs))[["other", "their_mistakes"]]
    both = ours.join(others, how="inner")
    return both.assign(lead=both["their_mistakes"] - _mistakes(both)).query("lead != 0")


def _mistakes(outcomes: pd.DataFrame) -> pd.Series:
    """An entity that was found and is not there counts too."""
    false_entities = (outcomes["predicted"].astype(float) - outcomes["correct"]).fillna(0)
    return outcomes["total"] - outcomes["correct"] + false_entities
