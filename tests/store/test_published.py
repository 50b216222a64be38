import csv

import pytest

import nshot
from nshot import paths
from nshot.dashboard.tables import comparison
from tests.conftest import stored

with (paths.PUBLISHED / "printed_averages.csv").open(encoding="utf-8") as file:
    PRINTED = list(csv.DictReader(file))


def test_all_of_the_papers_averages_are_checked():
    assert len(PRINTED) == 28


@pytest.mark.parametrize("printed", PRINTED, ids=lambda row: " ".join(list(row.values())[1:6]))
def test_the_baselines_table_reproduces_the_printed_average(printed):
    wanted = printed["source"], printed["dataset"], printed["metric"]
    table = [r for r in stored(origin="published") if (r.system.source, r.dataset, r.metric) == wanted]
    [average] = [
        row.average
        for block in comparison.blocks_of(table)
        for row in block.rows
        if (row.first.model, row.first.supervision.setting) == (printed["system"], printed["setting"])
        and printed["shots"] in ("", str(row.first.shots))
    ]
    assert average == pytest.approx(float(printed["printed_average"]), abs=0.07)


def test_every_published_score_has_a_linked_source():
    assert nshot.sql("FROM scores LEFT JOIN sources USING (source) WHERE origin = 'published' AND url IS NULL").empty
