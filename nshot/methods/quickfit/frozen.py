"""All of QuickFit that leaves the encoder as it is: class directions, and a kernel regression on their errors."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from itertools import count, takewhile

import numpy as np
from scipy import linalg
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from threadpoolctl import threadpool_limits

from nshot.methods.quickfit import directions, neighbours
from nshot.methods.quickfit.directions import Directions
from nshot.methods.quickfit.neighbours import Neighbours
from nshot.methods.quickfit.views import NOISE, Scaling, Views, kernel, scaling_for, view_weights

MOST_LANDMARKS = 3000
"""A larger support set is compared with this many of its texts (Nyström's method), to keep the time linear."""
ROWS_AT_ONCE = 2048
MOST_TEXTS_FOR_ONE_THREAD = 5000
SHARPNESS = 1.4
"""Cosines become logits by one factor, at which a typical best score leads by this many times log(labels)."""
USUAL_TRUST = 0.4
"""What such logits usually need to be multiplied by, to be calibrated."""
FEW_SHOTS, SMOOTHING = 4, 2
"""For each shot that the classes lack of so many, on average, each class counts as having this many more texts."""
CORRECTION, CORRECTION_PER_LOG_LABEL = 5.0, 1.4
"""The regression's weight, in logits."""
HALF_CORRECTION_SHOTS = 3
"""It has half of that weight at this many shots, since it is noisy with few."""


@dataclass(frozen=True)
class FrozenModel:
    scaling: Scaling
    parts: list[Directions]
    biases: np.ndarray
    """Minus infinity for a label with neither a name nor a labelled text."""
    view_weights: np.ndarray
    landmarks: Views
    corrections: np.ndarray
    """[landmarks, labels]"""
    neighbours: Neighbours | None = None

    def logits(self, views: Views) -> np.ndarray:
        starts = range(0, len(views), ROWS_AT_ONCE)
        return np.concatenate([self.of_scaled(self.scaling.of(views[at : at + ROWS_AT_ONCE])) for at in starts])

    def of_scaled(self, texts: Views) -> np.ndarray:
        logits = self.biases + sum(part.scores(texts.vectors) for part in self.parts)
        logits += kernel(texts, self.landmarks, self.view_weights) @ self.corrections
        return self.neighbours.revised(texts, logits, self.view_weights) if self.neighbours else logits

    def arrays(self) -> dict[str, np.ndarray]:
        arrays = {
            **{f"scaling.{name}": array for name, array in vars(self.scaling).items()},
            **{f"part{n}.{name}": array for n, part in enumerate(self.parts) for name, array in vars(part).items()},
            **self.landmarks.arrays("landmarks"),
            "biases": self.biases,
            "view_weights": self.view_weights,
            "corrections": self.corrections,
        }
        if self.neighbours:
            arrays |= self.neighbours.texts.arrays("neighbours")
            arrays |= {"logits": self.neighbours.logits, "ngram_coefficients": self.neighbours.ngram_coefficients}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "FrozenModel":
        scaling = Scaling(*(arrays[f"scaling.{field.name}"] for field in fields(Scaling)))
        numbers = takewhile(lambda number: f"part{number}.centre" in arrays, count())
        parts = [Directions(*(arrays[f"part{n}.{field.name}"] for field in fields(Directions))) for n in numbers]
        landmarks = Views.from_arrays(arrays, "landmarks", len(scaling.ngrams))
        model = cls(scaling, parts, arrays["biases"], arrays["view_weights"], landmarks, arrays["corrections"])
        if "logits" not in arrays:
            return model
        texts = Views.from_arrays(arrays, "neighbours", len(scaling.ngrams))
        return replace(model, neighbours=Neighbours(texts, arrays["logits"], arrays["ngram_coefficients"]))


def fit(texts: Views, targets: np.ndarray, names: np.ndarray) -> tuple[FrozenModel, float]:
    """The first texts are those that `targets` labels. `names` is [labels, 3, width], with zeros for no name.

    It also gives the accuracy of the class directions on labelled texts that were left out.
    """
    # NumPy and SciPy each bring their own BLAS. On small matrices, their threads fight, and double the time.
    with threadpool_limits(1 if len(texts) <= MOST_TEXTS_FOR_ONE_THREAD else None, "blas"):
        return _fit(texts, targets, names)


def _fit(texts: Views, targets: np.ndarray, names: np.ndarray) -> tuple[FrozenModel, float]:
    labels, named = len(names), names.any(axis=(1, 2))
    counts = np.bincount(targets, minlength=labels)
    scaling = scaling_for(texts, names[named])
    texts = scaling.of(texts)
    support, unlabelled = texts[: len(targets)], texts[len(targets) :]
    centred_names = np.zeros_like(names)
    if named.any():
        scaled_names = scaling.of_vectors(names[named])
        centred_names[named] = scaled_names - scaled_names.mean(0)

    weights = view_weights(support, targets)
    fitted = directions.fit(support.vectors, targets, unlabelled.vectors, centred_names, weights)
    scores = np.concatenate([fitted.held_out[:ROWS_AT_ONCE], fitted.unlabelled])
    lead = directions.typical_lead(scores) if len(scores) else 0.3
    fitted = fitted.weighted(SHARPNESS * np.log(labels) / max(lead, 0.05))
    biases = directions.offsets(fitted, targets) + _log_priors(fitted.held_out, targets, counts, bool(named.any()))
    biases[~named & (counts == 0)] = -np.inf

    errors = -softmax(fitted.held_out + biases, axis=1)
    accuracy = float((errors.argmin(1) == targets).mean()) if len(targets) else 0.0
    errors[np.arange(len(targets)), targets] += 1
    landmarks, corrections = _regression(support, errors, weights)
    shots = len(targets) / labels
    corrections *= (CORRECTION + CORRECTION_PER_LOG_LABEL * np.log(labels)) * shots / (shots + HALF_CORRECTION_SHOTS)
    model = FrozenModel(scaling, fitted.parts, biases, weights, landmarks, corrections)
    few = labels <= neighbours.MOST_LABELS and len(targets) <= neighbours.MOST_SUPPORT
    if few and len(unlabelled) >= directions.FEWEST_UNLABELLED * labels and np.isfinite(biases).all():
        logits = model.of_scaled(texts)
        if not directions.one_dominates(logits[len(targets) :]):
            model = replace(model, neighbours=neighbours.fit(texts, logits, targets, weights))
    return model, accuracy


def _log_priors(held_out: np.ndarray, targets: np.ndarray, counts: np.ndarray, has_names: bool) -> np.ndarray:
    """Favours the classes that the support set has more of, and the more so the less its scores can be trusted."""
    smoothed = counts + 0.5
    if has_names:  # the first few labels fall on their classes by chance, and must not overrule the names
        smoothed += SMOOTHING * max(0, FEW_SHOTS - counts.mean())
    priors = np.log(smoothed / smoothed.mean()).astype(np.float32)
    if not priors.any():
        return priors
    scores, gold = held_out[:ROWS_AT_ONCE], targets[:ROWS_AT_ONCE]

    def loss(log_trust: float) -> float:
        log_probabilities = log_softmax(np.exp(log_trust) * scores + priors, axis=1)
        return (log_trust - np.log(USUAL_TRUST)) ** 2 - float(log_probabilities[np.arange(len(gold)), gold].sum())

    best = minimize_scalar(loss, bounds=(-2, 1), method="bounded", options={"xatol": 0.05})
    return priors / np.float32(np.exp(best.x))


def _regression(support: Views, errors: np.ndarray, weights: np.ndarray) -> tuple[Views, np.ndarray]:
    """Kernel ridge regression: the texts that new ones are compared with, and the coefficients of each."""
    if len(support) <= MOST_LANDMARKS:
        gram = kernel(support, support, weights) + NOISE * np.eye(len(support), dtype=np.float32)
        return support, linalg.cho_solve(linalg.cho_factor(gram), errors) if len(support) else errors

    # A text that the directions get wrong is likelier to be kept, since the corrections lie near such texts.
    chances = np.abs(errors).sum(1, dtype=float) + 0.1
    rows = np.random.default_rng(0).choice(len(support), MOST_LANDMARKS, replace=False, p=chances / chances.sum())
    landmarks = support[rows]
    gram = NOISE * (kernel(landmarks, landmarks, weights) + 0.05 * np.eye(len(rows)))
    explained = np.zeros((len(rows), errors.shape[1]))
    for start in range(0, len(support), ROWS_AT_ONCE):
        similarities = kernel(support[start : start + ROWS_AT_ONCE], landmarks, weights)
        gram += similarities.T @ similarities
        explained += similarities.T @ errors[start : start + ROWS_AT_ONCE]
    return landmarks, linalg.solve(gram, explained, assume_a="sym").astype(np.float32)
