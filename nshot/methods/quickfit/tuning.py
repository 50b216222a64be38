"""Tunes the attention of an encoder's upper half, so that it reads the words that the task turns on."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np
import torch
from torch import nn

from nshot.example import Example
from nshot.methods.quickfit.views import unit
from nshot.models import hardware, training
from nshot.models.encoder import Encoder
from nshot.models.settings import Hyperparameters
from nshot.models.vector_cache import VectorCache

MOST_LABELS, FEWEST_SHOTS, MOST_TEXTS = 20, 2, 2048
GOOD_ENOUGH = 0.75
"""From this accuracy on left-out texts, the encoder's vectors suit the task as they are."""
LEARNING_RATE = 4e-4
TEXTS_PER_STEP, NAMES_PER_STEP = 13, 3
STEPS_PER_ROOT, MOST_STEPS = 4.3, 120
"""The steps grow with the square root of the support set's size: 30 for 48 texts."""
COSINE_SCALE = 10


def share(shots: float) -> float:
    """The tuned encoder's weight in the final logits. The frozen model has the rest."""
    return 0.75 * shots / (shots + 2)


def step_count(support_size: int) -> int:
    return min(round(STEPS_PER_ROOT * sqrt(support_size)), MOST_STEPS)


def may_help(labels: int, support_size: int, frozen_accuracy: float) -> bool:
    """A brief tuning sees too little of many classes, or of many texts, to add to the frozen model."""
    sized = labels <= MOST_LABELS and FEWEST_SHOTS * labels <= support_size <= MOST_TEXTS
    return sized and frozen_accuracy < GOOD_ENOUGH


class TowardsDirections(nn.Module):
    """The head is fixed, so all that is learnt goes into the encoder."""

    def __init__(self, labels: Sequence[str], centre: np.ndarray, directions: np.ndarray) -> None:
        super().__init__()
        self._numbers = {label: number for number, label in enumerate(labels)}
        self._centre, self._directions = (torch.from_numpy(own).to(hardware.device()) for own in (centre, directions))

    def loss(self, vectors: torch.Tensor, examples: Sequence[Example]) -> torch.Tensor:
        width = vectors.shape[1]
        centred = nn.functional.normalize(nn.functional.normalize(vectors) - self._centre[:width])
        targets = torch.tensor([self._numbers[example.label] for example in examples], device=vectors.device)
        logits = COSINE_SCALE * centred @ self._directions[:, :width].T
        return nn.functional.cross_entropy(logits.float(), targets, reduction="sum")


@dataclass
class TunedModel:
    vectors: VectorCache
    weights: dict[str, np.ndarray]
    """The encoder's weights that have changed."""
    centre: np.ndarray
    directions: np.ndarray
    biases: np.ndarray

    def logits(self, inputs: Sequence[Example]) -> np.ndarray:
        vectors = unit(self.vectors.stacked(inputs).numpy())
        width = vectors.shape[1]  # the views are padded to one width, which may be more than the sentence vector's
        return unit(vectors - self.centre[:width]) @ self.directions[:, :width].T + self.biases

    def match(self, texts: Sequence[Example], frozen_logits: np.ndarray) -> None:
        """Gives its logits on these texts the mean and the spread of the frozen model's, so that they can be mixed."""
        ours, theirs = (own - own.mean(1, keepdims=True) for own in (self.logits(texts), frozen_logits))
        scale = (theirs - theirs.mean(0)).std() / max((ours - ours.mean(0)).std(), 1e-6)
        self.directions, self.biases = scale * self.directions, theirs.mean(0) - scale * ours.mean(0)


def train(
    encoder: Encoder,
    objective: TowardsDirections,
    support: Sequence[Example],
    names: Sequence[Example],
    language: str,
    seed: int,
) -> None:
    """Each step has the support set's next texts, and a few sentences that name a label."""
    generator, steps = random.Random(seed), []
    batches = training.endless_batches(len(support), TEXTS_PER_STEP, generator)
    for _ in range(step_count(len(support))):
        batch = next(batches)
        named = generator.sample(range(len(support), len(support) + len(names)), min(NAMES_PER_STEP, len(names)))
        steps.append(batch + named)
    settings = Hyperparameters(learning_rate=LEARNING_RATE, epochs=1, pooling="mean", seed=seed)
    training.train(encoder, objective, [*support, *names], language, settings, steps=steps)
