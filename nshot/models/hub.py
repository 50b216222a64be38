"""Finds a model on the Hugging Face Hub or on disk, and the revision that identifies its weights."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub import errors
from huggingface_hub.utils import disable_progress_bars

from nshot.errors import NshotError
from nshot.spec import digest

_MODEL_FILES = {".json", ".safetensors", ".bin", ".txt", ".model", ".jinja"}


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

    def files(self) -> list[Path]:
        """Those of a folder that make up the model."""
        return _model_files(self.folder) if self.folder else []

    def config(self) -> dict[str, Any]:
        with plain_errors(self.name):
            own = self.folder and self.folder / "config.json"
            file = own or huggingface_hub.hf_hub_download(self.name, "config.json", revision=self.revision)
        return dict(json.loads(Path(file).read_bytes()))

    def load_network(self, loader: Any, **options: Any) -> Any:
        """transformers would fill missing weights with random ones. BERT's pooler may lack them: it is never used."""
        network, report = self.load(loader, output_loading_info=True, **options)
        if missing := sorted(name for name in report["missing_keys"] if "pooler" not in name):
            raise NshotError(
                f"{self.name} has no weights for {missing[0]}, so it was made for another job. Use its base model."
            )
        return network


def find_model(name: str) -> ModelRef:
    """Without a network, a model that was used before is found in the Hugging Face cache."""
    folder = Path(name).expanduser().resolve()
    if (folder / "config.json").is_file():
        return ModelRef(folder.name, digest({path.name: _sha256(path) for path in _model_files(folder)}), folder)
    huggingface_hub.logging.set_verbosity_error()
    with plain_errors(name), disable_progress_bars():
        config = Path(huggingface_hub.hf_hub_download(name, "config.json"))
    return ModelRef(name, revision=config.parent.name)  # the cache names a snapshot's folder after its commit


def _model_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix in _MODEL_FILES)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def plain_errors(name: str) -> Iterator[None]:
    try:
        yield
    except errors.GatedRepoError as error:
        raise NshotError(
            f"The model {name!r} is gated. Ask for access on its Hub page, then run `hf auth login`."
        ) from error
    except (OSError, ValueError, errors.EntryNotFoundError) as error:
        causes = [error, error.__cause__]
        missing = (errors.HFValidationError, errors.RepositoryNotFoundError, errors.RemoteEntryNotFoundError)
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
