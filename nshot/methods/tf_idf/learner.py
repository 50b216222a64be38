"""Fits a logistic regression on n-grams. The vocabulary and its weights come from the support set alone."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sklearn
from scipy.special import log_softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from nshot.example import Example
from nshot.methods.learner import Learner, Learnt, Predictor, Setup, Unlabelled
from nshot.methods.ngrams import NGrams
from nshot.methods.tf_idf.method import Options
from nshot.metrics.predictions import LabelScores

MOST_FEATURES, MOST_WEIGHTS = 50_000, 1_000_000
"""The commonest n-grams are kept, and with many classes fewer, since the optimiser holds many copies of the weights."""


@dataclass
class Regression(Predictor):
    setup: Setup[Options]
    ngrams: NGrams
    labels: tuple[str, ...]
    features: np.ndarray
    """The hashes of the n-grams that it uses."""
    idf: np.ndarray
    weights: np.ndarray
    """[labels, features]"""
    biases: np.ndarray
    """Minus infinity for a label that the support set lacked."""

    def predict(self, inputs: Sequence[Example]) -> LabelScores:
        weighting = TfidfTransformer(sublinear_tf=True)
        weighting.idf_ = self.idf
        logits = weighting.transform(self.ngrams.of(inputs)[:, self.features]) @ self.weights.T + self.biases
        return LabelScores(self.labels, log_softmax(logits, axis=1), environment={"scikit-learn": sklearn.__version__})

    def learnt(self) -> Learnt:
        return Learnt(self.labels, {name: getattr(self, name) for name in ("features", "idf", "weights", "biases")})


class TfIdfLearner(Learner[Options]):
    def fit(self, support: Sequence[Example], labels: Sequence[str], unlabelled: Unlabelled, seed: int) -> Regression:
        numbers = {label: number for number, label in enumerate(labels)}
        targets = [numbers[example.label] for example in support]
        classes, counts = sorted(set(targets)), self._ngrams.of(support)
        present, texts = np.unique(counts.indices, return_counts=True)
        most = min(MOST_FEATURES, MOST_WEIGHTS // len(classes))
        features = np.sort(present[np.argsort(-texts, kind="stable")[:most]])
        weighting = TfidfTransformer(sublinear_tf=True).fit(counts[:, features])

        weights, biases = np.zeros((len(labels), len(features))), np.full(len(labels), -np.inf)
        biases[classes] = 0
        if len(classes) > 1:
            # A weight on every text is the same as `C`, which scikit-learn deprecates from version 1.10.
            model, text_weights = LogisticRegression(), np.full(len(targets), self.setup.options.inverse_penalty)
            with warnings.catch_warnings(), threadpool_limits(1, "blas"):  # on short vectors, threads triple the time
                warnings.simplefilter("ignore", ConvergenceWarning)
                warnings.filterwarnings("ignore", "The number of unique classes")  # as it is with one shot
                model.fit(weighting.transform(counts[:, features]), targets, text_weights)
            fitted = classes[-len(model.coef_) :]  # of two classes, scikit-learn weighs only the second
            weights[fitted], biases[fitted] = model.coef_, model.intercept_
        return Regression(self.setup, self._ngrams, tuple(labels), features, weighting.idf_, weights, biases)

    def restore(self, learnt: Learnt) -> Regression:
        return Regression(self.setup, self._ngrams, learnt.labels, **learnt.arrays)

    @cached_property
    def _ngrams(self) -> NGrams:
        upcoming = self.setup.upcoming
        return NGrams(self.setup.options.shortest, self.setup.options.longest, [*upcoming.support, *upcoming.inputs])
