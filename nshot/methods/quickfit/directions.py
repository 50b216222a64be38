"""A direction for each class, from its name, its labelled texts and the unlabelled texts that seem to belong to it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.special import softmax

from nshot.methods.quickfit.views import unit

DIMENSIONS = (320, 128, 64)
"""How many principal components each of the encoder's views keeps."""
UPPER_LAYER_SHARE = 0.6
"""The two views of the upper layer count for less here than in the kernel."""
MOST_TEXTS_FOR_SPREAD = 8000

EXPECTED_AGREEMENT, AGREEMENT_DOUBT = 0.25, 0.1
"""The cosine between a text and the name of its class, before any labelled text is seen: its mean and deviation."""
NAME_DOUBT = 0.5
"""The variance of a name around the mean of its class, as a share of the variance between classes."""
NAMES_ALONE = 12.0
"""Scales the weight of the names' own scores, beside the directions that they share with the texts."""
FADING = 4.0
"""Those scores fade as the labelled texts tell more: to a half where their signal is a quarter of their noise."""

FEWEST_UNLABELLED = 5
"""With fewer texts than this for each label, they say too little about the classes."""
EVEN_SPREAD = 0.6
"""The guessed sizes of classes that are in truth equal vary by up to this share of their mean."""
ROUNDS = 4
"""Of guessing the unlabelled texts' classes, and fitting the directions again."""
GUESSES_WORTH = 32
"""All the unlabelled texts that are given to a class count as this many labelled ones."""
GUESS_SHARPNESS = 4.0
"""In a guess, a typical best logit leads the mean one by this many times log(labels)."""
SHRINKAGE = 7.0
"""Over the root of the number of labels, this many mean variances are added to each variance before whitening."""
DOMINANT = 0.25
"""A class dominates if its share of the unlabelled texts is this much above an equal one."""

OFFSET_GAIN = 2.0
"""At 1, the scores would treat the classes as equally likely. Beyond it, they favour the common ones."""
OFFSET_CAUTION = 0.7
"""A gap counts only as far as its square exceeds this share of what chance would give."""


@dataclass(frozen=True)
class Directions:
    """Scores a class by the cosine between a text and the class's direction, in a space of their own."""

    projection: np.ndarray
    """[3 * width, dimensions]"""
    centre: np.ndarray
    directions: np.ndarray
    """[labels, dimensions]. Their length is their weight beside other directions."""

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        return unit(_flat(vectors) @ self.projection - self.centre) @ self.directions.T


class Fitted(NamedTuple):
    parts: list[Directions]
    """Their scores add up."""
    held_out: np.ndarray
    """The scores of each labelled text, as if it had been left out: [support, labels]."""
    unlabelled: np.ndarray
    """The scores of the unlabelled texts."""

    def weighted(self, weight: float) -> "Fitted":
        parts = [Directions(p.projection, p.centre, np.float32(weight) * p.directions) for p in self.parts]
        return Fitted(parts, np.float32(weight) * self.held_out, np.float32(weight) * self.unlabelled)

    def plus(self, other: "Fitted") -> "Fitted":
        return Fitted([*self.parts, *other.parts], self.held_out + other.held_out, self.unlabelled + other.unlabelled)


