import random
import signal
import time

import pytest

import nshot
from benchmarks.processes import hosted, wait_until
from nshot import paths
from nshot.store import files
from nshot.store.catalogue import open_catalogue

pytestmark = pytest.mark.slow
SWEEP = f"run --method tf-idf --task mldoc --languages en,de --shots 1,2,3,4 --seeds {','.join(map(str, range(40)))}"


def finish(process):
    message = process.communicate()[1]
    assert process.returncode == 0, message
    return message


def kill(process, when, delay):
    wait_until(when, process)
    time.sleep(delay)
    process.kill()
    return process.wait() == -signal.SIGKILL


def test_a_sweep_killed_twenty_times_ends_as_an_uninterrupted_one(start, everything, afresh):
    generator, count = random.Random(0), 0
    for _ in range(20):
        before = files.listing(paths.local_results())
        assert kill(
            start(SWEEP), lambda old=before: files.listing(paths.local_results()) != old, generator.uniform(0, 0.08)
        )
        assert open_catalogue().problems == []
        assert count <= (count := len(nshot.sql("FROM runs")))
    finish(start(SWEEP))
    resumed = everything()
    afresh()
    finish(start(SWEEP))
    assert everything() == resumed


def test_a_killed_training_resumes_to_the_same_results(start, everything, afresh, tiny_bert):
    line = f"run --method transfer --task mldoc --model {tiny_bert} --languages de --set epochs=20 --set batch_size=8"
    line += " --set frozen_layers=0 --set learning_rate=0.005"
    saving = "from nshot.models import training\ntraining.SECONDS_BETWEEN_SAVES = 0"

    def saved():
        return [path.stat().st_mtime_ns for path in paths.checkpoints().glob("*/state.safetensors")]

    for delay in (0.05, 0.13):
        before = saved()
        assert kill(start(line, saving), lambda old=before: saved() != old, delay)
        assert not list(paths.checkpoints().glob(f"*/{paths.WEIGHTS}"))
    finish(start(line))
    resumed = everything()
    afresh()
    finish(start(line))
    assert everything() == resumed


def test_a_killed_publishing_loses_nothing_at_any_step(start, everything):
    nshot.run(method="tf-idf", task="mldoc", languages="en", shots=1)
    nshot.publish()
    nshot.run(method="tf-idf", task="mldoc", languages=["en", "de"], shots=2)
    before, step = everything(), 0
    dying = """
import itertools, os, sys
steps = itertools.count()
def die(event, arguments):
    if event in ("os.rename", "os.remove") and next(steps) == {}:
        os.kill(os.getpid(), 9)
sys.addaudithook(die)
"""
    while start("publish", dying.format(step)).wait() == -signal.SIGKILL:
        assert everything() == before
        step += 1
    assert step > 2
    assert everything() == before
    assert (files.listing(paths.local_results()), len(files.listing(paths.SHIPPED))) == ([], 1)


def test_two_sweeps_and_a_dashboard_share_a_folder(start, everything, afresh, visit):
    with hosted(paths.HOME / "app.py", {"NSHOT_MODE": "local"}) as (url, _):
        page = visit(f"{url}/shots?task=mldoc&method=tf-idf")
        page.get_by_text("No results match").wait_for()
        sweeps = [start(SWEEP), start(SWEEP.replace("shots 1,2,3,4", "shots 5,4,3"))]
        while any(sweep.poll() is None for sweep in sweeps):
            assert open_catalogue().problems == []
            time.sleep(0.3)
        for sweep in sweeps:
            finish(sweep)
        page.get_by_text("TF-IDF with character n-grams").first.wait_for()
        assert page.get_by_test_id("stException").count() == 0
    assert nshot.sql("SELECT count(*), count(DISTINCT run_id) FROM runs").to_numpy().tolist() == [[400, 400]]
    shared = everything()
    afresh()
    finish(start(SWEEP.replace("shots 1,2,3,4", "shots 1,2,3,4,5")))
    assert everything() == shared


def test_ctrl_c_stops_the_sweep_and_keeps_its_finished_runs(start):
    sweep = start(SWEEP, "import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)")
    wait_until(lambda: files.listing(paths.local_results()), sweep)
    sweep.send_signal(signal.SIGINT)
    assert "Finished runs are kept" in sweep.communicate()[1]
    assert sweep.returncode == 130
    assert 0 < len(nshot.sql("FROM runs")) < 100
