"""What a user may say about a file, where nshot would guess wrongly or has to ask."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainSerializer

from nshot.errors import NshotError, as_flag, require
from nshot.spec import Frozen, parse

NONE = "none"
ROLES = ("text", "pair", "label", "translation")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
JSON = (".jsonl", ".ndjson", ".json")
CONLL = (".conll", ".iob", ".iob2", ".bio", ".bioes")
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", *JSON, ".parquet", ".conllu", *CONLL)


class FileOptions(Frozen):
    """The choices for one file. What is left out is found."""

    encoding: str | None = None
    sheet: str | None = None
    """A name, or a number from 1."""
    header_row: str | None = None
    """A row's number, a range such as 1-3, or `none`."""
    text: str | None = None
    """Each column is a header, a number from 1, or `none`."""
    pair: str | None = None
    label: str | None = None
    translation: str | None = None

    @property
    def columns(self) -> dict[str, str]:
        return {role: name for role in ROLES if (name := getattr(self, role)) is not None}

    def flags(self) -> list[str]:
        """The same choices, as words of a command."""
        named = {f"{option}_column" if option in ROLES else option: value for option, value in self.canonical().items()}
        return [word for option, value in named.items() for word in (as_flag(option), value)]

    def refuse(self, name: str, kind_of_file: str, *options: str) -> None:
        """An option that cannot apply to a file is never just ignored."""
        for option in options:
            if getattr(self, option) not in (None, NONE):
                what = f"{option} column" if option in ROLES else option.replace("_", " ")
                raise NshotError(f"{name} is {kind_of_file}, so it has no {what} to choose. Leave that option out.")


def _as_texts(value: object) -> object:
    values = value if isinstance(value, list | tuple) else [value]
    return [str(item) if type(item) is int else item for item in values]


ForEachFile = Annotated[
    tuple[str, ...],
    BeforeValidator(_as_texts),
    Field(min_length=1, max_length=2),
    PlainSerializer(lambda values: values[0] if len(values) == 1 else values),
]
"""One value for all the files, or one for the labelled file and one for the test data or the queries."""


class Columns(Frozen):
    text: ForEachFile | None = None
    pair: ForEachFile | None = None
    label: ForEachFile | None = None
    translation: ForEachFile | None = None


class FileSettings(Frozen):
    """The choices for all of a command's files, as flags, keywords and TOML files give them."""

    columns: Columns = Columns()
    encoding: ForEachFile | None = None
    sheet: ForEachFile | None = None
    header_row: ForEachFile | None = None

    @property
    def chosen(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(FileSettings.model_fields), exclude_defaults=True)

    def for_files(self, names: Sequence[str], queries: bool = False) -> list[FileOptions]:
        """With `queries`, the second file takes a column that is chosen only once by its name in the first."""
        given = dict(self.columns) | {"encoding": self.encoding, "sheet": self.sheet, "header_row": self.header_row}
        options: list[dict[str, str]] = [{} for _ in names]
        for option, values in given.items():
            if not values:
                continue
            require(len(values) <= len(names), f"There is one file, and two choices of its {option.replace('_', ' ')}.")
            takers = [n for n, name in enumerate(names) if len(values) > 1 or can_have(name, option)]
            if queries and option in ROLES and len(values) == 1:
                takers = [0]
            for number in takers or range(len(names)):
                options[number][option] = values[-1] if number else values[0]
        return [FileOptions(**own) for own in options]


def file_settings(columns: object, encoding: object, sheet: object, header_row: object) -> FileSettings:
    return parse(
        FileSettings, {"columns": columns or {}, "encoding": encoding, "sheet": sheet, "header_row": header_row}
    )


def can_have(name: str, option: str) -> bool:
    suffix = Path(name).suffix.lower()
    match option:
        case "encoding":
            return suffix not in (*WORKBOOKS, ".parquet")
        case "sheet":
            return suffix in WORKBOOKS
        case "header_row":
            return suffix not in (*JSON, ".parquet", ".conllu")
    return True
