import re
import shlex
import threading
from pathlib import Path

import pytest

import nshot
from nshot import paths, progress
from nshot.cli import app
from nshot.errors import NshotError
from nshot.methods.tf_idf.learner import Regression
from nshot.models.shared import Shared
from nshot.runner import estimate
from nshot.runner.execute import execute
from nshot.runner.experiment import grid_of
from nshot.runner.plan import plan_of
from nshot.runner.sinks import MemorySink
from nshot.runner.worker import LocalWorker
from nshot.store import files
from nshot.store.commands import command_of
from tests import toy
from tests.conftest import stored


@pytest.fixture
def computed(monkeypatch):
    """The shots and seed of each run that is computed. Seed 13 is interrupted once."""
    runs, compute = [], LocalWorker.compute

    def counted(worker, run):
        runs.append((run.spec.shots, run.spec.seed))
        if runs[-1][1] == 13 and runs.count(runs[-1]) == 1:
            raise KeyboardInterrupt
        return compute(worker, run)

    monkeypatch.setattr(LocalWorker, "compute", counted)
    return runs


def test_a_finished_run_is_never_computed_again(prompt, computed):
    first = prompt(shots=[0, 1], seeds=[0, 1])
    assert prompt(shots=[0, 1], seeds=[0, 1]).equals(first)
    assert prompt(shots=1, seeds=[0, 1, 2])["seeds"][0] == 3
    assert computed == [(0, 0), (1, 0), (1, 1), (1, 2)]


def test_an_interruption_loses_only_the_run_at_hand(prompt, computed):
    with pytest.raises(KeyboardInterrupt):
        prompt(shots=1, seeds=[0, 13])
    assert prompt(shots=1, seeds=[0, 13])["seeds"][0] == 2
    assert computed == [(1, 0), (1, 13), (1, 13)]


def test_one_failed_run_is_listed_and_a_rerun_does_only_that(prompt, computed, monkeypatch):
    compute = LocalWorker.compute
    with monkeypatch.context() as patch, pytest.raises(NshotError) as failure:
        patch.setattr(LocalWorker, "compute", lambda worker, run: compute(worker, run) if run.spec.seed != 1 else 1 / 0)
        prompt(shots=1, seeds=[0, 1, 2])
    assert str(failure.value).splitlines() == [
        "Failed: mldoc, en, tiny-gpt, 1 shots, seed 1, prompt f12783: ZeroDivisionError: division by zero",
        "Runs: 2 computed, 0 already stored, 1 failed. The same command tries only those again.",
    ]
    prompt(shots=1, seeds=[0, 1, 2])
    assert computed == [(1, 0), (1, 2), (1, 1)]


@pytest.mark.parametrize(("broken", "tried"), [({"de"}, 8 + 12), ({"de", "en"}, 8 + 1)])
def test_a_sweep_is_given_up_only_if_several_languages_fail_alike(prompt, monkeypatch, broken, tried):
    calls, compute = [], LocalWorker.compute

    def failing(worker, run):
        calls.append(run)
        return 1 / 0 if run.spec.language in broken else compute(worker, run)

    monkeypatch.setattr(LocalWorker, "compute", failing)
    with pytest.raises(NshotError, match="division by zero"):
        prompt(languages=["de", "en"], shots=1, seeds=list(range(12)), limit=2)
    assert len(calls) == tried


def test_shards_cover_the_grid_once_and_keep_a_trainings_languages_together(prompt, transfer):
    assert [set(prompt(languages=["en", "de"], shard=f"{n}/2")["language"]) for n in (1, 2)] == [{"de"}, {"en"}]
    left = [transfer(shard=f"{n}/2", dry_run=True)["left"].sum() for n in (0, 1)]
    assert left == [2, 0]
    with pytest.raises(NshotError, match="A shard is i/n"):
        prompt(shard="3/2")


def test_a_dry_run_counts_what_is_left_and_computes_nothing(prompt, transfer, computed):
    prompt(shots=0)
    [row] = prompt(shots=[0, 1], seeds=[0, 1], dry_run=True).itertuples()
    assert (row.stored, row.left, computed) == (1, 2, [(0, 0)])
    assert transfer(epochs=[1, 2], dry_run=True)["trainings"].tolist() == [2]


def test_a_dry_run_counts_the_texts_that_two_sweeps_share_once(toy_data, tiny_bert, monkeypatch):
    monkeypatch.setattr(estimate, "_layer_weights", lambda model: 10**12)  # or the tiny model's work rounds to 0
    file = toy.write("two.toml", "[[grid]]\nshots = 2\n[[grid]]\nshots = 1\n")
    left = nshot.run(file, method="prototypes", task="mldoc", model=tiny_bert, languages="de", dry_run=True)
    first, second = left["pflop"]
    assert first > second == 0


def test_a_results_command_computes_its_runs_again(prompt, tiny_gpt, capsys):
    prompt(shots=2, seeds=[1, 4], limit=5, shot_unit="total", support_language="de")
    before = files.listing(paths.local_results())
    _, *arguments = shlex.split(command_of(stored(origin="local")[0]).replace("tiny-gpt", tiny_gpt))
    app(arguments, standalone_mode=False)
    assert "computed again: 2. Of their 10 predictions, 0 differ" in capsys.readouterr().err
    assert files.listing(paths.local_results()) == before


def test_a_mistake_anywhere_surfaces_before_any_work(prompt, computed, tiny_gpt):
    with pytest.raises(NshotError, match="Unknown task 'sst'"):
        prompt(task=["mldoc", "sst"])
    assert computed == []


