"""Finds a dataset's files under NSHOT_DATA, and downloads the ones it lacks."""

import csv
import gzip
import hashlib
import http.client
import os
import urllib.request
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from nshot import paths, progress
from nshot.errors import NotDownloaded, NshotError
from nshot.spec import digest

GITHUB = os.environ.get("NSHOT_GITHUB") or "https://raw.githubusercontent.com"
"""A mirror will do, since every file is checked against its pinned checksum."""


@dataclass(frozen=True)
class Pin:
    """One file in its makers' repository."""

    dataset: str
    language: str
    split: str
    repo: str
    commit: str
    path: str
    sha256: str
    licence: str
    credit: str


@cache
def _all_pins() -> list[Pin]:
    with Path(__file__).with_name("pins.tsv").open(encoding="utf-8", newline="") as file:
        return [Pin(**row) for row in csv.DictReader(file, delimiter="\t")]


def pins(dataset: str, language: str, split: str) -> list[Pin]:
    """Several where a split has several files; none where the language lacks it. One file may hold all the splits."""
    own = [pin for pin in _all_pins() if (pin.dataset, pin.language) == (dataset, language)]
    return [pin for pin in own if pin.split == split] or [pin for pin in own if pin.split == "all"]


def pinned_file(pin: Pin, download: bool = True) -> bytes:
    path = paths.data() / "github" / pin.repo / f"{pin.path}.gz"
    if not path.exists():
        if not download:
            raise NotDownloaded(pin.repo)
        return _download(pin, path)
    try:
        content = gzip.decompress(path.read_bytes())
    except (gzip.BadGzipFile, EOFError, zlib.error):
        content = b""
    if hashlib.sha256(content).hexdigest() != pin.sha256:
        raise NshotError(f"{path} is damaged: its checksum is wrong. Delete it, and it will be downloaded again.")
    return content


def _download(pin: Pin, path: Path) -> bytes:
    url = f"{GITHUB}/{pin.repo}/{pin.commit}/{pin.path}"
    progress.say(f"Downloading {pin.repo}/{pin.path} ({pin.licence})")
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            content: bytes = response.read()
    except (OSError, http.client.HTTPException) as error:
        raise _unreachable(url) from error
    if hashlib.sha256(content).hexdigest() != pin.sha256:
        raise NshotError(f"The download of {url} has the wrong checksum, so it was not kept. Try again.")
    with paths.written_atomically(path) as partial:
        partial.write_bytes(gzip.compress(content))
    return content


def hub_rows(dataset: str, config: str | None, split: str, download: bool = True) -> list[dict[str, Any]] | None:
    """None if the dataset has no such split."""
    splits = hub_splits(dataset, config, split, download)
    return list(splits[split].to_list()) if split in splits else None


def hub_splits(dataset: str, config: str | None, needed: str = "", download: bool = True) -> Mapping[str, Any]:
    """A Hugging Face dataset: from a copy in NSHOT_DATA/hub, if that has the needed split, or else from the Hub."""
    copy, downloads = paths.data() / "hub" / dataset, paths.data() / "hub-downloads"
    receipt = downloads / f"{digest([dataset, config])}.downloaded"
    if not (download or copy.is_dir() or receipt.exists()):
        raise NotDownloaded(dataset)

    import datasets  # takes a second, which browsing should not pay
    import huggingface_hub

    datasets.disable_progress_bars()
    datasets.logging.set_verbosity_error()
    huggingface_hub.logging.set_verbosity_error()
    try:
        if copy.is_dir() and (needed in (splits := datasets.load_dataset(str(copy), config)) or not needed):
            return splits
        if not (download or receipt.exists()):
            raise NotDownloaded(dataset)
        # The libraries no longer take an old name without an owner, such as ag_news, but the Hub still knows it.
        full_name = dataset if "/" in dataset else huggingface_hub.dataset_info(dataset).id
        splits = datasets.load_dataset(full_name, config, cache_dir=str(downloads))
    except Exception as error:  # datasets passes on whatever its HTTP client raised
        if isinstance(error, NotDownloaded) or (isinstance(error, OSError) and error.filename):
            raise
        raise _hub_error(error, dataset, needed) from error
    receipt.touch()
    return splits


def _hub_error(error: Exception, dataset: str, split: str) -> NshotError:
    """datasets tells some causes apart only by its messages."""
    from datasets.exceptions import DataFilesNotFoundError, DatasetGenerationError, DatasetNotFoundError
    from huggingface_hub.errors import GatedRepoError, HFValidationError, RepositoryNotFoundError

    said = " ".join(str(error).split())
    if "is a gated dataset" in said or isinstance(error, GatedRepoError):
        return NshotError(f"The dataset {dataset} is gated. Ask for access on its Hub page, then run `hf auth login`.")
    if isinstance(error, DatasetNotFoundError | HFValidationError | RepositoryNotFoundError):
        return NshotError(
            f"There is no file {dataset}, and no such dataset on the Hugging Face Hub. Check the name, which is "
            "usually owner/name. For a private dataset, run `hf auth login` first."
        )
    if "scripts are no longer supported" in said:
        return NshotError(f"{dataset} is loaded by a script, which is never run. Use a copy in Parquet or CSV files.")
    if isinstance(error, ValueError) and "config" in said.lower():
        return NshotError(f"{dataset}: name a configuration, as in {dataset}:NAME. {said}")
    if isinstance(error, DatasetGenerationError | DataFilesNotFoundError | ValueError):
        return NshotError(f"Could not read the dataset {dataset}: {str(error.__cause__ or error).splitlines()[0]}")
    if "/" not in dataset:
        return NshotError(
            f"There is no file {dataset}, and the Hugging Face Hub could not be asked for such a dataset."
        )
    return _unreachable(f"{split and f'the {split} split of '}{dataset} from the Hugging Face Hub")


def _unreachable(what: str) -> NshotError:
    return NshotError(f"Could not download {what}. Check the network, or set NSHOT_DATA to a folder that has the data.")
