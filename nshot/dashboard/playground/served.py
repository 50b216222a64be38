"""The models of the operator's server, and the cap on what all visitors together may ask of it."""

import os
import threading
import time
from collections import deque

from nshot.dashboard.server import is_local
from nshot.errors import NshotError, require, unknown
from nshot.methods.in_context.server_prompting import modes_for
from nshot.models.server.endpoint import Endpoint
from nshot.models.server.model import Mode, ServerModel
from nshot.models.server.replies import Replies

PREFIX = "server: "
DEFAULT_CAP, DAY = 1000, 24 * 3600

_sent: deque[float] = deque()
_counting = threading.Lock()
_probed: dict[tuple[str, str, tuple[Mode, ...]], ServerModel] = {}


def listed() -> list[str]:
    names = os.environ.get("NSHOT_ENDPOINT_MODELS", "").split(",") if os.environ.get("NSHOT_ENDPOINT") else []
    return [PREFIX + name.strip() for name in names if name.strip()]


def model(name: str, labels: tuple[str, ...]) -> ServerModel:
    """No reply is kept, since it would hold a visitor's text."""
    if name not in listed():
        raise unknown("model", name, listed())
    key = url, own, modes = os.environ["NSHOT_ENDPOINT"], name.removeprefix(PREFIX), tuple(modes_for(labels))
    if key not in _probed:
        _probed[key] = ServerModel.probed(Endpoint(url, own, Replies(None), timeout=30, spend=spend), modes, False)
    return _probed[key]


def spend() -> None:
    given = os.environ.get("NSHOT_ENDPOINT_CAP", "")
    require(not given or given.isdecimal(), "NSHOT_ENDPOINT_CAP must be a whole number of requests a day.")
    cap = int(given) if given else float("inf") if is_local() else DEFAULT_CAP
    with _counting:
        while _sent and _sent[0] < time.monotonic() - DAY:
            _sent.popleft()
        if len(_sent) >= cap:
            raise NshotError(f"This app has used its {cap:,} requests to that server for today. Choose another model.")
        _sent.append(time.monotonic())