def test_methods_share_their_support_sets_and_queries(prompt, transfer):
    prompt(shots=1, limit=8)
    transfer(languages="en", shots=1, limit=8, epochs=1)
    runs = nshot.sql("SELECT support_ids::TEXT, [o.id FOR o IN outcomes]::TEXT FROM run_details")
    assert len(runs) == 2
    assert len(runs.drop_duplicates()) == 1


def test_no_text_or_path_is_stored(prompt, tiny_gpt):
    prompt(shots=1)
    everything = nshot.sql("FROM runs JOIN run_details USING (run_id)").to_json(date_format="iso")
    assert not re.search(r"([cegm]) \1 \1 t", everything)
    assert "pytest" in tiny_gpt
    assert "pytest" not in everything


def test_ways_narrows_the_classes_of_support_and_queries(prompt):
    [row] = prompt(shots=2, ways=2).head(1).itertuples()
    assert (row.ways, row.support_size, row.examples) == (2, 4, 12)
    assert nshot.sql("FROM outcomes")["gold"].nunique() == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_an_experiment_file_has_grids_with_shared_defaults(toy_data, tiny_gpt, tmp_path, encoding):
    file = tmp_path / "mine.toml"
    shared = f"method = 'in-context'\ntask = 'mldoc'\nmodel = '{tiny_gpt}'\nlanguages = 'en'\ndirective = 'Thème ?'\n"
    file.write_text(f"{shared}[[grid]]\n[[grid]]\nlanguages = ['de']\n", encoding, newline="\r\n")
    scores = nshot.run(file, limit=4)
    assert (set(scores["language"]), set(scores["examples"])) == ({"en", "de"}, {4})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("task = ", "not valid TOML"),
        ("task = 'sst2'", "'method' is missing"),
        ("method = 'in-context'\ntask = 'sst2'\nshots = [-1]", "shots = -1"),
        ("[grid]\ntask = 'sst2'", "double brackets"),
    ],
)
def test_a_broken_experiment_file_is_named(tmp_path, content, message):
    (tmp_path / "mine.toml").write_text(content)
    with pytest.raises(NshotError, match=rf"mine\.toml.*{message}"):
        nshot.run(tmp_path / "mine.toml")
    assert not paths.local_results().exists()


def test_a_misspelt_setting_is_refused(prompt):
    with pytest.raises(NshotError, match=r"Unknown setting 'shot' for in-context\. Did you mean 'shots'"):
        prompt(shot=4)


def test_recomputing_counts_what_differs_keeps_the_stored_runs_and_stores_new_ones(toy_data, monkeypatch, capsys):
    settings = {"method": "tf-idf", "task": "mldoc", "languages": "en", "shots": 4}
    before, predict = nshot.run(**settings, seeds=0), Regression.predict

    def two_wrong(predictor, inputs):
        scores = predict(predictor, inputs)
        scores.log_probabilities[:2] *= -1
        return scores

    monkeypatch.setattr(Regression, "predict", two_wrong)
    assert nshot.run(**settings, seeds=0, recompute=True).equals(before)
    assert "24 predictions, 2 differ, and a run's score differs by at most 8.33 points" in capsys.readouterr().err
    assert nshot.run(**settings, seeds=[0, 1], recompute=True)["seeds"].tolist() == [2]


def test_recomputing_trains_again_and_leaves_the_checkpoints_alone(transfer, capsys):
    transfer(epochs=1)
    before = {path: path.stat().st_mtime_ns for path in paths.checkpoints().rglob("*")}
    capsys.readouterr()
    transfer(epochs=1, recompute=True)
    assert "Training tiny-bert" in capsys.readouterr().err
    assert {path: path.stat().st_mtime_ns for path in paths.checkpoints().rglob("*")} == before


def test_a_listener_gets_the_events_and_cancelling_keeps_what_has_finished(toy_data, capsys):
    grid = grid_of({"method": "tf-idf", "task": "mldoc", "languages": ["en", "de"], "shots": [0, 1, 2]})
    plan, sink, cancel, events = plan_of([grid], Shared()), MemorySink(), threading.Event(), []

    def listener(event):
        events.append(event)
        if event == progress.Progress("Running", 4, 12, "runs"):
            cancel.set()

    report = execute(plan, sink, listener, cancel)
    assert (report.cancelled, report.computed, len(report.skipped)) == (True, 4, 2)
    assert [event.done for event in events if isinstance(event, progress.Progress)] == [0, 1, 2, 3, 4]
    report = execute(plan, sink)
    assert (report.cancelled, report.computed, report.already_finished) == (False, 8, 4)
    assert not paths.local_results().exists()

    in_memory = [(result.result_id, result.value, result.low) for result in sink.results()]
    nshot.run(method="tf-idf", task="mldoc", languages=["en", "de"], shots=[1, 2])
    assert in_memory == [(result.result_id, result.value, result.low) for result in stored(origin="local")]


def test_cancelling_ends_a_training_at_its_next_step(toy_data, tiny_bert):
    grid = grid_of({"method": "transfer", "task": "mldoc", "model": tiny_bert, "languages": "en", "frozen_layers": 0})
    cancel, steps = threading.Event(), []

    def listener(event):
        if isinstance(event, progress.Progress) and event.unit == "steps" and event.done:
            steps.append(event.done)
            cancel.set()

    assert execute(plan_of([grid], Shared(paths.checkpoints())), MemorySink(), listener, cancel).cancelled
    assert steps == [1]


def test_files_that_windows_will_not_delete_end_no_sweep_and_count_once(prompt, monkeypatch):
    unlink = Path.unlink

    def held_open(path, missing_ok=False):
        if path.suffix == ".parquet":
            raise PermissionError(13, "The file is in use")
        unlink(path, missing_ok)

    monkeypatch.setattr(Path, "unlink", held_open)
    assert set(prompt(shots=1, seeds=[0, 1], limit=2)["seeds"]) == {2}
