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


Output = Annotated[Format, Option("--format")]
Tasks = Annotated[list[str] | None, Option("--task", metavar="IDS", help="Task ids, as `nshot tasks` lists them.")]
Languages = Annotated[list[str] | None, Option("--language", "--languages", metavar="CODES", help="Such as de,sw.")]
Shots = Annotated[list[str] | None, Option("--shots", metavar="COUNTS", help="Such as 0,1,4.")]
Methods = Annotated[list[str] | None, Option("--method", metavar="NAMES", help="As `nshot methods` lists them.")]
Models = Annotated[list[str] | None, Option("--model", metavar="IDS", help="Hugging Face ids.")]
TextColumn = Annotated[str | None, Option(help="Its header or number, if nshot picks the wrong one.")]
PairColumn = Annotated[str | None, Option(help="For pairs: the second text's column.")]
LabelColumn = Annotated[str | None, Option(help="Its header or number.")]
TranslationColumn = Annotated[str | None, Option(help="In place of labels.")]


def columns(*chosen: str | None) -> dict[str, str]:
    return {role: name for role, name in zip(("text", "pair", "label", "translation"), chosen, strict=False) if name}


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
