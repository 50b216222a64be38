import time

from nshot import progress


def test_one_off_work_is_left_out_of_the_time_left(monkeypatch, capsys):
    now = [time.time()]
    monkeypatch.setattr(time, "time", lambda: now[0])
    monkeypatch.setattr("tqdm.std.time", lambda: now[0])
    with progress.steps("Running", 11, "runs") as advance:
        with progress.one_off():
            now[0] += 3600
        now[0] += 30
        advance(1)
    assert "1/11 runs, 05:00 left" in capsys.readouterr().err
