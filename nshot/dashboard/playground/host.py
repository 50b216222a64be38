"""The models that all visitors share: at most one language model and one encoder. Use them within a turn."""

import os
from functools import cache, lru_cache

from nshot.dashboard.server import is_local
from nshot.drafts.live import Limit
from nshot.errors import unknown
from nshot.methods.method import Method
from nshot.models import memory
from nshot.models.hub import ModelRef, find_model
from nshot.models.known import facts
from nshot.models.settings import Precision
from nshot.models.shared import Role, Shared, Shelf

DEFAULT_MODELS = "HuggingFaceTB/SmolLM2-135M-Instruct,openai-community/gpt2,distilbert/distilgpt2"
LARGER_MODELS = "HuggingFaceTB/SmolLM2-360M-Instruct,Qwen/Qwen3-0.6B"
"""These would not fit a public host."""
FLAN_T5 = "google/flan-t5-base"
"""It comes last, since it answers only prompts that ask in words."""
MBERT = "google-bert/bert-base-multilingual-cased"
PUBLIC_LIMIT = Limit(prompt=2048, request=4096)
PUBLIC_BUDGET = 1.9e9
"""A public host holds two models only within this many bytes. A host need not show its real limit."""


class HostShelf(Shelf):
    """It holds a model for each role, and checks the container's memory before it loads one."""

    last_visitor: object = None

    def make_room(self, role: Role, model: ModelRef) -> None:
        """Frees the role's last model, and the other role's too if both would not fit."""
        self.held.pop(role, None)
        memory.hand_back()
        if not memory.has_room_for(model) or _is_over_budget(memory.weights_of(model)):
            self.held.clear()
            memory.hand_back()
            memory.check_room_for(model)

    def keep_to_the_budget(self) -> None:
        """Uploads that are being worked on take memory too. An idle language model gives way to them."""
        if _is_over_budget(0) and "language model" in self.held:
            del self.held["language model"]
            memory.hand_back()

    def precision(self, wanted: Precision) -> Precision:
        return "float32"  # mixed precision would keep a second copy of the weights


def _is_over_budget(more_bytes: int) -> bool:
    return not is_local() and memory.used() + more_bytes > PUBLIC_BUDGET


shelf = HostShelf()
found = lru_cache(maxsize=8)(find_model)


def in_memory() -> Shared:
    """The host's models, for one visitor. What they compute from that visitor's texts stays in this object."""
    return Shared(folder=None, shelf=shelf)


def listed() -> list[str]:
    """The language models on offer, with the best first."""
    usual = f"{LARGER_MODELS},{DEFAULT_MODELS},{FLAN_T5}" if is_local() else DEFAULT_MODELS
    return [name.strip() for name in (os.environ.get("NSHOT_MODELS") or usual).split(",") if name.strip()]


@cache  # decided before any model takes up memory
def default() -> str:
    fitting = (name for name in listed() if memory.needed(facts(name).parameters or 0) <= memory.free())
    return next(fitting, min(listed(), key=lambda name: facts(name).parameters or 0))


def model_name(method: Method, encoder: str | None = None) -> str:
    """The model that the host runs a method with. The operator's encoder comes first, and then the one given here."""
    if method.model_role == "encoder":
        return os.environ.get("NSHOT_ENCODER") or encoder or method.default_model
    return default() if method.prompts else method.default_model


def language_model(name: str, visitor: object) -> ModelRef:
    """Loads it onto the shelf."""
    if not is_local() and name not in listed():
        raise unknown("model", name, listed())
    model = in_memory().language_model(found(name))
    if shelf.last_visitor is not visitor:  # a quick answer would tell one visitor how another's prompt began
        model.remember("")
        shelf.last_visitor = visitor
    return found(name)
