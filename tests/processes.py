"""Real processes, on 127.0.0.1."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager

NSHOT = [sys.executable, "-m", "nshot"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, process=None, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        assert process is None or process.poll() is None or condition(), "the process ended first"
        time.sleep(0.01)


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(command, port, **options):
    with subprocess.Popen(command, **options) as server:
        try:
            wait_until(lambda: listening(port), server)
            yield server
        finally:
            server.terminate()
