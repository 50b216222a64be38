"""The one training loop. It saves its state as it goes, and a resumed training ends with the same weights."""

import json
import random
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

import torch
from filelock import FileLock

from nshot import paths, progress
from nshot.errors import NshotError
from nshot.methods.transfer.recipes import Training
from nshot.models import hardware, tensor_files
from nshot.models.encoder import Encoder
from nshot.models.windows import batches_by_length, size
from nshot.spec import digest
from nshot.tasks import Example

SECONDS_BETWEEN_SAVES = 120.0


class Head(Protocol):
    """The part of a torch module that training uses."""

    def loss(self, vectors: torch.Tensor, examples: Sequence[Example]) -> torch.Tensor:
        """Summed over the rows."""

    def named_parameters(self) -> Iterator[tuple[str, torch.nn.Parameter]]: ...

    def train(self, mode: bool = True) -> object: ...


def folder_of(description: dict) -> Path:
    return paths.checkpoints() / digest(description)


def is_done(description: dict) -> bool:
    return (folder_of(description) / paths.WEIGHTS).exists()


def once(description: dict, encoder: Encoder, head: Head, train_with_state: Callable[[Path], None]) -> None:
    """Loads the weights that `description` names, and trains them first if need be. Frozen ones are not stored."""
    folder = folder_of(description)
    weights, state = folder / paths.WEIGHTS, folder / "state.safetensors"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):  # a second sweep waits for this training rather than repeat it
        if weights.exists():
            restore(encoder, head, tensor_files.load(weights))
            return
        base = {"folder": str(encoder.folder)} if encoder.folder else {}
        with paths.written_atomically(folder / "checkpoint.json") as partial:
            partial.write_text(json.dumps(description | base, indent=2))
        with progress.one_off():
            train_with_state(state)
        tensor_files.save(dict(_parameters(encoder, head)), weights)
        for leftover in (state, *folder.glob(".*.partial")):
            leftover.unlink(missing_ok=True)


def _parameters(encoder: Encoder, head: Head) -> dict[str, torch.nn.Parameter]:
    parts = {"encoder": encoder.network.named_parameters(), "head": head.named_parameters()}
    return {f"{part}.{name}": p for part, named in parts.items() for name, p in named if p.requires_grad}


def restore(encoder: Encoder, head: Head, saved: dict[str, torch.Tensor]) -> None:
    for name, parameter in _parameters(encoder, head).items():
        parameter.data.copy_(saved[name])


def schedule(sizes: Sequence[int], training: Training) -> list[list[int]]:
    """The examples of every step."""
    generator = random.Random(training.seed)
    steps = []
    for _ in range(training.epochs):
        order = generator.sample(range(len(sizes)), len(sizes))
        if training.batch_size:
            steps += [order[start : start + training.batch_size] for start in range(0, len(order), training.batch_size)]
        else:
            batches = batches_by_length(sizes, order, training.batch_tokens or 0)
            steps += generator.sample(batches, len(batches))
    return steps


def train(
    encoder: Encoder,
    head: Head,
    examples: Sequence[Example],
    language: str,
    training: Training,
    state_file: Path | None = None,
    steps: Sequence[Sequence[int]] = (),
) -> None:
    """`steps` gives the examples of every step, in place of the recipe's batches."""
    windows = encoder.windows(examples)
    steps = steps or schedule([size(example) for example in windows], training)
    # Batches of short sentences hold more rows. One divisor for all steps gives every row the same weight.
    rows_per_step = sum(len(examples[index].words) or 1 for batch in steps for index in batch) / len(steps)

    named = _parameters(encoder, head)
    optimiser, scaler = _optimiser(named, training), hardware.loss_scaler(encoder.dtype)
    done = _resume(encoder, head, optimiser, state_file) if state_file and state_file.exists() else 0
    saved_at = time.monotonic()
    hardware.speed_up_training(encoder.network)
    encoder.network.train()
    head.train()
    with progress.bar(f"Training on {language}", len(steps), "steps", done) as bar:
        for step in range(done, len(steps)):
            torch.manual_seed(training.seed * 1_000_003 + step)  # dropout is then the same after a resume
            warm_up = max(1, round(training.warm_up * len(steps)))
            share = min((step + 1) / warm_up, (len(steps) - step) / (len(steps) - warm_up + 1))
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * share

            vectors = encoder.vectors([windows[index] for index in steps[step]], language, training.pooling)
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

            bar.update()
            if state_file and time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
                moments = {f"{key}:{name}": v for name, p in named.items() for key, v in optimiser.state[p].items()}
                tensor_files.save({**named, **moments, "steps_done": torch.tensor(step + 1)}, state_file)
                saved_at = time.monotonic()
    optimiser.zero_grad()
    encoder.network.eval()
    head.train(False)


def _optimiser(named: dict[str, torch.nn.Parameter], training: Training) -> torch.optim.AdamW:
    rates = {"encoder.": training.learning_rate, "head.": training.head_learning_rate or training.learning_rate}
    groups = [
        {
            "params": [p for name, p in named.items() if name.startswith(part) and (p.ndim > 1) == matrices],
            "peak": rate,
            "weight_decay": training.weight_decay if matrices else 0.0,
        }
        for part, rate in rates.items()
        for matrices in (True, False)
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.999), fused=True)


def _resume(encoder: Encoder, head: Head, optimiser: torch.optim.AdamW, state_file: Path) -> int:
    saved = tensor_files.load(state_file)
    restore(encoder, head, saved)
    for name, parameter in _parameters(encoder, head).items():
        for key in ("step", "exp_avg", "exp_avg_sq"):
            if f"{key}:{name}" in saved:
                optimiser.state[parameter][key] = saved[f"{key}:{name}"].to(parameter.device, copy=True)
    return int(saved["steps_done"])
