"""The classifier itself. Scoring and episodic training share it."""

from collections.abc import Sequence

import torch

from nshot.tasks import Example


def log_probabilities(
    support_vectors: torch.Tensor, support: Sequence[Example], query_vectors: torch.Tensor, labels: Sequence[str]
) -> torch.Tensor:
    """A softmax over the negative squared distances to the class means: [queries, labels]."""
    numbers = {label: number for number, label in enumerate(labels)}
    classes = torch.tensor([numbers[example.label] for example in support])
    members = (torch.arange(len(labels))[:, None] == classes).to(support_vectors)  # [labels, support]
    counts = members.sum(1)
    means = members @ support_vectors / counts.clamp(min=1)[:, None]  # [labels, width]
    logits = 2 * query_vectors @ means.T - means.square().sum(1)  # a query's own length cancels in the softmax
    return logits.masked_fill(counts == 0, -torch.inf).log_softmax(-1)  # an unbalanced draw may miss a class
