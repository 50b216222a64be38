"""Paired tests and the spread over prompts, as tables for people."""

from typing import Any

import pandas as pd

from nshot import languages
from nshot.errors import unknown
from nshot.export import without_empty_columns
from nshot.report import labels
from nshot.report.series import annotated, calibrated
from nshot.store.catalogue import open_catalogue
from nshot.store.significance import LEVEL, paired_tests


def all_pairs(scores: pd.DataFrame, calibration: str) -> pd.DataFrame:
    if calibration not in labels.CALIBRATIONS:
        raise unknown("calibration", calibration, labels.CALIBRATIONS)
    tests = paired_tests(calibrated(annotated(scores), calibration))

    def name(row: Any) -> str:
        return ", ".join(filter(None, [labels.system(row), row.method, labels.shots(row)]))

    rows = [
        (t.first.task, t.first.language, t.first.metric, name(t.first), name(t.second), t.difference, t.p, t.p_holm)
        for t in tests.itertuples()
    ]
    return pd.DataFrame(rows, columns=["task", "language", "metric", "higher", "lower", "difference", "p", "p_holm"])


def differences(scores: pd.DataFrame) -> pd.DataFrame:
    """Between systems with the same number of labelled examples."""
    tests = paired_tests(scores.dropna(subset="support_size"), lambda a, b: a.support_size == b.support_size)
    return pd.DataFrame(
        {
            "Language": languages.name(test.first.language),
            "Shots": labels.shots(test.first),
            "Higher": labels.system_and_method(test.first),
            "Lower": labels.system_and_method(test.second),
            "By": round(test.difference, 1),
            "Significant": "yes" if test.p_holm < LEVEL else "no",
            "p": labels.p_value(test.p_holm).removeprefix("p").strip(" ="),
        }
        for test in sorted(
            tests.itertuples(),
            key=lambda test: (test.first.language, test.first.support_size, -test.first.value, test.difference),
        )
    )


def prompt_spread(scores: pd.DataFrame) -> pd.DataFrame:
    """The rows of the view that belong to these scores."""
    keys = ["task", "language", "model", "revision", "shots", "calibration", "metric", "query_set"]
    spread = open_catalogue().query("FROM prompt_spread").merge(scores[keys].drop_duplicates())
    shown = spread.drop(columns=["task", "revision", "query_set"]).replace({"calibration": {"none": ""}})
    return without_empty_columns(shown.round(1))
