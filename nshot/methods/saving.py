"""A predictor as a folder: a versioned manifest with its labels, and its arrays as safetensors. Nothing is pickled."""

import io
import json
import os
import zipfile
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal

import numpy as np
import safetensors.numpy
from pydantic import ValidationError

from nshot import paths
from nshot.errors import NshotError, require
from nshot.example import Kind
from nshot.methods import get_method
from nshot.methods.learner import Learner, Learnt, Predictor, Setup
from nshot.models.hub import ModelRef, find_model
from nshot.models.shared import Shared
from nshot.spec import Frozen

MANIFEST, ARRAYS = "predictor.json", "predictor.safetensors"
FORMAT: Literal[1] = 1


class Manifest(Frozen):
    format: Literal[1]
    method: str
    model: str
    revision: str
    model_folder: str | None
    options: dict[str, Any]
    kind: Kind
    language: str
    labels: tuple[str, ...]
    details: dict[str, Any]
    arrays_sha256: str


def check_folder(folder: Path) -> None:
    """Whether a predictor could be saved there."""
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    require(nearest.is_dir(), f"{nearest} is a file, and a classifier is saved as a folder. Give another name.")
    require(os.access(nearest, os.W_OK), f"{nearest} cannot be written to. Give another folder.")


@dataclass(frozen=True)
class Saved:
    """The contents of the two files."""

    manifest: Manifest
    arrays: bytes

    @classmethod
    def of(cls, setup: Setup, learnt: Learnt) -> "Saved":
        arrays = safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in learnt.arrays.items()})
        manifest = Manifest(
            format=FORMAT,
            method=setup.method.name,
            model=setup.model.name,
            revision=setup.model.revision,
            model_folder=str(setup.model.folder) if setup.model.folder else None,
            options=setup.options.canonical(),
            kind=setup.kind,
            language=setup.language,
            labels=learnt.labels,
            details=dict(learnt.details),
            arrays_sha256=sha256(arrays).hexdigest(),
        )
        return cls(manifest, arrays)

    @classmethod
    def read(cls, place: Path, model_folder: str | None = None) -> "Saved":
        """From a folder, or a zip file of its files. `model_folder` says where a model of the user's own is now."""
        require(place.exists(), f"{place} does not exist.")
        try:
            folder = zipfile.Path(place) if place.is_file() else place
            stated, arrays = json.loads((folder / MANIFEST).read_bytes()), (folder / ARRAYS).read_bytes()
            require(stated["format"] <= FORMAT, f"{place} was saved by a newer nshot. Upgrade nshot to open it.")
            manifest = Manifest(**stated)
        except (OSError, ValidationError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
            raise NshotError(f"{place} is damaged, or not a saved classifier.") from error
        require(sha256(arrays).hexdigest() == manifest.arrays_sha256, f"{place / ARRAYS} is damaged. Fit it again.")
        if model_folder:
            require(manifest.model_folder, f"{place} names its model, {manifest.model}. Leave the model out.")
            manifest = manifest.model_copy(update={"model_folder": model_folder})
        return cls(manifest, arrays)

    def write(self, folder: Path) -> None:
        check_folder(folder)
        with (
            paths.written_atomically(folder / MANIFEST) as manifest,
            paths.written_atomically(folder / ARRAYS) as arrays,
        ):
            arrays.write_bytes(self.arrays)
            manifest.write_text(self.manifest.model_dump_json(indent=2), encoding="utf-8")

    def zipped(self) -> bytes:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            archive.writestr(MANIFEST, self.manifest.model_dump_json(indent=2))
            archive.writestr(ARRAYS, self.arrays)
        return content.getvalue()

    def learnt(self) -> Learnt:
        return Learnt(self.manifest.labels, safetensors.numpy.load(self.arrays), self.manifest.details)

    def learner(self, shared: Shared) -> Learner:
        """The learner that can restore what was learnt."""
        manifest, method = self.manifest, get_method(self.manifest.method)
        setup = Setup(
            method=method,
            model=self._model(),
            options=method.options_type(**manifest.options),
            kind=manifest.kind,
            language=manifest.language,
            support_language=manifest.language,
            shared=shared,
        )
        return method.learner(setup)

    def predictor(self, shared: Shared) -> Predictor:
        return self.learner(shared).restore(self.learnt())

    def _model(self) -> ModelRef:
        name, revision, folder = self.manifest.model, self.manifest.revision, self.manifest.model_folder
        if folder is None:
            return ModelRef(name, revision)
        require(Path(folder).is_dir(), f"It was fitted with the model in {folder}. Say where that is now.", "model")
        found = find_model(folder)
        require(found.revision == revision, f"{name} has changed since this predictor was fitted. Fit it again.")
        return found
