"""Trained weights, kept under NSHOT_CHECKPOINTS and shared by every language and shot count."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from nshot import paths, progress
from nshot.methods.transfer import training
from nshot.methods.transfer.heads import Classifier, EntityTagger, Head, Tagger
from nshot.methods.transfer.parser import Parser
from nshot.methods.transfer.recipes import Options, Training
from nshot.metrics.scores import value_of
from nshot.models import hardware
from nshot.models.encoder import Encoder
from nshot.models.hub import ModelRef
from nshot.spec import digest
from nshot.tasks import TaskData

TRAINING_VERSION = 1
"""Raise it, and the method's version, when a fix changes what training produces."""


@dataclass(frozen=True)
class Checkpoint:
    """One point of a grid, trained on one language's train split."""

    model: ModelRef
    source: TaskData
    options: Options
    point: Training

    @property
    def description(self) -> dict[str, object]:
        return {
            "version": TRAINING_VERSION,
            "model": self.model.name,
            "revision": self.model.revision,
            "task": self.source.task.id,
            "language": self.options.source_language,
            "data": self.source.fingerprint(self.options.source_language, "train"),
            "gold_pos": self.options.gold_pos,
            "precision": self.options.precision,
            "training": self.point.canonical(),
        }

    def complete(self, selections: Sequence[tuple[TaskData, str]]) -> None:
        """Trains it if need be, and scores it on each language's dev split."""
        if not training.is_done(self.description):
            self.load()
        for data, language in selections:
            self.dev_score(data, language)

    def load(self) -> tuple[Encoder, Head]:
        """Trains first if need be."""
        encoder = Encoder(self.model, self.options.precision)
        encoder.freeze(self.point.frozen_layers)
        torch.manual_seed(self.point.seed)
        head = new_head(self.source, encoder.width, self.options.gold_pos).to(hardware.device()).eval()

        def train(state: Path) -> None:
            examples = self.source.split(self.options.source_language, "train")
            progress.say(f"Training {self.model.name} on {len(examples):,} {self.source.task.id} examples.")
            training.train(encoder, head, examples, self.options.source_language, self.point, state)

        training.once(self.description, encoder, head, train)
        return encoder, head

    def dev_score(self, data: TaskData, language: str) -> float:
        split = data.task.dev_split
        file = (
            training.folder_of(self.description) / f"dev-{digest([language, data.fingerprint(language, split)])}.json"
        )
        if not file.exists():
            encoder, head = self.load()
            encoder.finish_training()
            examples = data.split(language, split)
            vectors = torch.cat(encoder.encode(encoder.windows(examples), language, self.point.pooling))
            with torch.no_grad():
                score = value_of(data.task.metrics[0], head.outcomes(vectors.to(hardware.device()), examples))
            with paths.written_atomically(file) as partial:
                partial.write_text(json.dumps(score))
        return float(json.loads(file.read_text()))


def new_head(source: TaskData, width: int, gold_pos: bool) -> Head:
    kind, labels = source.task.kind, source.labels
    if kind == "parsing":
        return Parser(width, labels, gold_pos)
    if kind == "classification":
        return Classifier(width, labels)
    return (EntityTagger if kind == "entities" else Tagger)(width, labels)
