"""Fits a predictor from a trained checkpoint: as it is, or after adapting it to the support set."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import torch

from nshot import paths
from nshot.example import Example
from nshot.methods.learner import Learner, Learnt, Unlabelled, best, tokens_in
from nshot.methods.transfer import adaptation, top_layer
from nshot.methods.transfer.checkpoint import Checkpoint
from nshot.methods.transfer.fine_tuned import FineTuned, new_head
from nshot.methods.transfer.heads import Head, TextClassifier
from nshot.methods.transfer.recipes import Options, usual_adaptation
from nshot.models import hardware, tensor_files, training
from nshot.models.encoder import Encoder
from nshot.models.settings import Hyperparameters
from nshot.models.vector_cache import VectorCache

SHARE_TUNED = 1 / 3
"""For estimates. Only a fit shows whether its top layer needs tuning: few do on topics, and most on tweets."""
ENCODER_EPOCHS = 10
ENCODER_ADAPTATION = {
    "learning_rate": 3e-5,
    "head_learning_rate": None,
    "batch_size": 16,
    "batch_tokens": None,
    "epochs": ENCODER_EPOCHS,
}


class TransferLearner(Learner[Options]):
    def fit(self, support: Sequence[Example], labels: Sequence[str], unlabelled: Unlabelled, seed: int) -> FineTuned:
        setup, checkpoint = self.setup, self._checkpoint
        if setup.options.adaptation == "encoder":
            encoder, head = checkpoint.trainable_copy()
            head = _choosing_among(labels, head)
            point = checkpoint.point.model_copy(update={**ENCODER_ADAPTATION, "seed": seed})
            training.train(encoder, head, support, setup.support_language, point)
            return self._with_own_encoder(encoder, head, checkpoint.point)

        head = setup.shared.once((checkpoint.folder, "head"), lambda: checkpoint.loaded()[1])
        head = _choosing_among(labels, head)
        input_vectors, support_vectors = self._caches
        if setup.options.adaptation == "top-layer" and isinstance(head, TextClassifier):
            if top_layer.is_good_enough(head, support_vectors.stacked(support), support):
                return FineTuned(setup, checkpoint.point, input_vectors, head, self._stored_weights)
            if top_layer.has_enough(support, labels) and (encoder_on_top := self._top_layer()):
                return self._with_tuned_top(encoder_on_top, head, support, seed)
        if setup.options.adaptation:
            dtype = hardware.product_dtype(setup.options.precision)
            head = adaptation.refit(head, support_vectors.rows(support), support, seed, dtype)
        return FineTuned(setup, checkpoint.point, input_vectors, head, self._stored_weights)

    def restore(self, learnt: Learnt) -> FineTuned:
        setup, point = self.setup, Hyperparameters(**learnt.details["point"])
        encoder = Encoder(setup.model, setup.options.precision)
        encoder.freeze(point.frozen_layers)
        head = new_head(setup.kind, learnt.labels, encoder.width, setup.options.gold_pos)
        training.restore(encoder, head, {name: torch.from_numpy(array) for name, array in learnt.arrays.items()})
        return self._with_own_encoder(encoder, head, point)

    def trainings(self) -> list[Checkpoint]:
        return [Checkpoint(self.setup, point) for point in self.setup.options.grid]

    def tokens_per_fit(self, support: Sequence[Example], labels: Sequence[str], inputs: Sequence[Example]) -> float:
        """Training on a token takes as long as reading three."""
        if self.setup.options.adaptation == "encoder":
            return 3 * ENCODER_EPOCHS * tokens_in(support) + tokens_in(inputs)
        if self.setup.options.adaptation != "top-layer" or not top_layer.has_enough(support, labels):
            return 0.0
        trained = top_layer.step_count(len(support)) * top_layer.TEXTS_PER_STEP * tokens_in(support) / len(support)
        return SHARE_TUNED * (3 * trained + tokens_in(inputs)) / self.setup.model.depth()

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        checkpoints = self.trainings()
        return checkpoints[best(checkpoints)]

    @cached_property
    def _caches(self) -> tuple[VectorCache, VectorCache]:
        """The vectors of the inputs and of the support sets. The upcoming texts are encoded here, in large batches."""
        inputs, support = self._cache(self.setup.language), self._cache(self.setup.support_language)
        inputs.rows(self.setup.upcoming.inputs)
        if self.setup.options.adaptation:
            support.rows(self.setup.upcoming.support)
        return inputs, support

    def _cache(self, language: str) -> VectorCache:
        checkpoint, options = self._checkpoint, self.setup.options

        def encoder() -> Encoder:
            """Where tuning may follow, the texts go through the lower layers here, and never again."""
            coming = options.adaptation or usual_adaptation(options.source_task, self.setup.kind)
            if coming == "top-layer" and self.setup.upcoming.support and (top := self._top_layer()):
                return top
            return checkpoint.loaded()[0]

        return self.setup.shared.once(
            (checkpoint.folder, language), lambda: VectorCache(encoder, language, checkpoint.point.pooling)
        )

    def _top_layer(self) -> Encoder | None:
        """A copy to tune. There is none if the layer is frozen, or if the encoder is not built as usual."""
        checkpoint = self._checkpoint
        encoder, _ = checkpoint.loaded()
        lower = self.setup.shared.once((checkpoint.folder, "lower"), lambda: encoder.lower_layers(encoder.depth - 1))
        if not lower or checkpoint.point.frozen_layers == encoder.depth:
            return None
        return encoder.tunable_above(lower)

    def _with_tuned_top(
        self, encoder: Encoder, head: TextClassifier, support: Sequence[Example], seed: int
    ) -> FineTuned:
        setup, point = self.setup, self._checkpoint.point
        frozen_head = top_layer.head_for_tuning(head, support, self._checkpoint.source.examples)
        top_layer.tune(encoder, frozen_head, support, setup.support_language, point.pooling, seed)
        tuned = {f"encoder.{name}": weights for name, weights in encoder.changing_weights_by_layer().items()}
        encoder.finish_training()
        vectors = VectorCache(lambda: encoder, setup.language, point.pooling)
        return FineTuned(setup, point, vectors, head, lambda: {**self._stored_weights(), **tuned})

    def _stored_weights(self) -> Mapping[str, torch.Tensor]:
        while not (weights := tensor_files.load(self._checkpoint.folder / paths.WEIGHTS)):
            self._checkpoint.trainable_copy()  # trains again, since the file was deleted or damaged
        return weights

    def _with_own_encoder(self, encoder: Encoder, head: Head, point: Hyperparameters) -> FineTuned:
        weights = training.trainable(encoder, head)
        encoder.finish_training()
        vectors = VectorCache(lambda: encoder, self.setup.language, point.pooling)
        return FineTuned(self.setup, point, vectors, head, lambda: weights)


def _choosing_among(labels: Sequence[str], head: Head) -> Head:
    """A run may score only some of the classes that the head was trained on."""
    if isinstance(head, TextClassifier) and head.labels != tuple(labels):
        return head.narrowed(labels)
    return head
