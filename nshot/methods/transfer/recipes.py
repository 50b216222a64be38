"""The settings of a transfer run, and the named recipes that fill them in."""

import itertools
import math
import tomllib
from pathlib import Path
from typing import Literal

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from nshot.spec import Frozen
from nshot.tasks import Task

FEWEST_STEPS, MOST_EPOCHS = 100, 30


class Training(Frozen):
    """One point of a recipe's grid. The optimiser is AdamW, with linear warm-up and decay."""

    learning_rate: float
    head_learning_rate: float | None = None
    """Left out, the head learns at the encoder's rate."""
    batch_size: int | None = None
    """Examples per step, drawn at random."""
    batch_tokens: int | None = None
    """Or tokens per step, from examples of similar length."""
    epochs: int
    frozen_layers: int | None = None
    """0 freezes the embeddings alone."""
    pooling: Literal["first", "mean"]
    warm_up: float = 0.1
    weight_decay: float = 0.01
    seed: int

    def lengthened_for(self, tokens: float) -> "Training":
        """On a small file, the quick recipe's epochs would be a few steps, which learn nothing."""
        wanted = math.ceil(FEWEST_STEPS * (self.batch_tokens or 0) / max(tokens, 1))
        return self.model_copy(update={"epochs": max(self.epochs, min(wanted, MOST_EPOCHS))})


class Settings(Frozen):
    """What a user may set."""

    recipe: Literal["quick", "paper"] = "quick"
    source_language: str = "en"
    """`own` trains on each language in turn."""
    select_on: Literal["source", "target"] = "source"
    adaptation: Literal["head", "encoder"] = "head"
    gold_pos: bool = False
    precision: Literal["mixed", "float32"] = "mixed"
    training_seed: NonNegativeInt = 0
    # These override the recipe.
    learning_rate: PositiveFloat | tuple[PositiveFloat, ...] | None = None
    head_learning_rate: PositiveFloat | tuple[PositiveFloat, ...] | None = None
    batch_size: PositiveInt | tuple[PositiveInt, ...] | None = None
    batch_tokens: PositiveInt | None = None
    epochs: PositiveInt | tuple[PositiveInt, ...] | None = None
    frozen_layers: NonNegativeInt | Literal["none"] | None = None
    pooling: Literal["first", "mean"] | None = None

    def overrides(self, task: Task) -> dict[str, object]:
        """The values that differ from the recipe's."""
        recipe = _recipe(self.recipe, task)
        given = {name: value for name, value in self.canonical().items() if name in Training.model_fields}
        return {name: value for name, value in given.items() if value != recipe.get(name, "none")}

    def grid(self, task: Task) -> tuple[Training, ...]:
        values = {**_recipe(self.recipe, task), **self.overrides(task), "seed": self.training_seed}
        if self.batch_size or self.batch_tokens:  # either replaces both of the recipe's
            values |= {"batch_size": self.canonical().get("batch_size"), "batch_tokens": self.batch_tokens}
        axes = {
            name: value if isinstance(value, list) else [value] for name, value in values.items() if value != "none"
        }
        return tuple(
            Training.model_validate(dict(zip(axes, point, strict=True))) for point in itertools.product(*axes.values())
        )


class Options(Frozen):
    """What a run's id holds."""

    source_task: str
    source_language: str
    grid: tuple[Training, ...]
    selection_language: str | None
    """Whose dev split chooses among the grid's points, if there are several."""
    gold_pos: bool
    precision: Literal["mixed", "float32"]
    adaptation: Literal["head", "encoder"] | None


def _recipe(name: str, task: Task) -> dict[str, object]:
    recipe = tomllib.loads(Path(__file__).with_name("recipes.toml").read_text(encoding="utf-8"))[name]
    special = recipe.pop("for", {})
    return {**recipe, **special.get(task.kind, {}), **special.get(task.id, {})}
