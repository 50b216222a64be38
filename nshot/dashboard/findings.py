"""A few sentences that sum the stored results up. Each is left out where the results for it are missing."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from nshot.models.known import facts
from nshot.report import labels
from nshot.report.series import grouped, headline
from nshot.store.results import FEW_SHOT_TRANSFER, ZERO_SHOT_TRANSFER, Result

Pairs = list[tuple[Result, Result]]
"""Results, each with the one that it is compared with."""


@dataclass(frozen=True)
class Finding:
    figure: str
    sentence: str
    page: str
    link: dict[str, Any]


def findings(results: Sequence[Result]) -> list[Finding]:
    results = [r for r in results if r.metric not in ("uas", "chrf", "bleu") and r.origin != "imported"]
    abroad = [result for result in headline(results) if result.language != "en"]
    measured = [result for result in abroad if not result.is_published]
    zero_shot = [result for result in measured if result.supervision.setting == ZERO_SHOT_TRANSFER]
    found = [
        _against_transfer(measured, zero_shot),
        _gain_from_shots(measured, zero_shot),
        _calibration(results),
        _against_the_paper(zero_shot, abroad),
    ]
    return [finding for finding in found if finding]


def _against_transfer(measured: Sequence[Result], zero_shot: Sequence[Result]) -> Finding | None:
    """One encoder with and without source training, at the most shots, on the task with the most languages."""
    untrained = (result for result in measured if not result.is_trained)
    groups = _paired(untrained, zero_shot, lambda r: (r.problem, r.language, r.metric, r.query_set, r.model))
    if not groups:
        return None
    pairs = max(groups, key=lambda pairs: (len(pairs), pairs[0][0].shots))
    first, other = pairs[0]
    return Finding(
        f"{sum(ours.value > theirs.value for ours, theirs in pairs)} of {len(pairs)} languages",
        f"score higher on {labels.short_title(first.task)} with {labels.shots(first)} of their own "
        f"({first.method.title}) than with English training data alone ({other.method.title}). "
        f"Both use {facts(first.model).name}.",
        "baselines",
        {"task": first.task, "model": first.model, "shots": [0, first.shots]},
    )


def _gain_from_shots(measured: Sequence[Result], zero_shot: Sequence[Result]) -> Finding | None:
    adapted = (result for result in measured if result.supervision.setting == FEW_SHOT_TRANSFER)
    if not (groups := _paired(adapted, zero_shot, lambda result: (result.curve, result.language, result.metric))):
        return None
    pairs = max(groups, key=_gain)
    first, (after, before) = pairs[0][0], _means(pairs)
    return Finding(
        f"{_gain(pairs):+.1f} points",
        f"is the most that shots add to transfer: {labels.shots(first)} take {facts(first.model).name} from "
        f"{before:.1f} to {after:.1f} on {labels.short_title(first.task)}, over {len(pairs)} languages.",
        "shots",
        {"task": first.task, "model": first.model},
    )


def _calibration(results: Sequence[Result]) -> Finding | None:
    raw = {r.result_id: r for r in results if r.system.calibration == "none" and r.metric == "accuracy"}
    batch = [result for result in results if result.system.calibration == "batch" and not result.is_published]
    by_task = grouped(batch, lambda result: result.task).values()
    if not (groups := [[(result, raw[result.result_id]) for result in own] for own in by_task]):
        return None
    pairs, everything = max(groups, key=_gain), [pair for group in groups for pair in group]
    task = pairs[0][0].task
    return Finding(
        f"{_gain(pairs):+.1f} points",
        f"come from batch calibration of prompts on {labels.short_title(task)}, where it helps most. Over all "
        f"{len(everything)} results it gives {_gain(everything):+.1f} points. It needs unlabelled queries.",
        "shots",
        {"task": task, "method": pairs[0][0].system.method, "calibration": "batch"},
    )


def _against_the_paper(zero_shot: Sequence[Result], everything: Sequence[Result]) -> Finding | None:
    def alike(result: Result) -> Hashable:
        return result.language, result.metric, facts(result.model).name, result.basis, result.dataset

    published = [r for r in everything if r.is_published and r.supervision.setting == ZERO_SHOT_TRANSFER]
    if not (groups := _paired(zero_shot, published, alike)):
        return None
    pairs = max(groups, key=lambda pairs: (len(pairs), _means(pairs)))
    first, (ours, theirs) = pairs[0][0], _means(pairs)
    return Finding(
        f"{ours:.1f} against {theirs:.1f}",
        f"{labels.metric(first.metric)} for zero-shot {facts(first.model).name} on {labels.short_title(first.task)}: "
        f"measured here, and published. Means of the {len(pairs)} languages with the same test data, without English.",
        "baselines",
        {"task": first.task, "shots": 0},
    )


def _paired(ours: Iterable[Result], theirs: Iterable[Result], key: Callable[[Result], Hashable]) -> list[Pairs]:
    """For each two series, the pairs of their results that have the same key."""
    others, groups = grouped(theirs, key), dict[Hashable, Pairs]()
    for result in ours:
        for other in others.get(key(result), ()):
            groups.setdefault((result.series, other.series), []).append((result, other))
    return list(groups.values())


def _means(pairs: Pairs) -> tuple[float, float]:
    return fmean(ours.value for ours, _ in pairs), fmean(theirs.value for _, theirs in pairs)


def _gain(pairs: Pairs) -> float:
    return fmean(ours.value - theirs.value for ours, theirs in pairs)
