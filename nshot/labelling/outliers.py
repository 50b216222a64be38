"""Finds the texts that fit no class: those farther from every class's mean than labelled texts usually are."""

from dataclasses import dataclass

import numpy as np
from sklearn.preprocessing import normalize

FALSE_ALARMS = 0.05
"""This share of the texts that do belong to a class is marked all the same."""
FEWEST_TEXTS = 20
"""With fewer labelled texts, nobody can say how far is unusual."""


@dataclass(frozen=True)
class ClassMeans:
    means: np.ndarray
    """[labels, width], of length 1. A class without labelled texts has zeros."""
    least_cosine: np.ndarray
    """[labels]. A text that is predicted as a class must be this near to some mean."""

    def are_far(self, vectors: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return (normalize(vectors) @ self.means.T).max(1) < self.least_cosine[predicted]


def class_means(vectors: np.ndarray, targets: np.ndarray, labels: int) -> ClassMeans | None:
    """Each labelled text is compared with the means as they would be without it."""
    counts = np.bincount(targets, minlength=labels)
    has_company = counts[targets] > 1
    if has_company.sum() < FEWEST_TEXTS:
        return None
    vectors = normalize(vectors)
    sums = np.zeros((labels, vectors.shape[1]), vectors.dtype)
    np.add.at(sums, targets, vectors)
    cosines = vectors @ normalize(sums).T
    cosines[np.arange(len(targets)), targets] = (vectors * normalize(sums[targets] - vectors)).sum(1)
    usual = np.quantile(cosines.max(1)[has_company], FALSE_ALARMS)
    # A class that is known by little more than its name has no mean that its texts would be near to.
    return ClassMeans(normalize(sums), np.where(counts > 1, usual, -1.0))
