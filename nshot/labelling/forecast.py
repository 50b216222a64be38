"""How accurate a classifier is, and how many labels a higher accuracy would take.

The error is taken to fall by a steady factor each time that the labels grow fourfold. The logarithm of that factor is
the curve's rate. It is estimated from two cross-validations, and drawn towards the usual rate as far as that is noisy.
"""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from math import ceil, exp, floor, log, log10, sqrt
from statistics import NormalDist

import numpy as np

from nshot.labelling.corpus import Corpus
from nshot.labelling.held_out import HeldOut, cross_validate
from nshot.methods.learner import Learner
from nshot.metrics.intervals import wilson

STEP = 4
USUAL_RATE, RATE_SPREAD = 0.25, 0.17
"""The mean of the rate over tasks, and its deviation."""
QUICKENING, WOBBLE = 0.08, 0.08
"""How much a curve's rate grows from one step to the next, and the deviation of that. At first, the names do most."""
FARTHEST = 16
"""Nothing is forecast beyond this many times the labels."""
FEWEST_FOR_A_SCORE, FEWEST_FOR_A_FORECAST = 10, 30
_RANGE = NormalDist().inv_cdf(0.9)
"""80% of outcomes lie within this many deviations."""


@dataclass(frozen=True)
class Point:
    """The accuracy with this many labels, in percent."""

    labels: float
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Outlook:
    labelled: int
    typical: int
    """How many of the labelled texts the scores come from."""
    measured: list[Point]
    """With 95% intervals. It is empty if too few texts are typical, and otherwise ends with the present score."""
    level_variance: float = 0.0
    """Of the logarithm of the present error."""
    rate: float = 0.0
    """That of the coming steps."""
    rate_variance: float = 0.0

    @property
    def can_forecast(self) -> bool:
        return len(self.measured) > 1

    def at(self, labels: float) -> Point:
        """The forecast, with its 80% range. More labels are never expected to do harm."""
        now = self.measured[-1]
        steps = log(labels / now.labels, STEP)
        level, spread = _log_error(now.value, self.typical), sqrt(self.level_variance)
        total_spread = sqrt(self.level_variance + steps**2 * self.rate_variance)
        gain = max(self.rate, 0) * steps
        worst = min(level - gain + _RANGE * total_spread, level + _RANGE * spread)
        low, value, high = (
            100 * max(1 - exp(own), 0) for own in (worst, level - gain, level - gain - _RANGE * total_spread)
        )
        return Point(labels, value, low, high)

    def ahead(self) -> list[Point]:
        """The forecasts that the chart draws and the sentences quote, at round counts."""
        counts = {_rounded(count) for count in np.geomspace(self.labelled, FARTHEST * self.labelled, 60)}
        return [self.at(count) for count in sorted(counts) if count > self.labelled] if self.can_forecast else []

    def needed(self, target: float) -> tuple[int | None, int | None, int | None]:
        """The labels in all that reach the target: at best, probably, and at worst. None is beyond the forecast."""
        ahead = self.ahead()
        best, likely, worst = (
            next((int(point.labels) for point in ahead if getattr(point, side) >= target), None)
            for side in ("high", "value", "low")
        )
        return best, likely, worst

    def score_sentence(self) -> str:
        if not self.measured:
            return (
                f"The accuracy cannot be told yet. That takes {FEWEST_FOR_A_SCORE} labelled rows that were not picked "
                f"for being hard, and there are {self.typical}. Each batch of suggestions has some."
            )
        now = self.measured[-1]
        if self.typical < self.labelled:
            basis = f"the {self.typical:,} of them that were not picked for being hard"
        else:
            basis = "all of them, so it holds for texts like those"
        return (
            f"With {self.labelled:,} labels, the accuracy is about {now.value:.0f}% (95% interval {now.low:.0f} to "
            f"{now.high:.0f}). This is cross-validated on {basis}."
        )

    def target_sentence(self, target: float) -> str:
        if self.measured and self.measured[-1].low >= target:
            return f"{target:g}% has been reached."
        if not self.can_forecast:
            return (
                f"How many labels reach {target:g}% cannot be told yet. That takes {FEWEST_FOR_A_FORECAST} labelled "
                "rows that were not picked for being hard."
            )
        if self.measured[-1].value >= target:
            return f"{target:g}% has probably been reached, though the interval still allows less."
        (best, likely, worst), last = self.needed(target), self.ahead()[-1]
        farthest = f"{last.labels:,.0f} labels should give about {last.value:.0f}% ({last.low:.0f} to {last.high:.0f})"
        if best is None:
            return f"{target:g}% looks out of reach by labelling alone: {farthest}."
        if likely is None:
            return f"Whether {target:g}% is within reach cannot be told yet: {farthest}. At best, it takes {best:,}."
        most = f"{worst:,}" if worst else f"over {last.labels:,.0f}"
        return (
            f"{target:g}% should take about {likely:,} labels in all, or {likely - self.labelled:,} more. "
            f"The 80% range is {best:,} to {most} in all."
        )


