"""The engine for models such as T5. Their encoder reads both ways, so prompts share nothing but a query's labels do."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from nshot import progress
from nshot.models.engine import Finished, Likelihood, Request
from nshot.models.windows import batches_by_length

BATCH_TOKENS = 2048
"""Counted once for each decoder row, since each attends to its own copy of the prompt."""


class EncoderDecoderEngine:
    def __init__(self, network: Any) -> None:
        self.network = network
        self.start: int = network.generation_config.decoder_start_token_id

    @torch.inference_mode()
    def score(self, requests: Sequence[Request]) -> list[Likelihood]:
        by_context = defaultdict(list)
        for index, request in enumerate(requests):
            by_context[request.tokens[: -request.scored].tobytes()].append(index)
        groups = list(by_context.values())
        contexts = [requests[group[0]].tokens[: -requests[group[0]].scored] for group in groups]
        scores: dict[int, Likelihood] = {}
        for batch, states, mask in self._encoded(contexts, "Scoring"):
            # The first step projects each prompt for the decoder's attention, which is most of the decoder's work.
            first = self._decode(self._start_tokens(len(batch)), states, mask, None)
            rows = [(row, index) for row, number in enumerate(batch) for index in groups[number]]
            rows.sort(key=lambda row: requests[row[1]].scored)
            size = max(1, BATCH_TOKENS // mask.shape[1])
            for start in range(0, len(rows), size):
                owners, indices = map(list, zip(*rows[start : start + size], strict=True))
                targets = [requests[index].tokens[-requests[index].scored :] for index in indices]
                logits = first.logits[owners]
                if len(targets[-1]) > 1:
                    cache = copy.deepcopy(first.cache)  # a forward pass changes the cache it is given
                    cache.reorder_cache(torch.tensor(owners))
                    inputs = self._padded([target[:-1] for target in targets])
                    logits = torch.cat([logits, self._decode(inputs, states[owners], mask[owners], cache).logits], 1)
                scores.update(zip(indices, map(Likelihood.of, logits, targets), strict=True))
        return [scores[index] for index in range(len(requests))]

    @torch.inference_mode()
    def generate(self, prompts: Sequence[np.ndarray], finished: Finished) -> list[list[int]]:
        continuations: list[list[int]] = [[] for _ in prompts]
        for batch, states, mask in self._encoded(prompts, "Generating"):
            tokens, cache, live = self._start_tokens(len(batch)), None, set(batch)
            while live:
                output = self._decode(tokens, states, mask, cache)
                tokens, cache = output.logits[:, -1:].argmax(-1), output.cache
                for index, token in zip(batch, tokens[:, 0].tolist(), strict=True):
                    if index in live:
                        continuations[index].append(token)
                live = {index for index in live if not finished(continuations[index])}
        return continuations

    def _encoded(
        self, prompts: Sequence[np.ndarray], description: str
    ) -> Iterator[tuple[list[int], torch.Tensor, torch.Tensor]]:
        """Yields the prompts' indices, their states [prompts, length, width], and the mask of their real tokens."""
        lengths = [len(prompt) for prompt in prompts]
        with progress.steps(description, len(prompts), "prompts") as advance:
            for batch in batches_by_length(lengths, range(len(prompts)), BATCH_TOKENS):
                mask = self._padded([np.ones(lengths[index]) for index in batch])
                tokens = self._padded([prompts[index] for index in batch])
                yield batch, self.network.get_encoder()(input_ids=tokens, attention_mask=mask).last_hidden_state, mask
                advance(len(batch))

    def _start_tokens(self, count: int) -> torch.Tensor:
        return torch.full((count, 1), self.start, device=self.network.device)

    def _decode(self, tokens: torch.Tensor, states: torch.Tensor, mask: torch.Tensor, cache: Any) -> Any:
        inputs = {"decoder_input_ids": tokens, "encoder_outputs": (states,), "attention_mask": mask}
        return self.network(**inputs, cache=cache, use_cache=True)

    def _padded(self, rows: Sequence[np.ndarray]) -> torch.Tensor:
        return pad_sequence([torch.tensor(row).long() for row in rows], batch_first=True).to(self.network.device)
