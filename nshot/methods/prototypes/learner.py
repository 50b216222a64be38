"""Fits class means on an encoder's vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from nshot.errors import require
from nshot.example import Example
from nshot.methods.encoded import cached_views
from nshot.methods.learner import Learner, Learnt, Predictor, Setup, Training, Unlabelled
from nshot.methods.prototypes.episodic_training import EpisodicTraining
from nshot.methods.prototypes.method import Options
from nshot.methods.prototypes.nearest_mean import class_means, log_probabilities
from nshot.metrics.predictions import LabelScores
from nshot.models import hardware
from nshot.models.encoder import Encoder
from nshot.models.vector_cache import VectorCache
from nshot.spec import digest


@dataclass
class NearestMean(Predictor):
    setup: Setup[Options]
    vectors: VectorCache
    labels: tuple[str, ...]
    means: torch.Tensor
    centre: torch.Tensor
    """This is subtracted from every input's vector. It is zero unless the support set was in another language."""
    trained: Training | None

    def predict(self, inputs: Sequence[Example]) -> LabelScores:
        scores = log_probabilities(self.means, (self.vectors.stacked(inputs) - self.centre).double())
        dtype = hardware.product_dtype(self.setup.shared.shelf.precision(self.setup.options.precision))
        coverage = self.vectors.coverage(inputs)
        return LabelScores(self.labels, scores.numpy(), environment=hardware.describe(dtype), coverage=coverage)

    def learnt(self) -> Learnt:
        require(
            not self.trained, "Prototypes on an episodically trained encoder are for experiments, and are not saved."
        )
        return Learnt(self.labels, {"means": self.means.numpy(), "centre": self.centre.numpy()})


class PrototypeLearner(Learner[Options]):
    _encoded: tuple[VectorCache, VectorCache] | None = None

    def fit(self, support: Sequence[Example], labels: Sequence[str], unlabelled: Unlabelled, seed: int) -> NearestMean:
        setup, (input_vectors, support_vectors) = self.setup, self._caches()
        vectors, centre = support_vectors.stacked(support), torch.zeros(1)
        if setup.options.centre:
            vectors -= support_vectors.stacked(unlabelled[setup.support_language]).mean(0)
            centre = input_vectors.stacked(unlabelled[setup.language]).mean(0)
        means = class_means(vectors.double(), support, labels)
        return NearestMean(setup, input_vectors, tuple(labels), means, centre, self._training)

    def restore(self, learnt: Learnt) -> NearestMean:
        means, centre = (torch.from_numpy(learnt.arrays[name]) for name in ("means", "centre"))
        return NearestMean(self.setup, self._caches()[0], learnt.labels, means, centre, None)

    def sentence_vectors(self, inputs: Sequence[Example]) -> np.ndarray:
        return self._caches()[0].stacked(inputs).numpy()

    def trainings(self) -> Sequence[Training]:
        return [self._training] if self._training else []

    @cached_property
    def _description(self) -> dict[str, object]:
        """Everything that a text's vector depends on."""
        setup, options = self.setup, self.setup.options
        return {
            "method": setup.method.name,
            "version": setup.method.version,
            "model": setup.model.name,
            "revision": setup.model.revision,
            "training": options.training and setup.source and [options.training.canonical(), setup.source.fingerprint],
            **options.model_dump(include={"layer", "pooling", "published", "precision"}),
        }

    @cached_property
    def _training(self) -> EpisodicTraining | None:
        if self.setup.options.training is None:
            return None
        return EpisodicTraining(self.setup, self._description, self._encoder)

    def _caches(self) -> tuple[VectorCache, VectorCache]:
        """The vectors of the inputs and of the support sets. The upcoming texts are encoded first, in large batches."""
        # Encoding pauses for other visitors, so it cannot be in a cached_property: in Python 3.11 they share its lock.
        if self._encoded is None:
            inputs, support = self._cache(self.setup.language), self._cache(self.setup.support_language)
            inputs.rows(self.setup.upcoming.inputs)
            support.rows(self.setup.upcoming.support)
            self._encoded = inputs, support
        return self._encoded

    def _cache(self, language: str) -> VectorCache:
        shared, options = self.setup.shared, self.setup.options
        if options.layer is None and options.pooling == "mean" and options.training is None:
            return cached_views(self.setup, language, options.precision, bool(options.published))
        name = digest([self._description, self.setup.corpus, language])
        folder = shared.path("vectors", name)
        return shared.once(name, lambda: VectorCache(self._encoder, language, options.pooling, options.layer, folder))

    def _encoder(self) -> Encoder:
        variant = digest(self._description)
        return self.setup.shared.shelf.get("encoder", self.setup.model, variant, self._load_encoder)

    def _load_encoder(self) -> Encoder:
        setup, options = self.setup, self.setup.options
        encoder = Encoder(setup.model, setup.shared.shelf.precision(options.precision), bool(options.published))
        require(
            max(options.layer or 0, options.training.layers if options.training else 0) <= encoder.depth,
            f"{encoder.name} has {encoder.depth} layers. Set layer or trained_layers to {encoder.depth} or less.",
        )
        if self._training:
            self._training.apply_to(encoder)
        encoder.finish_training()
        return encoder
