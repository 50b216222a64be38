"""Opens what a user names as data: files, a Hub dataset, or a task declared in TOML."""

import re
from pathlib import Path
from typing import Any

from pydantic import Field

from nshot import languages
from nshot.errors import NshotError
from nshot.formats import limits
from nshot.formats.columns import Columns
from nshot.formats.reading import SUFFIXES, Reading, content_of, from_table, read, read_file
from nshot.formats.table import from_records
from nshot.formats.text import read_toml
from nshot.spec import Frozen, parse
from nshot.tasks.own.data import UNSTATED, OwnData, own_data
from nshot.tasks.prompts import Prompt
from nshot.tasks.sources import hub_splits

SAMPLE = Path(__file__).with_name("sample.csv")
"""Written by a model, as are its labels."""
_HUB_ID = re.compile(r"([\w-][\w.-]*/[\w.-]+)(?::([\w.-]+))?")


class Declaration(Frozen):
    """A task's TOML file. In `files` and `config`, {language} stands for each language's code."""

    title: str | None = None
    languages: tuple[str, ...] = Field((UNSTATED,), min_length=1)
    files: dict[str, str] = {}
    hub: str | None = None
    config: str | None = None
    columns: Columns = Columns()
    prompt: dict[str, Any] = {}
    public: bool = False
    """The Hub dataset is open to everyone, so the runs on it may be published."""


def path_of(name: str | Path) -> Path:
    """`sample` names the sample, unless a file has that name."""
    path = Path(name).expanduser()
    return SAMPLE if name == "sample" and not path.exists() else path


def named(data: str, test_data: str | None, chosen: Columns, language: str = UNSTATED) -> OwnData:
    languages.check(language)
    path, hub = path_of(data), _HUB_ID.fullmatch(data)
    if hub and not path.exists() and path.suffix.lower() not in SUFFIXES:
        readings, name = _from_hub(hub[1], hub[2], chosen), Path(hub[1]).name
    else:
        readings, name = {"train": read_file(path, chosen)}, path.stem
    if test_data:
        readings = {"train": readings["train"], "test": read_file(path_of(test_data), chosen)}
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
            found = _from_hub(task.hub, task.config and task.config.replace("{language}", language), task.columns)
        else:
            files = {split: name.replace("{language}", language) for split, name in task.files.items()}
            found = {
                split: read(name, content_of(path.parent / name), task.columns, limits.LOCAL)
                for split, name in files.items()
            }
        readings |= {(language, split): reading for split, reading in found.items()}
    about = {"title": task.title or path.stem, "dataset": task.hub or path.stem, "prompt": task.prompt}
    return own_data(readings, path.stem, **about, private=not (task.hub and task.public))


def _from_hub(dataset: str, config: str | None, chosen: Columns) -> dict[str, Reading]:
    """The queries are the test split or, where its labels are hidden, the validation split."""
    splits = hub_splits(dataset, config)

    def reading_of(split: str) -> Reading:
        names = {column: kind.names for column, kind in splits[split].features.items() if hasattr(kind, "names")}
        rows = (
            row | {c: labels[row[c]] if row[c] in range(len(labels)) else None for c, labels in names.items()}
            for row in splits[split].to_list()
        )
        table = from_records(f"{dataset} ({split})", enumerate(rows, start=1), limits.HUB)
        return from_table(table, chosen, limits.HUB)

    support = "train" if "train" in splits else next(iter(splits))
    readings = {"train": reading_of(support)}
    for split in ("test", "validation"):
        if split in splits and split != support and (reading := reading_of(split)).labelled:
            return readings | {split: reading}
    return readings
