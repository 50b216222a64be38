"""How far trainings differ that are alike in everything but their seed."""

from collections.abc import Sequence
from statistics import fmean, median
from typing import NamedTuple

import pandas as pd

from nshot.report import labels
from nshot.report.series import grouped
from nshot.store.results import Result


class Spread(NamedTuple):
    first: Result
    """A result of the training with the lowest seed."""
    means: list[float]
    """Each training's mean over the languages."""
    gaps: list[float]
    """For each language, how far the best training lies above the worst."""


def spreads(results: Sequence[Result]) -> list[Spread]:
    """Takes results with no shots. A spread covers the languages that all of its trainings were scored in."""
    plain = [r for r in results if r.is_trained and all(choice.name == "training_seed" for choice in r.system.choices)]
    found = []
    for alike in grouped(plain, lambda r: (r.system.method, r.model, r.edition, r.metric, r.basis)).values():
        by_seed = grouped(sorted(alike, key=_seed), _seed)
        by_language = grouped((result for own in by_seed.values() for result in own), lambda result: result.language)
        rows = [[result.value for result in own] for own in by_language.values() if len(own) == len(by_seed)]
        if len(by_seed) > 1 and rows:
            means = [fmean(column) for column in zip(*rows, strict=True)]
            found.append(Spread(min(alike, key=_seed), means, [max(row) - min(row) for row in rows]))
    return found


def listed(found: Sequence[Spread]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Task": labels.task_title(own.first.task),
            "Encoder": labels.system(own.first),
            "Metric": labels.metric(own.first.metric),
            "Languages": len(own.gaps),
            "Mean of each training": ", ".join(f"{mean:.1f}" for mean in own.means),
            "Median gap in a language": round(median(own.gaps), 1),
            "Largest gap": round(max(own.gaps), 1),
        }
        for own in found
    )


def _seed(result: Result) -> int:
    return int(result.system.chose("training_seed") or 0)
