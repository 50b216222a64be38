"""A pandas DataFrame, wherever a user's file is read. It is read as the JSON lines that pandas writes for it."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from nshot.errors import NshotError, require

Data: TypeAlias = str | Path | pd.DataFrame
FRAME_NAME = "dataframe.jsonl"


def as_data(given: object, argument: str) -> Data | None:
    """A column or a list of texts is a table with one column."""
    if isinstance(given, pd.Series):
        return given.to_frame("text")
    if given is None or isinstance(given, Data):
        return given
    if isinstance(given, Iterable) and not isinstance(given, Mapping | bytes):
        texts = list(given)
        if all(isinstance(text, str) or pd.isna(text) is True for text in texts):
            return pd.DataFrame({"text": texts}, dtype=object)
    raise NshotError(f"{argument} takes a file's name, a DataFrame or a list of texts, and not {type(given).__name__}.")


def content_of_frame(frame: pd.DataFrame) -> bytes:
    require(len(frame), "The DataFrame has no rows.")
    require(frame.columns.is_unique, "Two columns of the DataFrame have one name. Rename or drop one.")
    try:
        return frame.to_json(orient="records", lines=True, date_format="iso", default_handler=str).encode()
    except (ValueError, OverflowError) as error:
        raise NshotError(f"The DataFrame has a cell that cannot be read: {error}.") from error


@contextmanager
def as_files(settings: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """An experiment names its data by files, so a DataFrame among its settings is one for the time being."""
    with tempfile.TemporaryDirectory() as folder:
        files = {}
        for name, value in settings.items():
            if isinstance(value, pd.DataFrame):
                files[name] = Path(folder, FRAME_NAME if name == "data" else f"{name}.jsonl")
                files[name].write_bytes(content_of_frame(value))
        yield {**settings, **files}
