"""Visitors take turns at the models, in the order in which they asked."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from nshot.errors import NshotError

MOST_WAITING = 8
SECONDS_TO_WAIT = 120
BUSY = "The models are busy with other visitors. Try again in a minute."

_line: deque[object] = deque()
_moved = threading.Condition()


@contextmanager
def turn(waiting: Callable[[int], object] = lambda ahead: None) -> Iterator[None]:
    """Calls `waiting` with the number of visitors ahead, twice a second. If that raises, the place is given up."""
    ticket, deadline = object(), time.monotonic() + SECONDS_TO_WAIT
    with _moved:
        if len(_line) > MOST_WAITING:
            raise NshotError(BUSY)
        _line.append(ticket)
    try:
        while ahead := _ahead_of(ticket):
            if time.monotonic() > deadline:
                raise NshotError(BUSY)
            waiting(ahead)
            with _moved:
                _moved.wait_for(lambda: _line[0] is ticket, timeout=0.5)
        yield
    finally:
        with _moved:
            _line.remove(ticket)
            _moved.notify_all()


def _ahead_of(ticket: object) -> int:
    with _moved:
        return _line.index(ticket)
