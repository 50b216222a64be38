import dataclasses
import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import nshot
from nshot import paths
from nshot.errors import NshotError
from nshot.formats import sentences
from nshot.store.commands import command_of
from nshot.tasks import TaskData, all_tasks, get_task, sources
from nshot.tasks.support import sample_queries
from tests.conftest import stored

CONTENT = b"text,label\n"
PIN = sources.Pin("toy", "en", "test", "a/b", "c0ffee", "t.csv", hashlib.sha256(CONTENT).hexdigest(), "MIT", "")


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The pinned file, on a local stand-in for GitHub."""
    file = tmp_path / "site" / "a" / "b" / "c0ffee" / "t.csv"
    file.parent.mkdir(parents=True)
    file.write_bytes(CONTENT)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(sources, "GITHUB", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield file
        server.shutdown()


def test_a_file_is_downloaded_once(served):
    assert sources.pinned_file(PIN) == CONTENT
    served.unlink()
    assert sources.pinned_file(PIN) == CONTENT


def test_a_wrong_download_is_not_kept(served):
    served.write_bytes(b"something else")
    with pytest.raises(NshotError, match="wrong checksum"):
        sources.pinned_file(PIN)
    assert not list(paths.data().rglob("*.gz"))


def test_a_damaged_copy_is_named(served):
    sources.pinned_file(PIN)
    [copy] = paths.data().rglob("*.gz")
    copy.write_bytes(copy.read_bytes()[:-9])
    with pytest.raises(NshotError, match=r"t\.csv\.gz is damaged"):
        sources.pinned_file(PIN)


def test_a_failed_download_says_what_to_do(served):
    with pytest.raises(NshotError, match="Check the network, or set NSHOT_DATA"):
        sources.pinned_file(dataclasses.replace(PIN, path="gone.csv"))


@pytest.mark.parametrize(
    "task", [task for task in all_tasks().values() if not task.source.licensed], ids=lambda t: t.id
)
def test_every_public_task_has_queries_and_separate_support(real_data, task):
    data, language = TaskData(task), task.languages[-1]
    queries, pool = data.queries(language), data.pool(language, language)
    assert len(queries) > 50
    assert len(pool) > 50
    assert not {example.content for example in queries} & {example.content for example in pool}
    if task.kind in ("classification", "multiple-choice"):
        assert {example.label for example in queries} == set(data.labels)


@pytest.mark.parametrize("task", ["xnli", "sib200", "xcopa"])
def test_a_parallel_task_samples_the_same_items_in_every_language(real_data, task):
    data = TaskData(get_task(task))
    first, second = ([(e.id, e.label) for e in sample_queries(data.queries(code), 150)] for code in ("sw", "zh"))
    assert first == second


@pytest.mark.parametrize("language", ["de", "fi", "he"])
def test_treebanks_are_read_as_their_columns_say(real_data, language):
    text = sources.pinned_file(sources.pins("ud-parsing", language, "test")[0]).decode()
    rows = [line.split("\t") for line in text.split("\n") if line.partition("\t")[0].isdecimal()]
    read = [zip(e.words, e.tags, e.heads, e.relations, strict=True) for e in sentences.conllu(text, "file")]
    assert [word for sentence in read for word in sentence] == [
        (r[1], r[3], int(r[6]), r[7].split(":")[0]) for r in rows
    ]


@pytest.mark.parametrize("task", ["uner", "masakhaner"])
def test_one_training_set_with_no_query_in_it_serves_every_language(real_data, task):
    data = TaskData(get_task(task))
    [source] = {data.source_data("en", language) for language in data.task.languages}
    queries = {query.wording for language in data.task.languages for query in data.queries(language)}
    assert queries.isdisjoint(example.wording for example in source.examples)
    assert len(source.examples) == 12_156


@pytest.mark.parametrize(
    ("task", "language", "size"),
    [
        ("hwu64", "en", 1076),
        ("sst5", "en", 2210),
        ("emotion", "en", 2000),
        ("umsab", "ar", 870),
        ("afrisenti", "yo", 4515),
    ],
)
def test_a_test_split_has_the_size_that_its_makers_state(real_data, task, language, size):
    assert len(TaskData(get_task(task)).queries(language)) == size


@pytest.mark.parametrize(
    ("task", "word", "label"), [("sst5", "worst", "very negative"), ("umsab", "happy", "positive")]
)
def test_numbered_labels_get_the_right_names(real_data, task, word, label):
    with_the_word = [e.label for e in TaskData(get_task(task)).split("en", "train") if word in e.text.lower().split()]
    assert max(set(with_the_word), key=with_the_word.count) == label


def test_the_papers_support_set_is_used_once_and_without_its_queries(real_data, nothing_shipped):
    grid = {"method": "tf-idf", "task": "banking77", "shots": [5, 7], "limit": 20}
    nshot.run(**grid, fixed_support=True)
    [result] = stored(origin="local")
    assert (result.seeds, result.supervision.support_size) == (1, 77 * 5 - 1)
    assert result.system.variant == "the papers' support set"
    assert "--set fixed_support=true" in command_of(result)
    published = {example.id for example in TaskData(get_task("banking77")).split("en", "train_5")}
    assert set(nshot.sql("SELECT support_ids FROM run_details")["support_ids"][0]) < published
