"""The models that all visitors share: at most one language model and one encoder. Use them within a turn."""

import gc
import os
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from nshot.dashboard.server import is_local
from nshot.errors import unknown
from nshot.models import memory
from nshot.models.hub import ModelRef, find_model
from nshot.models.known import facts

if TYPE_CHECKING:
    from nshot.models.encoder import Encoder
    from nshot.models.language_model import LanguageModel

DEFAULT_MODELS = "HuggingFaceTB/SmolLM2-135M-Instruct,openai-community/gpt2,distilbert/distilgpt2"
MBERT = "google-bert/bert-base-multilingual-cased"
PUBLIC_TOKENS = 2048

_held: dict[str, tuple[object, Any]] = {}
"""By role: what it is, and the model."""
_last_visitor: list[object] = []


def listed() -> list[str]:
    """Best first."""
    return [name.strip() for name in (os.environ.get("NSHOT_MODELS") or DEFAULT_MODELS).split(",") if name.strip()]


@cache  # decided before any model takes up memory
def default() -> str:
    fitting = (name for name in listed() if memory.needed(facts(name).parameters or 0) <= memory.free())
    return next(fitting, listed()[-1])


def encoder_name(default: str) -> str:
    return os.environ.get("NSHOT_ENCODER") or default


def language_model(name: str, visitor: object) -> "LanguageModel":
    if not is_local() and name not in listed():
        raise unknown("model", name, listed())

    def load(found: ModelRef) -> "LanguageModel":
        from nshot.models.language_model import LanguageModel  # browsing must not import torch

        return LanguageModel(found)

    model: LanguageModel = held("language model", name, name, load)
    if _last_visitor != [visitor]:  # a quick answer would tell one visitor how another's prompt began
        model.remember("")
        _last_visitor[:] = [visitor]
    return model


def encoder(name: str) -> "Encoder":
    def load(found: ModelRef) -> "Encoder":
        from nshot.models.encoder import Encoder

        loaded = Encoder(found, "float32")  # mixed precision would keep a second copy of the weights
        loaded.finish_training()
        return loaded

    return held("encoder", name, name, load)


def held(role: str, identity: object, name: str, load: Callable[[ModelRef], Any]) -> Any:
    """Loading frees the role's last model, and the other role's too if both would not fit."""
    if _held.get(role, [None])[0] != identity:
        found = find_model(name)
        _held.pop(role, None)
        gc.collect()
        if not memory.has_room_for(found):
            _held.clear()
            gc.collect()
            memory.check_room_for(found)
        _held[role] = identity, load(found)
    return _held[role][1]
