"""Flags that several commands share, and the parsing of their values."""

import tomllib
from enum import StrEnum
from typing import Annotated, Any

from typer import Option

from nshot.errors import NshotError


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"
    markdown = "markdown"
    latex = "latex"


OutputFormat = Annotated[Format, Option("--format")]
Tasks = Annotated[list[str] | None, Option("--task", metavar="IDS", help="Task ids, as `nshot tasks` lists them.")]
Languages = Annotated[list[str] | None, Option("--language", "--languages", metavar="CODES", help="Such as de,sw.")]
Shots = Annotated[list[str] | None, Option("--shots", metavar="COUNTS", help="Such as 0,1,4.")]
Methods = Annotated[list[str] | None, Option("--method", metavar="NAMES", help="As `nshot methods` lists them.")]
Models = Annotated[list[str] | None, Option("--model", metavar="IDS", help="Hugging Face ids.")]


def _file_option(metavar: str, meaning: str) -> Any:
    return Option(metavar=metavar, help=meaning, rich_help_panel="Reading your files (give one twice for two files)")


TextColumn = Annotated[list[str] | None, _file_option("COLUMN", "Its header or number, if nshot picks the wrong one.")]
PairColumn = Annotated[list[str] | None, _file_option("COLUMN", "For pairs: the second text's column.")]
LabelColumn = Annotated[list[str] | None, _file_option("COLUMN", "The column of labels or tags.")]
TranslationColumn = Annotated[list[str] | None, _file_option("COLUMN", "In place of labels.")]
Encoding = Annotated[list[str] | None, _file_option("NAME", "Such as utf-8, windows-1251 or mac-roman.")]
Sheet = Annotated[list[str] | None, _file_option("NAME", "A workbook's sheet, by name or number.")]
HeaderRow = Annotated[list[str] | None, _file_option("ROWS", "Such as 2, 1-3 or none.")]


def columns(*chosen: list[str] | None) -> dict[str, list[str]]:
    return {role: own for role, own in zip(("text", "pair", "label", "translation"), chosen, strict=False) if own}


def names(values: list[str] | None) -> list[str] | None:
    """A flag may be repeated, or hold values separated by commas."""
    return [part.strip() for value in values for part in value.split(",") if part.strip()] if values else None


def counts(flag: str, values: list[str] | None, words: tuple[str, ...] = ()) -> list[Any] | None:
    parts = names(values)
    for part in parts or ():
        if not part.isdecimal() and part not in words:
            raise NshotError(f"{flag} takes whole numbers, such as 0,1,4, and {part!r} is not one.")
    return None if parts is None else [part if part in words else int(part) for part in parts]


def assignments(values: list[str] | None) -> dict[str, Any]:
    r"""`name=value`, where the value is TOML, or else plain text in which \n and \t are a line break and a tab."""
    settings = {}
    for assignment in values or ():
        name, equals, value = assignment.partition("=")
        if not equals:
            raise NshotError(f"--set takes name=value, such as frozen_layers=6, and {assignment!r} has no `=`.")
        try:
            parsed = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            parsed = value.replace(r"\n", "\n").replace(r"\t", "\t")
        settings[name.strip().replace("-", "_")] = parsed
    return settings
