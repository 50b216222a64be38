"""Examples that were read, as a task that the methods can run on."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from nshot.errors import NshotError
from nshot.example import Example, Kind, bare, content_id, identified
from nshot.formats.columns import Finder, described
from nshot.formats.labels import with_one_spelling
from nshot.formats.reading import Reading
from nshot.formats.table import listed
from nshot.metrics.spans import spans
from nshot.tasks.data import TaskData
from nshot.tasks.declaration import Task, all_tasks
from nshot.tasks.support import shuffled, without_queries

FOLDS = 5
CROSS_VALIDATION = "cross-validation"
"""The query split of data that has no test split."""
UNSTATED = "und"
"""ISO 639's code for a language that is not stated."""
METRICS = {
    "classification": ("accuracy", "macro_f1"),
    "translation": ("chrf", "accuracy"),
    "tagging": ("accuracy",),
    "entities": ("f1",),
    "parsing": ("las", "uas"),
}
STAND_INS = {"tagging": "ud-pos", "entities": "uner", "parsing": "ud-parsing"}

Splits = Mapping[tuple[str, str], list[Example]]
"""By language and split."""


class OwnData(TaskData):
    def __init__(self, task: Task, splits: Splits, remarks: Sequence[str] = ()) -> None:
        super().__init__(task)
        self._given = splits
        self.remarks = remarks

    def _read(self, language: str, split: str) -> list[Example]:
        return self._given.get((language, split), [])

    @cached_property
    def folds(self) -> Sequence[TaskData]:
        if self.task.query_split != CROSS_VALIDATION:
            return ()
        task = self.task.model_copy(update={"query_split": "test"})
        splits: list[dict[tuple[str, str], list[Example]]] = [defaultdict(list) for _ in range(FOLDS)]
        for language in task.languages:
            examples = self.queries(language)
            for example, own in zip(examples, fold_numbers(examples), strict=True):
                for number, fold in enumerate(splits):
                    fold[language, "test" if number == own else "train"].append(example)
        return [OwnData(task, dict(fold)) for fold in splits]


def clustered(examples: Sequence[Example]) -> list[Example]:
    """Near copies of a text are one cluster, named after one of them, so they stay on one side of any split."""
    texts = [example.text + "".join(example.words) for example in examples]
    names: dict[str, str] = {}
    for text in sorted({text.casefold() for text in texts}):
        names.setdefault(bare(text), content_id(text))
    return [replace(e, cluster=names[bare(text.casefold())]) for e, text in zip(examples, texts, strict=True)]


def fold_numbers(examples: Sequence[Example]) -> list[int]:
    """Each class's clusters are dealt out in turn. Takes identified examples."""
    dealt = sorted(shuffled(examples, "folds"), key=lambda example: example.label)
    places = {cluster: place for place, cluster in enumerate(dict.fromkeys(example.cluster for example in dealt))}
    return [places[example.cluster] % FOLDS for example in examples]


def own_data(readings: Mapping[tuple[str, str], Reading], name: str, **declared: Any) -> OwnData:
    """Takes each language's `train` and, unless it is to be cross-validated, its queries' split."""
    first = next(iter(readings.values()))
    for reading in readings.values():
        check_labelled(reading)
        if (reading.kind, reading.has_pairs) != (first.kind, first.has_pairs):
            raise NshotError(
                f"{first.name} and {reading.name} hold different kinds of data. Give both the same columns."
            )
    sets, merged = with_one_spelling([reading.labelled for reading in readings.values()])
    splits = dict(zip(readings, map(clustered, sets), strict=True))
    query_split = _name_the_queries(splits)
    remarks = [line for reading in readings.values() for line in reading.account()]
    remarks += [f"Across the files: {line[0].lower()}{line[1:]}" for line in merged]
    languages = tuple(dict.fromkeys(language for language, _ in splits))
    for language in languages:
        support = splits.get((language, "train"), [])
        if query_split == CROSS_VALIDATION:
            splits[language, query_split] = support
        remarks += _overlap(support, splits[language, query_split])

    labels = labels_in(first.kind, [example for examples in sets for example in examples])
    if first.kind == "classification" and len(labels) < 2:
        raise NshotError(f"{first.name} has the label {labels[0]!r} only. Label some examples of another class.")
    split_names = {language: split for language, split in readings if split not in ("train", "dev", query_split)}
    fields = {
        "dataset": " and ".join(dict.fromkeys(reading.name for reading in readings.values())),
        **declared,
        "languages": languages,
        "query_split": query_split,
        "query_split_names": split_names,
        "queries_in_train": languages,
        "prompt": _prompt(first, labels) | declared.get("prompt", {}),
    }
    return OwnData(own_task(name, first.kind, labels, **fields), splits, remarks)


