"""lm-evaluation-harness's result files, from 0.3 on. The format is told by its keys."""

import math
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from nshot.errors import NshotError
from nshot.formats.table import listed
from nshot.methods.in_context.method import IN_CONTEXT
from nshot.spec import digest
from nshot.store.imports import harness_samples
from nshot.store.imports.harness_names import named_tasks
from nshot.store.imports.score import ImportedScore, ImportOverrides, task_id
from nshot.tasks import all_tasks

MODEL_KEYS = ("peft", "delta", "pretrained", "model", "path", "engine")
"""Only these and `revision` are read from model_args, which may hold credentials."""
_PERCENT = re.compile(r"bleu(_max)?|chrf")
_SHARE = re.compile(
    r"(\w+_)?acc(uracy)?(_\w+)?|(\w+_)?(exact(_match)?|em|f1)|rouge([12L]|Lsum)(_max)?|pass(@|_at_)\d+|mc[12]"
)
_NOT_METRICS = ("alias", "name", "sample_len", "sample_count", " ")


def scores(path: Path, file: dict[str, Any], overrides: ImportOverrides, remarks: list[str]) -> list[ImportedScore]:
    groups = {*(file.get("groups") or ()), *(name for name, own in (file.get("group_subtasks") or {}).items() if own)}
    names = [name for name in file["results"] if name not in groups]
    model, named = overrides.model or _model(file), named_tasks(names, overrides.languages)
    shots = {name: _shots(file, name, overrides) for name in names}
    unsaid = {
        "model": [] if model else ["its runs"],
        "language": [name for name in names if not named[name].language],
        "shots": [name for name in names if shots[name] is None],
    }
    if missing := {option: tasks for option, tasks in unsaid.items() if tasks}:
        what = "; nor ".join(f"the {option} of {', '.join(tasks)}" for option, tasks in missing.items())
        hint = " Each task can have its own, as TASK=VALUE." if missing.keys() - {"model"} else ""
        raise NshotError(f"{path.name} does not say {what}.{hint}", *missing)

    remarks.append(f"Languages: {listed((f'{name} is {named[name].language}' for name in names), most=20)}.")
    found = []
    for name in names:
        task, language, own_variant = named[name]
        task = task_id(overrides.task) if overrides.task else task
        config, sizes = file.get("configs", {}).get(name, {}), file.get("n-samples", {}).get(name, {})
        limit, samples = file.get("config", {}).get("limit"), harness_samples.read(path, name, names)
        for metric, filter_name, value, stderr in _metrics(file["results"][name], config, name, overrides, remarks):
            examples = sizes.get("effective") or _count(metric, value, stderr)
            labels, outcomes = harness_samples.outcomes(samples, metric, filter_name, value, remarks)
            variant = [own_variant] if own_variant else []
            if file.get("chat_template"):
                variant.append("chat")
            if filter_name != "none":
                variant.append(f"filter {filter_name}")
            if limit and not sizes:
                variant.append(f"limit {limit}")
            found.append(
                ImportedScore(
                    tool="lm-eval",
                    entry=digest([name, metric, filter_name, file["results"][name], _model(file), file.get("date")]),
                    model=str(model),
                    task=task,
                    language=str(language),
                    metric="accuracy" if metric == "acc" else metric,
                    value=value,
                    stderr=stderr,
                    shots=shots[name],
                    split=config.get("test_split") or config.get("validation_split") or overrides.split,
                    dataset=None if task in all_tasks() else _without_folders(config.get("dataset_path")),
                    variant=", ".join(variant),
                    method=IN_CONTEXT.name,
                    setting=IN_CONTEXT.usual_setting(shots[name]),
                    scoring_mode={"generate_until": "generation", None: ""}.get(
                        config.get("output_type"), "likelihood"
                    ),
                    examples=examples or len(outcomes) or None,
                    split_size=sizes.get("original"),
                    labels=labels,
                    outcomes=outcomes,
                )
            )
    return found


