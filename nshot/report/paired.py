"""Paired tests and the spread over prompts, as tables for people."""

from collections.abc import Sequence

import pandas as pd

from nshot import languages
from nshot.errors import unknown
from nshot.export.sheet import without_empty_columns
from nshot.report import labels
from nshot.report.series import calibrated
from nshot.store import tables
from nshot.store.catalogue import open_catalogue
from nshot.store.results import Result
from nshot.store.significance import LEVEL, PairedTest, paired_tests


def all_pairs(results: Sequence[Result], calibration: str) -> pd.DataFrame:
    if calibration not in labels.CALIBRATIONS:
        raise unknown("calibration", calibration, labels.CALIBRATIONS)

    def name(result: Result) -> str:
        return labels.joined(labels.system(result), result.system.method, labels.shots(result))

    rows = [
        (t.higher.task, t.higher.language, t.higher.metric, name(t.higher), name(t.lower), t.difference, t.p, t.p_holm)
        for t in paired_tests(calibrated(results, calibration))
    ]
    return pd.DataFrame(rows, columns=["task", "language", "metric", "higher", "lower", "difference", "p", "p_holm"])


def at_equal_labels(results: Sequence[Result]) -> list[PairedTest]:
    """The tests between systems with the same number of labelled examples."""
    sized = [result for result in results if result.supervision.support_size is not None]
    tests = paired_tests(sized, lambda one, other: one.supervision.support_size == other.supervision.support_size)
    return sorted(
        tests, key=lambda t: (t.higher.language, t.higher.supervision.support_size, -t.higher.value, t.difference)
    )


def listed(tests: Sequence[PairedTest]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Language": languages.name(test.higher.language),
            "Shots": labels.shots(test.higher),
            "Higher": labels.system_and_method(test.higher),
            "Lower": labels.system_and_method(test.lower),
            "By": round(test.difference, 1),
            "Significant": "yes" if test.p_holm < LEVEL else "no",
            "p": "< 0.001" if test.p_holm < 0.001 else f"{test.p_holm:.3f}",
        }
        for test in tests
    )


def prompt_spread(results: Sequence[Result]) -> pd.DataFrame:
    """The spread over all the stored wordings, for the cells that these results are in."""

    def cell(result: Result) -> tuple:
        return result.model, result.system.calibration, result.problem, result.language, result.shots, result.metric

    cells = {cell(result) for result in results if result.system.chose("prompt")}
    if not cells:
        return pd.DataFrame()
    alike = [result for result in open_catalogue().measured if cell(result) in cells]
    spread = tables.prompt_spread(alike).to_pandas().drop(columns=["task", "revision", "query_set"])
    return without_empty_columns(spread.replace({"calibration": {"none": ""}}).round(1))
