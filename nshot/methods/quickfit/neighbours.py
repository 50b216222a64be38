"""Second opinions from the unlabelled texts: what a text's neighbours were taken for, and what its n-grams suggest."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg
from scipy.special import softmax

from nshot.methods.quickfit.views import Views

MOST_LABELS, MOST_SUPPORT = 20, 1000
"""With more classes, each has too few texts to learn its words from. With more labelled texts, those teach them."""
NEIGHBOURS, NEIGHBOURS_WEIGHT = 10, 0.5
"""The mean logits of this many nearest texts count half as much as a text's own."""
GUESS_SHARPNESS = 2.0
"""The logits are multiplied by this before the regression learns from them."""
NGRAM_WEIGHT = 5.0
"""In logits."""
PENALTY_FOR_LABELLED, PENALTY_FOR_GUESSED = 0.5, 1.5
NGRAM_VIEW = 3


@dataclass(frozen=True)
class Neighbours:
    texts: Views
    logits: np.ndarray
    """[texts, labels]"""
    ngram_coefficients: np.ndarray
    """[texts, labels]"""

    def revised(self, texts: Views, logits: np.ndarray, view_weights: np.ndarray) -> np.ndarray:
        cosines = [texts.similarities(self.texts, view) for view in range(len(view_weights))]
        overall = sum(weight * own for weight, own in zip(view_weights, cosines, strict=True))
        count = min(NEIGHBOURS, len(self.texts))
        nearest = np.argpartition(overall, -count, axis=1)[:, -count:]
        votes = np.square(np.take_along_axis(overall, nearest, 1).clip(1e-3))
        theirs = np.einsum("tn,tnl->tl", votes / votes.sum(1, keepdims=True), self.logits[nearest])
        mixed = (logits + NEIGHBOURS_WEIGHT * theirs) / (1 + NEIGHBOURS_WEIGHT)
        return mixed + cosines[NGRAM_VIEW] @ self.ngram_coefficients


def fit(texts: Views, logits: np.ndarray, targets: np.ndarray, view_weights: np.ndarray) -> Neighbours:
    """The first texts are those that `targets` labels.

    The encoder labels the others, and a regression on n-grams learns from those guesses. It pools all the texts that
    share a word, so it gets some right that the encoder got wrong.
    """
    neighbours = Neighbours(texts, logits, np.zeros_like(logits))
    guesses = softmax(GUESS_SHARPNESS * neighbours.revised(texts, logits, view_weights), axis=1)
    guesses[: len(targets)] = np.eye(logits.shape[1])[targets]
    penalties = np.where(np.arange(len(texts)) < len(targets), PENALTY_FOR_LABELLED, PENALTY_FOR_GUESSED)
    gram = texts.similarities(texts, NGRAM_VIEW) + np.diag(penalties.astype(np.float32))
    coefficients = linalg.cho_solve(linalg.cho_factor(gram), guesses - guesses.mean(0))
    return replace(neighbours, ngram_coefficients=NGRAM_WEIGHT * coefficients)
