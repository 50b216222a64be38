"""Linear layers that run in oneDNN.

torch sends float32 products to MKL, which leaves half of an AMD processor's width unused.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn
from torch.overrides import TorchFunctionMode
from transformers.activations import GELUActivation, NewGELUActivation, SiLUActivation
from transformers.pytorch_utils import Conv1D

PRIVATE_OPERATORS = ("_linear_pointwise", "_reorder_linear_weight")
"""Where a version of torch lacks one, its public products are used."""
_FUNCTION_AFTER = {"dense": "intermediate_act_fn", "c_fc": "act", "gate_proj": "act_fn"}
"""In BERT, GPT-2 and Llama, and their kin: a layer, and the function that is applied straight after it."""
_IN_ONEDNN = {GELUActivation: ("gelu", "none"), NewGELUActivation: ("gelu", "tanh"), SiLUActivation: ("swish", "")}


def product(inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    """inputs @ weight.T + bias"""
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


class Linear(nn.Module):
    """A frozen layer. Its products are a tenth faster in oneDNN's own layout of the weight, which takes a copy.

    With `keep_weight`, other code can still read `weight`, and no copy is made for the layout alone.
    """

    weight: torch.Tensor
    bias: torch.Tensor | None
    operand: torch.Tensor
    """The weight, in the product's type and layout."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None, dtype: torch.dtype, keep_weight: bool) -> None:
        super().__init__()
        self.dtype = dtype
        self.out_features, self.in_features = weight.shape
        self.activation = ("none", "")
        """oneDNN's name for a function that is applied while the product is still in cache, and its variant."""
        weight = operand = weight.detach().contiguous()
        if dtype != weight.dtype or not keep_weight:
            operand = torch.ops.mkldnn._reorder_linear_weight(weight.to(dtype), 1024)
        # As buffers, they are shared by a copy of the modules. torch cannot copy a tensor in oneDNN's layout.
        self.register_buffer("weight", weight if keep_weight else operand, persistent=False)
        self.register_buffer("operand", operand, persistent=False)
        self.register_buffer("bias", None if bias is None else bias.detach().to(dtype), persistent=False)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        inputs = inputs.to(self.dtype).contiguous()
        if not inputs.numel():
            return inputs.new_empty(*inputs.shape[:-1], self.out_features)
        function, variant = self.activation
        return torch.ops.mkldnn._linear_pointwise(inputs, self.operand, self.bias, function, [], variant)


def use_products(network: nn.Module, dtype: torch.dtype = torch.float32, keep_weights: bool = True) -> None:
    """Swaps linear layers for oneDNN's, which compute the same. No gradient can pass through them afterwards."""
    for name in [name for name, _ in network.named_children()]:  # each old layer is freed as soon as it is replaced
        child = getattr(network, name)
        if type(child) is nn.Linear or type(child).__name__ == "FalconLinear":  # other subclasses may compute otherwise
            setattr(network, name, Linear(child.weight, child.bias, dtype, keep_weights))
        elif isinstance(child, Conv1D):
            setattr(network, name, Linear(child.weight.T, child.bias, dtype, keep_weights))
        else:
            use_products(child, dtype, keep_weights)


def fuse_activations(network: nn.Module) -> None:
    """Joins oneDNN's layers with their activations. Only for networks with nothing between the two."""
    for module in list(network.modules()):
        for layer_name, function_name in _FUNCTION_AFTER.items():
            layer, function = getattr(module, layer_name, None), type(getattr(module, function_name, None))
            if isinstance(layer, Linear) and function in _IN_ONEDNN:
                layer.activation = _IN_ONEDNN[function]
                setattr(module, function_name, nn.Identity())


class _Differentiable(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
        context.save_for_backward(inputs if weight.requires_grad else None, weight)
        return product(inputs.contiguous(), weight, bias)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        (inputs, weight), rows = context.saved_tensors, gradient.flatten(0, -2)
        of_inputs, of_weight, of_bias = context.needs_input_grad
        return (
            product(gradient.contiguous(), weight.T) if of_inputs else None,
            product(rows.T.contiguous(), inputs.flatten(0, -2).T) if of_weight else None,
            rows.sum(0) if of_bias else None,
        )


class WithGradients(TorchFunctionMode):
    """Meanwhile, torch's own linear layers multiply in oneDNN, and so will their gradients."""

    def __torch_function__(self, function: Callable, types: Any, arguments: tuple = (), options: Any = None) -> Any:
        if function is nn.functional.linear and len(arguments) == 3 and arguments[0].ndim > 1:
            return _Differentiable.apply(*arguments)
        return function(*arguments, **(options or {}))
