"""What things are called, in pages and in the terminal. Captions are written from results, and never read back."""

from collections.abc import Iterable, Sequence

from nshot import languages
from nshot.methods import METHODS
from nshot.metrics import scores
from nshot.models.known import facts
from nshot.store.averages import Gain
from nshot.store.published import papers
from nshot.store.results import FULLY_SUPERVISED, Result
from nshot.tasks import all_tasks

MARKS = {
    "♠": "trained with bitext (parallel text)",
    "†": "work concurrent with Wu and Dredze's",
    "◊": "selected on target-language dev data",
}
SETTINGS = {
    "zero-shot-transfer": "Zero-shot transfer: trained on the source language only",
    "few-shot-transfer": "Few-shot transfer: then adapted with target-language examples",
    "few-shot-classifier": "Other few-shot classifiers: trained on a few examples of each class",
    "translate-train": "Translate-train: trained on machine-translated data",
    "translate-test": "Translate-test: the test set is machine-translated into English",
    "in-language": "In-language: trained on the target language",
}
"""The kinds of supervision that several methods can have. Any other is described by its method."""
_TRAININGS = {
    "zero-shot-transfer": "zero-shot transfer",
    "few-shot-transfer": "few-shot transfer",
    "translate-train": "trained on translations",
    "translate-test": "tested on translations",
    "in-language": "trained in the language",
    "unknown": "training not stated",
}
TERMS = {
    "shots": "Labelled examples given to a method: per class for classification, sentences for tagging and parsing.",
    "calibration": "Corrects a prompt's bias towards some labels. Contextual measures the bias on inputs with no "
    "content. Batch measures it on the unlabelled queries.",
    "per label": "Precision is the share of a label's predictions that are right. Recall is the share of its true "
    "cases that were found. F1 is their harmonic mean.",
}
CALIBRATIONS = {"none": "None", "contextual": "Contextual", "batch": "Batch"}


def joined(*parts: str) -> str:
    """The parts that are not empty, with commas between them."""
    return ", ".join(filter(None, parts))


