"""Starts the dashboard for its owner: on this machine only, and in local mode."""

import os
import socket
import subprocess
import sys
import time
import webbrowser

from nshot import paths
from nshot.errors import NshotError
from nshot.formats.limits import LOCAL

ADDRESS = "127.0.0.1"


def is_local() -> bool:
    """Public mode is the default, because a host gives no reliable sign of itself."""
    return os.environ.get("NSHOT_MODE") == "local"


def serve(port: int, browser: bool) -> None:
    if _listening(port):
        raise NshotError(f"Port {port} is in use. Choose another, such as: nshot dashboard --port {port + 1}")
    options = [f"--server.address={ADDRESS}", f"--server.port={port}", "--browser.gatherUsageStats=false"]
    options.append(f"--server.maxUploadSize={LOCAL.size // 2**20}")
    # Headless, because Streamlit otherwise stops to ask for an email address.
    command = [sys.executable, "-m", "streamlit", "run", str(paths.HOME / "app.py"), "--server.headless=true", *options]
    with subprocess.Popen(command, env=os.environ | {"NSHOT_MODE": "local"}) as server:
        try:
            while server.poll() is None and not _listening(port):
                time.sleep(0.1)
            if browser and server.poll() is None:
                webbrowser.open(f"http://{ADDRESS}:{port}")
            if server.wait() > 0:
                raise NshotError("The dashboard stopped. Streamlit's message is above.")
        finally:
            server.terminate()


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((ADDRESS, port)) == 0
