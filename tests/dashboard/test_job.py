import threading

from nshot.dashboard.running.job import Job
from nshot.dashboard.running.order import Order
from nshot.runner.sinks import FileSink
from nshot.store import files


def test_a_cancelled_job_keeps_its_finished_runs_and_the_next_one_goes_on(toy_data, monkeypatch):
    order, add = Order("mldoc", ("en",), {"tf-idf": ()}, (1, 2), 3), FileSink.add
    cancel = threading.Event()
    monkeypatch.setattr(FileSink, "add", lambda *arguments: add(*arguments) or cancel.set())
    (first := Job(order, cancel)).work()
    assert (first.is_running, first.failure, len(files.finished())) == (False, "", 1)
    (second := Job(order)).work()
    assert second.messages[-1] == "Runs: 5 computed, 1 already stored."
    assert (second.runs.done, second.runs.total) == (5, 5)


def test_a_failure_is_told_in_plain_words(nothing_shipped):
    (job := Job(Order("mldoc", ("en",), {"tf-idf": ()}, (1,), 1))).work()
    assert "MLDoc" in job.failure
