"""Trains an encoder's top layers on episodes, so that class means separate classes it has not seen."""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import nn

from nshot import paths
from nshot.example import Example
from nshot.methods.learner import Setup, Training, tokens_in
from nshot.methods.prototypes.method import Options
from nshot.methods.prototypes.nearest_mean import class_means, log_probabilities
from nshot.models import checkpoints, training
from nshot.models.encoder import Encoder
from nshot.models.settings import Hyperparameters
from nshot.spec import digest
from nshot.tasks.episodes import episodes


class EpisodeLoss(nn.Module):
    """Each step is one episode: its support set, and then its queries."""

    def __init__(self, shots: int) -> None:
        super().__init__()
        self.shots = shots

    def loss(self, vectors: torch.Tensor, examples: Sequence[Example]) -> torch.Tensor:
        labels = sorted({example.label for example in examples})
        size = self.shots * len(labels)
        with torch.autocast(vectors.device.type, enabled=False):  # distances lose too much in bfloat16
            scores = log_probabilities(class_means(vectors[:size], examples[:size], labels), vectors[size:])
        targets = [labels.index(example.label) for example in examples[size:]]
        return nn.functional.nll_loss(scores, torch.tensor(targets, device=vectors.device).long(), reduction="sum")


class EpisodicTraining(Training):
    def __init__(self, setup: Setup[Options], description: dict[str, object], load: Callable[[], Encoder]) -> None:
        """`load` gives the trained encoder, by way of `apply_to`."""
        assert setup.options.training and setup.source, "the design asks for source data whenever it trains"
        self._recipe, self._pooling, self._examples = (
            setup.options.training,
            setup.options.pooling,
            setup.source.examples,
        )
        self._description, self._load = description, load
        self.folder = setup.shared.training_folder(digest(description))
        texts = self._recipe.episodes * self._recipe.ways * (self._recipe.shots + self._recipe.queries_per_class)
        self.tokens = texts * tokens_in(self._examples) / len(self._examples)

    def complete(self) -> None:
        if not (self.folder / paths.WEIGHTS).exists():
            self._load()

    def apply_to(self, encoder: Encoder) -> None:
        recipe, examples, objective = self._recipe, self._examples, EpisodeLoss(self._recipe.shots)
        encoder.freeze(encoder.depth - recipe.layers)

        def train(state: Path) -> None:
            classes = sorted({example.label for example in examples})
            sizes = recipe.model_dump(include={"ways", "shots", "queries_per_class"})
            drawn = episodes(examples, examples, classes, **sizes, count=recipe.episodes, seed=0)
            position = {example.id: number for number, example in enumerate(examples)}
            steps = [[position[example.id] for example in (*episode.support, *episode.queries)] for episode in drawn]
            settings = Hyperparameters(learning_rate=recipe.learning_rate, epochs=1, pooling=self._pooling, seed=0)
            training.train(encoder, objective, examples, recipe.language, settings, state, steps)

        checkpoints.restore_or_train(self.folder, self._description, encoder, objective, train)
