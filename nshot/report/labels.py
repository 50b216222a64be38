"""What things are called, in pages and in the terminal."""

from typing import Any

import pandas as pd

from nshot import languages
from nshot.models.known import facts
from nshot.store.catalogue import NOTE_SEPARATOR
from nshot.tasks import all_tasks

MARKS = {
    "uses_bitext": ("♠", "trained with bitext (parallel text)"),
    "concurrent": ("†", "work concurrent with Wu and Dredze's"),
    "target_dev_selection": ("◊", "selected on target-language dev data"),
}
METRICS = {
    "accuracy": "Accuracy",
    "macro_f1": "Macro F1",
    "f1": "F1",
    "las": "LAS",
    "uas": "UAS",
    "chrf": "chrF",
    "bleu": "BLEU",
}
SETTINGS = {
    "zero-shot-transfer": "Zero-shot transfer: trained on the source language only",
    "few-shot-transfer": "Few-shot transfer: then adapted with target-language examples",
    "in-context": "In-context: a prompt, with no weight changes",
    "episodic": "Prototypes: the nearest class mean, with no source-language labels",
    "translate-train": "Translate-train: trained on machine-translated data",
    "translate-test": "Translate-test: the test set is machine-translated into English",
    "in-language": "In-language: trained on the target language",
}
TERMS = {
    "shots": "Labelled examples given to a method: per class for classification, sentences for tagging and parsing.",
    "method": "In-context puts the examples in a prompt. Prototypes take the class with the nearest mean vector. "
    "Transfer fine-tunes an encoder on English first. TF-IDF is a logistic regression, with no pretraining.",
    "calibration": "Corrects a prompt's bias towards some labels. Contextual measures the bias on inputs with no "
    "content. Batch measures it on the unlabelled queries.",
    "per label": "Precision is the share of a label's predictions that are right. Recall is the share of its true "
    "cases that were found. F1 is their harmonic mean.",
    "accuracy": "Accuracy is the share of right answers.",
    "macro_f1": "Macro F1 is the mean of the classes' F1, so a rare class counts as much as a common one.",
    "f1": "On named entities, F1 counts an entity only if its type and both its ends are right.",
    "las": "LAS is the share of words with the right head and relation.",
    "uas": "UAS asks for the right head only.",
    "chrf": "chrF measures the character sequences shared with the reference.",
    "bleu": "BLEU measures the word sequences shared with the reference.",
}
CALIBRATIONS = {"none": "None", "contextual": "Contextual", "batch": "Batch"}


def task_title(task: str) -> str:
    return all_tasks()[task].title if task in all_tasks() else task


def short_title(task: str) -> str:
    return all_tasks()[task].short_title if task in all_tasks() else task


def metrics_of(task: str, scores: pd.DataFrame) -> list[str]:
    """Those with results, the headline one first."""
    declared = all_tasks()[task].metrics if task in all_tasks() else tuple(METRICS)
    present = set(scores["metric"].unique())
    return [metric for metric in dict.fromkeys([*declared, *sorted(present)]) if metric in present]


def marks(row: Any) -> str:
    return "".join(mark for column, (mark, _) in MARKS.items() if pd.notna(flag := getattr(row, column)) and flag)


def system(row: Any) -> str:
    """A model, with whatever differs from the task's headline recipe."""
    name = facts(row.model).name
    parts = [name, row.variant if row.variant not in name else ""]
    if row.calibration != "none":
        parts.append(f"{row.calibration} calibration")
    parts.append(row.edition)
    return f"{', '.join(filter(None, parts))} {marks(row)}".strip()


def system_and_method(row: Any) -> str:
    return f"{system(row)} ({row.method})"


def result(row: Any) -> str:
    imported = f"{metric(row.metric)}, imported" * (row.origin == "imported")
    return ", ".join(filter(None, [system_and_method(row), shots(row), imported]))


def origin(row: Any) -> str:
    return {"shipped": "measured", "local": "measured, local"}.get(row.origin, str(row.origin))


def shots(row: Any) -> str:
    if pd.isna(row.shots):
        return ""
    return shot_count(row.shots) + " per class" * (row.shot_unit == "per-class")


def shot_count(count: int) -> str:
    return "1 shot" if count == 1 else f"{count:,} shots"


def supervision(row: Any) -> str:
    """The labels that a system has seen besides its support set."""
    if pd.notna(row.source_examples):
        own = row.setting in ("in-language", "translate-train")
        return "full training set" if own else f"{row.source_examples:,} {languages.name(row.source_language)} examples"
    return "no other labels" if row.method != "transfer" and row.origin in ("shipped", "local") else ""


def notes(row: Any) -> list[str]:
    foreign = row.language != "en" and facts(row.model).english_centred
    stored = row.note.split(NOTE_SEPARATOR) if row.note else []
    return stored + ["This small model is English-centred, and can be at chance in other languages."] * foreign


def interval(row: Any) -> str:
    if pd.isna(row.low):
        return ""
    if row.origin == "imported":
        return f"95% interval {row.low:.1f} to {row.high:.1f}, from the imported file"
    sources = f"{row.examples:,} queries" + f" and {row.seeds} support draws" * int(row.seeds > 1)
    return f"95% interval {row.low:.1f} to {row.high:.1f}, over {sources}" + "; one training run" * (
        row.method == "transfer"
    )


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def metric(name: str) -> str:
    return METRICS.get(name, name)


def details(row: Any) -> list[str]:
    """Everything that a reader should know about one number, a line at a time."""
    seen = supervision(row)
    lines = [
        f"{system(row)} ({row.method}, {origin(row)})",
        ", ".join(filter(None, [languages.name(row.language), row.setting * (row.method == "transfer"), shots(row)])),
        f"{metric(row.metric)} {row.value:.1f} on {row.dataset}",
        interval(row),
        seen and f"Besides its shots: {seen}",
        *notes(row),
    ]
    return [line for line in lines if line]
