"""A task's examples, by language and split.

Whatever a method learns from comes through `pool` or `source_data`, which leave out every query and its near copies.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from nshot import languages, paths
from nshot.errors import NshotError, Skipped
from nshot.example import Example, content_id, fingerprint, identified
from nshot.formats import sentences
from nshot.formats.text import decode
from nshot.spec import digest
from nshot.tasks import readers, sources
from nshot.tasks.declaration import Source, Task, get_task
from nshot.tasks.support import near_copies, without_queries, without_repeats

SUPPORT_SHARE = 0.35
"""Of data that has no splits, the share that support is drawn from. The rest are queries."""


@dataclass(frozen=True, eq=False)
class SourceData:
    """A whole labelled split that a model is trained or selected on, before it gets any shots."""

    task: Task
    language: str
    labels: tuple[str, ...]
    examples: list[Example]

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.examples)


def fixed_split(shots: int) -> str:
    return f"train_{shots}"


class TaskData:
    """Reads each split once. Make a new one to see changed files."""

    remarks: Sequence[str] = ()
    """What a user should know about how their data was read."""

    def __init__(self, task: Task, download: bool = True) -> None:
        self.task = task
        self._download = download
        self._splits: dict[tuple[str, str], list[Example]] = {}
        self._pools: dict[tuple[str, str], list[Example]] = {}
        self._sources: dict[tuple[str, str, str], SourceData] = {}
        self._near_copies: dict[tuple[str, str], list[Example]] = {}
        self._fingerprints: dict[tuple[str, str], str] = {}

    @cached_property
    def labels(self) -> tuple[str, ...]:
        if self.task.labels or self.task.kind != "classification":
            return self.task.labels
        return tuple(sorted({example.label for example in self.queries(self.task.languages[0])}))

    @cached_property
    def stand_in(self) -> "TaskData":
        """The task that a model is trained on, in a source language that this task lacks."""
        return TaskData(get_task(self.task.trained_on)) if self.task.trained_on else self

    @cached_property
    def folds(self) -> Sequence["TaskData"]:
        """For cross-validation. Each has its share of the queries, and the others as its train split."""
        return ()

    def split(self, language: str, split: str) -> list[Example]:
        """Sorted by id. Empty where the language has no such split."""
        if (language, split) not in self._splits:
            self._splits[language, split] = identified(self._read(language, split))
        return self._splits[language, split]

    def fingerprint(self, language: str, split: str) -> str:
        if (language, split) not in self._fingerprints:
            self._fingerprints[language, split] = fingerprint(self.split(language, split))
        return self._fingerprints[language, split]

    def queries(self, language: str) -> list[Example]:
        if not (queries := self.split(language, self.task.query_split)):
            raise NshotError(f"The {self.task.query_split} split of {self.task.id} in {language} has no examples.")
        return queries

    def support_split(self, language: str) -> str:
        for split in self.task.support_splits:
            if self.split(language, split):
                return split
        raise Skipped(f"{languages.name(language)} has no {self.task.support_splits[0]} split to draw support from.")

    def pool(self, support_language: str, language: str) -> list[Example]:
        """What support may be drawn from: no query, translation of a query, or repeat."""
        key = support_language, language
        if key not in self._pools:
            examples = self.split(support_language, self.support_split(support_language))
            self._pools[key] = without_repeats(without_queries(examples, self._queries_in(key)))
        return self._pools[key]

    def fixed_support(self, language: str, shots: int) -> list[Example]:
        """The support set that published work shares, without the few queries that it has."""
        if shots not in self.task.fixed_support_shots:
            counts = " and ".join(map(str, self.task.fixed_support_shots))
            has = f"fixed support sets of {counts} shots only" if counts else "no fixed support sets"
            raise Skipped(f"{self.task.id} has {has}.")
        return without_queries(self.split(language, fixed_split(shots)), self.queries(language))

    def near_copies(self, support_language: str, language: str) -> list[Example]:
        """What the pool leaves out although it is not quite a query."""
        key = support_language, language
        if key not in self._near_copies:
            examples = self.split(support_language, self.support_split(support_language))
            self._near_copies[key] = near_copies(examples, self._queries_in(key))
        return self._near_copies[key]

    def trainer_for(self, source_language: str) -> "TaskData":
        """The task that supplies training data in a language: this one, unless it lacks the language."""
        return self if source_language in self.task.languages else self.stand_in

    def source_data(self, source_language: str, language: str, dev: bool = False) -> SourceData:
        """The train or dev split that a model may learn from, if it is then scored on `language`."""
        source = self.trainer_for(source_language)
        split = source.task.dev_split if dev else "train"
        key = source_language, split, language
        if key not in self._sources:
            queries = source._queries_in([source_language, *source.task.queries_in_train])
            queries += self._queries_in([language])
            # A benchmark's train split keeps a pair that shares only its premise with a query, as in published work.
            is_benchmark = source.task.source is not None
            examples = without_queries(source.split(source_language, split), queries, by_cluster=not is_benchmark)
            found = SourceData(source.task, source_language, source.labels, examples)
            alike = (known for other, known in self._sources.items() if other[:2] == key[:2])
            self._sources[key] = next((known for known in alike if known.examples == examples), found)
        return self._sources[key]

    def _queries_in(self, codes: Sequence[str]) -> list[Example]:
        """There may be none, as in a fold of a very small file."""
        return [query for language in codes for query in self.split(language, self.task.query_split)]

    @property
    def _source(self) -> Source:
        assert self.task.source, "a user's own data is read by a subclass"
        return self.task.source

    def _read(self, language: str, split: str) -> list[Example]:
        task = self.task
        if task.split_by_id:
            everything = identified(self._examples(language, task.query_split))
            support = {e.id for e in everything if int(digest(e.cluster), 16) < SUPPORT_SHARE * 2**64}
            if split == task.support_splits[0]:
                return [example for example in everything if example.id in support]
            return [example for example in everything if example.id not in support and split == task.query_split]
        examples = self._examples(language, split)
        if task.kind == "translation":
            english = {example.id: example.text for example in self._examples("en", split)}
            return [replace(example, answers=(english[example.id],)) for example in examples]
        if self._source.parallel_by_row:
            originals = examples if language == "en" else self._examples("en", split)
            if len(originals) == len(examples):
                pairs = zip(examples, originals, strict=True)
                return [replace(e, id=original.content, cluster=original.cluster) for e, original in pairs]
        return examples

    def _examples(self, language: str, split: str) -> list[Example]:
        source = self._source
        if source.format == "cldr":
            from nshot.tasks import cldr  # loads megabytes of names

            return cldr.word_pairs(language)
        if source.hub:
            config = source.config and source.config.format(language=language)
            return [
                self._from_row(row, split) for row in sources.hub_rows(source.hub, config, split, self._download) or []
            ]
        files = self._files(language, split)
        if files and (source.format == "lines" or split in map(fixed_split, self.task.fixed_support_shots)):
            (_, labels), (_, texts) = files
            return readers.labelled_lines(labels, texts, self.task.labels)
        examples = []
        for name, text in files:
            found = self._parse(name, text, split)
            self._check_labels(name, found)
            examples += found
        return examples

    def _files(self, language: str, split: str) -> list[tuple[str, str]]:
        source = self._source
        if source.pins:
            return [
                (pin.path, sources.pinned_file(pin, self._download).decode())
                for pin in sources.pins(source.pins, language, split)
            ]
        path = paths.data() / source.licensed[split].format(language=language, name=languages.name(language).lower())
        if not path.is_file():
            raise NshotError(
                f"{self.task.dataset} needs a licence, so nshot cannot download it. Put your copy at {path}."
            )
        return [(str(path), decode(path.read_bytes(), str(path)).text)]

    def _parse(self, name: str, text: str, split: str) -> list[Example]:
        source = self._source
        match source.format:
            case "conllu":
                return sentences.conllu(text, name)
            case "conll":
                return sentences.conll(text, name, self.task.labels, source.word_column, source.tag_column)
            case "mldoc":
                return readers.mldoc(text, name)
            case "fasttext":
                return readers.fasttext(text, self.task.labels)
            case "clinc":
                return readers.clinc(text, split)
            case "word-pairs":
                return readers.word_pairs(text)
            case _:
                return [self._from_row(row, split) for row in readers.table(text, name, source.delimiter)]

    def _from_row(self, row: Mapping[str, Any], split: str) -> Example:
        fields = {field: row[column] for field, column in self._source.columns.items()}
        label = fields.get("label", "")
        return Example(
            id=f"{split}-{fields['id']}" if "id" in fields else "",  # a dataset may number each split from 0
            cluster=content_id(fields["cluster"]) if "cluster" in fields else "",
            text=fields["text"].strip(),
            pair=fields.get("pair", "").strip(),
            label=self.task.labels[label] if isinstance(label, int) else label,
            choices=tuple(row[column].strip() for column in self._source.choices),
        )

    def _check_labels(self, name: str, examples: list[Example]) -> None:
        if self.task.kind == "classification" and self.task.labels:
            for label in sorted({example.label for example in examples} - set(self.task.labels)):
                raise NshotError(f"{name}: the label {label!r} is not one of {', '.join(self.task.labels)}.")
