"""Few-shot adaptation of a classifier, by tuning the attention of its encoder's top layer. The head stays as it is.

A fine-tuned encoder's vectors hold little but its verdict, so a new head has little to work with. The attention can
still learn which words to read.
"""

import copy
import random
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from math import ceil, sqrt

import torch

from nshot.example import Example
from nshot.methods.transfer.heads import TextClassifier
from nshot.models import hardware, training
from nshot.models.encoder import Encoder
from nshot.models.settings import Hyperparameters, Pooling

FEWEST_SHOTS = 2
GOOD_ENOUGH, FEW_MISTAKES = 0.75, 30
"""From this accuracy on the support set, so few mistakes teach too little to outweigh the noise of adapting."""
LEARNING_RATE, TEXTS_PER_STEP = 5e-4, 12
STEPS_PER_ROOT = 2.3
"""The steps grow with the square root of the support set's size: 16 for 48 texts."""


def has_enough(support: Sequence[Example], labels: Sequence[str]) -> bool:
    return len(support) >= FEWEST_SHOTS * len(labels)


def step_count(support_size: int) -> int:
    return ceil(STEPS_PER_ROOT * sqrt(support_size))


@torch.no_grad()
def is_good_enough(head: TextClassifier, vectors: torch.Tensor, support: Sequence[Example]) -> bool:
    answers = head.predict(vectors.to(hardware.device()), support).log_probabilities.argmax(1)
    mistakes = int((answers != head.targets(support)).sum())
    return mistakes <= min(FEW_MISTAKES, (1 - GOOD_ENOUGH) * len(support))


def head_for_tuning(head: TextClassifier, support: Sequence[Example], source: Sequence[Example]) -> TextClassifier:
    """A frozen copy. Equally many shots of each class say nothing of how common the classes are.

    Yet a model would learn from them that all are equally common, and guess so wherever it cannot read a text. So the
    copy divides its odds by the source's class sizes, and tuning then keeps those in the model (Menon et al. 2021).
    """
    frozen = copy.deepcopy(head).requires_grad_(False)
    shots, sizes = (Counter(example.label for example in examples) for examples in (support, source))
    if len({shots[label] for label in head.labels}) == 1:
        log_sizes = torch.tensor([sizes[label] + 1.0 for label in head.labels]).log()
        frozen.linear.bias.data -= (log_sizes - log_sizes.mean()).to(frozen.linear.bias)  # small logits round better
    return frozen


def tune(
    encoder: Encoder, head: TextClassifier, support: Sequence[Example], language: str, pooling: Pooling, seed: int
) -> None:
    batches = training.endless_batches(len(support), TEXTS_PER_STEP, random.Random(seed))
    steps = list(islice(batches, step_count(len(support))))
    settings = Hyperparameters(learning_rate=LEARNING_RATE, epochs=1, pooling=pooling, seed=seed)
    training.train(encoder, head, support, language, settings, steps=steps)
