"""Makes a predictor's probabilities honest: of the predictions at 0.8, about 80% should be right."""

import numpy as np
from scipy.optimize import brentq, minimize_scalar
from scipy.special import log_softmax, softmax

from nshot.labelling.held_out import HeldOut

QUANTILES = 400
USUAL_SPREAD = 0.5
"""Where a method has a usual sharpness, this is the deviation of its logarithm between tasks."""


def sharpness_for(held_out: HeldOut, usual: float | None) -> float:
    """The one number that log-probabilities are multiplied by (temperature scaling, Guo et al. 2017).

    As in Platt's scaling, the targets allow for one error that was not seen.
    """
    scores, gold = held_out.log_probabilities[held_out.was_taught], held_out.gold[held_out.was_taught]
    if not len(gold):
        return usual or 1.0
    possible = np.isfinite(scores)
    doubt = 1 / (len(gold) + 2)
    targets = np.where(possible, doubt / possible.sum(1, keepdims=True), 0)
    targets[np.arange(len(gold)), gold] += 1 - doubt

    def loss(log_sharpness: float) -> float:
        misfit = -(targets[possible] * log_softmax(np.exp(log_sharpness) * scores, axis=1)[possible]).sum()
        surprise = ((log_sharpness - np.log(usual)) / USUAL_SPREAD) ** 2 / 2 if usual else 0
        return float(misfit + surprise)

    return float(np.exp(minimize_scalar(loss, bounds=(-10, 8), method="bounded").x))


def probabilities(log_probabilities: np.ndarray, sharpness: float | np.ndarray) -> np.ndarray:
    return softmax(sharpness * log_probabilities.astype(float), axis=1)


def sharpness_matching(log_probabilities: np.ndarray, calibrated: np.ndarray) -> float:
    """The sharpness that makes these predictions as sure, on average, as the calibrated ones."""

    def gap(log_sharpness: float) -> float:
        return float(probabilities(log_probabilities, np.exp(log_sharpness)).max(1).mean() - calibrated.max(1).mean())

    lowest, highest = -10, 8
    if gap(lowest) * gap(highest) >= 0:
        return float(np.exp(highest if gap(highest) < 0 else lowest))
    return float(np.exp(brentq(gap, lowest, highest, xtol=1e-3)))


def usual_confidences(calibrated: np.ndarray) -> np.ndarray:
    """Sums up the probabilities of typical texts' predictions, as quantiles from the highest down."""
    if not len(calibrated):
        return np.zeros(0)
    return np.quantile(calibrated.max(1), 1 - (np.arange(QUANTILES) + 0.5) / QUANTILES)


def lowest_trusted(confidences: np.ndarray, accuracy: float) -> float:
    """The least probability down to which typical predictions are, taken together, right this share of the time."""
    accuracies = np.cumsum(confidences) / np.arange(1, len(confidences) + 1)
    trusted = confidences[accuracies >= accuracy]
    return min(float(trusted[-1]), accuracy) if len(trusted) else accuracy
