import ctypes
import os
import resource
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pyarrow.parquet as pq
import pytest

import nshot
from nshot import paths
from nshot.store import files
from nshot.store.schema import VERSION_KEY

pytestmark = pytest.mark.slow
RUN = "run --method tf-idf --task mldoc --languages en --seeds 0,1,2 --shots"


@pytest.fixture
def sound(start, everything):
    """One finished result, which must still be whole after the test."""
    nshot.run(method="tf-idf", task="mldoc", languages="en", shots=1)
    yield
    assert nshot.scores(origin="local", shots=1)["seeds"].tolist() == [3]


def refusal(process):
    message = process.communicate()[1]
    assert process.returncode == 1
    assert "Traceback" not in message
    return message


def test_a_failed_run_is_listed_with_a_failing_status_and_alone_is_run_again(start):
    failing = """
from nshot.runner.worker import LocalWorker
compute = LocalWorker.compute
LocalWorker.compute = lambda worker, run: compute(worker, run) if run.spec.seed != 1 else bytearray(2**62)
"""
    assert "Failed: mldoc, en, character n-grams, 2 shots, seed 1: MemoryError" in refusal(start(f"{RUN} 2", failing))
    assert "Runs: 1 computed, 2 already stored." in start(f"{RUN} 2").communicate()[1]


def test_a_disk_with_no_room_for_a_file(start, sound):
    no_room = start(f"{RUN} 2", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)))
    assert "NSHOT_RESULTS" in refusal(no_room)
    assert len(list(paths.local_results().iterdir())) == 1


def test_a_read_only_folder(start, sound):
    def as_a_plain_user():
        if os.getuid() == 0:
            ctypes.CDLL(None).prctl(24, 1, 0, 0, 0)  # gives up CAP_DAC_OVERRIDE, with which root writes anywhere

    paths.local_results().chmod(0o555)
    assert "Cannot write to" in refusal(start(f"{RUN} 2", preexec_fn=as_a_plain_user))
    assert start(f"{RUN} 1", preexec_fn=as_a_plain_user).wait() == 0
    paths.local_results().chmod(0o755)


@pytest.mark.parametrize(("promised", "message"), [(1000, "Could not download"), (5, "wrong checksum")])
def test_a_broken_or_wrong_download(start, sound, promised, message):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", promised)
            self.end_headers()
            self.wfile.write(b"wrong")

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        here = f"from nshot.tasks import sources\nsources.GITHUB = 'http://127.0.0.1:{server.server_port}'"
        assert message in refusal(start(f"{RUN} 1".replace("mldoc", "sib200"), here, {"no_proxy": "127.0.0.1"}))
    assert not list(paths.data().rglob("*.gz"))


def test_a_damaged_file_and_a_newer_one_are_named_and_their_runs_computed_again(start, sound):
    for shots in (2, 3):
        old = set(files.listing(paths.local_results()))
        nshot.run(method="tf-idf", task="mldoc", languages="en", shots=shots)
        [path] = set(files.listing(paths.local_results())) - old
        if shots == 2:
            path.with_name("damaged.parquet").write_bytes(path.read_bytes()[:-99])
        else:
            pq.write_table(
                files.read(path).replace_schema_metadata({VERSION_KEY: "2"}), path.with_name("newer.parquet")
            )
        path.unlink()
    message = start(f"{RUN} 1,2,3").communicate()[1]
    for said in ("damaged.parquet is damaged", "newer.parquet is in results format 2", "6 computed, 3 already"):
        assert said in message
