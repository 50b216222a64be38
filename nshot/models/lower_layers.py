"""Remembers what an encoder's lower layers make of each text, so that tuning the upper ones need not run them again."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NoReturn

import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

MOST_NUMBERS = 2**28
"""A gigabyte. The texts that come after that are computed whenever they are needed."""


def layers_of(network: Any) -> nn.ModuleList | None:
    """None for a network that is built in another way, such as one that repeats a single layer."""
    lists = [module for module in network.modules() if isinstance(module, nn.ModuleList)]
    found = [layers for layers in lists if len(layers) == network.config.num_hidden_layers]
    return found[0] if len(found) == 1 else None


class _Reached(Exception):
    """Ends a pass through the network at a layer, and carries that layer's input."""


def _stop(layer: nn.Module, arguments: tuple) -> NoReturn:
    raise _Reached(arguments[0])


class LowerLayers:
    """The network must be a copy for this use alone, since it will stop after `count` of its layers."""

    def __init__(self, network: nn.Module, layers: nn.ModuleList, count: int) -> None:
        self._network, self.count = network, count
        layers[count].register_forward_pre_hook(_stop)
        self._kept: dict[bytes, torch.Tensor] = {}
        self._numbers = 0

    @contextmanager
    def feeding(self, layer: nn.Module, inputs: Mapping[str, torch.Tensor]) -> Iterator[None]:
        """Meanwhile, the layer reads what the lower layers make of these inputs, whatever it is given."""
        states = self._states(inputs)
        with layer.register_forward_pre_hook(lambda _, arguments: (states, *arguments[1:])):
            yield

    def _states(self, inputs: Mapping[str, torch.Tensor]) -> torch.Tensor:
        """[texts, length, width]"""
        lengths = inputs["attention_mask"].sum(1).tolist()
        numbers = torch.stack(list(inputs.values()), dim=2).cpu().numpy()
        keys = [row[:length].tobytes() for row, length in zip(numbers, lengths, strict=True)]
        found = {key: self._kept[key] for key in keys if key in self._kept}
        if new := [row for row, key in enumerate(keys) if key not in found]:
            longest = max(lengths[row] for row in new)
            computed = self._computed({name: rows[new, :longest] for name, rows in inputs.items()})
            for row, states in zip(new, computed, strict=True):
                found[keys[row]] = states[: lengths[row]].clone()
                if self._numbers < MOST_NUMBERS:
                    self._kept[keys[row]] = found[keys[row]]
                    self._numbers += found[keys[row]].numel()
        return pad_sequence([found[key] for key in keys], batch_first=True)

    @torch.no_grad()
    def _computed(self, inputs: Mapping[str, torch.Tensor]) -> torch.Tensor:
        try:
            self._network(**inputs)
        except _Reached as reached:
            return reached.args[0]
        raise RuntimeError("The network did not run its upper layers.")
