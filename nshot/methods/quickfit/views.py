"""Four views of a text, and how much each counts when texts are compared.

Three views are the encoder's: its sentence vector, the mean of an upper layer, and the opening words in that layer. The
fourth is the text's character n-grams. The support set decides their weights.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from scipy.special import softmax

USUAL_WEIGHTS = np.array([0.45, 0.3, 0.08, 0.17], np.float32)
OWN_SHARES = (0.5, 0.85)
"""Besides the usual weights, each view is tried with these shares of the whole."""
MOST_TEXTS_TO_WEIGH = 256
MOST_EVIDENCE = 8
"""The classes' targets are not independent, so together they count as no more than this many observations."""
FEW_CLASSES = 16
NOISE = 0.4
"""The penalty of the kernel regression, for a kernel that is 1 between a text and itself."""
DENSE_SPEED = 400
"""A dense product does about this many multiplications in the time of one sparse one."""
_SPARSE_PARTS = ("data", "indices", "indptr")


@dataclass(frozen=True)
class Views:
    vectors: np.ndarray
    """[texts, 3, width]"""
    ngrams: sparse.csr_matrix
    """[texts, n-grams]"""

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: slice | np.ndarray) -> "Views":
        return Views(self.vectors[rows], self.ngrams[rows])

    def similarities(self, other: "Views", view: int) -> np.ndarray:
        """The cosines in one view: [texts, other texts]."""
        if view < self.vectors.shape[1]:
            return self.vectors[:, view] @ other.vectors[:, view].T
        return _products(self.ngrams, other.ngrams)

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        return {name: self.vectors} | {f"{name}.{part}": getattr(self.ngrams, part) for part in _SPARSE_PARTS}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], name: str, ngrams: int) -> "Views":
        parts = tuple(arrays[f"{name}.{part}"] for part in _SPARSE_PARTS)
        return cls(arrays[name], sparse.csr_matrix(parts, (len(arrays[name]), ngrams)))


def _products(rows: sparse.csr_matrix, others: sparse.csr_matrix) -> np.ndarray:
    """rows @ others.T. The few common n-grams make most of the work, which a dense product does much faster."""
    ours, theirs = (np.bincount(own.indices, minlength=rows.shape[1]) for own in (rows, others))
    is_common = ours * theirs * DENSE_SPEED > rows.shape[0] * others.shape[0]
    common, rare = np.flatnonzero(is_common), np.flatnonzero(~is_common & (ours * theirs > 0))
    return rows[:, common].toarray() @ others[:, common].toarray().T + (rows[:, rare] @ others[:, rare].T).toarray()


@dataclass(frozen=True)
class Scaling:
    """Takes out what all the texts have in common, and gives each view the length 1."""

    centre: np.ndarray
    """[3, width]"""
    ngrams: np.ndarray
    """The hashes of the n-grams that are used."""
    idf: np.ndarray

    def of_vectors(self, vectors: np.ndarray) -> np.ndarray:
        return unit(unit(vectors) - self.centre)

    def of(self, views: Views) -> Views:
        counts = views.ngrams[:, self.ngrams]
        counts.data = (1 + np.log(counts.data)) * self.idf[counts.indices]
        lengths = np.sqrt(np.asarray(counts.power(2).sum(1)).ravel())
        counts.data /= np.repeat(lengths, np.diff(counts.indptr))
        return Views(self.of_vectors(views.vectors), counts.astype(np.float32))


def scaling_for(texts: Views, names: np.ndarray) -> Scaling:
    """The names count as two more texts, so that there is a centre even without any text."""
    total, count = unit(texts.vectors).sum(0), len(texts)
    if len(names):
        total, count = total + 2 * unit(names).mean(0), count + 2
    texts_with = np.bincount(texts.ngrams.indices, minlength=1)
    ngrams = np.flatnonzero(texts_with) if texts.ngrams.nnz else np.zeros(1, int)
    return Scaling(total / count, ngrams, (1 + np.log((1 + len(texts)) / (1 + texts_with[ngrams]))).astype(np.float32))


def unit(vectors: np.ndarray) -> np.ndarray:
    """A vector of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("...w,...w->...", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-6)[..., None]


def kernel(texts: Views, others: Views, weights: np.ndarray) -> np.ndarray:
    cosines = np.zeros((len(texts), len(others)), np.float32)
    for view, weight in enumerate(weights):
        cosines += weight * texts.similarities(others, view)
    return _bent(cosines)


def _bent(cosines: np.ndarray) -> np.ndarray:
    """Close texts count for more than in proportion to their cosine."""
    return np.expm1(cosines) / np.float32(np.expm1(1))


def view_weights(support: Views, targets: np.ndarray) -> np.ndarray:
    """Averages a few sets of weights, each by how likely it makes the labels under a Gaussian process."""
    if not len(targets):
        return USUAL_WEIGHTS
    rows = _from_few_classes(targets)
    classes, numbers = np.unique(targets[rows], return_inverse=True)
    if len(classes) < 2 or len(rows) == len(classes):  # no two texts share a class, so nothing tells the views apart
        return USUAL_WEIGHTS
    sample, wanted = support[rows], np.eye(len(classes))[numbers]
    wanted -= wanted.mean(0)
    cosines = np.stack([sample.similarities(sample, view) for view in range(len(USUAL_WEIGHTS))])
    tried = [share * own + (1 - share) * USUAL_WEIGHTS for share in OWN_SHARES for own in np.eye(len(USUAL_WEIGHTS))]
    candidates, prior = np.array([USUAL_WEIGHTS, *tried]), np.log([len(tried), *[1] * len(tried)])

    def log_likelihood(weights: np.ndarray) -> float:
        lower = linalg.cholesky(_bent(np.tensordot(weights, cosines, 1)) + NOISE * np.eye(len(rows)), lower=True)
        misfit = np.square(linalg.solve_triangular(lower, wanted, lower=True)).sum()
        return -len(rows) / 2 * np.log(misfit) - np.log(lower.diagonal()).sum()

    evidence = min(len(classes) - 1, MOST_EVIDENCE) * np.array(list(map(log_likelihood, candidates)))
    # With many classes the likelihood favours the view that tells topics apart, but near classes need a mixture.
    trust = min(1, FEW_CLASSES / len(np.unique(targets)))
    return (trust * softmax(prior + evidence) @ candidates + (1 - trust) * USUAL_WEIGHTS).astype(np.float32)


def _from_few_classes(targets: np.ndarray) -> np.ndarray:
    """A sample in which the classes keep several texts each, since only those show what a class has in common."""
    each = max(8, MOST_TEXTS_TO_WEIGH // len(np.unique(targets)))
    rows: list[int] = []
    for label in dict.fromkeys(targets.tolist()):
        rows += np.flatnonzero(targets == label)[:each].tolist()
        if len(rows) >= MOST_TEXTS_TO_WEIGH:
            break
    return np.array(rows, int)
