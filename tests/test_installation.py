import os
import re
import shlex
import shutil
import subprocess
import sys
import venv
from importlib.metadata import version

import pytest
from playwright.sync_api import expect

from benchmarks.processes import NSHOT, free_port, serving
from nshot import paths
from tests.conftest import model_or_skip

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fresh")
    venv.create(folder, with_pip=True)
    yield folder / "bin"
    shutil.rmtree(folder)


def wheel(folder):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=paths.HOME, check=True
    )
    return next(folder.glob("*.whl"))


def git_url(folder):
    shutil.copytree(
        paths.HOME, folder, ignore=shutil.ignore_patterns(".git", ".venv", ".*_cache", "local", "__pycache__")
    )
    for command in ("init -q", "add -A", "-c user.name=test -c user.email=test@example.org commit -qm all"):
        subprocess.run(["git", *command.split()], cwd=folder, check=True)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_a_fresh_installation_shows_the_shipped_results_and_runs(environment, source, tmp_path, visit, tiny_gpt):
    subprocess.run([environment / "pip", "uninstall", "-qy", "nshot"], check=True)
    packages = [f"torch=={version('torch').partition('+')[0]}", source(tmp_path / "source")]
    subprocess.run([environment / "pip", "install", "-q", "--no-compile", *packages], check=True)
    away = {"cwd": tmp_path, "env": {k: v for k, v in os.environ.items() if k not in ("NSHOT_RESULTS", "PYTHONPATH")}}

    flags = f"run --method in-context --task word-translation --languages de --limit 3 --model {tiny_gpt}"
    subprocess.run([environment / "nshot", *flags.split()], check=True, **away)
    assert list(tmp_path.glob("results/local/*.parquet"))
    port = free_port()
    with serving([environment / "nshot", "dashboard", "--no-browser", "--port", str(port)], port, **away):
        table = visit(f"http://127.0.0.1:{port}/baselines?task=word-translation").locator(".sheet")
        expect(table).to_contain_text("GPT-2")
        expect(table).to_contain_text("tiny-gpt")


def test_the_quick_starts_run_as_printed(tmp_path):
    for model in ("HuggingFaceTB/SmolLM2-135M-Instruct", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"):
        model_or_skip(model)
    readme = (paths.HOME / "README.md").read_text("utf-8")
    own_data = (paths.HOME / "docs" / "own-data.md").read_text("utf-8").partition("\n## ")[0]
    commands = list(
        dict.fromkeys(re.findall(r"^(?:\.venv/bin/)?nshot (?!dashboard)(.*?)(?: +#.*)?$", readme + own_data, re.M))
    )
    assert len(commands) > 3
    for command in commands:
        done = subprocess.run([*NSHOT, *shlex.split(command)], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert done.stdout or "Wrote" in done.stderr
