"""Finds a model on the Hugging Face Hub or on disk, and the revision that identifies its weights."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import httpx2
import huggingface_hub
from huggingface_hub import errors
from huggingface_hub.utils import disable_progress_bars

from nshot.errors import NshotError
from nshot.models.known import facts
from nshot.spec import digest

_FOR_XLM = ("sacremoses", "rjieba", "pythainlp")
WEIGHT_FILES = (".safetensors", ".bin")
_MODEL_FILES = {".json", ".safetensors", ".bin", ".txt", ".model", ".jinja"}
MODULES = "modules.json"
"""A sentence-transformers model has this file, which lists the steps from a text to its vector."""


@dataclass(frozen=True)
class ModelRef:
    name: str
    """The Hub id, or a folder's name without its path."""
    revision: str
    folder: Path | None = None

    def load(self, loader: Any, **options: Any) -> Any:
        """Calls a transformers class's `from_pretrained` on exactly this revision."""
        where = {"revision": self.revision} if self.folder is None else {}
        with plain_errors(self.name):
            return loader.from_pretrained(self.folder or self.name, trust_remote_code=False, **where, **options)

    def load_tokenizer(self, loader: Any) -> Any:
        """transformers would ask the Hub for lists of files each time. The weights come after the tokenizer's files."""
        wanted = ("tokenizer.json", "tokenizer_config.json")
        is_downloaded = not self.folder and all(_cached(self.name, self.revision, name) for name in wanted)
        return self.load(loader, local_files_only=bool(is_downloaded and self.downloaded_weights()))

    def files(self) -> dict[str, Path]:
        """The files of a folder that make up the model, by their names within it."""
        return _model_files(self.folder) if self.folder else {}

    def downloaded_weights(self) -> list[Path]:
        config = self.file("config.json")
        return [path for path in config.parent.iterdir() if path.suffix in WEIGHT_FILES] if config else []

    def file(self, name: str) -> Path | None:
        """One of the model's files, downloaded if need be. Gives None if the model has no such file."""
        if self.folder:
            return self.folder / name if (self.folder / name).is_file() else None
        return _hub_file(self.name, self.revision, name)

    def is_sentence_encoder(self) -> bool:
        return not facts(self.name).plain_encoder and self.file(MODULES) is not None

    def has_word_pieces(self) -> bool:
        """Such a tokenizer, like BERT's, marks the pieces that continue a word. Others mark the space before it."""
        file = self.file("tokenizer.json")
        return file is not None and _marks_continuations(file, self.revision)

    def config(self) -> dict[str, Any]:
        file = self.file("config.json")
        return dict(json.loads(file.read_bytes())) if file else {}

    def depth(self) -> int:
        return self._size("num_hidden_layers", "n_layer", "num_layers", "n_layers")

    def width(self) -> int:
        return self._size("hidden_size", "n_embd", "d_model", "emb_dim", "dim")

    def _size(self, *names: str) -> int:
        """Takes the names that the families of models give to one size."""
        config = self.config()
        config = config.get("text_config", config)
        return int(next(config[name] for name in names if name in config))

    def load_network(self, loader: Any, **options: Any) -> Any:
        """transformers would fill missing weights with random ones. BERT's pooler may lack them: it is never used."""
        # By default, transformers swaps a GPU's layers for compiled code from the Hub, which no revision here pins.
        network, report = self.load(loader, output_loading_info=True, use_kernels=False, **options)
        if missing := sorted(name for name in report["missing_keys"] if "pooler" not in name):
            raise NshotError(
                f"{self.name} has no weights for {missing[0]}, so it was made for another job. Use its base model."
            )
        return network


