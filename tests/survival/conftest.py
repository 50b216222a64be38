import os
import subprocess
import sys

import pytest

import nshot
from nshot import paths


@pytest.fixture
def start(toy_data):
    """Starts the `nshot` command as a process, with the test's shipped folder, after any Python `before` it."""
    started = []

    def process(line, before="", variables=(), **options):
        script = f"import pathlib\nfrom nshot import cli, paths\npaths.SHIPPED = pathlib.Path({str(paths.SHIPPED)!r})"
        command = [sys.executable, "-c", f"{script}\n{before}\ncli.main()", *line.split()]
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, env=os.environ | dict(variables), **streams, **options))
        return started[-1]

    yield process
    for leftover in started:
        leftover.kill()
        leftover.wait()


@pytest.fixture
def everything():
    """All that is stored, apart from when and where it was computed."""

    def stored():
        scores = nshot.scores(origin=["local", "shipped"]).drop(columns=["created", "origin", "unpublished"])
        return scores.to_csv(), nshot.sql("FROM outcomes ORDER BY run_id, id").to_json()

    return stored


@pytest.fixture
def afresh(tmp_path, monkeypatch):
    """Switches to empty folders for results and checkpoints."""

    def switch():
        monkeypatch.setenv("NSHOT_RESULTS", str(tmp_path / "other results"))
        monkeypatch.setenv("NSHOT_CHECKPOINTS", str(tmp_path / "other checkpoints"))

    return switch
