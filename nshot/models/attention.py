"""Attention for the packed engine on processors with AVX-512, in oneDNN. torch's own is slow on AMD's."""

from math import ceil
from typing import Any

import torch
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from nshot.models import onednn

NAME = "nshot"
UNSUITED = ("bloom", "falcon", "gemma2", "gptj", "xglm")
"""These have attention code of their own, or cap its scores."""
SCORES_PER_THREAD = 200_000
"""A block of this many attention scores stays in a core's cache."""
FEWEST_TOKENS = 48
"""For fewer, torch's one call is faster than a call for each head."""


def attend(
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor,
    seen_by_all: int | None = None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    """`seen_by_all` counts the first keys, which need no mask. Only the packed engine passes it.

    The tokens' own keys are the last ones, and no token sees a key after its own.
    """
    if seen_by_all is None or query.shape[2] < FEWEST_TOKENS:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    _, groups, length, width = key.shape
    tokens = query.shape[2]
    query = (query[0] * (options.get("scaling") or width**-0.5)).unflatten(0, (groups, -1))
    heads = query.shape[1]  # that share a group's keys
    blocks = ceil(tokens / max(16, SCORES_PER_THREAD * torch.get_num_threads() // (heads * length)))
    step = ceil(tokens / blocks)
    output = query.new_empty(tokens, groups, heads, width)
    for group in range(groups):
        keys, values = key[0, group].contiguous(), value[0, group].contiguous()
        for start in range(0, tokens, step):
            rows, end = slice(start, start + step), length - tokens + start + step
            scores = onednn.product(query[group, :, rows].contiguous(), keys[:end])  # [heads, rows, keys]
            scores[..., seen_by_all:] += attention_mask[0, 0, rows, seen_by_all:end]
            weights = torch.softmax(scores, -1, out=scores)
            output[rows, group] = onednn.product(weights, values[:end].T).transpose(0, 1)
    return output.flatten(1, 2)[None], None


AttentionInterface.register(NAME, attend)
AttentionMaskInterface.register(NAME, sdpa_mask)