def own_task(name: str, kind: Kind, labels: tuple[str, ...], **given: Any) -> Task:
    title = given.get("title", name)
    usual: dict[str, Any] = {
        **{"title": title, "short_title": title, "dataset": name, "url": "", "credit": "", "licence": ""},
        **{"metrics": METRICS[kind], "trained_on": STAND_INS.get(kind), "private": True, "languages": (UNSTATED,)},
    }
    task_id = f"{name}-own" if name in all_tasks() else name
    return Task(**usual | given, id=task_id, kind=kind, labels=labels, source=None)


def check_labelled(reading: Reading) -> None:
    if reading.labelled:
        return
    if not (reading.table and reading.layout):
        raise NshotError(f"{reading.name} has sentences without tags. Tag some of them.")
    others = described(Finder(reading.table, reading.layout).free)
    if not others:
        raise NshotError(f"{reading.name} has no labels. Label some rows, in a column named label.")
    cause = f"{reading.name} has no labels. Label some rows, or choose the label column from: {others}."
    raise NshotError(cause, "label_column")


def _name_the_queries(splits: dict[tuple[str, str], list[Example]]) -> str:
    """Gives every language's queries one split name, though some may have a test split and others a validation one."""
    held_out = {language: split for language, split in splits if split not in ("train", "dev")}
    if not held_out:
        return CROSS_VALIDATION
    for language, _ in splits:
        if language not in held_out:
            raise NshotError(
                f"The language {language!r} has no labelled test or validation split, and the others have. Declare it "
                "as a task of its own, which is then cross-validated."
            )
    name = next(iter(held_out.values()))
    for language, split in held_out.items():
        splits[language, name] = splits.pop((language, split))
    return name


def _overlap(support: list[Example], queries: list[Example]) -> list[str]:
    """Remarks on the texts that are repeated, and on the classes that cannot be learnt."""
    remarks = []
    if support is queries:
        if len({example.cluster for example in support}) < 2:
            raise NshotError("There is one labelled text only, so none is left to score on. Label more.")
        if repeats := len(support) - len({example.wording for example in support}):
            remarks.append(f"Rows that repeat another's text, and stay in its fold: {repeats:,}.")
    elif support:
        if shared := len(support) - len(without_queries(identified(support), identified(queries))):
            remarks.append(f"Rows whose text is in the test data too, and which no method may learn from: {shared:,}.")
        if unseen := sorted({query.label for query in queries} - {example.label for example in support}):
            remarks.append(f"Classes with test examples only, which count as errors: {listed(map(repr, unseen))}.")
    return remarks


def labels_in(kind: str, examples: Sequence[Example]) -> tuple[str, ...]:
    found = {
        "classification": lambda example: [example.label],
        "tagging": lambda example: example.tags,
        "entities": lambda example: [span.type for span in spans(example.tags)],
        "parsing": lambda example: example.relations,
    }.get(kind, lambda example: [])
    return tuple(sorted({label for example in examples for label in found(example)}))


def _prompt(reading: Reading, labels: Sequence[str]) -> dict[str, Any]:
    if reading.kind == "translation":
        return {"directive": "Translate each text.", "template": "{text} =>", "separator": "\n", "max_tokens": 12}
    return {
        "directive": f"Give each text one of these labels: {', '.join(labels)}.",
        "template": "Text: {text}\nSecond text: {pair}\nLabel:" if reading.has_pairs else "Text: {text}\nLabel:",
        "label_words": {label: label for label in labels},
    }


def with_ids(examples: Sequence[Example]) -> list[Example]:
    return identified(clustered(examples))
