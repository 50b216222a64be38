"""What a sentence-transformers model does around its encoder, read from the files that its makers publish.

nshot reads those files itself, because its own batches and matrix products are faster than that library's.
"""

import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from safetensors.torch import load_file
from torch import nn

from nshot.errors import NshotError
from nshot.models import hardware
from nshot.models.hub import MODULES, ModelRef

Step = Callable[[torch.Tensor], torch.Tensor]

_E5_MODELS = r"(intfloat/)?(multilingual-)?e5-(small|base|large)(-v2)?"
"""Their model cards ask for a prompt before every text, and their files do not state it."""
_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
"""Older models have these flags in place of `pooling_mode`. The vectors of several modes are joined in this order."""


class SentencePipeline:
    """A prompt before the text, a limit on its length, the pooling of its tokens, and any layers after that."""

    def __init__(self, model: ModelRef) -> None:
        self._model = model
        modules = [(module["type"].rpartition(".")[2], module["path"]) for module in self._read(MODULES)]
        if modules[:1] != [("Transformer", "")] or [kind for kind, _ in modules[1:2]] != ["Pooling"]:
            raise self._unsupported(f"the modules {', '.join(kind for kind, _ in modules)}")
        reading, usage = self._read("sentence_bert_config.json"), self._read("config_sentence_transformers.json")
        self.length: int | None = reading.get("max_seq_length")
        """None leaves it to the tokenizer."""
        self.lower_case: bool = reading.get("do_lower_case", False)
        self.prompt: str = usage.get("prompts", {}).get(usage.get("default_prompt_name")) or ""
        if not self.prompt and re.fullmatch(_E5_MODELS, model.name):
            self.prompt = "query: "

        pooling = self._read(f"{modules[1][1]}/config.json")
        flagged = [mode for flag, mode in _POOLING_FLAGS.items() if pooling.get(flag)]
        modes = pooling.get("pooling_mode") or flagged or "mean"
        self._modes: list[str] = [modes] if isinstance(modes, str) else modes
        self.pools_prompt: bool = pooling.get("include_prompt", True)
        self._steps = [self._step(kind, folder) for kind, folder in modules[2:]]

    def __call__(self, states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """From [texts, length, width], with a mask of the tokens to pool, to a vector for each text."""
        vectors = torch.cat([self._pooled(mode, states, mask) for mode in self._modes], dim=1)
        for step in self._steps:
            vectors = step(vectors)
        return vectors

    def _pooled(self, mode: str, states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        texts = torch.arange(len(states), device=states.device)
        numbered = mask * torch.arange(1, mask.shape[1] + 1, device=mask.device)  # [texts, length]
        match mode:
            case "cls":
                return states[texts, mask.argmax(1)]
            case "lasttoken":
                return states[texts, numbered.argmax(1)]
            case "max":
                return states.masked_fill(mask[:, :, None] == 0, -torch.inf).amax(1)
            case "mean":
                weights = mask / mask.sum(1, keepdim=True)
            case "mean_sqrt_len_tokens":
                weights = mask / mask.sum(1, keepdim=True).sqrt()
            case "weightedmean":
                weights = numbered / numbered.sum(1, keepdim=True)
            case _:
                raise self._unsupported(f"the pooling {mode!r}")
        return torch.einsum("tl,tlw->tw", weights, states)

    def _step(self, kind: str, folder: str) -> Step:
        if kind == "Normalize":
            return partial(nn.functional.normalize, dim=1)
        config = self._read(f"{folder}/config.json")
        module, _, name = config.get("activation_function", "torch.nn.Tanh").rpartition(".")
        if kind != "Dense" or config.get("use_residual") or not module.startswith("torch.nn"):
            raise self._unsupported(f"the module {folder}")
        if file := self._model.file(f"{folder}/model.safetensors"):
            weights = load_file(file)
        elif file := self._model.file(f"{folder}/pytorch_model.bin"):
            weights = torch.load(file, map_location="cpu", weights_only=True)
        else:
            raise NshotError(f"{self._model.name} has no weights for its module {folder}.")
        linear = nn.Linear(config["in_features"], config["out_features"], config.get("bias", True))
        linear.load_state_dict({name.removeprefix("linear."): tensor for name, tensor in weights.items()})
        return nn.Sequential(linear, getattr(nn, name)()).requires_grad_(False).to(hardware.device())

    def _read(self, name: str) -> Any:
        file = self._model.file(name)
        return json.loads(file.read_bytes()) if file else {}

    def _unsupported(self, what: str) -> NshotError:
        return NshotError(
            f"{self._model.name} has {what}, which nshot cannot run. Choose another encoder, or set pooling to mean."
        )
