"""Opens what a user names as data: files, a Hub dataset, or a task declared in TOML."""

import re
from pathlib import Path
from typing import Any

from pydantic import Field

from nshot import languages
from nshot.errors import NshotError
from nshot.formats import limits
from nshot.formats.files import content_of, read, read_file
from nshot.formats.options import SUFFIXES, FileOptions, FileSettings
from nshot.formats.reading import Reading
from nshot.formats.text import read_toml
from nshot.spec import parse
from nshot.tasks.own import hub
from nshot.tasks.own.data import UNSTATED, OwnData, own_data
from nshot.tasks.prompts import Prompt

SAMPLE = Path(__file__).with_name("sample.csv")
"""Written by a model, as are its labels."""
_HUB_ID = re.compile(r"([\w-][\w.-]*/[\w.-]+|[\w-]+)(?::([\w.-]+))?", re.ASCII)


class Declaration(FileSettings):
    """A task's TOML file. In `files` and `config`, {language} stands for each language's code."""

    title: str | None = None
    languages: tuple[str, ...] = Field((UNSTATED,), min_length=1)
    files: dict[str, str] = {}
    hub: str | None = None
    config: str | None = None
    prompt: dict[str, Any] = {}
    public: bool = False
    """The Hub dataset is open to everyone, so the runs on it may be published."""


def path_of(name: str | Path) -> Path:
    """`sample` names the sample, unless a file has that name."""
    path = Path(name).expanduser()
    return SAMPLE if name == "sample" and not path.exists() else path


def readings_of(data: str | Path, options: FileOptions) -> tuple[str, dict[str, Reading]]:
    """The name of a file or a Hub dataset, and its splits. A file is a train split."""
    path, on_hub = path_of(data), isinstance(data, str) and _HUB_ID.fullmatch(data)
    if on_hub and not path.exists() and path.suffix.lower() not in SUFFIXES:
        return Path(on_hub[1]).name, hub.readings_of(on_hub[1], on_hub[2], options)
    return path.stem, {"train": read_file(path, options)}


def reading_of(data: str | Path, settings: FileSettings) -> Reading:
    """A file, or a Hub dataset's train split."""
    return readings_of(data, *settings.for_files([str(data)]))[1]["train"]


def named(data: str, test_data: str | None, settings: FileSettings, language: str = UNSTATED) -> OwnData:
    languages.check(language)
    options = settings.for_files([data, test_data] if test_data else [data])
    name, readings = readings_of(data, options[0])
    if test_data:
        readings = {"train": readings["train"], "test": read_file(path_of(test_data), options[1])}
    return own_data({(language, split): reading for split, reading in readings.items()}, name)


def declared(path: Path) -> OwnData:
    fields = read_toml(path, "task")
    try:
        task = parse(Declaration, fields)
        parse(Prompt, task.prompt)
    except NshotError as error:
        raise NshotError(f"{path}: {error}") from error
    if bool(task.hub) == bool(task.files) or task.files.keys() - {"train", "dev", "test"} or [*task.files] == ["dev"]:
        raise NshotError(f'{path}: give either hub = "owner/name", or files = {{ train = "...", test = "..." }}.')
    readings: dict[tuple[str, str], Reading] = {}
    for language in task.languages:
        languages.check(language)
        if task.hub:
            config = task.config and task.config.replace("{language}", language)
            found = hub.readings_of(task.hub, config, *task.for_files([task.hub]))
        else:
            splits = sorted(task.files, key=lambda split: split != "train")
            names = [task.files[split].replace("{language}", language) for split in splits]
            found = {
                split: read(name, content_of(path.parent / name), options, limits.LOCAL)
                for split, name, options in zip(splits, names, task.for_files(names), strict=True)
            }
        readings |= {(language, split): reading for split, reading in found.items()}
    about = {"title": task.title or path.stem, "dataset": task.hub or path.stem, "prompt": task.prompt}
    return own_data(readings, path.stem, **about, private=not (task.hub and task.public))
