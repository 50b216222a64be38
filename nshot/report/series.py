"""Which rows of `scores` form one line of a chart or table, and which may be ranked against each other."""

from typing import Any

import pandas as pd

from nshot.tasks import all_tasks


def annotated(scores: pd.DataFrame) -> pd.DataFrame:
    """Adds these columns:

    - `measured`: the row is not from a paper.
    - `edition`: what sets it apart from an earlier result with the same settings, or empty.
    - `curve`: an id shared by one system's rows over languages and shots.
    - `series`: the same, at one setting and shot count.
    - `key`: an id of the row itself.
    - `basis`: equal for rows that were scored alike. Two rows are comparable if their `dataset` is equal too.
    """
    tasks = all_tasks().values()
    measured = scores["origin"] != "published"
    text = scores.select_dtypes(exclude=["float", "bool", "datetime"]).astype("string")
    sample = ("sample" + text["examples"]).where((scores["examples"] < scores["split_size"]).fillna(False))
    full_size = scores["task"].map({task.id: task.full_train_size for task in tasks}).astype(float)
    reduced = ("train" + text["source_examples"]).where((scores["source_examples"] < full_size).fillna(False))
    own_datasets = {name for task in tasks for name in (task.dataset, *task.datasets.values())}
    translation = scores["task"].isin([task.id for task in tasks if task.kind == "translation"])
    foreign = text["task"].where(translation & ~scores["dataset"].isin(own_datasets))

    family = text["setting"].str.replace(r"^(zero|few)-shot-", "", regex=True)
    calibration = text["calibration"].replace("none", "")
    curve = _joined(
        text["source"].fillna("measured"),
        text["split"].where(scores["origin"] == "imported"),
        text["task"],
        text["model"],
        family,
        text["variant"],
        calibration,
        sample,
        reduced,
    )
    # Another revision of a model stays apart, and so does the same cell measured again on other data.
    by_age = scores.assign(curve=curve, shipped=scores["origin"] == "shipped")
    by_age = by_age.sort_values(["shipped", "created"], ascending=[False, True], kind="stable")
    original = by_age.groupby(["task", "model"])["revision"].transform("first")
    revision = text["revision"].str[:7].where(measured & (scores["revision"] != original.reindex(scores.index)))
    cell = ["curve", "revision", "language", "metric", "shots", "shot_unit"]
    repeat = by_age.groupby(cell, dropna=False).cumcount().reindex(scores.index)
    again = (text["origin"] == "imported").map({True: "other import ", False: "other data "}) + repeat.astype("string")
    edition = _joined("revision " + revision, again.where(repeat > 0), by=", ")
    curve = _joined(curve, edition)
    series = _joined(curve, text["shots"], text["shot_unit"])
    return scores.assign(
        measured=measured,
        edition=edition,
        curve=curve,
        series=series,
        key=_joined(series, text["language"], text["metric"]),
        basis=_joined(text["problem"], text["split"].fillna(text["source"]), sample, reduced, foreign),
    )


def _joined(*parts: pd.Series, by: str = "~") -> pd.Series:
    """Row by row, without the parts that are missing or empty."""
    joined = pd.Series("", parts[0].index, "string")
    for part in parts:
        joined += (by + part.replace("", None)).fillna("")
    return joined.str.removeprefix(by)


def why_apart(one: Any, other: Any) -> str:
    """Why two rows are not comparable, or nothing if they are."""
    if (one.basis, one.dataset) == (other.basis, other.dataset):
        return ""
    differences = {
        "datasets": one.dataset != other.dataset,
        "directions or classes": one.problem != other.problem and one.task == other.task,
        "splits": str(one.split) != str(other.split),
        "samples of queries": str(_sample(one)) != str(_sample(other)),
        "amounts of training data": ("~train" in one.basis or "~train" in other.basis)
        and str(one.source_examples) != str(other.source_examples),
    }
    reasons = " and ".join(name for name, differ in differences.items() if differ)
    return f"Not comparable: different {reasons}." if reasons else "Not comparable: the split is not stated."


def _sample(row: Any) -> int | None:
    return row.examples if pd.notna(row.split_size) and row.examples < row.split_size else None


def headline(scores: pd.DataFrame) -> pd.DataFrame:
    """Without the measured variants and calibrations. The papers' own rows all stay."""
    return scores[~scores["measured"] | ((scores["variant"] == "") & (scores["calibration"] == "none"))]


def calibrated(scores: pd.DataFrame, calibration: str) -> pd.DataFrame:
    """Prompted results under one calibration, and all the others."""
    return scores[(scores["calibration"] == calibration) | (scores["method"] != "in-context")]


def without_lone_variants(scores: pd.DataFrame) -> pd.DataFrame:
    """A shipped variant that was measured at a single shot count is not a curve."""
    single = scores.groupby("curve")["shots"].transform("nunique") == 1
    lone = single & (scores["variant"] != "") & (scores["origin"] == "shipped")
    return scores if lone.all() else scores[~lone]
