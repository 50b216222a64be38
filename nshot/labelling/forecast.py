"""How accurate a classifier is, and how many labels a higher accuracy would take.

The odds of a right answer are taken to rise by a steady factor each time that the labels grow fourfold.
The logarithm of that factor is the curve's rate. Two cross-validations measure it, and it is drawn towards the usual
rate as far as they are noisy.
"""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from math import ceil, exp, floor, log, log10, sqrt
from statistics import NormalDist

import numpy as np

from nshot.labelling.corpus import Corpus
from nshot.labelling.held_out import HeldOut, cross_validate
from nshot.labelling.random_sample import ONE_RANDOM_IN
from nshot.methods.learner import Learner
from nshot.metrics.intervals import wilson

STEP = 4
USUAL_RATE, RATE_SPREAD = 0.29, 0.12
"""The mean of the rate over the public tasks' dev data, and its deviation."""
WOBBLE = 0.18
"""The deviation of a curve's coming rate from its past one."""
FARTHEST = 16
"""Nothing is forecast beyond this many times the labels."""
FEWEST_FOR_A_SCORE, FEWEST_FOR_A_FORECAST = 10, 30
_RANGE = NormalDist().inv_cdf(0.9)
"""80% of outcomes lie within this many deviations."""
_FROM_SUGGESTIONS = f"At least one suggested row in {ONE_RANDOM_IN} counts."


@dataclass(frozen=True)
class Point:
    """The accuracy with this many labels, in percent."""

    labels: float
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Trend:
    """Log-odds at the last measured point, and the rate from there on, with their uncertainty."""

    level: float
    rate: float
    level_variance: float
    rate_variance: float
    covariance: float


@dataclass(frozen=True)
class Outlook:
    labelled: int
    typical: int
    """How many different texts the scores come from."""
    measured: list[Point]
    """With 95% intervals. It is empty if too few texts are typical, and otherwise ends with the present score."""
    trend: Trend | None = None
    leaves_some_out: bool = False
    """Some labelled texts are not scored on, since they may have been picked for being hard."""

    def at(self, labels: float) -> Point:
        """The forecast, with its 80% range. The likeliest outcome is never below the present score."""
        assert self.trend, "a forecast takes two measured points"
        trend, steps = self.trend, log(labels / self.measured[-1].labels, STEP)
        likely = trend.level + max(trend.rate, 0) * steps
        margin = _RANGE * sqrt(trend.level_variance + 2 * steps * trend.covariance + steps**2 * trend.rate_variance)
        value, low, high = (100 / (1 + exp(-log_odds)) for log_odds in (likely, likely - margin, likely + margin))
        now = self.measured[-1].value
        return Point(labels, max(value, now), low, max(high, now))

    def ahead(self) -> list[Point]:
        """The forecasts that the chart draws and the sentences quote, at round counts."""
        counts = {_rounded(count) for count in np.geomspace(self.labelled, FARTHEST * self.labelled, 60)}
        return [self.at(count) for count in sorted(counts) if count > self.labelled] if self.trend else []

    def needed(self, target: float) -> tuple[int | None, int | None, int | None]:
        """The labels in all that reach the target: at best, probably, and at worst. None is beyond the forecast."""
        ahead = self.ahead()
        best = next((int(point.labels) for point in ahead if point.high >= target), None)
        likely = next((int(point.labels) for point in ahead if point.value >= target), None)
        worst = next((int(point.labels) for point in ahead if point.low >= target), None)
        return best, likely, worst

    def score_sentence(self) -> str:
        if not self.measured:
            return (
                f"The accuracy cannot be told yet. That takes {FEWEST_FOR_A_SCORE} different labelled texts that were "
                f"not picked for being hard, and there are {self.typical}. {_FROM_SUGGESTIONS}"
            )
        now = self.measured[-1]
        if self.leaves_some_out:
            basis = f"{self.typical:,} of them, since the others may have been picked for being hard"
        else:
            basis = "all of them, so it holds for texts like those"
        return (
            f"With {self.labelled:,} labels, the accuracy is about {now.value:.0f}% (95% interval {now.low:.0f} to "
            f"{now.high:.0f}). This is cross-validated on {basis}."
        )

    def target_sentence(self, target: float) -> str:
        if self.measured and self.measured[-1].low >= target:
            return f"{target:g}% has been reached."
        if not self.trend:
            return (
                f"How many labels reach {target:g}% cannot be told yet. That takes {FEWEST_FOR_A_FORECAST} labelled "
                f"rows that were not picked for being hard, and there are {self.typical}. {_FROM_SUGGESTIONS}"
            )
        if self.measured[-1].value >= target and target < 100:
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
    count, shares = _distinct(corpus, typical), []
    if count >= FEWEST_FOR_A_FORECAST:
        shares.append(1 / STEP)
    if count >= FEWEST_FOR_A_SCORE:
        shares.append(1)
    return scored(corpus, [cross_validate(learner, corpus, share) for share in shares], typical)


