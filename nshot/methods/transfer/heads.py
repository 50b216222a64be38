"""The small network on top of the encoder, for classification and tagging."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import islice

import torch
from torch import nn

from nshot.example import Example
from nshot.metrics.predictions import Entities, LabelScores, Predictions, Tags
from nshot.metrics.spans import spans, tags_of


class Head(nn.Module, ABC):
    """`vectors` holds the encoder's rows for each example in turn: one per text, or one per word."""

    def __init__(self, labels: Sequence[str]) -> None:
        super().__init__()
        self.labels = tuple(labels)
        """What each output stands for."""
        self.task_labels = self.labels
        """The task's own labels, from which the head can be made again."""
        self.index = {label: number for number, label in enumerate(labels)}

    @abstractmethod
    def loss(self, vectors: torch.Tensor, examples: Sequence[Example]) -> torch.Tensor:
        """Summed over the rows."""

    @abstractmethod
    def predict(self, vectors: torch.Tensor, inputs: Sequence[Example]) -> Predictions: ...


class LinearHead(Head):
    def __init__(self, width: int, labels: Sequence[str]) -> None:
        super().__init__(labels)
        self.dropout = nn.Dropout(0.1)
        self.linear = nn.Linear(width, len(labels))
        nn.init.normal_(self.linear.weight, std=0.02)
        nn.init.zeros_(self.linear.bias)

    @abstractmethod
    def gold(self, example: Example) -> Sequence[str]:
        """The right label for each of the example's rows."""

    def targets(self, examples: Sequence[Example]) -> list[int]:
        return [self.index[label] for example in examples for label in self.gold(example)]

    def loss(self, vectors: torch.Tensor, examples: Sequence[Example]) -> torch.Tensor:
        targets = torch.tensor(self.targets(examples), device=vectors.device)
        return nn.functional.cross_entropy(self.linear(self.dropout(vectors)), targets, reduction="sum")


class TextClassifier(LinearHead):
    def narrowed(self, labels: Sequence[str]) -> "TextClassifier":
        """A copy that chooses among these labels alone."""
        rows, head = [self.index[label] for label in labels], TextClassifier(self.linear.in_features, labels)
        head.linear.load_state_dict({name: weights[rows] for name, weights in self.linear.state_dict().items()})
        return head.to(self.linear.weight.device).eval()

    def gold(self, example: Example) -> Sequence[str]:
        return [example.label]

    def predict(self, vectors: torch.Tensor, inputs: Sequence[Example]) -> LabelScores:
        return LabelScores(self.labels, self.linear(vectors).log_softmax(-1).cpu().numpy())


class Tagger(LinearHead):
    def gold(self, example: Example) -> Sequence[str]:
        return example.tags

    def predict(self, vectors: torch.Tensor, inputs: Sequence[Example]) -> Tags:
        best = map(self.labels.__getitem__, self.linear(vectors).argmax(-1).tolist())
        return Tags([tuple(islice(best, len(sentence.words))) for sentence in inputs])


class EntityTagger(Tagger):
    def __init__(self, width: int, types: Sequence[str]) -> None:
        super().__init__(width, ["O", *(f"{prefix}-{name}" for name in types for prefix in "BI")])
        self.task_labels = tuple(types)

    def gold(self, example: Example) -> Sequence[str]:
        """An entity type that the training data lacks is read as O."""
        return [tag if tag in self.index else "O" for tag in example.tags]

    def predict(self, vectors: torch.Tensor, inputs: Sequence[Example]) -> Entities:
        sentences = super().predict(vectors, inputs).tags
        return Entities([tags_of(spans(tags), len(tags)) for tags in sentences], self.task_labels)
