"""Corrects a prompt's bias towards some labels. Log-probabilities are [queries, labels]."""

from collections.abc import Sequence

import numpy as np

from nshot.metrics.outcomes import FieldReader


def normalised(log_probabilities: np.ndarray) -> np.ndarray:
    """So that the labels' probabilities sum to 1."""
    return np.asarray(log_probabilities - np.logaddexp.reduce(log_probabilities, axis=-1, keepdims=True))


def contextual(log_probabilities: np.ndarray, content_free: np.ndarray) -> np.ndarray:
    """Divides by the mean probabilities given to inputs with no content (Zhao et al. 2021)."""
    return normalised(log_probabilities - np.logaddexp.reduce(normalised(content_free), axis=0))


def batch(log_probabilities: np.ndarray) -> np.ndarray:
    """Subtracts each label's mean over the queries (after Zhou et al. 2024). It uses the unlabelled test inputs."""
    return normalised(log_probabilities - normalised(log_probabilities).mean(axis=0))


def corrected(name: str, log_probabilities: np.ndarray, content_free: Sequence[Sequence[float]]) -> np.ndarray:
    """It starts from float16, so a file gives the same scores as its run."""
    raw = log_probabilities.astype(np.float16).astype(float)
    return batch(raw) if name == "batch" else contextual(raw, np.array(content_free, np.float16).astype(float))


def counts(name: str, field: FieldReader, labels: Sequence[str], content_free: Sequence[Sequence[float]]) -> np.ndarray:
    """Accuracy's counts after a calibration."""
    predictions = np.array(labels)[corrected(name, field("log_probabilities"), content_free).argmax(1)]
    return np.stack([predictions == field("gold"), np.ones(len(predictions))], axis=1)