def _distinct(corpus: Corpus, typical: Set[str]) -> int:
    return len({example.wording for example in corpus.labelled if example.content in typical})


def scored(corpus: Corpus, cross_validations: Sequence[HeldOut], typical: Set[str]) -> Outlook:
    """Near copies of a text are right or wrong together, so they count once."""
    outcomes = {}
    for held_out in cross_validations:
        pairs = zip(held_out.examples, held_out.right.tolist(), strict=True)
        by_wording = {example.wording: right for example, right in pairs if example.content in typical}
        outcomes[held_out.support_size] = list(by_wording.values())
    right = np.array(list(outcomes.values()), float)  # [cross-validations, texts]
    if not right.size:
        return Outlook(len(corpus.labelled), _distinct(corpus, typical) if not cross_validations else 1, [])
    accuracies = dict(zip(outcomes, (100 * right.mean(1)).tolist(), strict=True))
    outlook = from_scores(len(corpus.labelled), right.shape[1], accuracies, float((right[0] != right[-1]).mean()))
    return replace(outlook, leaves_some_out=not corpus.labelled_contents <= typical)


def from_scores(labelled: int, texts: int, accuracies: dict[float, float], changed: float) -> Outlook:
    """Takes one or two accuracies on the same texts, by their labels, and the share that only one of them got right."""
    measured = [_measured(labels, value, texts) for labels, value in sorted(accuracies.items())]
    return Outlook(labelled, texts, measured, _trend(*measured, texts=texts, changed=changed) if measured[1:] else None)


def _trend(*points: Point, texts: int, changed: float) -> Trend:
    """A normal prior on the rate, updated by the rise between two points. The level is the measured one."""
    (before, before_variance), (now, now_variance) = (_log_odds(point.value, texts) for point in points)
    steps = log(points[1].labels / points[0].labels, STEP)
    rise_noise = (changed + 1 / texts) * texts * before_variance * now_variance
    noise_shared = min(max((now_variance - before_variance + rise_noise) / 2, 0), sqrt(now_variance * rise_noise))
    surprise, surprise_variance = now - before - steps * USUAL_RATE, (steps * RATE_SPREAD) ** 2 + rise_noise
    rate_shared = steps * RATE_SPREAD**2
    return Trend(
        level=now,
        rate=USUAL_RATE + rate_shared / surprise_variance * surprise,
        level_variance=now_variance,
        rate_variance=RATE_SPREAD**2 - rate_shared**2 / surprise_variance + WOBBLE**2,
        covariance=noise_shared * rate_shared / surprise_variance,
    )


def _measured(labels: float, value: float, texts: int) -> Point:
    share = np.array(value / 100)
    low, high = wilson(share, 1.96**2 * share * (1 - share) / texts, np.array(texts))
    return Point(labels, value, 100 * float(low), 100 * float(high))


def _log_odds(accuracy: float, texts: int) -> tuple[float, float]:
    """With its variance. Half an unseen error and success are allowed for, since no error among a few proves little."""
    right, wrong = accuracy / 100 * texts + 0.5, (1 - accuracy / 100) * texts + 0.5
    return log(right / wrong), 1 / right + 1 / wrong


def _rounded(count: float) -> int:
    """Up to two significant digits."""
    unit = 10 ** max(floor(log10(count)) - 1, 0)
    return ceil(count / unit) * unit
