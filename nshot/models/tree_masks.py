"""What each family of models must be told, to read a tree of tokens that is packed into one row."""

from functools import partial
from typing import Any

import numpy as np
import torch

_ALWAYS_SLIDING = ("mistral", "phi3")
"""These apply their window in every layer. The others list the layers that do."""
_FULL, _SLIDING = "full_attention", "sliding_attention"


def mask_arguments(network: Any, visible: np.ndarray) -> dict[str, Any]:
    """`visible` is [tokens, keys], and a token's ancestors are among the keys in their order."""
    config = network.config
    has_sliding_layers = _SLIDING in (getattr(config, "layer_types", None) or ())
    window = config.sliding_window if has_sliding_layers or config.model_type in _ALWAYS_SLIDING else None
    narrowest = visible
    if window and visible.shape[1] > window:
        narrowest = visible & (np.cumsum(visible[:, ::-1], axis=1, dtype=np.int32)[:, ::-1] <= window)
    mask: Any = _additive(narrowest, network)
    if has_sliding_layers:
        mask = {_SLIDING: mask, _FULL: mask if narrowest is visible else _additive(visible, network)}
    return {"attention_mask": mask, "seen_by_all": int(np.cumprod(narrowest.all(0)).sum())}


def _additive(visible: np.ndarray, network: Any) -> torch.Tensor:
    """Eager attention would add a boolean mask as 0 and 1."""
    mask = torch.full(visible.shape, torch.finfo(network.dtype).min, dtype=network.dtype, device=network.device)
    return mask.masked_fill_(torch.from_numpy(visible).to(network.device), 0)[None, None]


def take_positions_from_masks(network: Any) -> None:
    """BLOOM takes no position ids. Its bias for a key depends on that key's position alone, which a mask shows."""
    if network.config.model_type == "bloom":
        network.base_model.build_alibi_tensor = partial(_alibi, network.base_model.build_alibi_tensor)


def _alibi(stock: Any, mask: torch.Tensor, heads: int, dtype: torch.dtype) -> torch.Tensor:
    if mask.ndim != 4:
        return stock(mask, heads, dtype=dtype)
    visible = mask[0, 0] == 0
    positions = ((visible.cumsum(1) - 1) * visible).amax(0)
    slopes = stock(torch.ones(1, 2, device=mask.device), heads, dtype=torch.float32)[:, :, 1:]  # the bias at position 1
    return (slopes * positions).to(dtype)