def outlook_of(learner: Learner, corpus: Corpus, typical: Set[str]) -> Outlook:
    """It learns from all the labelled texts, and is scored on the `typical` ones, which are given by their hashes."""
    needs = {1 / STEP: FEWEST_FOR_A_FORECAST, 1: FEWEST_FOR_A_SCORE}
    shares = [share for share, fewest in needs.items() if len(typical) >= fewest]
    return scored(corpus, [cross_validate(learner, corpus, share) for share in shares], typical)


def scored(corpus: Corpus, cross_validations: Sequence[HeldOut], typical: Set[str]) -> Outlook:
    """Near copies of a text are right or wrong together, so they count once."""
    outcomes = {}
    for held_out in cross_validations:
        pairs = zip(held_out.examples, held_out.right.tolist(), strict=True)
        outcomes[held_out.support_size] = list(
            {e.cluster: right for e, right in pairs if e.content in typical}.values()
        )
    right = np.array(list(outcomes.values()), float)  # [cross-validations, texts]
    if not right.size:
        return Outlook(len(corpus.labelled), len(typical), [])
    accuracies = dict(zip(outcomes, (100 * right.mean(1)).tolist(), strict=True))
    return from_scores(len(corpus.labelled), right.shape[1], accuracies, float((right[0] != right[-1]).mean()))


def from_scores(labelled: int, texts: int, accuracies: dict[float, float], changed: float) -> Outlook:
    """Takes one or two accuracies on the same texts, by their labels, and the share that only one of them got right."""
    measured = [_measured(labels, value, texts) for labels, value in sorted(accuracies.items())]
    before, now = (_log_error(point.value, texts) for point in (measured[0], measured[-1]))
    level_variance = (1 - exp(now)) / (texts * exp(now))
    if len(measured) < 2:
        return Outlook(labelled, texts, measured, level_variance)
    steps = log(measured[-1].labels / measured[0].labels, STEP)
    noise = (changed + 1 / texts) / (texts * exp(before + now)) / steps**2
    trust = RATE_SPREAD**2 / (RATE_SPREAD**2 + noise)
    rate = trust * (before - now) / steps + (1 - trust) * USUAL_RATE + QUICKENING
    return Outlook(labelled, texts, measured, level_variance, rate, (1 - trust) * RATE_SPREAD**2 + WOBBLE**2)


def _measured(labels: float, value: float, texts: int) -> Point:
    share = np.array(value / 100)
    low, high = wilson(share, 1.96**2 * share * (1 - share) / texts, np.array(texts))
    return Point(labels, value, 100 * float(low), 100 * float(high))


def _log_error(accuracy: float, texts: int) -> float:
    """It allows for half an error and half a success that were not seen, since no error among a few proves little."""
    return log(((1 - accuracy / 100) * texts + 0.5) / (texts + 1))


def _rounded(count: float) -> int:
    """Up to two significant digits."""
    unit = 10 ** max(floor(log10(count)) - 1, 0)
    return ceil(count / unit) * unit
