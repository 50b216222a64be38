"""The fast engine: every distinct token prefix is computed once, with no padding.

The prefix tree's nodes go through the model in one row, a chunk at a time. Each token has its own position id, and
an attention mask lets it see only its ancestors. Between chunks the cache keeps just the path to the next node, so
memory does not grow with the number of requests.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from transformers import DynamicCache

from nshot import progress
from nshot.models import prefix_tree, tree_masks
from nshot.models.engine import Finished, Likelihood, Request
from nshot.models.prefix_tree import PrefixTree

CHUNK, CHUNK_ON_A_GPU = 384, 2048
"""Tokens per pass. Fewer slow the matrix products down, and more waste attention on masked tokens."""

PACKABLE = frozenset(
    {"bloom", "cohere", "falcon", "gemma", "gemma2", "gemma3_text", "gpt2", "gpt_neox", "gptj", "granite", "llama"}
    | {"mistral", "olmo", "olmo2", "opt", "phi", "phi3", "qwen2", "qwen3", "smollm3", "stablelm", "xglm"}
)
"""Each is tested. Packing is silently wrong for models with convolutions or recurrence, so this is a list of what is
known to work."""


def has_fixed_positions(config: Any) -> bool:
    """Some rotary embeddings change with the length of the input, so a prefix has no keys of its own."""
    rope = getattr(config, "rope_parameters", None) or {}
    by_kind_of_layer = [own for own in rope.values() if isinstance(own, dict)]
    return all(own.get("rope_type") not in ("dynamic", "longrope") for own in (rope, *by_kind_of_layer))


def can_pack(config: Any) -> bool:
    looks_ahead = getattr(config, "use_bidirectional_attention", False)
    counts_keys = getattr(config, "alibi", False)  # some Falcons take a key's position from its place in the row
    return config.model_type in PACKABLE and not looks_ahead and not counts_keys and has_fixed_positions(config)


@dataclass
class _Pass:
    nodes: np.ndarray
    """The wanted nodes of this chunk."""
    logits: torch.Tensor
    visible: np.ndarray
    """[nodes, cached tokens]"""
    cache: Any


class PackedEngine:
    def __init__(self, network: Any) -> None:
        self.network = network
        tree_masks.take_positions_from_masks(network)
        self.computed = 0
        """Prompt tokens so far."""
        self._prefix = np.empty(0, np.int32)
        self._prefix_cache: Any = DynamicCache()

    @torch.inference_mode()
    def remember(self, tokens: np.ndarray) -> None:
        """Keeps the keys and values of one prefix, which later calls then skip. With no tokens, it forgets."""
        if np.array_equal(tokens, self._prefix):
            return
        cache = DynamicCache()
        if len(tokens):
            tree, [last] = prefix_tree.build([tokens], [1])
            [step] = self._passes(tree, last, "Reading")
            cache = step.cache
        self._prefix, self._prefix_cache = tokens, cache

    @torch.inference_mode()
    def score(self, requests: Sequence[Request]) -> list[Likelihood]:
        lengths = [request.scored for request in requests]
        tree, tails = prefix_tree.build([request.tokens[:-1] for request in requests], lengths)
        # An entry per scored token: the node that predicts it, the token, and its request.
        nodes = np.concatenate(tails)
        targets = np.concatenate([request.tokens[-request.scored :] for request in requests]).astype(np.int64)
        owners = np.repeat(np.arange(len(requests)), lengths)
        order = np.argsort(nodes, kind="stable")
        nodes, targets, owners = nodes[order], targets[order], owners[order]

        sums, greedy = np.zeros(len(requests)), np.ones(len(requests), bool)
        for step in self._passes(tree, np.unique(nodes), "Scoring"):
            entries = slice(*np.searchsorted(nodes, [step.nodes[0], step.nodes[-1] + 1]))
            rows = np.searchsorted(step.nodes, nodes[entries])
            chosen = step.logits[rows, targets[entries]]
            np.add.at(sums, owners[entries], (chosen - step.logits.logsumexp(-1)[rows]).cpu().numpy())
            np.logical_and.at(greedy, owners[entries], (chosen == step.logits.amax(-1)[rows]).cpu().numpy())
        return list(map(Likelihood, sums.tolist(), greedy.tolist()))

    @torch.inference_mode()
    def generate(self, prompts: Sequence[np.ndarray], finished: Finished) -> list[list[int]]:
        tree, tails = prefix_tree.build(prompts, [1] * len(prompts))
        last_nodes = np.concatenate(tails)
        continuations: dict[int, list[int]] = {}
        for step in self._passes(tree, np.unique(last_nodes), "Generating"):
            live, logits, visible = step.nodes, step.logits, step.visible
            while True:  # a token for each unfinished prompt of the chunk, again in one row
                tokens = logits.argmax(-1).cpu().numpy()
                for node, token in zip(live.tolist(), tokens.tolist(), strict=True):
                    continuations.setdefault(node, []).append(token)
                going = np.array([not finished(continuations[node]) for node in live])
                if not going.any():
                    break
                live, tokens = live[going], tokens[going]
                visible = np.hstack([visible[going], np.eye(len(live), dtype=bool)])
                positions = tree.positions[live] + len(continuations[live[0]])
                logits = self._forward(tokens, positions, visible, step.cache, np.arange(len(live)))
        return [continuations[node] for node in last_nodes]

    def _passes(self, tree: PrefixTree, wanted: np.ndarray, description: str) -> Iterator[_Pass]:
        """Yields each chunk that has wanted nodes. The caller may append to the cache."""
        cached = tree.path(self._prefix)  # the node of each cached token
        cached = cached[np.cumsum(np.isin(cached, wanted)) == 0]  # the cache has no logits
        cache = DynamicCache()
        for number, layer in enumerate(self._prefix_cache.layers if len(cached) else ()):
            cache.update(layer.keys[:, :, : len(cached)], layer.values[:, :, : len(cached)], number)
        left = np.delete(np.arange(len(tree)), cached)
        self.computed += len(left)
        most = CHUNK if self.network.device.type == "cpu" else CHUNK_ON_A_GPU
        with progress.steps(description, len(left), "tokens") as advance:
            for chunk in np.array_split(left, -(-len(left) // most)):
                on_path = np.flatnonzero(tree.ends[cached] > chunk[0])
                for layer in cache.layers:
                    layer.keys, layer.values = layer.keys[:, :, on_path], layer.values[:, :, on_path]
                cached = np.concatenate([cached[on_path], chunk])
                visible = tree.sees(chunk, cached)
                nodes = wanted[slice(*np.searchsorted(wanted, [chunk[0], chunk[-1] + 1]))]
                rows = np.searchsorted(chunk, nodes)
                logits = self._forward(tree.tokens[chunk], tree.positions[chunk], visible, cache, rows)
                if len(nodes):
                    yield _Pass(nodes, logits, visible[rows], cache)
                advance(len(chunk))

    def _forward(
        self, tokens: np.ndarray, positions: np.ndarray, visible: np.ndarray, cache: Any, rows: np.ndarray
    ) -> torch.Tensor:
        """The logits at `rows`, [rows, vocabulary]."""
        device = self.network.device
        output = self.network(
            input_ids=torch.tensor(tokens, dtype=torch.long, device=device)[None],
            position_ids=torch.tensor(positions, device=device)[None],
            cache=cache,
            use_cache=True,
            logits_to_keep=torch.tensor(rows, device=device),
            **tree_masks.mask_arguments(self.network, visible),
        )
        return output.logits[0].float()
