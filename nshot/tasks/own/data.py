"""Examples that were read, as a task that the methods can run on."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from nshot.errors import NshotError
from nshot.metrics.spans import spans
from nshot.tasks.data import TaskData
from nshot.tasks.declaration import Task, all_tasks
from nshot.tasks.example import Example, content_id, identified
from nshot.tasks.own.reading import Reading, listed, with_one_spelling
from nshot.tasks.support import shuffled

FOLDS = 5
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
        if self.task.query_split != "cross-validation":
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
    """Texts that differ only in case or spaces are one cluster, so they stay on one side of any split."""
    return [replace(e, cluster=content_id((e.text + "".join(e.words)).casefold())) for e in examples]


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
        if (reading.kind, _has_pairs(reading)) != (first.kind, _has_pairs(first)):
            raise NshotError(
                f"{first.name} and {reading.name} hold different kinds of data. Give both the same columns."
            )
    sets, merged = with_one_spelling([reading.labelled for reading in readings.values()])
    splits = dict(zip(readings, map(clustered, sets), strict=True))
    remarks = [line for reading in readings.values() for line in reading.account()]
    remarks += [f"Across the files: {line[0].lower()}{line[1:]}" for line in merged]
    languages = tuple(dict.fromkeys(language for language, _ in splits))
    query_split = next((split for _, split in splits if split not in ("train", "dev")), "cross-validation")
    for language in languages:
        support = splits.get((language, "train"), [])
        queries = splits.setdefault((language, query_split), support)
        remarks += _overlap(support, queries)

    labels = _labels(first.kind, [example for examples in sets for example in examples])
    if first.kind == "classification" and len(labels) < 2:
        raise NshotError(f"{first.name} has the label {labels[0]!r} only. Label some examples of another class.")
    title, files = declared.get("title", name), " and ".join(dict.fromkeys(r.name for r in readings.values()))
    fields = {
        **{"title": title, "short_title": title, "dataset": files, "url": "", "credit": "", "licence": ""},
        **{"metrics": METRICS[first.kind], "trained_on": STAND_INS.get(first.kind), "private": True},
        **declared,
        "id": f"{name}-own" if name in all_tasks() else name,
        "prompt": _prompt(first, labels) | declared.get("prompt", {}),
    }
    task = Task(**fields, kind=first.kind, languages=languages, labels=labels, query_split=query_split, source=None)
    return OwnData(task, splits, remarks)


def check_labelled(reading: Reading) -> None:
    if not reading.labelled:
        names = listed(map(repr, reading.layout.names if reading.layout else ()))
        raise NshotError(
            f"{reading.name} has no labels. Label some rows, or choose the label column (--label-column) from: {names}."
        )


def _has_pairs(reading: Reading) -> bool:
    return reading.layout is not None and "pair" in reading.layout.roles


def _overlap(support: list[Example], queries: list[Example]) -> list[str]:
    if support is queries:
        repeats = len(support) - len({(e.cluster, e.pair) for e in support})
        if len({example.cluster for example in support}) < 2:
            raise NshotError("There is one labelled text only, so none is left to score on. Label more.")
        return [f"Rows that repeat another's text, and stay in its fold: {repeats:,}."] * (repeats > 0)
    asked, known = {query.cluster for query in queries}, {example.label for example in support}
    shared = sum(example.cluster in asked for example in support)
    unseen = sorted({query.label for query in queries} - known) if support else []
    return [
        *[f"Rows whose text is in the test data too, and which no method may learn from: {shared:,}."] * (shared > 0),
        *[f"Classes with test examples only, which count as errors: {listed(map(repr, unseen))}."] * bool(unseen),
    ]


def _labels(kind: str, examples: Sequence[Example]) -> tuple[str, ...]:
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
        "template": "Text: {text}\nSecond text: {pair}\nLabel:" if _has_pairs(reading) else "Text: {text}\nLabel:",
        "label_words": {label: label for label in labels},
    }


def with_ids(examples: Sequence[Example]) -> list[Example]:
    return identified(clustered(examples))
