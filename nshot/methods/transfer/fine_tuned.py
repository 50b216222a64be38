"""Transfer's predictor: a fine-tuned encoder with a head."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import torch

from nshot.example import Example, Kind
from nshot.methods.learner import Learnt, Predictor, Setup
from nshot.methods.transfer.heads import EntityTagger, Head, Tagger, TextClassifier
from nshot.methods.transfer.parser import Parser
from nshot.methods.transfer.recipes import Options
from nshot.metrics.predictions import Predictions
from nshot.models import hardware
from nshot.models.settings import Hyperparameters
from nshot.models.vector_cache import VectorCache


def new_head(kind: Kind, labels: Sequence[str], width: int, gold_pos: bool) -> Head:
    head: Head
    if kind == "parsing":
        head = Parser(width, labels, gold_pos)
    elif kind == "classification":
        head = TextClassifier(width, labels)
    elif kind == "entities":
        head = EntityTagger(width, labels)
    else:
        head = Tagger(width, labels)
    return head.to(hardware.device()).eval()


@dataclass
class FineTuned(Predictor):
    setup: Setup[Options]
    point: Hyperparameters
    """The settings that the encoder was trained with."""
    vectors: VectorCache
    head: Head
    trained_weights: Callable[[], Mapping[str, torch.Tensor]]
    """Gives the weights that training has changed. Only saving needs them."""

    def predict(self, inputs: Sequence[Example]) -> Predictions:
        vectors, dtype = self.vectors.stacked(inputs), hardware.product_dtype(self.setup.options.precision)
        head_dtype = dtype if self.setup.kind == "parsing" else torch.float32  # a linear head is cheap in float32
        with torch.no_grad(), hardware.autocast(head_dtype):
            predictions = self.head.predict(vectors.to(hardware.device()), inputs)
        predictions.coverage, predictions.environment = self.vectors.coverage(inputs), hardware.describe(dtype)
        if len(self.setup.options.grid) > 1:
            predictions.environment["selected"] = self.point.model_dump_json(exclude_none=True)
        return predictions

    def learnt(self) -> Learnt:
        weights = {**self.trained_weights(), **dict(self.head.named_parameters("head"))}
        arrays = {name: tensor.detach().cpu().numpy() for name, tensor in weights.items()}
        return Learnt(self.head.task_labels, arrays, {"point": self.point.canonical()})
