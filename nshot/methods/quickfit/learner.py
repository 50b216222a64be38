"""Fits QuickFit: the frozen model first, and then a tuned encoder if that may help."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy.special import log_softmax, softmax

from nshot.example import Example
from nshot.methods.encoded import cached_views, pretrained_encoder
from nshot.methods.learner import Learner, Learnt, Predictor, Setup, Unlabelled, tokens_in
from nshot.methods.ngrams import NGrams
from nshot.methods.quickfit import frozen, names, tuning
from nshot.methods.quickfit.frozen import FrozenModel
from nshot.methods.quickfit.method import Options, unlabelled_wanted
from nshot.methods.quickfit.tuning import TunedModel
from nshot.methods.quickfit.views import Views, unit
from nshot.metrics.predictions import LabelScores
from nshot.models import hardware
from nshot.models.encoder import Encoder
from nshot.models.lower_layers import LowerLayers
from nshot.models.vector_cache import VectorCache

SHORTEST_NGRAM, LONGEST_NGRAM = 2, 5
TEXTS_TO_MATCH = 200
TOKENS_PER_FROZEN_FIT = 1500
_TUNED, _ENCODER = "tuned.", "encoder."
"""These start the names of the saved arrays that do not belong to the frozen model."""


@dataclass
class QuickFitted(Predictor):
    setup: Setup[Options]
    learner: "QuickFitLearner"
    labels: tuple[str, ...]
    frozen: FrozenModel
    tuned: TunedModel | None
    tuned_share: float

    def predict(self, inputs: Sequence[Example]) -> LabelScores:
        logits = self.frozen.logits(self.learner.views(inputs))
        if self.tuned:
            logits = (1 - self.tuned_share) * logits + self.tuned_share * self.tuned.logits(inputs)
        dtype = hardware.product_dtype(self.setup.shared.shelf.precision(self.setup.options.precision))
        environment = hardware.describe(dtype) | {"tuned": "yes" if self.tuned else "no"}
        coverage = self.learner.cache(self.setup.language).coverage(inputs)
        return LabelScores(self.labels, log_softmax(logits, axis=1), environment=environment, coverage=coverage)

    def learnt(self) -> Learnt:
        arrays = self.frozen.arrays()
        if self.tuned:
            arrays |= {_TUNED + name: getattr(self.tuned, name) for name in ("centre", "directions", "biases")}
            arrays |= {_ENCODER + name: weights for name, weights in self.tuned.weights.items()}
        return Learnt(self.labels, arrays, {"tuned_share": self.tuned_share})


class QuickFitLearner(Learner[Options]):
    usual_sharpness = 0.6
    _has_read_ahead = False
    _lower_half: LowerLayers | None = None

    def fit(self, support: Sequence[Example], labels: Sequence[str], unlabelled: Unlabelled, seed: int) -> QuickFitted:
        self._read_ahead()
        numbers = {label: number for number, label in enumerate(labels)}
        targets = np.array([numbers[example.label] for example in support], int)
        others = self._unlabelled(unlabelled, self.setup.language, support, len(labels))
        texts = self._views_to_learn_from(support, others, unlabelled)
        model, accuracy = frozen.fit(texts, targets, self._name_vectors(labels, texts))

        tuned = None
        can_be_predicted = np.isfinite(model.biases).all()
        if self.setup.options.tuning and can_be_predicted and tuning.may_help(len(labels), len(support), accuracy):
            logits = model.logits(texts)
            guesses = softmax(logits, axis=1)
            guesses[: len(support)] = np.eye(len(labels))[targets]
            means = guesses.T @ model.scaling.of_vectors(texts.vectors)[:, 0] / guesses.sum(0)[:, None]
            tuned = self._tuned(support, labels, model.scaling.centre[0], unit(means - means.mean(0)), seed)
            if tuned:  # on its own support set it is too sure of itself, so the unlabelled texts come first
                tuned.match([*support, *others][-TEXTS_TO_MATCH:], logits[-TEXTS_TO_MATCH:])
        return QuickFitted(self.setup, self, tuple(labels), model, tuned, tuning.share(len(support) / len(labels)))

    def restore(self, learnt: Learnt) -> QuickFitted:
        tuned = None
        if (weights := learnt.arrays_under(_ENCODER)) and (encoder := self._tunable()):
            for name, parameter in encoder.changing_weights().items():
                parameter.data.copy_(torch.from_numpy(weights[name]))
            tuned = self._ready(encoder, **learnt.arrays_under(_TUNED))
        model = FrozenModel.from_arrays(learnt.arrays)
        return QuickFitted(self.setup, self, learnt.labels, model, tuned, learnt.details["tuned_share"])

    def tokens_per_fit(self, support: Sequence[Example], labels: Sequence[str], inputs: Sequence[Example]) -> float:
        """Only the fit shows whether the encoder needs tuning, so this assumes that it does."""
        if not (self.setup.options.tuning and tuning.may_help(len(labels), len(support), 0)):
            return TOKENS_PER_FROZEN_FIT
        trained = tuning.step_count(len(support)) * tuning.TEXTS_PER_STEP * tokens_in(support) / len(support)
        return TOKENS_PER_FROZEN_FIT + (3 * trained + tokens_in(inputs)) / 2  # only the upper half of the layers runs

    def sentence_vectors(self, inputs: Sequence[Example]) -> np.ndarray:
        return self.cache(self.setup.language).stacked(inputs).numpy()

    def views(self, texts: Sequence[Example]) -> Views:
        return Views(self.cache(self.setup.language).views(texts).numpy(), self._ngrams.of(texts))

    def cache(self, language: str) -> VectorCache:
        return cached_views(self.setup, language, self.setup.options.precision, self.setup.options.published)

    def _encoder(self) -> Encoder:
        return pretrained_encoder(self.setup, self.setup.options.precision, self.setup.options.published)

    @cached_property
    def _ngrams(self) -> NGrams:
        upcoming = self.setup.upcoming
        return NGrams(SHORTEST_NGRAM, LONGEST_NGRAM, [*upcoming.support, *upcoming.inputs, *upcoming.unlabelled])

    def _read_ahead(self) -> None:
        """Encodes the upcoming texts in large batches."""
        if not self._has_read_ahead:
            self.cache(self.setup.support_language).rows(self.setup.upcoming.support)
            self.cache(self.setup.language).rows(self.setup.upcoming.inputs)
            self._has_read_ahead = True

    def _unlabelled(
        self, unlabelled: Unlabelled, language: str, support: Sequence[Example], labels: int
    ) -> list[Example]:
        if not self.setup.options.unlabelled:
            return []
        labelled = {(example.text, example.pair) for example in support}
        offered = unlabelled.get(language, ())[: unlabelled_wanted(labels)]
        return [example for example in offered if (example.text, example.pair) not in labelled]

    def _views_to_learn_from(self, support: Sequence[Example], others: Sequence[Example], pool: Unlabelled) -> Views:
        """A support set in another language is moved by the difference between the two languages' mean vectors."""
        own, theirs = self.cache(self.setup.language), self.cache(self.setup.support_language)
        parts = [unit(cache.views(texts).numpy()) for cache, texts in ((theirs, support), (own, others)) if texts]
        if own is not theirs and len(parts) == 2 and (abroad := pool.get(self.setup.support_language)):
            parts[0] += parts[1].mean(0) - unit(theirs.views(abroad).numpy()).mean(0)
        vectors = np.concatenate(parts) if parts else own.views([Example(text="a")]).numpy()[:0]
        return Views(vectors, self._ngrams.of([*support, *others]))

    def _sentences(self, labels: Sequence[str], templates: Sequence[str]) -> list[Example]:
        options = self.setup.options
        said = names.sentences(labels, options.words, options.descriptions, templates) if options.names else {}
        return [Example(text=text, label=label) for label, texts in said.items() for text in texts]

    def _name_vectors(self, labels: Sequence[str], texts: Views) -> np.ndarray:
        """[labels, 3, width], with zeros for a label that has no name to go by."""
        vectors = np.zeros((len(labels), *texts.vectors.shape[1:]), np.float32)
        if sentences := self._sentences(labels, names.COMPARED):
            numbers = {label: number for number, label in enumerate(labels)}
            found = unit(self.cache(self.setup.language).views(sentences).numpy())
            np.add.at(vectors, [numbers[sentence.label] for sentence in sentences], found)
        return vectors

    def _tuned(
        self, support: Sequence[Example], labels: Sequence[str], centre: np.ndarray, directions: np.ndarray, seed: int
    ) -> TunedModel | None:
        if not (encoder := self._tunable()):
            return None
        objective = tuning.TowardsDirections(labels, centre, directions)
        named = self._sentences(labels, names.TUNED_ON)
        tuning.train(encoder, objective, support, named, self.setup.support_language, seed)
        return self._ready(encoder, centre, directions, np.zeros(len(labels), np.float32))

    def _tunable(self) -> Encoder | None:
        """Gives None for an encoder whose layers are not built as usual, such as one that repeats a single layer."""
        pretrained = self._encoder()
        self._lower_half = self._lower_half or pretrained.lower_layers(pretrained.depth // 2)
        return pretrained.tunable_above(self._lower_half) if self._lower_half else None

    def _ready(self, encoder: Encoder, centre: np.ndarray, directions: np.ndarray, biases: np.ndarray) -> TunedModel:
        weights = {name: own.detach().cpu().numpy() for name, own in encoder.changing_weights().items()}
        encoder.finish_training()
        vectors = VectorCache(lambda: encoder, self.setup.language, "mean")
        return TunedModel(vectors, weights, centre, directions, biases)
