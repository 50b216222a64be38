"""What runs share: loaded models, what those have computed, and the folder that keeps it between commands."""

import gc
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from nshot.errors import NshotError
from nshot.models.hub import ModelRef
from nshot.models.settings import Dtype, Precision

if TYPE_CHECKING:
    from nshot.models.language_model import LanguageModel

Role = Literal["language model", "encoder"]
_Value = TypeVar("_Value")


class Shelf:
    """Holds the model that was used last, so that the next run does not load it again."""

    def __init__(self) -> None:
        self.held: dict[Role, tuple[Hashable, Any]] = {}

    def get(self, role: Role, model: ModelRef, variant: Hashable, load: Callable[[], _Value]) -> _Value:
        """`variant` names whatever else the loaded weights depend on, such as a training."""
        if role not in self.held or self.held[role][0] != (model, variant):
            self.make_room(role, model)
            self.held[role] = (model, variant), load()
        return self.held[role][1]

    def make_room(self, role: Role, model: ModelRef) -> None:
        if self.held:
            self.held.clear()
            gc.collect()

    def precision(self, wanted: Precision) -> Precision:
        """The precision that an encoder is loaded in."""
        return wanted


@dataclass
class Shared:
    folder: Path | None = None
    """Where trained weights, vectors and a server's replies are kept. With None, nothing is written."""
    shelf: Shelf = field(default_factory=Shelf)
    _computed: dict[Hashable, Any] = field(default_factory=dict)

    def language_model(self, model: ModelRef, dtype: Dtype = "float32") -> "LanguageModel":
        from nshot.models.language_model import LanguageModel  # browsing and planning must not import torch

        return self.shelf.get("language model", model, dtype, lambda: LanguageModel(model, dtype))

    def once(self, key: Hashable, compute: Callable[[], _Value]) -> _Value:
        if key not in self._computed:
            self._computed[key] = compute()
        return self._computed[key]

    def free_memory(self) -> None:
        """Forgets what `once` has computed, unless memory is the only place that it has."""
        if self.folder:
            self._computed.clear()

    def path(self, *parts: str) -> Path | None:
        return self.folder.joinpath(*parts) if self.folder else None

    def training_folder(self, name: str) -> Path:
        if self.folder is None:
            raise NshotError("Training needs a folder for its weights, and nothing is stored here. Use `nshot run`.")
        return self.folder / name
