"""A few sentences that sum the stored results up. Each is left out where the results for it are missing."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from nshot.models.known import facts
from nshot.report import labels
from nshot.report.series import headline


@dataclass(frozen=True)
class Finding:
    figure: str
    sentence: str
    page: str
    link: dict[str, Any]


def findings(scores: pd.DataFrame) -> list[Finding]:
    columns = ["task", "language", "method", "model", "metric", "measured", "variant", "calibration", "setting"]
    columns += ["shots", "shot_unit", "support_size", "curve", "basis", "dataset", "query_set", "result_id", "value"]
    rows = scores.loc[~scores["metric"].isin(["uas", "chrf", "bleu"]) & (scores["origin"] != "imported"), columns]
    main = headline(rows)
    found = [_against_transfer(main), _gain_from_shots(main), _calibration(rows), _against_the_paper(main)]
    return [finding for finding in found if finding]


def _against_transfer(rows: pd.DataFrame) -> Finding | None:
    """One encoder by both methods, at the most shots, on the task with the most languages."""
    transfer = rows[rows["measured"] & (rows["setting"] == "zero-shot-transfer") & (rows["language"] != "en")]
    own = rows[rows["method"] == "prototypes"]
    pairs = own.merge(transfer, on=["task", "language", "metric", "query_set", "model"], suffixes=("", "_other"))
    if not (best := _widest(pairs, ["curve", "curve_other", "shots"], "shots")):
        return None
    first, group = best
    return Finding(
        f"{(group['value'] > group['value_other']).sum()} of {len(group)} languages",
        f"score higher on {labels.short_title(first.task)} with {labels.shots(first)} of their own (prototypes) than "
        f"with English training data alone (transfer). Both use {facts(first.model).name}.",
        "baselines",
        {"task": first.task, "model": first.model, "shots": [0, first.shots]},
    )


def _gain_from_shots(rows: pd.DataFrame) -> Finding | None:
    transfer = rows[rows["measured"] & (rows["method"] == "transfer") & (rows["language"] != "en")]
    zero = transfer.loc[transfer["shots"] == 0, ["curve", "language", "metric", "value"]]
    pairs = transfer[transfer["shots"] > 0].merge(zero, on=["curve", "language", "metric"], suffixes=("", "_other"))
    if not (best := _largest_gain(pairs, ["curve", "shots"])):
        return None
    first, group = best
    return Finding(
        _gain(group),
        f"is the most that shots add to transfer: {labels.shots(first)} take {facts(first.model).name} from "
        f"{group['value_other'].mean():.1f} to {group['value'].mean():.1f} on {labels.short_title(first.task)}, "
        f"over {len(group)} languages.",
        "shots",
        {"task": first.task, "model": first.model},
    )


def _calibration(rows: pd.DataFrame) -> Finding | None:
    prompted = rows[rows["measured"] & (rows["method"] == "in-context") & (rows["metric"] == "accuracy")]
    raw = prompted.loc[prompted["calibration"] == "none", ["result_id", "value"]]
    pairs = prompted[prompted["calibration"] == "batch"].merge(raw, on="result_id", suffixes=("", "_other"))
    if not (best := _largest_gain(pairs, ["task"])):
        return None
    first, group = best
    return Finding(
        _gain(group),
        f"come from batch calibration of prompts on {labels.short_title(first.task)}, where it helps most. Over all "
        f"{len(pairs)} results it gives {_gain(pairs)}. It needs unlabelled queries.",
        "shots",
        {"task": first.task, "method": "in-context", "calibration": "batch"},
    )


def _against_the_paper(rows: pd.DataFrame) -> Finding | None:
    zero = rows[(rows["setting"] == "zero-shot-transfer") & (rows["language"] != "en")]
    ours = zero[zero["measured"]].assign(model=lambda rows: rows["model"].map(lambda model: facts(model).name))
    alike = ["task", "language", "metric", "model", "basis", "dataset", "variant"]
    pairs = ours.merge(zero[~zero["measured"]], on=alike, suffixes=("", "_other"))
    if not (best := _widest(pairs, ["curve", "curve_other"], "value")):
        return None
    first, group = best
    return Finding(
        f"{group['value'].mean():.1f} against {group['value_other'].mean():.1f}",
        f"{labels.metric(first.metric)} for zero-shot {first.model} on {labels.short_title(first.task)}: measured "
        f"here, and published. Means of the {len(group)} languages with the same test data, without English.",
        "baselines",
        {"task": first.task, "shots": 0},
    )


def _widest(pairs: pd.DataFrame, by: list[str], then: str) -> tuple[Any, pd.DataFrame] | None:
    """The group with the most languages, and its first row."""
    merit = pairs.groupby(by).agg(count=("value", "size"), then=(then, "mean"))
    return _group(pairs, by, merit.sort_values(["count", "then"]).index)


def _largest_gain(pairs: pd.DataFrame, by: list[str]) -> tuple[Any, pd.DataFrame] | None:
    gains = pairs.assign(gain=pairs["value"] - pairs["value_other"]).groupby(by)["gain"].mean()
    return _group(pairs, by, gains.sort_values().index)


def _group(pairs: pd.DataFrame, by: list[str], ranked: pd.Index) -> tuple[Any, pd.DataFrame] | None:
    if ranked.empty:
        return None
    group = pairs[pairs.set_index(by).index.isin(ranked[-1:])]
    return next(group.itertuples()), group


def _gain(pairs: pd.DataFrame) -> str:
    return f"{(pairs['value'] - pairs['value_other']).mean():+.1f} points"
