"""What the commands for labelling are given: files or DataFrames, the categories, and choices."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import AfterValidator, BeforeValidator

from nshot import progress
from nshot.errors import NshotError
from nshot.formats.files import content_of, read
from nshot.formats.frames import FRAME_NAME, Data, content_of_frame
from nshot.formats.limits import LOCAL
from nshot.formats.options import NONE, FileOptions, FileSettings
from nshot.formats.reading import Reading
from nshot.formats.table import Layout, text_of
from nshot.labelling import label_column
from nshot.labelling.corpus import Corpus, spelt_as_in
from nshot.spec import Frozen
from nshot.tasks.own.sources import path_of


def _with_descriptions(names: Any) -> dict[str, Any]:
    if isinstance(names, str):
        names = names.split(",")
    if isinstance(names, Mapping):
        return {text_of(name): description or "" for name, description in names.items()}
    listed = list(names) if isinstance(names, Iterable) else [names]
    values = [name.item() if isinstance(name, np.generic) else name for name in listed if pd.isna(name) is not True]
    if (values and not isinstance(names, Iterable)) or not all(isinstance(own, str | int | float) for own in values):
        raise ValueError("give a list of names, or a dictionary of names and descriptions")
    return dict.fromkeys(map(text_of, values), "")


def _in_percent(value: float) -> float:
    if not 1 < value <= 100:  # one of 1 or less is surely meant as a share
        raise ValueError("give a percentage above 1 and up to 100, such as 95")
    return value


Described = Annotated[dict[str, str], BeforeValidator(_with_descriptions)]
Percentage = Annotated[float, AfterValidator(_in_percent)]
PathText = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, Path) else value)]


class Request(Frozen):
    """What every command takes besides its data."""

    labels: Described = {}
    model: PathText | None = None
    files: FileSettings = FileSettings()


@dataclass(frozen=True)
class Source:
    """A file or a DataFrame, with the choices for reading it."""

    data: Data
    options: FileOptions

    @cached_property
    def _content(self) -> bytes:
        return content_of_frame(self.data) if isinstance(self.data, pd.DataFrame) else content_of(path_of(self.data))

    def read(self, like: Layout | None = None) -> Reading:
        return read(_name(self.data), self._content, self.options, LOCAL, like)

    def read_unlabelled(self, has_pairs: bool = False) -> Reading:
        changes = {"label": NONE, "translation": NONE, "pair": self.options.pair or (None if has_pairs else NONE)}
        return read(_name(self.data), self._content, self.options.model_copy(update=changes), LOCAL)

    def read_labelled(self, categories: Mapping[str, str]) -> Reading:
        if not categories:
            return self.read()

        @cache
        def attempt(options: FileOptions) -> Reading | NshotError:
            try:
                return read(_name(self.data), self._content, options, LOCAL)
            except NshotError as error:
                return error

        options, remark = label_column.settled(attempt, _name(self.data), self.options, categories)
        if isinstance(found := attempt(options), NshotError):
            raise found
        return replace(found, remarks=[*found.remarks, remark]) if remark else found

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


def corpus_of(reading: Reading, categories: Mapping[str, str]) -> Corpus:
    if reading.kind != "classification":
        raise NshotError(f"This needs texts with classes, and {reading.name} is for {reading.kind}.")
    return Corpus(reading.examples, spelt_as_in(reading.examples, categories))


def told(reading: Reading, labelled: bool = True) -> Reading:
    is_frame = reading.name == FRAME_NAME  # it was read as a file, which is nothing that the user need know
    for line in (replace(reading, name="The DataFrame", table=None) if is_frame else reading).account(labelled):
        progress.say(line)
    return reading


def _name(data: Data) -> str:
    return FRAME_NAME if isinstance(data, pd.DataFrame) else path_of(data).name
