"""A predictor as a folder: a versioned manifest with its labels, and its arrays as safetensors. Nothing is pickled."""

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
from nshot.methods.learner import Learnt, Predictor, Setup
from nshot.models.hub import ModelRef, find_model
from nshot.models.shared import Shared
from nshot.spec import Frozen

MANIFEST, ARRAYS = "predictor.json", "predictor.safetensors"


class Manifest(Frozen):
    format: Literal[1]
    method: str
    model: str
    revision: str
    model_folder: Path | None
    options: dict[str, Any]
    kind: Kind
    language: str
    labels: tuple[str, ...]
    details: dict[str, Any]
    arrays_sha256: str


def save(predictor: Predictor, folder: Path) -> None:
    setup, learnt = predictor.setup, predictor.learnt()
    arrays = safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in learnt.arrays.items()})
    manifest = Manifest(
        format=1,
        method=setup.method.name,
        model=setup.model.name,
        revision=setup.model.revision,
        model_folder=setup.model.folder,
        options=setup.options.canonical(),
        kind=setup.kind,
        language=setup.language,
        labels=learnt.labels,
        details=dict(learnt.details),
        arrays_sha256=sha256(arrays).hexdigest(),
    )
    with paths.written_atomically(folder / ARRAYS) as partial:
        partial.write_bytes(arrays)
    with paths.written_atomically(folder / MANIFEST) as partial:
        partial.write_text(manifest.model_dump_json(indent=2), encoding="utf-8")


def load(folder: Path, shared: Shared) -> Predictor:
    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
        arrays = (folder / ARRAYS).read_bytes()
    except (OSError, ValidationError) as error:
        raise NshotError(f"{folder} is damaged, from a newer nshot, or not a saved predictor.") from error
    require(sha256(arrays).hexdigest() == manifest.arrays_sha256, f"{folder / ARRAYS} is damaged. Fit it again.")
    model = ModelRef(manifest.model, manifest.revision, manifest.model_folder)
    require(
        model.folder is None or find_model(str(model.folder)) == model,
        f"{model.name} has changed since this predictor was fitted. Fit it again.",
    )
    method = get_method(manifest.method)
    setup = Setup(
        method=method,
        model=model,
        options=method.options_type(**manifest.options),
        kind=manifest.kind,
        language=manifest.language,
        support_language=manifest.language,
        shared=shared,
    )
    return method.learner(setup).restore(Learnt(manifest.labels, safetensors.numpy.load(arrays), manifest.details))
