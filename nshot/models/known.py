"""Short names and facts for well-known models."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal

from nshot.spec import Frozen

WINDOW_SETTINGS = ("max_position_embeddings", "n_positions")
WINDOW_IF_UNSTATED = 2048


class Facts(Frozen):
    name: str
    role: Literal["language model", "encoder"] | None = None
    parameters: int | None = None
    uses_bitext: bool | None = None
    english_centred: bool = False
    plain_encoder: bool = False
    """It is not a sentence encoder, so the Hub need not be asked."""
    trained_on: tuple[str, ...] = ()
    """The tasks that its instruction tuning covered."""


@cache
def _known() -> dict[str, Facts]:
    declared = tomllib.loads(Path(__file__).with_name("known.toml").read_text(encoding="utf-8"))
    return {model: Facts(**fields) for model, fields in declared.items()}


@cache
def facts(model: str) -> Facts:
    return _known().get(model) or Facts(name=model)


def known_models(role: str) -> list[str]:
    return [model for model, own in _known().items() if own.role == role]


def window_of(config: Mapping[str, Any]) -> int:
    """How many tokens a language model reads."""
    return int(next(filter(None, map(config.get, WINDOW_SETTINGS)), WINDOW_IF_UNSTATED))
