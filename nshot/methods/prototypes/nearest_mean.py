"""The classifier itself. Predictions and episodic training share it."""

from collections.abc import Sequence

import torch

from nshot.example import Example


def class_means(vectors: torch.Tensor, support: Sequence[Example], labels: Sequence[str]) -> torch.Tensor:
    """[labels, width]. An unbalanced draw may miss a class, whose mean is then NaN."""
    numbers = {label: number for number, label in enumerate(labels)}
    classes = torch.tensor([numbers[example.label] for example in support])
    members = (torch.arange(len(labels))[:, None] == classes).to(vectors)  # [labels, support]
    return members @ vectors / members.sum(1, keepdim=True)


def log_probabilities(means: torch.Tensor, vectors: torch.Tensor) -> torch.Tensor:
    """A softmax over the negative squared distances to the class means: [vectors, labels]."""
    logits = 2 * vectors @ means.T - means.square().sum(1)  # a vector's own length cancels in the softmax
    return logits.masked_fill(means[:, 0].isnan(), -torch.inf).log_softmax(-1)