class _Space:
    """The texts and the names, in the principal components of the encoder's views."""

    def __init__(
        self, support: np.ndarray, targets: np.ndarray, unlabelled: np.ndarray, names: np.ndarray, weights: np.ndarray
    ) -> None:
        blocks = _components(np.concatenate([names, unlabelled, support[:MOST_TEXTS_FOR_SPREAD]]), weights)
        self.basis, self.sentence_dimensions = linalg.block_diag(*blocks), blocks[0].shape[1]
        self.support, self.unlabelled, self.names = (_flat(own) @ self.basis for own in (support, unlabelled, names))
        self.targets, self.labels = targets, len(names)
        positions = np.arange(len(targets))
        members = sparse.csr_matrix(
            (np.ones(len(targets), np.float32), (targets, positions)), (len(names), len(targets))
        )
        self.sums = members @ self.support
        self.counts = np.bincount(targets, minlength=len(names)).astype(np.float32)

    def likeness_within_classes(self) -> float:
        """The mean cosine between the sentence vectors of two labelled texts of one class, or 0 with no such pair."""
        own, pairs = slice(self.sentence_dimensions), (self.counts * (self.counts - 1)).sum()
        squares = np.square(self.support[:, own]).sum()
        if not pairs or not squares:
            return 0.0
        return float((np.square(self.sums[:, own]).sum() - squares) / pairs / (squares / len(self.support)))

    def by_names(self) -> Fitted:
        """Compares sentence vectors alone, since the encoder was trained to make those agree."""
        own = slice(self.sentence_dimensions)
        directions = unit(self.names[:, own])
        part = Directions(self.basis[:, own], np.zeros(1, np.float32), directions)
        return Fitted([part], unit(self.support[:, own]) @ directions.T, unit(self.unlabelled[:, own]) @ directions.T)

    def by_means(self, name_worth: float, sums: np.ndarray, counts: np.ndarray, whitening: np.ndarray) -> Fitted:
        """Directions start from the middle of the classes. The middle of the texts would lie within a dominant one."""
        centre = (sums / (counts + 2)[:, None]).mean(0)
        totals = (np.float32(name_worth) * unit(self.names) + sums - counts[:, None] * centre) @ whitening
        support, unlabelled = ((own - centre) @ whitening for own in (self.support, self.unlabelled))
        held_out = unit(support) @ unit(totals).T
        without_itself = unit(totals[self.targets] - support)
        held_out[np.arange(len(support)), self.targets] = (unit(support) * without_itself).sum(1)
        part = Directions(self.basis @ whitening, centre @ whitening, unit(totals))
        return Fitted([part], held_out, unit(unlabelled) @ unit(totals).T)


def fit(
    support: np.ndarray, targets: np.ndarray, unlabelled: np.ndarray, names: np.ndarray, weights: np.ndarray
) -> Fitted:
    """Takes [texts, 3, width] for the support set, the unlabelled texts and the names, which may be zeros."""
    space = _Space(support, targets, unlabelled, names, weights)
    by_names = space.by_names()
    agreement = _agreement(by_names, targets)
    signal = max(space.likeness_within_classes(), agreement**2)
    name_worth = _name_worth(agreement, signal, space.labels)
    told_by_shots = space.counts.mean() * signal / max(1 - signal, 0.05)  # signal over noise, in a class's mean
    # With few classes, clusters of texts follow other things than the labels, so the first fit keeps a larger share.
    kept = 2 / (2 + space.labels)
    plain = np.eye(space.basis.shape[1], dtype=np.float32)
    first = space.by_means(name_worth, space.sums, space.counts, plain).plus(
        by_names.weighted(NAMES_ALONE * kept * agreement / (1 + FADING * told_by_shots))
    )
    if len(unlabelled) < FEWEST_UNLABELLED * space.labels:
        return first
    scores = first.unlabelled + offsets(first, targets)
    if one_dominates(scores):
        return first  # further rounds would hand more and more of the dominant class's texts to the others
    # Classes of about equal size are evened out. Where some are rare, those would only gather the others' texts.
    shares = _guesses(scores).mean(0)
    favour = np.clip(4 * (shares.std() / shares.mean() - EVEN_SPREAD), -1, 1)

    texts = np.concatenate([space.unlabelled, space.support])
    second_moment, fitted = texts.T @ texts / len(texts), first
    for _ in range(ROUNDS):
        guesses = _guesses(fitted.unlabelled)
        guesses *= (guesses.mean(0) + 1e-6) ** favour
        guesses /= guesses.sum(1, keepdims=True)
        guessed_sums, guessed_counts = guesses.T @ space.unlabelled, guesses.sum(0)
        whitening = _whitening(second_moment, space.sums + guessed_sums, space.counts + guessed_counts)
        worth = np.minimum(GUESSES_WORTH / (guessed_counts + 3), 1)
        sums, counts = space.sums + worth[:, None] * guessed_sums, space.counts + worth * guessed_counts
        fitted = space.by_means(name_worth, sums, counts, whitening).weighted(1 - kept).plus(first.weighted(kept))
    return fitted


