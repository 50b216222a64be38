import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import nshot
from nshot import paths
from nshot.models.hub import find_model
from nshot.store.catalogue import open_catalogue
from nshot.store.selection import select
from nshot.tasks import all_tasks
from tests import tiny, toy

expect.set_options(timeout=90_000)
DATASETS = os.environ.get("NSHOT_DATA", "")


def unavailable(reason):
    """Skips on a user's machine. CI has everything, so there it is a failure."""
    if os.environ.get("NSHOT_REQUIRE_ALL_TESTS"):
        pytest.fail(reason)
    pytest.skip(reason)


def stored(**filters):
    """The typed results that pass the filters."""
    return select(open_catalogue().results, filters)


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """No test touches the user's results, data or checkpoints."""
    for variable in ("NSHOT_RESULTS", "NSHOT_DATA", "NSHOT_CHECKPOINTS"):
        monkeypatch.setenv(variable, str(tmp_path / variable.removeprefix("NSHOT_").lower()))


@pytest.fixture
def nothing_shipped(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "SHIPPED", tmp_path / "shipped")


@pytest.fixture
def real_data(monkeypatch):
    if not (DATASETS and Path(DATASETS, "github").is_dir() and Path(DATASETS, "hub").is_dir()):
        unavailable("needs NSHOT_DATA to name a folder with copies of all the datasets")
    monkeypatch.setenv("NSHOT_DATA", str(Path(DATASETS).resolve()))


def model_or_skip(name):
    try:
        return find_model(name).name
    except nshot.NshotError as error:
        unavailable(f"needs {name}: {error}")


@pytest.fixture(scope="session")
def gpt2():
    return model_or_skip("openai-community/gpt2")


@pytest.fixture(scope="session")
def tiny_gpt(tmp_path_factory):
    return tiny.language_model(tmp_path_factory.mktemp("models") / "tiny-gpt", "gpt2")


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    return tiny.encoder(tmp_path_factory.mktemp("models") / "tiny-bert", "bert")


@pytest.fixture
def toy_data(nothing_shipped, monkeypatch):
    """Copies of mldoc and conll, and the tasks toy-tagging and toy-parsing."""
    toy.mldoc()
    toy.conll()
    for task in map(toy.treebank, ["tagging", "parsing"]):
        monkeypatch.setitem(all_tasks(), task.id, task)


@pytest.fixture
def prompt(toy_data, tiny_gpt):
    """Runs a small in-context experiment, with any settings changed."""
    settings = {"method": "in-context", "task": "mldoc", "model": tiny_gpt, "languages": "en", "seeds": [0]}
    short = {"directive": "Topic?", "template": "{text}:", "label_words": {t: t[0] for t in toy.TOPICS.values()}}
    return lambda **changes: nshot.run(**settings | short | changes)


@pytest.fixture
def transfer(toy_data, tiny_bert):
    """Runs a small transfer experiment, at a rate that a random encoder can learn from."""
    settings = {"method": "transfer", "task": "mldoc", "model": tiny_bert, "languages": ["en", "de"], "seeds": [0]}
    training = {"learning_rate": 5e-3, "head_learning_rate": 5e-3, "frozen_layers": "none", "epochs": 6}
    return lambda **changes: nshot.run(**settings | training | {"batch_size": 16} | changes)


@pytest.fixture(scope="session")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        unavailable("needs Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens an address as a new visitor."""
    contexts = []

    def opened(url, width=1400):
        contexts.append(browser.new_context(viewport={"width": width, "height": 1200}))
        page = contexts[-1].new_page()
        page.set_default_timeout(90_000)
        page.goto(url)
        return page

    yield opened
    for context in contexts:
        context.close()
