"""What the commands for labelling are given: files or DataFrames, the categories, and choices."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from nshot import progress
from nshot.errors import NshotError
from nshot.formats.files import content_of, read
from nshot.formats.frames import FRAME_NAME, Data, content_of_frame
from nshot.formats.header import known_names, plain
from nshot.formats.limits import LOCAL
from nshot.formats.options import NONE, FileOptions, FileSettings
from nshot.formats.reading import Reading
from nshot.formats.table import Layout, text_of
from nshot.labelling.corpus import Corpus, spelt_as_in
from nshot.spec import Frozen
from nshot.tasks.own.sources import path_of


def _with_descriptions(names: Any) -> Any:
    if isinstance(names, str):
        names = names.split(",")
    if isinstance(names, list | tuple | set | np.ndarray | pd.Series | pd.Index):
        names = dict.fromkeys(np.asarray(list(names), object).tolist())
    if isinstance(names, Mapping):
        return {text_of(name): description or "" for name, description in names.items()}
    if names is None:
        return {}
    raise ValueError("give a list of names, or a dictionary of names and descriptions")


Categories = Annotated[dict[str, str], BeforeValidator(_with_descriptions)]
Percentage = Annotated[float, Field(gt=1, le=100)]
"""One of 1 or less is surely meant as a share."""
PathText = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, Path) else value)]


class Request(Frozen):
    """What every command takes besides its data."""

    labels: Categories = {}
    model: PathText | None = None
    files: FileSettings = FileSettings()


@dataclass(frozen=True)
class Source:
    """A file or a DataFrame, with the choices for reading it."""

    data: Data
    options: FileOptions

    def read(self, like: Layout | None = None, **changes: str | None) -> Reading:
        content = content_of_frame(self.data) if isinstance(self.data, pd.DataFrame) else content_of(path_of(self.data))
        return read(_name(self.data), content, self.options.model_copy(update=changes), LOCAL, like)

    def read_unlabelled(self, has_pairs: bool = False) -> Reading:
        pair = self.options.pair or (None if has_pairs else NONE)
        return self.read(label=NONE, translation=NONE, pair=pair)

    def read_labelled(self, categories: Mapping[str, str]) -> Reading:
        reading = self.read()
        if self.options.label is None and holds_other_things(reading, categories):
            return self.read_unlabelled(reading.has_pairs)
        return reading

    def row_name(self, reading: Reading, position: int) -> Any:
        """A DataFrame's index of an example, or the number that a spreadsheet shows for its row."""
        assert reading.table, "rows are named in tables only"
        row = reading.rows[position]
        return self.data.index[row - 1] if isinstance(self.data, pd.DataFrame) else reading.table.numbers[row]


def sources(settings: FileSettings, support: Data | None, queries: Data | None) -> tuple[Source | None, Source | None]:
    given = [data for data in (support, queries) if data is not None]
    options = settings.for_files(list(map(_name, given)), queries=True)
    return (
        None if support is None else Source(support, options[0]),
        None if queries is None else Source(queries, options[-1]),
    )


def holds_other_things(reading: Reading, categories: Mapping[str, str]) -> bool:
    """Whether the column that was guessed to hold the labels has neither such a header, nor any listed category."""
    if not (categories and reading.layout and reading.labelled) or "label" not in reading.layout.roles:
        return False
    header = plain(reading.layout.names[reading.layout.roles["label"]])
    found = {example.label for example in reading.labelled}
    return header not in known_names()["label"] and found.isdisjoint(spelt_as_in(reading.examples, categories))


def corpus_of(reading: Reading, categories: Mapping[str, str]) -> Corpus:
    if reading.kind != "classification":
        raise NshotError(f"This needs texts with classes, and {reading.name} is for {reading.kind}.")
    return Corpus(reading.examples, spelt_as_in(reading.examples, categories))


def told(reading: Reading, labelled: bool = True) -> Reading:
    for line in reading.account(labelled):
        progress.say(line)
    return reading


def _name(data: Data) -> str:
    return FRAME_NAME if isinstance(data, pd.DataFrame) else path_of(data).name