def one_dominates(scores: np.ndarray) -> bool:
    return bool(_guesses(scores).mean(0).max() > 1 / scores.shape[1] + DOMINANT)


def offsets(fitted: Fitted, targets: np.ndarray) -> np.ndarray:
    """What to add to the scores, so that they favour a class as far as it is common among the unlabelled texts.

    That shows in the gap between their mean scores and those of a class-balanced support set. The gap is shrunk by the
    share that chance would explain (James and Stein).
    """
    labels = fitted.held_out.shape[1]
    counts = np.bincount(targets, minlength=labels)
    if len(fitted.unlabelled) < FEWEST_UNLABELLED * labels or not counts.all():
        return np.zeros(labels, np.float32)
    usual, weights = fitted.unlabelled.mean(0), 1 / (labels * counts[targets])
    gap = usual - weights @ fitted.held_out
    gap -= gap.mean()
    spread = (fitted.unlabelled - fitted.unlabelled.mean(1, keepdims=True)).var(0).sum()
    by_chance = OFFSET_CAUTION * spread * (np.square(weights).sum() + 1 / len(fitted.unlabelled))
    real = max(0.0, 1 - by_chance / max(np.square(gap).sum(), 1e-12))
    return (OFFSET_GAIN * real * gap - usual).astype(np.float32)


def _agreement(by_names: Fitted, targets: np.ndarray) -> float:
    """How near a text is to the name of its class. Names that mislead get 0."""
    cosines = np.concatenate([by_names.held_out[:MOST_TEXTS_FOR_SPREAD], by_names.unlabelled])
    variance = max(float(cosines.var()), 1e-4) if len(cosines) else 1.0
    seen = by_names.held_out[np.arange(len(targets)), targets]
    precision = len(seen) / variance + 1 / AGREEMENT_DOUBT**2
    return float(np.clip((seen.sum() / variance + EXPECTED_AGREEMENT / AGREEMENT_DOUBT**2) / precision, 0, 0.9))


def _name_worth(agreement: float, signal: float, labels: int) -> float:
    """How many labelled texts a name is worth: the variance of a text over that of the name, around the class's mean.

    Few classes explain little of what texts say, so there one text tells little, and a name is worth more. It is worth
    less where the texts of a class have much in common, the `signal`, that its name lacks.
    """
    name_variance = max(NAME_DOUBT * (agreement**2 + labels / (labels + 60) / 4), signal - agreement**2)
    text_variance = max(1 - agreement**2 - name_variance, 0.3)
    return agreement * text_variance / name_variance + 1e-4


def typical_lead(scores: np.ndarray) -> float:
    """How far a text's best score lies above its mean score, on average."""
    return float((scores.max(1) - scores.mean(1)).mean())


def _guesses(scores: np.ndarray) -> np.ndarray:
    """Soft labels, equally sharp whatever the scale of the scores."""
    lead = max(typical_lead(scores), 1e-6)
    return softmax(scores * np.float32(GUESS_SHARPNESS * np.log(scores.shape[1]) / lead), axis=1)


def _whitening(second_moment: np.ndarray, sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Shortens the directions in which texts of one class differ, as linear discriminant analysis does."""
    within = second_moment - sums.T @ (sums / np.maximum(counts, 1e-6)[:, None]) / counts.sum()
    identity = np.eye(len(within), dtype=np.float32)
    shrinkage = np.float32(SHRINKAGE / np.sqrt(len(counts)) * within.diagonal().mean() + 1e-6)
    return linalg.solve_triangular(linalg.cholesky(within + shrinkage * identity), identity)


def _components(vectors: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
    """The principal components of each view, scaled by its weight."""
    shares = weights[:3] * np.array([1, UPPER_LAYER_SHARE, UPPER_LAYER_SHARE], np.float32)
    blocks = []
    for view, (share, count) in enumerate(zip(shares / shares.sum(), DIMENSIONS, strict=True)):
        _, components = linalg.eigh(vectors[:, view].T @ vectors[:, view], driver="evd")
        blocks.append(np.sqrt(share) * components[:, -min(count, len(vectors)) :])
    return blocks


def _flat(vectors: np.ndarray) -> np.ndarray:
    return vectors.reshape(len(vectors), vectors.shape[1] * vectors.shape[2])