def find_model(name: str) -> ModelRef:
    """`name@revision` pins a commit, tag or branch. Without a network, a model that was used before is found."""
    folder = Path(name).expanduser().resolve()
    if (folder / "config.json").is_file():
        return ModelRef(folder.name, digest({n: _sha256(path) for n, path in _model_files(folder).items()}), folder)
    huggingface_hub.logging.set_verbosity_error()
    model, _, revision = name.partition("@")
    with plain_errors(name), disable_progress_bars():
        if not huggingface_hub.try_to_load_from_cache(model, "config.json", revision=revision or None):
            _check_connection(model, revision or None)
        config = Path(huggingface_hub.hf_hub_download(model, "config.json", revision=revision or None))
    return ModelRef(model, revision=config.parent.name)  # the cache names a snapshot's folder after its commit


def _check_connection(model: str, revision: str | None) -> None:
    """With no network, a download would keep trying for 25 seconds."""
    try:
        huggingface_hub.get_hf_file_metadata(huggingface_hub.hf_hub_url(model, "config.json", revision=revision))
    except (httpx2.ConnectError, errors.OfflineModeIsEnabled) as error:
        raise errors.LocalEntryNotFoundError(str(error)) from error
    except (httpx2.TransportError, errors.HfHubHTTPError):
        return  # the download tries again, or says what is wrong


def _cached(model: str, revision: str, name: str) -> bool:
    return isinstance(huggingface_hub.try_to_load_from_cache(model, name, revision=revision), str)


@cache
def _hub_file(model: str, revision: str, name: str) -> Path | None:
    if cached := huggingface_hub.try_to_load_from_cache(model, name, revision=revision):
        return Path(cached) if isinstance(cached, str) else None  # the cache also records a file's absence
    with plain_errors(model), disable_progress_bars():
        try:
            return Path(huggingface_hub.hf_hub_download(model, name, revision=revision))
        except errors.EntryNotFoundError as error:
            answers = (getattr(cause, "response", None) for cause in (error, error.__cause__))
            if isinstance(error, errors.LocalEntryNotFoundError) and not any(
                a and a.status_code == 404 for a in answers
            ):
                raise  # the Hub was not reached, so nobody knows whether the file exists
            return None


@cache
def _marks_continuations(tokenizer: Path, _revision: str) -> bool:
    return bool(json.loads(tokenizer.read_bytes())["model"].get("continuing_subword_prefix"))


def _model_files(folder: Path) -> dict[str, Path]:
    """A sentence encoder's modules have folders of their own."""
    modules = json.loads((folder / MODULES).read_bytes()) if (folder / MODULES).is_file() else []
    folders = {folder, *(folder / module["path"] for module in modules)}
    found = sorted(path for own in folders for path in own.glob("*") if path.suffix in _MODEL_FILES)
    return {path.relative_to(folder).as_posix(): path for path in found}


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def plain_errors(name: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        if not any(package in str(error) for package in _FOR_XLM):
            raise
        raise NshotError(f"The tokenizer of {name} needs more packages: pip install {' '.join(_FOR_XLM)}") from error
    except errors.GatedRepoError as error:
        raise NshotError(
            f"The model {name!r} is gated. Ask for access on its Hub page, then run `hf auth login`."
        ) from error
    except (OSError, ValueError, errors.EntryNotFoundError) as error:
        causes = [error, error.__cause__]
        missing = (
            errors.HFValidationError,
            errors.RepositoryNotFoundError,
            errors.RevisionNotFoundError,
            errors.RemoteEntryNotFoundError,
        )
        refused = any(
            isinstance(e, errors.HfHubHTTPError) and e.response.status_code in (401, 403, 404) for e in causes
        )
        if refused or isinstance(error, missing):
            raise NshotError(
                f"Unknown model {name!r}. Give a Hugging Face id, such as openai-community/gpt2, or a folder with a "
                "config.json. For a private model, run `hf auth login` first."
            ) from error
        if any(isinstance(cause, errors.LocalEntryNotFoundError | errors.HfHubHTTPError) for cause in causes):
            raise NshotError(
                f"Could not download the model {name!r}. Check the network, or give a folder that holds the model."
            ) from error
        raise NshotError(f"Could not load the model {name!r}: {str(error).strip().splitlines()[0]}") from error
