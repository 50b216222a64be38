"""Each folder holds results as a released nshot stored them, on made-up data, and what that release read from them."""

import json
from pathlib import Path

import pytest

import nshot
from nshot.store.catalogue import open_catalogue
from nshot.store.schema import FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_released_format_opens_whole(version, nothing_shipped, monkeypatch):
    folder = Path(__file__).with_name(f"format-{version}")
    monkeypatch.setenv("NSHOT_RESULTS", str(folder))
    assert open_catalogue().problems == []
    for query, expected in json.loads((folder / "read.json").read_bytes()).items():
        found = json.loads(nshot.sql(query).to_json(orient="records", date_format="iso", double_precision=3))
        assert expected
        assert [{name: row[name] for name in expected[0]} for row in found] == expected
