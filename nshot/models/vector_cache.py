"""Text vectors on disk, so that an encoder reads each text once."""

import uuid
from collections.abc import Callable, Sequence
from pathlib import Path

import torch

from nshot.models import tensor_files
from nshot.spec import digest
from nshot.tasks import Example

TEXTS_PER_FILE = 2048
"""An interruption loses at most this many."""


class VectorCache:
    """A folder holds one encoder's vectors. Texts are stored as hashes only. With no folder, nothing is stored."""

    def __init__(self, folder: Path | None, encode: Callable[[Sequence[Example]], torch.Tensor]) -> None:
        self._folder, self._encode = folder, encode
        self._vectors: dict[int, torch.Tensor] = {}
        self._keys: dict[tuple[str, ...], int] = {}
        for file in sorted(folder.glob("*.safetensors")) if folder else ():
            self._add(tensor_files.load(file))

    def __getitem__(self, examples: Sequence[Example]) -> torch.Tensor:
        """[examples, width]"""
        keys = [self._key(example.text, example.pair) for example in examples]
        missing = [item for item in dict(zip(keys, examples, strict=True)).items() if item[0] not in self._vectors]
        missing.sort(key=lambda item: len(item[1].text + item[1].pair))  # so that each part pads little
        for start in range(0, len(missing), TEXTS_PER_FILE):
            new_keys, texts = zip(*missing[start : start + TEXTS_PER_FILE], strict=True)
            part = {"keys": torch.tensor(new_keys), "vectors": self._encode(texts)}
            if self._folder:
                tensor_files.save(part, self._folder / f"{uuid.uuid4().hex}.safetensors")
            self._add(part)
        return torch.stack([self._vectors[key] for key in keys])

    def _key(self, *texts: str) -> int:
        if texts not in self._keys:
            self._keys[texts] = int(digest(texts), 16) - 2**63
        return self._keys[texts]

    def _add(self, part: dict[str, torch.Tensor]) -> None:
        self._vectors.update(zip(part["keys"].tolist(), part["vectors"], strict=True))
