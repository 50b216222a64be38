"""Servers and a Ray cluster as real processes on 127.0.0.1. The tests use them too."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

NSHOT = [sys.executable, "-m", "nshot"]
RAY_HEAD = """
-m ray.scripts.scripts start --block --head --port={} --include-dashboard=false --node-ip-address=127.0.0.1
--num-cpus=1 --num-gpus=0 --object-store-memory=1000000000
"""
RAY_NODE = """
import signal, sys
from ray._private.node import Node
from ray._private.parameter import RayParams
own = dict(num_cpus=1, num_gpus=0, object_store_memory=10**9, dashboard_agent_listen_port=None)
node = Node(RayParams(gcs_address=sys.argv[1], node_ip_address="127.0.0.1", **own), head=False)
print("Ray runtime started")
signal.pause()
"""
"""As `ray.cluster_utils` adds a node, but in a process of its own. `ray start` joins only by a network address."""


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def wait_until(condition: Callable[[], object], process: subprocess.Popen | None = None, seconds: float = 300) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        assert process is None or process.poll() is None or condition(), "the process ended first"
        time.sleep(0.01)


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(command: Sequence[Any], port: int, **options: Any) -> Iterator[subprocess.Popen]:
    with subprocess.Popen(command, **options) as server:
        try:
            wait_until(lambda: listening(port), server)
            yield server
        finally:
            server.terminate()


@contextmanager
def hosted(script: Path, variables: Mapping[str, str]) -> Iterator[tuple[str, subprocess.Popen]]:
    """A Streamlit app as a host runs it. Gives its address."""
    port = free_port()
    flags = f"--server.address 127.0.0.1 --server.port {port} --server.headless true --browser.gatherUsageStats false"
    command = [sys.executable, "-m", "streamlit", "run", script, *flags.split(), "--server.fileWatcherType", "none"]
    with serving(
        command, port, cwd=script.parent, env={**os.environ, **variables}, stdout=subprocess.DEVNULL
    ) as server:
        yield f"http://127.0.0.1:{port}", server


@dataclass(frozen=True)
class Cluster:
    address: str
    variables: dict[str, str]
    """For a process that joins it."""
    nodes: list[subprocess.Popen]
    folders: list[Path]
    """Each node's own, and empty at first."""


def kill_node(node: subprocess.Popen) -> None:
    import psutil

    with suppress(psutil.NoSuchProcess):
        for process in [*psutil.Process(node.pid).children(recursive=True), psutil.Process(node.pid)]:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGKILL)
    node.wait()


@contextmanager
def ray_cluster(count: int) -> Iterator[Cluster]:
    """Nodes of one core each, which reach nothing beyond 127.0.0.1. docs/clusters.md explains the settings."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, ExitStack() as stack:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        port = free_port()
        variables = {
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "off",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": os.urandom(16).hex(),
            "RAY_TMPDIR": home,
        }
        cluster = Cluster(f"127.0.0.1:{port}", variables, [], [Path(home, f"node-{n}") for n in range(count)])
        hub = os.environ.get("HF_HOME") or str(Path.home() / ".cache" / "huggingface")
        for number, folder in enumerate(cluster.folders):
            command = ["-c", RAY_NODE, cluster.address] if number else RAY_HEAD.format(port).split()
            own = {f"NSHOT_{name}": str(folder / name.lower()) for name in ("DATA", "RESULTS", "CHECKPOINTS")}
            log = Path(home, f"{number}.log")
            node = subprocess.Popen(
                [sys.executable, "-u", *command],
                env=os.environ | variables | own | {"HOME": home, "HF_HOME": hub, "OMP_NUM_THREADS": "1"},
                stdout=stack.enter_context(log.open("wb")),
                stderr=subprocess.STDOUT,
            )
            stack.callback(kill_node, node)
            cluster.nodes.append(node)
            wait_until(lambda log=log: b"Ray runtime started" in log.read_bytes(), node)  # type: ignore[misc]
        yield cluster
