"""How a model is run and trained. These are part of a run's spec, so they need no torch."""

from typing import Literal

from nshot.spec import Frozen

Precision = Literal["mixed", "float32"]
Dtype = Literal["float32", "bfloat16", "float16"]
Pooling = Literal["first", "mean"]


class Hyperparameters(Frozen):
    """The settings of one training. The optimiser is AdamW, with linear warm-up and decay."""

    learning_rate: float
    head_learning_rate: float | None = None
    """Left out, the head learns at the encoder's rate."""
    batch_size: int | None = None
    """Examples per step, drawn at random."""
    batch_tokens: int | None = None
    """In place of `batch_size`: tokens per step, from examples of similar length."""
    epochs: int
    frozen_layers: int | None = None
    """0 freezes the embeddings alone."""
    pooling: Pooling
    warm_up: float = 0.1
    weight_decay: float = 0.01
    seed: int
