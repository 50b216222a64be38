"""An encoder's vectors, kept so that it reads each text once."""

import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import torch

from nshot import progress
from nshot.example import Example
from nshot.metrics.predictions import Coverage
from nshot.models import tensor_files
from nshot.models.encoder import Encoder, Summary
from nshot.spec import digest

TEXTS_PER_FILE = 2048
"""An interruption loses at most this many."""
TEXTS_PER_PAUSE = 128
"""Vectors that stay in memory are computed in smaller parts, between which another visitor can have a turn."""


class _Encoded(NamedTuple):
    rows: torch.Tensor
    """One vector for a text, or one for each word of a sentence."""
    tokens: int
    unknown_tokens: int
    cut_to: int
    """The length that the text was cut to, or 0 if it is whole."""


class VectorCache:
    """The folder holds hashes in place of the texts. With no folder, the vectors stay in memory.

    `encoder` is called only when a text is new, so a run whose texts are all known loads no model.
    """

    def __init__(
        self,
        encoder: Callable[[], Encoder],
        language: str,
        pooling: Summary,
        layer: int | None = None,
        folder: Path | None = None,
    ) -> None:
        self._encoder, self._language, self._pooling, self._folder = encoder, language, pooling, folder
        self._layers = None if layer is None else [layer]
        self._encoded: dict[int, _Encoded] = {}
        self._keys: dict[tuple[str, ...], int] = {}
        for file in sorted(folder.glob("*.safetensors")) if folder else ():
            if part := tensor_files.load(file):
                self._add(part)

    def rows(self, examples: Sequence[Example]) -> list[torch.Tensor]:
        """Each example's vectors: [1, width] for a text, and [words, width] for a sentence."""
        return [encoded.rows for encoded in self._look_up(examples)]

    def stacked(self, examples: Sequence[Example]) -> torch.Tensor:
        """Of a text's views, this gives the usual one."""
        if self._pooling == "views":
            return self.views(examples)[:, 0].contiguous()
        return torch.cat(self.rows(examples))

    def views(self, examples: Sequence[Example]) -> torch.Tensor:
        """[texts, 3, width], from a cache that keeps views."""
        return torch.cat(self.rows(examples)).unflatten(1, (3, -1))

    def coverage(self, examples: Sequence[Example]) -> Coverage:
        found = self._look_up(examples)
        return Coverage(
            tokens=sum(encoded.tokens for encoded in found),
            unknown_tokens=sum(encoded.unknown_tokens for encoded in found),
            cut=frozenset(example.id for example, encoded in zip(examples, found, strict=True) if encoded.cut_to),
            length=max(encoded.cut_to for encoded in found),
        )

    def _look_up(self, examples: Sequence[Example]) -> list[_Encoded]:
        keys = [self._key(example.text, example.pair, *example.words) for example in examples]
        if missing := {key: example for key, example in zip(keys, examples, strict=True) if key not in self._encoded}:
            self._encode(missing)
        return [self._encoded[key] for key in keys]

    def _encode(self, examples: dict[int, Example]) -> None:
        keys = sorted(examples, key=lambda key: len("".join(examples[key].wording)))  # so that each part pads little
        size = TEXTS_PER_FILE if self._folder else TEXTS_PER_PAUSE
        with progress.steps("Reading the texts", len(keys), "texts") as advance:
            for start in range(0, len(keys), size):
                self._encode_part({key: examples[key] for key in keys[start : start + size]}, advance)
                progress.pause()

    def _encode_part(self, examples: dict[int, Example], advance: Callable[[int], None]) -> None:
        encoder = self._encoder()
        windows = encoder.windows(list(examples.values()), self._language)
        vectors = encoder.encode(windows, self._language, self._pooling, self._layers, advance)
        facts = [(len(rows), *encoder.token_counts(own)) for rows, own in zip(vectors, windows, strict=True)]
        part = {
            "keys": torch.tensor(list(examples)),
            "facts": torch.tensor(facts),
            "vectors": torch.cat(vectors).flatten(1),
        }
        if self._folder:
            tensor_files.save(part, self._folder / f"{uuid.uuid4().hex}.safetensors")
        self._add(part)

    def _key(self, *texts: str) -> int:
        if texts not in self._keys:
            self._keys[texts] = int(digest(texts), 16) - 2**63
        return self._keys[texts]

    def _add(self, part: dict[str, torch.Tensor]) -> None:
        vectors = part["vectors"].split(part["facts"][:, 0].tolist())
        for key, rows, counts in zip(part["keys"].tolist(), vectors, part["facts"][:, 1:].tolist(), strict=True):
            self._encoded[key] = _Encoded(rows, *counts)