def _arguments(file: dict[str, Any]) -> dict[str, Any]:
    arguments = file.get("config", {}).get("model_args") or {}
    if isinstance(arguments, str):
        arguments = dict(part.strip().partition("=")[::2] for part in arguments.split(","))
    return dict(arguments)


def _model(file: dict[str, Any]) -> str | None:
    """Where model_args names none, model_name is a random id."""
    arguments = _arguments(file)
    name = _without_folders(next((arguments[key] for key in MODEL_KEYS if arguments.get(key)), None))
    return f"{name}@{revision}" if name and (revision := arguments.get("revision", "main")) != "main" else name


def _without_folders(name: object) -> str | None:
    """A path or an address tells of the user's machine. A checkpoint keeps the name of its training."""
    if not name or "://" in str(name):
        return None
    if re.fullmatch(r"\w[\w.:-]*(/[\w.:-]+)?", str(name)):
        return str(name)
    path = PurePosixPath(str(name).replace("\\", "/"))
    generic = re.fullmatch(r"(final|best|last|model|merged|checkpoint|(global_)?step|epoch)[\w-]*", path.name)
    return "/".join(path.parts[-2 if generic else -1 :])


def _shots(file: dict[str, Any], name: str, overrides: ImportOverrides) -> int | None:
    """One fork keeps a list of counts, in an order that the file has lost."""
    stated = [section.get("num_fewshot") for section in (file.get("configs", {}).get(name, {}), file.get("config", {}))]
    if isinstance(counts := stated[-1], list) and len(set(counts)) == 1:
        stated[-1] = counts[0]
    sources = (file.get("n-shot", {}).get(name), *stated, overrides.shots.get(name), overrides.shots.get(""))
    return next((count for count in sources if isinstance(count, int)), None)


def _metrics(
    entry: dict[str, Any], config: dict[str, Any], task: str, overrides: ImportOverrides, remarks: list[str]
) -> Iterator[tuple[str, str, float, float | None]]:
    """Each metric with its filter, value and standard error, from 0 to 100."""
    numbers = {key: value for key, value in entry.items() if isinstance(value, int | float) and math.isfinite(value)}
    named = {
        key: key.partition(",")[::2]
        for key in numbers
        if "_stderr" not in key and "thresh" not in key and key not in _NOT_METRICS
    }
    # Some tasks give F1 and exact match as percentages, which any value above 1 shows.
    percent = any(numbers[key] > 1 for key, (metric, _) in named.items() if _SHARE.fullmatch(metric))
    for key, (metric, filter_name) in named.items():
        if not (_SHARE.fullmatch(metric) or _PERCENT.fullmatch(metric)):
            remarks.append(f"{task}: {metric} is not a score from 0 to 100, so it was left out.")
            continue
        scale = 1 if _PERCENT.fullmatch(metric) or (percent and "acc" not in metric) else 100
        if metric == "bleu" and 0 < numbers[key] <= 1:
            scale = 100 // (overrides.scale or _perfect_bleu(config, {name for name, _ in named.values()}, task))
        stderr = numbers.get(f"{metric}_stderr{filter_name and ','}{filter_name}")
        yield metric, filter_name or "none", scale * numbers[key], None if stderr is None else scale * stderr


def _perfect_bleu(config: dict[str, Any], metrics: set[str], task: str) -> int:
    """The harness's own BLEU, for translation, runs to 100. Tasks that average one over their texts give 0 to 1."""
    stated = [own.get("aggregation") for own in config.get("metric_list") or () if own.get("metric") == "bleu"]
    if stated:
        return 100 if stated[0] in ("bleu", None) else 1
    if metrics & {"chrf", "ter"}:
        return 100
    if any(metric.startswith("rouge") for metric in metrics):
        return 1
    raise NshotError(f"The BLEU of {task} is at most 1. Say whether a perfect score is 1 or 100.", "scale")


def _count(metric: str, value: float, stderr: float | None) -> int | None:
    """The standard error of right-or-wrong answers gives their number away."""
    return round(value * (100 - value) / stderr**2 + 1) if metric in ("acc", "acc_norm") and stderr else None
