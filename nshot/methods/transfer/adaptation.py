"""Few-shot adaptation of a trained head, on vectors that the encoder has already computed."""

import copy
import random
from collections.abc import Sequence

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import log_softmax

from nshot.example import Example
from nshot.methods.transfer.heads import EntityTagger, Head, LinearHead
from nshot.metrics.spans import spans
from nshot.models import hardware, training

FREEDOMS = (0.3, 1.0, 3.0, 10.0, 30.0)
"""Priors on how far a logit may move from the source head's, as a standard deviation."""
SINGLE_EXAMPLE_FREEDOM = 3.0
FOLDS = 3
FEW_ENTITIES, FEW_ENTITIES_FREEDOM = 200, 1.0
"""With fewer entities, cross-validation mostly scores the words outside them, and lets the head move too far."""

PARSER_STEPS, PARSER_SENTENCES, PARSER_RATE, PARSER_PULL = 24, 12, 1e-3, 0.01


def refit(
    head: Head, vectors: Sequence[torch.Tensor], support: Sequence[Example], seed: int, dtype: torch.dtype
) -> Head:
    """A copy of the head, fitted to the support set and pulled towards its source weights."""
    adapted = copy.deepcopy(head)
    if isinstance(adapted, LinearHead):
        _refit_linear(adapted, vectors, support)
    else:
        _refit_by_steps(adapted, vectors, support, seed, dtype)
    return adapted


@torch.no_grad()
def _refit_linear(head: LinearHead, vectors: Sequence[torch.Tensor], support: Sequence[Example]) -> None:
    """Logistic regression on top of the source logits. Cross-validation on the support set chooses the pull."""
    rows = torch.cat(list(vectors))
    logits = head.linear(rows.to(head.linear.weight.device)).cpu().numpy()
    scale = float(rows.square().sum(1).mean().sqrt())
    inputs = rows.numpy() / scale  # rows of unit length on average, so a freedom means the same for any encoder
    targets = np.array(head.targets(support))
    by_label = sorted(range(len(support)), key=lambda index: support[index].label)  # spreads each class over the folds
    folds = np.repeat(np.argsort(by_label) % FOLDS, [len(rows) for rows in vectors])

    # The change lies in the span of the rows, which is a much smaller space when there are few.
    basis = np.linalg.qr(inputs.T)[0] if len(inputs) < inputs.shape[1] // 2 else None
    if basis is not None:
        inputs = inputs @ basis
    if isinstance(head, EntityTagger) and sum(len(spans(head.gold(own))) for own in support) < FEW_ENTITIES:
        freedom, start = FEW_ENTITIES_FREEDOM, np.zeros((inputs.shape[1], logits.shape[1]), np.float32)
    else:
        freedom, start = _cross_validate(inputs, logits, targets, folds)
    change = _fit(inputs, logits, targets, freedom, start)
    if basis is not None:
        change = basis @ change
    head.linear.weight += torch.from_numpy(change.T / scale).to(head.linear.weight)


def _cross_validate(
    inputs: np.ndarray, logits: np.ndarray, targets: np.ndarray, folds: np.ndarray
) -> tuple[float, np.ndarray]:
    """Loosens the pull for as long as the held-out likelihood improves. Also gives a start for the final fit."""
    zero = np.zeros((inputs.shape[1], logits.shape[1]), np.float32)
    held_out = [folds == fold for fold in np.unique(folds)]
    if len(held_out) == 1:
        return SINGLE_EXAMPLE_FREEDOM, zero
    chosen, best, changes = FREEDOMS[0], -np.inf, [zero] * len(held_out)
    for freedom in FREEDOMS:
        fitted = [
            _fit(inputs[~held], logits[~held], targets[~held], freedom, start)
            for held, start in zip(held_out, changes, strict=True)
        ]
        likelihood = sum(
            log_softmax(logits[held] + inputs[held] @ change, axis=1)[np.arange(held.sum()), targets[held]].sum()
            for held, change in zip(held_out, fitted, strict=True)
        )
        if likelihood <= best:
            break
        chosen, best, changes = freedom, likelihood, fitted
    return chosen, np.mean(changes, axis=0)


def _fit(inputs: np.ndarray, logits: np.ndarray, targets: np.ndarray, freedom: float, start: np.ndarray) -> np.ndarray:
    """The most probable change of weights, [width, labels], under a normal prior with deviation `freedom`."""
    rows = np.arange(len(targets))

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        change = flat.reshape(start.shape).astype(np.float32)
        log_probabilities = log_softmax(logits + inputs @ change, axis=1)
        residuals = np.exp(log_probabilities)
        residuals[rows, targets] -= 1
        loss = flat @ flat / (2 * freedom**2) - log_probabilities[rows, targets].sum(dtype=float)
        return loss, (inputs.T @ residuals).ravel() + flat / freedom**2

    options = {"maxiter": 100, "maxcor": 5, "ftol": 1e-3, "gtol": 1e-4}
    solution = minimize(objective, start.ravel().astype(float), jac=True, method="L-BFGS-B", options=options)
    return np.asarray(solution.x, np.float32).reshape(start.shape)


def _refit_by_steps(
    head: Head, vectors: Sequence[torch.Tensor], support: Sequence[Example], seed: int, dtype: torch.dtype
) -> None:
    """The parser's loss is not convex, so it takes a fixed few Adam steps, each followed by a pull to the source."""
    torch.manual_seed(seed)
    batches = training.endless_batches(len(support), PARSER_SENTENCES, random.Random(seed))
    source = [parameter.detach().clone() for parameter in head.parameters()]
    optimiser, scaler = torch.optim.Adam(head.parameters(), fused=True), hardware.loss_scaler(dtype)
    hardware.speed_up_training(head)
    head.train()
    for step in range(PARSER_STEPS):
        batch = next(batches)
        rows = torch.cat([vectors[index] for index in batch]).to(source[0].device)
        with hardware.autocast(dtype):
            loss = head.loss(rows, [support[index] for index in batch]) / len(rows)
        scaler.scale(loss).backward()
        optimiser.param_groups[0]["lr"] = PARSER_RATE * (1 - step / PARSER_STEPS)
        scaler.step(optimiser)
        scaler.update()
        optimiser.zero_grad(set_to_none=False)
        for parameter, weights in zip(head.parameters(), source, strict=True):
            parameter.data.lerp_(weights, PARSER_PULL)
    head.eval()
