"""The one training loop. It saves its state as it goes, and a resumed training ends with the same weights."""

import random
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

import torch

from nshot import progress
from nshot.errors import NshotError
from nshot.example import Example
from nshot.models import hardware, tensor_files
from nshot.models.encoder import Encoder
from nshot.models.settings import Hyperparameters
from nshot.models.windows import batches_by_length, size

SECONDS_BETWEEN_SAVES = 120.0


class Objective(Protocol):
    """A torch module on top of the encoder, which gives the loss."""

    def loss(self, vectors: torch.Tensor, examples: Sequence[Example]) -> torch.Tensor:
        """Summed over the rows."""

    def named_parameters(self) -> Iterator[tuple[str, torch.nn.Parameter]]: ...

    def train(self, mode: bool = True) -> object: ...


def trainable(encoder: Encoder, head: Objective) -> dict[str, torch.nn.Parameter]:
    parts = {"encoder": encoder.network.named_parameters(), "head": head.named_parameters()}
    return {f"{part}.{name}": p for part, named in parts.items() for name, p in named if p.requires_grad}


def restore(encoder: Encoder, head: Objective, saved: dict[str, torch.Tensor]) -> None:
    for name, parameter in trainable(encoder, head).items():
        parameter.data.copy_(saved[name])


def schedule(sizes: Sequence[int], settings: Hyperparameters) -> list[list[int]]:
    """The examples of every step."""
    generator = random.Random(settings.seed)
    steps = []
    for _ in range(settings.epochs):
        order = generator.sample(range(len(sizes)), len(sizes))
        if settings.batch_size:
            steps += [order[start : start + settings.batch_size] for start in range(0, len(order), settings.batch_size)]
        else:
            batches = batches_by_length(sizes, order, settings.batch_tokens or 0)
            steps += generator.sample(batches, len(batches))
    return steps


def endless_batches(count: int, batch_size: int, generator: random.Random) -> Iterator[list[int]]:
    """The positions of `count` examples, shuffled again whenever too few are left for a batch."""
    waiting: list[int] = []
    while True:
        if len(waiting) < batch_size:
            waiting += generator.sample(range(count), count)
        yield waiting[:batch_size]
        waiting = waiting[batch_size:]


def train(
    encoder: Encoder,
    head: Objective,
    examples: Sequence[Example],
    language: str,
    settings: Hyperparameters,
    state_file: Path | None = None,
    steps: Sequence[Sequence[int]] = (),
) -> None:
    """`steps` gives the examples of every step, in place of the recipe's batches."""
    windows = encoder.windows(examples, language)
    steps = steps or schedule([size(example) for example in windows], settings)
    # Batches of short sentences hold more rows. One divisor for all steps gives every row the same weight.
    rows_per_step = sum(len(examples[index].words) or 1 for batch in steps for index in batch) / len(steps)

    named = trainable(encoder, head)
    optimiser, scaler = _optimiser(named, settings), hardware.loss_scaler(encoder.dtype)
    done = _resume(encoder, head, optimiser, state_file) if state_file else 0
    vectors_of = encoder.vectors if settings.batch_tokens else encoder.vectors_in_parts
    saved_at = time.monotonic()
    hardware.speed_up_training(encoder.network)
    encoder.network.train()
    head.train()
    with progress.steps(f"Training on {language}", len(steps), "steps", done) as advance:
        for step in range(done, len(steps)):
            torch.manual_seed(settings.seed * 1_000_003 + step)  # dropout is then the same after a resume
            warm_up = max(1, round(settings.warm_up * len(steps)))
            share = min((step + 1) / warm_up, (len(steps) - step) / (len(steps) - warm_up + 1))
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * share

            with hardware.products_in_training(encoder.dtype):
                vectors = vectors_of([windows[index] for index in steps[step]], language, settings.pooling)
            with hardware.autocast(encoder.dtype):
                loss = head.loss(vectors, [examples[index] for index in steps[step]]) / rows_per_step
            if not loss.isfinite():
                raise NshotError(f"Training diverged at step {step + 1}. Use a lower learning_rate.")
            scaler.scale(loss).backward()
            scaler.unscale_(optimiser)
            torch.nn.utils.clip_grad_norm_(named.values(), 1.0)
            scaler.step(optimiser)
            scaler.update()
            optimiser.zero_grad(set_to_none=False)  # freed memory goes back to the system, and is slow to get again

            if state_file and time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
                moments = {f"{key}:{name}": v for name, p in named.items() for key, v in optimiser.state[p].items()}
                tensor_files.save({**named, **moments, "steps_done": torch.tensor(step + 1)}, state_file)
                saved_at = time.monotonic()
            advance(1)
    optimiser.zero_grad()
    encoder.network.eval()
    head.train(False)


def _optimiser(named: dict[str, torch.nn.Parameter], settings: Hyperparameters) -> torch.optim.AdamW:
    rates = {"encoder.": settings.learning_rate, "head.": settings.head_learning_rate or settings.learning_rate}
    groups = [
        {
            "params": [p for name, p in named.items() if name.startswith(part) and (p.ndim > 1) == matrices],
            "peak": rate,
            "weight_decay": settings.weight_decay if matrices else 0.0,
        }
        for part, rate in rates.items()
        for matrices in (True, False)
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.999), fused=True)


def _resume(encoder: Encoder, head: Objective, optimiser: torch.optim.AdamW, state_file: Path) -> int:
    """Gives the number of steps that are done."""
    if not (saved := tensor_files.load(state_file)):
        return 0
    restore(encoder, head, saved)
    for name, parameter in trainable(encoder, head).items():
        for key in ("step", "exp_avg", "exp_avg_sq"):
            if f"{key}:{name}" in saved:
                optimiser.state[parameter][key] = saved[f"{key}:{name}"].to(parameter.device, copy=True)
    return int(saved["steps_done"])
