"""An encoder and a head, trained on the source language. Every language and shot count shares them."""

import json
from functools import cached_property
from pathlib import Path

import torch

from nshot import paths, progress
from nshot.methods.learner import Setup, Training, tokens_in
from nshot.methods.transfer.fine_tuned import new_head
from nshot.methods.transfer.heads import Head
from nshot.methods.transfer.recipes import Options
from nshot.metrics.scores import get_metric
from nshot.metrics.scoring import scored
from nshot.models import checkpoints, hardware, training
from nshot.models.encoder import Encoder
from nshot.models.settings import Hyperparameters
from nshot.spec import digest

TRAINING_VERSION = 1
"""Raise it, and the method's version, when a fix changes what training produces."""


class Checkpoint(Training):
    """The training of one point of a recipe's grid."""

    def __init__(self, setup: Setup[Options], point: Hyperparameters) -> None:
        assert setup.source, "transfer's design always asks for source data"
        self._setup, self.source, self.point = setup, setup.source, point
        self._description = {
            "version": TRAINING_VERSION,
            "model": setup.model.name,
            "revision": setup.model.revision,
            "task": self.source.task.id,
            "language": self.source.language,
            "data": self.source.fingerprint,
            "gold_pos": setup.options.gold_pos,
            "precision": setup.options.precision,
            "training": point.canonical(),
        }
        if self.source.task.is_own:  # a built-in task's declaration fixes these
            self._description |= {"kind": self.source.task.kind, "labels": self.source.labels}
        if setup.options.drops_bare_spaces:
            self._description["drops_bare_spaces"] = True
        self.folder = setup.shared.training_folder(digest(self._description))

    @cached_property
    def tokens(self) -> float:  # type: ignore[override]
        """A frozen layer only reads, which is a third of the work of training."""
        frozen_share = (self.point.frozen_layers or 0) / self._setup.model.depth()
        return self.point.epochs * tokens_in(self.source.examples) * (1 - 2 / 3 * frozen_share)

    def complete(self) -> None:
        """Where a dev split selects, a stored dev score completes it, since only the best one's weights are needed."""
        if self._setup.dev:
            self.dev_score()
        elif not (self.folder / paths.WEIGHTS).exists():
            self.loaded()

    def loaded(self) -> tuple[Encoder, Head]:
        """The encoder and the head, ready to predict. Other runs share them."""

        def load() -> tuple[Encoder, Head]:
            encoder, head = self.trainable_copy()
            encoder.finish_training()
            return encoder, head

        return self._setup.shared.shelf.get("encoder", self._setup.model, self.folder, load)

    def trainable_copy(self) -> tuple[Encoder, Head]:
        source, options = self.source, self._setup.options
        encoder = Encoder(self._setup.model, options.precision)
        encoder.freeze(self.point.frozen_layers)
        torch.manual_seed(self.point.seed)
        head = new_head(source.task.kind, source.labels, encoder.width, options.gold_pos)

        def train(state: Path) -> None:
            progress.say(f"Training {encoder.name} on {len(source.examples):,} {source.task.id} examples.")
            training.train(encoder, head, source.examples, source.language, self.point, state)

        checkpoints.restore_or_train(self.folder, self._description, encoder, head, train)
        return encoder, head

    def dev_score(self) -> float:
        if not (dev := self._setup.dev):
            return 0.0
        file = self.folder / f"dev-{digest([dev.language, dev.fingerprint])}.json"
        if not file.exists():
            encoder, head = self.loaded()
            with progress.steps("Scoring on dev", len(dev.examples), "examples") as advance:
                windows = encoder.windows(dev.examples, dev.language)
                rows = encoder.encode(windows, dev.language, self.point.pooling, None, advance)
            with torch.no_grad():
                predictions = head.predict(torch.cat(rows).to(hardware.device()), dev.examples)
            score = get_metric(dev.task.metrics[0]).value(scored(dev.examples, predictions, dev.task.metrics))
            with paths.written_atomically(file) as partial:
                partial.write_text(json.dumps(score))
        return float(json.loads(file.read_text()))
