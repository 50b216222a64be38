"""Cross-validation: each labelled text is predicted by a fit that has seen neither it nor a near copy."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from nshot import progress
from nshot.example import Example
from nshot.labelling.corpus import Corpus
from nshot.methods.learner import Learner, label_scores
from nshot.tasks.own.data import FOLDS, fold_numbers
from nshot.tasks.support import shuffled


@dataclass(frozen=True)
class HeldOut:
    examples: list[Example]
    log_probabilities: np.ndarray
    """[examples, labels]"""
    gold: np.ndarray
    """The number of each example's label."""
    was_taught: np.ndarray
    """Whether the fit had another example of that label."""
    support_size: float
    """How many labelled texts a fit had, on average."""

    @property
    def right(self) -> np.ndarray:
        return self.log_probabilities.argmax(1) == self.gold


def cross_validate(learner: Learner, corpus: Corpus, share: float = 1.0) -> HeldOut:
    """Each fit learns from this share of the other folds."""
    labelled, labels = corpus.labelled, corpus.labels
    numbers, folds = {label: number for number, label in enumerate(labels)}, fold_numbers(labelled)
    examples: list[Example] = []
    scores, was_taught, sizes = [np.zeros((0, len(labels)))], [], []
    with progress.steps("Cross-validating", FOLDS, "folds") as advance:
        for fold in range(FOLDS):
            progress.pause()
            held = [example for example, own in zip(labelled, folds, strict=True) if own == fold]
            rest = [example for example, own in zip(labelled, folds, strict=True) if own != fold]
            rest = shuffled(rest, f"fold {fold}")[: ceil(share * len(rest))]
            if held and rest:
                predictor = learner.fit(rest, labels, corpus.pool, seed=0)
                scores.append(label_scores(predictor, [example.unanswered() for example in held]).log_probabilities)
                taught = {example.label for example in rest}
                was_taught += [example.label in taught for example in held]
                examples += held
                sizes.append(len(rest))
            advance(1)
    gold = np.array([numbers[example.label] for example in examples], int)
    return HeldOut(examples, np.concatenate(scores), gold, np.array(was_taught, bool), sum(sizes) / max(len(sizes), 1))
