"""Chooses the device, and the fastest matrix product that it has."""

import platform
import time
from contextlib import AbstractContextManager, nullcontext

import torch
import transformers
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from nshot.models import onednn
from nshot.models.settings import Precision

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def product_dtype(precision: Precision) -> torch.dtype:
    """Mixed precision multiplies matrices in 16 bits where the hardware can, and keeps everything else in float32."""
    if precision == "mixed" and device().type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    native = has_onednn() and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if precision == "mixed" and native else torch.float32


def autocast(dtype: torch.dtype) -> torch.autocast:
    mixed = dtype != torch.float32
    return torch.autocast(device().type, dtype if mixed else None, enabled=mixed)


def attention_for_many_lengths() -> AbstractContextManager:
    """Leaves cuDNN's attention out. It plans each new length afresh, which doubles a training's time on an H100."""
    return sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH])


def loss_scaler(dtype: torch.dtype) -> torch.amp.GradScaler:
    """Keeps small gradients from vanishing in float16, and does nothing in other types."""
    return torch.amp.GradScaler(device().type, init_scale=2.0**10, enabled=dtype == torch.float16)


def describe(dtype: torch.dtype) -> dict[str, str]:
    """Recorded with each run, but not part of its id."""
    cuda = device().type == "cuda"
    return {
        "device": device().type,
        "processor": torch.cuda.get_device_name() if cuda else str(torch.cpu.get_capabilities().get("cpu_name", "")),
        "threads": str(torch.get_num_threads()),
        "dtype": str(dtype).removeprefix("torch."),
        "torch": torch.__version__,
        "transformers": transformers.__version__,
    }


def has_onednn() -> bool:
    x86 = platform.machine().lower() in ("x86_64", "amd64")
    has_operators = all(hasattr(torch.ops.mkldnn, name) for name in onednn.PRIVATE_OPERATORS)
    return device().type == "cpu" and x86 and torch.backends.mkldnn.is_available() and has_operators


def prefers_onednn() -> bool:
    """Without AVX-512, torch's own products are about a fifth faster than oneDNN's."""
    return has_onednn() and bool(torch.cpu.get_capabilities().get("avx512_f"))


def products_in_training(dtype: torch.dtype) -> AbstractContextManager:
    """torch sends products in 16 bits to oneDNN by itself."""
    return onednn.WithGradients() if dtype == torch.float32 and prefers_onednn() else nullcontext()


def product_rate(dtype: torch.dtype, seconds: float) -> float:
    """The operations a second that the faster of torch's and oneDNN's products keeps up, on large matrices."""
    rows = torch.randn(2048, 768, dtype=dtype, device=device())
    stock = nn.Linear(768, 3072, dtype=dtype, device=device()).requires_grad_(False)
    products: list[nn.Module] = [stock]
    if has_onednn():
        products.append(onednn.Linear(stock.weight.float(), stock.bias, dtype, keep_weight=False))
    rates = []
    for product in products:
        product(rows)
        count, started = 0, time.perf_counter()
        while (taken := time.perf_counter() - started) < seconds:
            product(rows)[0, 0].item()  # waits for a GPU
            count += 1
        rates.append(2 * 2048 * 768 * 3072 * count / taken)
    return max(rates)


class BitDropout(nn.Dropout):
    """Dropout that draws four decisions from each random number. torch's own takes a tenth of a CPU training step."""

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        if not self.training or not self.p:
            return inputs
        numbers = torch.empty((inputs.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        draws = numbers.view(torch.int16)[: inputs.numel()].view(inputs.shape)
        return inputs * (draws >= round(self.p * 2**16) - 2**15) / (1 - self.p)


def speed_up_training(module: nn.Module) -> None:
    for name, child in module.named_children():
        if type(child) is nn.Dropout and device().type == "cpu":
            setattr(module, name, BitDropout(child.p))
        else:
            speed_up_training(child)
