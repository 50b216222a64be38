"""The engine for any causal model: ordinary batches of equal length, behind a copy of the common prefix's cache."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from nshot import progress
from nshot.models.engine import Finished, Likelihood, Request
from nshot.models.packed import has_fixed_positions
from nshot.models.prefix_tree import shared_length

BATCH_TOKENS = 2048
"""With the cached prefix, which each row of a batch has a copy of."""


class BatchedEngine:
    def __init__(self, network: Any) -> None:
        self.network = network
        self.shares_prefix = has_fixed_positions(network.config) and self._cache_can_be_copied()

    @torch.inference_mode()
    def score(self, requests: Sequence[Request]) -> list[Likelihood]:
        inputs = [request.tokens[:-1] for request in requests]
        unscored = min(len(request.tokens) - request.scored - 1 for request in requests)
        scores = {}
        for indices, rows, logits, _ in self._batches(inputs, unscored, max(r.scored for r in requests), "Scoring"):
            for index, row in zip(indices, rows, strict=True):
                targets = requests[index].tokens[-requests[index].scored :]
                scores[index] = Likelihood.of(logits[row, -len(targets) :], targets)
        return [scores[index] for index in range(len(requests))]

    @torch.inference_mode()
    def generate(self, prompts: Sequence[np.ndarray], finished: Finished) -> list[list[int]]:
        results = {}
        for indices, rows, logits, cache in self._batches(prompts, min(map(len, prompts)) - 1, 1, "Generating"):
            texts = np.stack([prompts[indices[rows.index(row)]] for row in range(len(logits))])
            continuations: list[list[int]] = [[] for _ in texts]
            live = set(range(len(texts)))
            while live:
                tokens = logits[:, -1].argmax(-1).cpu().numpy()
                for row in live:
                    continuations[row].append(int(tokens[row]))
                if live := {row for row in live if not finished(continuations[row])}:
                    texts = np.hstack([texts, tokens[:, None]])
                    logits, cache = self._forward(texts if cache is None else texts[:, -1:], cache, 1)
            results.update({index: continuations[row] for index, row in zip(indices, rows, strict=True)})
        return [results[index] for index in range(len(prompts))]

    def _batches(
        self, inputs: Sequence[np.ndarray], most_shared: int, keep: int, description: str
    ) -> Iterator[tuple[list[int], list[int], torch.Tensor, Any]]:
        """Yields the inputs' indices, the row of each (equal inputs share one), the last logits and the cache."""
        shared = min(most_shared, *(shared_length(inputs[0], other) for other in inputs)) if self.shares_prefix else 0
        prefix = self._forward(inputs[0][None, :shared], None, 1)[1] if shared else None
        by_length: dict[int, dict[bytes, list[int]]] = defaultdict(lambda: defaultdict(list))
        for index, tokens in enumerate(inputs):
            by_length[len(tokens)][tokens[shared:].tobytes()].append(index)
        with progress.steps(description, len(inputs), "requests") as advance:
            for length, distinct in by_length.items():
                groups, size = list(distinct.values()), max(1, BATCH_TOKENS // length)
                for batch in (groups[start : start + size] for start in range(0, len(groups), size)):
                    tails = np.stack([inputs[group[0]][shared:] for group in batch])
                    logits, cache = self._forward(tails, self._copies(prefix, len(batch)), keep)
                    indices = [index for group in batch for index in group]
                    yield indices, [row for row, group in enumerate(batch) for _ in group], logits, cache
                    advance(len(indices))

    def _copies(self, cache: Any, count: int) -> Any:
        if cache is not None:
            cache = copy.deepcopy(cache)  # a forward pass changes the cache it is given
            cache.reorder_cache(torch.zeros(count, dtype=torch.long, device=self.network.device))
        return cache

    def _forward(self, tokens: np.ndarray, cache: Any, keep: int) -> tuple[torch.Tensor, Any]:
        """The logits of the last `keep` positions, and the cache if the model's can be relied on."""
        output = self.network(
            input_ids=torch.tensor(tokens, dtype=torch.long, device=self.network.device),
            use_cache=self.shares_prefix,
            logits_to_keep=keep,
            **({} if cache is None else {"cache": cache}),
        )
        return output.logits[:, -keep:].float(), getattr(output, "cache", None) if self.shares_prefix else None

    @torch.inference_mode()
    def _cache_can_be_copied(self) -> bool:
        """Tries it: some recurrent models have no cache that several tokens can follow."""
        self.shares_prefix = True
        tokens = np.array([[5, 6, 7, 8, 9, 10, 11], [5, 6, 7, 8, 12, 13, 14]])
        whole, _ = self._forward(tokens, None, 3)
        try:
            _, cache = self._forward(tokens[:1, :4], None, 1)
            parts, _ = self._forward(tokens[:, 4:], self._copies(cache, 2), 3)
        except (AttributeError, NotImplementedError, RuntimeError, TypeError, ValueError):
            return False
        return cache is not None and bool(
            (whole - parts).norm() <= 20 * torch.finfo(self.network.dtype).resolution * whole.norm()
        )
