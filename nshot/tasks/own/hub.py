"""Reads a Hugging Face dataset as its card means it."""

import re

from nshot.formats import limits
from nshot.formats.files import from_table
from nshot.formats.options import FileOptions
from nshot.formats.reading import Reading
from nshot.formats.records import from_records
from nshot.formats.table import Ambiguous, listed
from nshot.tasks.sources import hub_splits

TRAIN = r"train(ing)?"
HELD_OUT = (r"test", r"validation|valid|val|dev|eval", r"test[_.-].+", r"(validation|dev)[_.-].+|devtest")
"""The usual names of a split to score on, with the best first."""


def readings_of(dataset: str, config: str | None, options: FileOptions) -> dict[str, Reading]:
    """The train split and, under its own name, the first held-out split whose labels are not hidden."""
    options.refuse(dataset, "a Hub dataset", "encoding", "sheet")
    splits = hub_splits(dataset, config)

    def reading_of(split: str, chosen: FileOptions) -> Reading:
        records, features = enumerate(splits[split].to_list(), start=1), splits[split].features.to_dict()
        return from_table(from_records(f"{dataset} ({split})", records, limits.HUB, features), chosen, limits.HUB)

    held_out = [split for pattern in HELD_OUT for split in splits if re.fullmatch(pattern, split)]
    named = [split for split in splits if re.fullmatch(TRAIN, split)]
    support = [*named, *(split for split in splits if split not in held_out), *reversed(held_out)][0]
    train, hidden = reading_of(support, options), []
    readings = {"train": train}
    # A split whose labels are hidden gives no clue to its label column, so the train split's columns are taken.
    same = {role: train.layout.names[column] for role, column in train.layout.roles.items()} if train.layout else {}
    for split in (split for split in held_out if split != support):
        try:
            reading = reading_of(split, FileOptions(**options.columns | same))
        except Ambiguous:  # it lacks the label column
            reading = None
        if reading and not _hides_its_labels(reading):
            readings["validation" if split == "dev" else split] = reading  # to nshot, dev data only selects a model
            break
        hidden.append(split)
    if hidden:
        train.remarks.append(f"Splits whose labels are hidden: {listed(hidden)}.")
    if unused := [s for s in splits if s not in (support, *hidden, *held_out[: len(hidden) + len(readings) - 1])]:
        train.remarks.append(f"Splits that are not used: {listed(unused)}.")
    return readings


def _hides_its_labels(reading: Reading) -> bool:
    """Such a split has none, or one and the same for every row, such as -1."""
    labels = {example.label for example in reading.labelled}
    return not reading.labelled or (reading.kind == "classification" and len(labels) == 1 < len(reading.examples))
