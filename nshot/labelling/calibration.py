"""Makes a predictor's probabilities honest: of the predictions at 0.8, about 80% should be right."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from nshot import progress
from nshot.example import Example
from nshot.methods.learner import Learner, Predictor, Unlabelled, label_scores
from nshot.metrics.predictions import LabelScores
from nshot.tasks.own.data import FOLDS, fold_numbers, with_ids


@dataclass(frozen=True)
class Calibrated:
    """A predictor whose log-probabilities are multiplied by one number (temperature scaling, Guo et al. 2017)."""

    predictor: Predictor
    sharpness: float
    held_out: int
    """How many held-out predictions the sharpness was chosen on. With none, it is 1."""

    def predict(self, inputs: Sequence[Example]) -> LabelScores:
        scores = label_scores(self.predictor, inputs)
        return replace(scores, log_probabilities=log_softmax(self.sharpness * scores.log_probabilities, axis=1))


def fit_calibrated(
    learner: Learner, support: Sequence[Example], unlabelled: Unlabelled, for_folds: Learner | None = None
) -> Calibrated:
    """Fits on the whole support set, and takes the sharpness from cross-validating this learner, or a quicker one."""
    support = with_ids(support)
    labels, folds = sorted({example.label for example in support}), fold_numbers(support)
    scores, gold = [], []
    for fold in range(FOLDS):
        progress.pause()
        rest = [example for example, own in zip(support, folds, strict=True) if own != fold]
        known = {example.label for example in rest}
        if held := [e for e, own in zip(support, folds, strict=True) if own == fold and e.label in known]:
            predictor = (for_folds or learner).fit(rest, labels, unlabelled, seed=0)
            scores.append(label_scores(predictor, [example.unanswered() for example in held]).log_probabilities)
            gold += [labels.index(example.label) for example in held]
    sharpness = _sharpness(np.concatenate(scores), np.array(gold)) if gold else 1.0
    progress.pause()
    return Calibrated(learner.fit(support, labels, unlabelled, seed=0), sharpness, len(gold))


def _sharpness(scores: np.ndarray, gold: np.ndarray) -> float:
    """As in Platt's scaling, the targets allow for one error that was not seen."""
    possible = np.isfinite(scores)
    doubt = 1 / (len(gold) + 2)
    targets = np.where(possible, doubt / possible.sum(1, keepdims=True), 0)
    targets[np.arange(len(gold)), gold] += 1 - doubt

    def loss(log_sharpness: float) -> float:
        return float(-(targets[possible] * log_softmax(np.exp(log_sharpness) * scores, axis=1)[possible]).sum())

    return float(np.exp(minimize_scalar(loss, bounds=(-10, 8), method="bounded").x))