def in_words(names: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else names[0]


def task_title(task: str) -> str:
    return all_tasks()[task].title if task in all_tasks() else task


def short_title(task: str) -> str:
    return all_tasks()[task].short_title if task in all_tasks() else task


def metric(name: str) -> str:
    return scores.get_metric(name).title


def metrics_of(task: str, results: Iterable[Result]) -> list[str]:
    """The metrics that these results have. The task's headline metric comes first."""
    declared = all_tasks()[task].metrics if task in all_tasks() else tuple(scores.METRICS)
    present = {result.metric for result in results}
    return [name for name in dict.fromkeys([*declared, *sorted(present)]) if name in present]


def methods_explained() -> list[str]:
    return [f"{method.heading}: {method.explanation}" for method in METHODS.values()]


def setting(result: Result) -> str:
    if result.supervision.setting == "unknown":
        return "The source does not say how these were trained"
    return SETTINGS.get(result.supervision.setting) or f"{result.method.heading}: {result.method.explanation}"


def training(result: Result) -> str:
    """The kind of supervision in a few words, where the method's name does not say it."""
    return _TRAININGS.get(result.supervision.setting, "")


def other_dataset(results: Sequence[Result], task: str) -> str:
    """Names the data of one system's results, unless some of it is the task's own."""
    datasets = list(dict.fromkeys(result.dataset for result in results))
    own = all_tasks().get(task)
    if own is None or {own.dataset, *own.datasets.values()} & set(datasets):
        return ""
    return f"on {in_words(datasets)}"


def queries(result: Result) -> str:
    return "episodes" if result.problem.scope.episodes else "queries"


def floor(result: Result) -> str:
    """The trivial answer that `Result.floor` scores."""
    if result.problem.scope.episodes:
        return "Guessing"
    return "Copying the input" if result.kind == "translation" else "Always giving the commonest label"


def marks_in(texts: Iterable[str]) -> list[str]:
    """Explains the marks that these texts have."""
    everything, meanings = "".join(texts), MARKS | {"≠": "not strictly comparable: other data, queries or training"}
    return [f"{mark} {meaning}" for mark, meaning in meanings.items() if mark in everything]


def marks(result: Result) -> str:
    flags = result.supervision.uses_bitext, result.concurrent, result.supervision.target_dev_selection
    return "".join(mark for mark, applies in zip(MARKS, flags, strict=True) if applies)


def system(result: Result) -> str:
    return joined(model(result), departures(result))


def model(result: Result) -> str:
    return f"{facts(result.model).name} {marks(result)}".strip()


def departures(result: Result) -> str:
    """Whatever differs from the method's defaults."""
    named_by_its_paper = result.is_published and result.system.chose("variant")  # that name includes the variant
    parts = [] if named_by_its_paper else [result.system.variant]
    if result.system.calibration != "none":
        parts.append(f"{result.system.calibration} calibration")
    return joined(*parts, result.edition)


def system_and_method(result: Result) -> str:
    """A paper's system keeps the name that the paper gave it."""
    return system(result) if result.is_published else f"{result.method.heading} with {system(result)}"


def full_name(result: Result) -> str:
    imported = f"{metric(result.metric)}, imported" if result.origin == "imported" else ""
    return joined(system_and_method(result), shots(result), imported)


def origin(result: Result) -> str:
    if result.is_published:
        return f"published by {papers()[str(result.system.source)].citation}"
    return {"shipped": "measured", "local": "measured on this machine"}.get(result.origin, result.origin)


def shots(result: Result) -> str:
    if result.shots is None:
        return ""
    count = shot_count(result.shots)
    return f"{count} per class" if result.supervision.shot_unit == "per-class" else count


def shot_count(count: int) -> str:
    return "1 shot" if count == 1 else f"{count:,} shots"


def other_labels(result: Result) -> str:
    """What a system has learnt from besides its support set. It is empty where that is not known."""
    supervision = result.supervision
    if supervision.source_examples is None and result.origin not in ("shipped", "local"):
        return supervision.also_used
    if supervision.source_examples is None:
        return result.method.besides_labels(result.system.choices)
    if supervision.setting in FULLY_SUPERVISED:
        return "the whole training set"
    return f"{supervision.source_examples:,} {languages.name(supervision.source_language)} examples"


def notes(result: Result) -> list[str]:
    if result.language != "en" and facts(result.model).english_centred:
        return [*result.notes, "This small model is English-centred, and can be at chance in other languages."]
    return list(result.notes)


def interval(result: Result) -> str:
    if result.low is None or result.high is None:
        return ""
    ends = f"95% interval {result.low:.1f} to {result.high:.1f}"
    if result.origin == "imported":
        return f"{ends}, from the imported file"
    sources = f"{result.examples:,} {queries(result)}"
    if (result.seeds or 0) > 1:
        sources += f" and {result.seeds} support sets"
    if result.is_trained:
        sources += "; one training run"
    return f"{ends}, over {sources}"


def duration(minutes: float) -> str:
    hours, rest = divmod(max(1, round(minutes)), 60)
    return f"{hours:,} h {rest} min" if hours else f"{rest} min"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def gain(found: Gain) -> str:
    estimate = found.estimate
    return f"{estimate.value:+.1f} points (95% interval {estimate.low:+.1f} to {estimate.high:+.1f})"


def details(result: Result) -> list[str]:
    """Everything that a reader should know about one number, a line at a time."""
    lines = [
        f"{system_and_method(result)} ({origin(result)})",
        joined(languages.name(result.language), training(result), shots(result)),
        f"{metric(result.metric)} {result.value:.1f} on {result.dataset}",
        interval(result),
    ]
    if seen := other_labels(result):
        lines.append(f"Besides its shots, it learns from {seen}." if result.shots else f"It learns from {seen}.")
    return [line for line in (*lines, *notes(result)) if line]
