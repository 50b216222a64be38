"""The settings of a transfer run, and the named recipes that fill them in."""

import itertools
import math
import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from nshot.example import Kind
from nshot.models.settings import Hyperparameters, Pooling, Precision
from nshot.spec import Frozen

Adaptation = Literal["head", "top-layer", "encoder"]
DEFAULT: Literal["quick"] = "quick"
FEWEST_STEPS, MOST_EPOCHS = 100, 30
_OVERRIDABLE = (
    "learning_rate",
    "head_learning_rate",
    "batch_size",
    "batch_tokens",
    "epochs",
    "frozen_layers",
    "pooling",
)


class Settings(Frozen):
    recipe: Literal["quick", "paper"] = DEFAULT
    source_language: str | None = None
    """`own` trains on each language in turn. Left out, it is English, but a user's one-language data trains itself."""
    select_on: Literal["source", "target"] = "source"
    adaptation: Adaptation | None = None
    gold_pos: bool = False
    precision: Precision = "mixed"
    training_seed: NonNegativeInt = 0
    # These override the recipe.
    learning_rate: PositiveFloat | tuple[PositiveFloat, ...] | None = None
    head_learning_rate: PositiveFloat | tuple[PositiveFloat, ...] | None = None
    batch_size: PositiveInt | tuple[PositiveInt, ...] | None = None
    batch_tokens: PositiveInt | None = None
    epochs: PositiveInt | tuple[PositiveInt, ...] | None = None
    frozen_layers: NonNegativeInt | Literal["none"] | None = None
    pooling: Pooling | None = None

    def grid(self, task: str, kind: Kind) -> tuple[Hyperparameters, ...]:
        given = {name: value for name, value in self.canonical().items() if name in _OVERRIDABLE}
        values = {**_recipe(self.recipe, task, kind), **given, "seed": self.training_seed}
        if self.batch_size or self.batch_tokens:  # either replaces both of the recipe's
            values |= {"batch_size": given.get("batch_size"), "batch_tokens": self.batch_tokens}
        axes = {
            name: value if isinstance(value, list) else [value] for name, value in values.items() if value != "none"
        }
        points = itertools.product(*axes.values())
        return tuple(Hyperparameters.model_validate(dict(zip(axes, point, strict=True))) for point in points)


class Options(Frozen):
    source_task: str
    source_language: str
    labels: tuple[str, ...] | None = None
    """The head's labels, where the source task is a user's own and so does not fix them."""
    grid: tuple[Hyperparameters, ...]
    selection_language: str | None = None
    """The language whose dev split chooses among the grid's points, if there are several."""
    gold_pos: bool
    precision: Precision
    adaptation: Adaptation | None = None
    counts_entities: Literal[True] | None = None
    """How far the head may move depends on the number of entities in the support set."""
    drops_bare_spaces: Literal[True] | None = None
    """The tokenizer can start a word with a piece that is only a space, and such pieces are left out."""


def usual_adaptation(task: str, kind: Kind) -> Adaptation:
    """The top layer's constants were chosen on single texts, and not on XNLI's pairs."""
    if kind == "classification" and task != "xnli":
        return "top-layer"
    return "head"


def lengthened(point: Hyperparameters, tokens: float) -> Hyperparameters:
    """On a small file, the quick recipe's epochs would be a few steps, which learn nothing."""
    wanted = math.ceil(FEWEST_STEPS * (point.batch_tokens or 0) / max(tokens, 1))
    return point.model_copy(update={"epochs": max(point.epochs, min(wanted, MOST_EPOCHS))})


def nearest(grid: Sequence[Hyperparameters], task: str, kind: Kind) -> tuple[str, dict[str, Any]]:
    """The recipe that gives this grid with the fewest overrides, and those overrides."""
    values = {}
    for name in _OVERRIDABLE:
        axis = list(dict.fromkeys(getattr(point, name) for point in grid))
        values[name] = axis if len(axis) > 1 else axis[0]

    def overrides(recipe: str) -> dict[str, Any] | None:
        own = _recipe(recipe, task, kind)
        changed = {name: value for name, value in values.items() if value != own.get(name)}
        if changed.get("head_learning_rate", 0) is None:  # no setting can take a recipe's rate away
            return None
        if "frozen_layers" in changed and changed["frozen_layers"] is None:
            changed["frozen_layers"] = "none"
        return {name: value for name, value in changed.items() if value is not None}

    possible = {recipe: found for recipe in _recipes() if (found := overrides(recipe)) is not None}
    return min(possible.items(), key=lambda item: len(item[1]))


def default_frozen_layers(task: str, kind: Kind) -> int:
    return int(_recipe(DEFAULT, task, kind)["frozen_layers"])


def _recipe(name: str, task: str, kind: Kind) -> dict[str, Any]:
    general = {key: value for key, value in _recipes()[name].items() if key != "for"}
    special = _recipes()[name].get("for", {})
    return {**general, **special.get(kind, {}), **special.get(task, {})}


@cache
def _recipes() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("recipes.toml").read_text(encoding="utf-8"))
