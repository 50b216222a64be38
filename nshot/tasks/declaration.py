"""The tasks, as declared in tasks.toml."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any, Literal

from nshot import languages
from nshot.errors import unknown
from nshot.example import Kind
from nshot.spec import Frozen


class Source(Frozen):
    """Where the examples are and how to read them. One of `hub`, `pins` and `licensed` is set, except for CLDR."""

    format: Literal["table", "lines", "fasttext", "clinc", "mldoc", "word-pairs", "cldr", "conllu", "conll"]
    hub: str | None = None
    config: str | None = None
    """The Hub configuration. `{language}` stands for the language code."""
    pins: str | None = None
    """The dataset's name in pins.tsv."""
    licensed: dict[str, str] = {}
    """For a user's own copy: each split's file, under NSHOT_DATA."""
    columns: dict[str, str] = {}
    """For tables: the column of each field of an example."""
    delimiter: str | None = None
    """For a table whose file name does not tell it."""
    choices: tuple[str, ...] = ()
    word_column: int = 0
    tag_column: int = -1
    parallel_by_row: bool = False


class Task(Frozen):
    id: str
    title: str
    short_title: str
    kind: Kind
    dataset: str
    url: str
    credit: str
    licence: str
    languages: tuple[str, ...]
    metrics: tuple[str, ...] = ("accuracy",)
    labels: tuple[str, ...] = ()
    """Classes, tags, entity types or relations. Left out, they are the classes of the query split."""
    source: Source | None
    """None for a user's own data."""
    private: bool = False
    prompt: dict[str, Any] = {}
    """In place of an entry in prompts.toml."""
    query_split: str = "test"
    query_split_names: dict[str, str] = {}
    """The dataset's own name for that split, in the languages where it has another."""
    support_splits: tuple[str, ...] = ("train",)
    """Support comes from the first of these that the language has."""
    fixed_support_shots: tuple[int, ...] = ()
    """The shot counts for which published work shares one support set. Each is a split, such as train_5."""
    dev_split: str = "dev"
    split_by_id: bool = False
    """The data has no splits of its own, so ids decide which examples are queries."""
    translated_train: bool = False
    """The train splits other than English are machine translations."""
    full_train_size: int | None = None
    """The size of the English train split that published systems saw."""
    trained_on: str | None = None
    """The task that supplies training data in a source language which this one lacks."""
    queries_in_train: tuple[str, ...] = ()
    """Languages with a query, such as "1.", that the English train split has too. Those are left out of training
    whichever language is scored, so that one checkpoint serves them all."""
    stands_in_for: str | None = None
    """A licensed task whose published scores are shown beside this one's."""
    datasets: dict[str, str] = {}
    """Languages whose data is not the published systems', and the name of what is used."""
    average_without: tuple[str, ...] = ()
    """Languages that the published average leaves out."""
    language_notes: dict[str, str] = {}
    note: str = ""

    @property
    def is_own(self) -> bool:
        """Whether a user brought the data."""
        return self.source is None

    def check_language(self, language: str) -> None:
        if language not in self.languages:
            by_name = {languages.name(code).lower(): code for code in self.languages}
            hint = f" (its code is {by_name[language.lower()]!r})" if language.lower() in by_name else ""
            raise unknown("language", language, self.languages, f" for {self.id}{hint}")


@cache
def all_tasks() -> dict[str, Task]:
    declared = tomllib.loads(Path(__file__).with_name("tasks.toml").read_text(encoding="utf-8"))
    return {name: Task(id=name, **fields) for name, fields in declared.items()}


def get_task(name: str) -> Task:
    if name not in all_tasks():
        raise unknown("task", name, all_tasks())
    return all_tasks()[name]
