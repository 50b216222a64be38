"""Visitors take turns at the models, in the order in which they asked. Long work gives way between its steps."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from nshot import progress
from nshot.dashboard.playground import host
from nshot.dashboard.server import is_local
from nshot.errors import NshotError
from nshot.models import memory

MOST_WAITING = 8
SECONDS_TO_WAIT = 120
SECONDS_IN_A_TURN = 2
"""After this long, work goes to the end of the line at its next pause, if anyone is waiting."""
SECONDS_PASSED_OVER = 30
"""New work goes ahead of work that has given way, unless that has waited for this long."""
SECONDS_BETWEEN_DRAWINGS = 0.25
BUSY = "The models are busy with other visitors. Try again in a minute."

_line: deque["Turn"] = deque()
_moved = threading.Condition()


class Turn:
    """It calls `waiting` with the number of visitors ahead, twice a second. If that raises, the place is given up."""

    def __init__(self, waiting: Callable[[int], object] = lambda ahead: None) -> None:
        self._waiting, self._began = waiting, 0.0
        self._passed_over_until = 0.0

    @contextmanager
    def taken(self) -> Iterator[None]:
        with _moved:
            if len(_line) > MOST_WAITING:
                raise NshotError(BUSY)
            place = len(_line)
            while place > 1 and time.monotonic() < _line[place - 1]._passed_over_until:
                place -= 1
            _line.insert(place, self)
        try:
            self._wait(deadline=time.monotonic() + SECONDS_TO_WAIT)
            yield
        finally:
            with _moved:
                _line.remove(self)
                _moved.notify_all()

    def give_way(self) -> None:
        """Work that has begun keeps its place in the line, however long the others take."""
        if time.monotonic() > self._began + SECONDS_IN_A_TURN and len(_line) > 1:
            with _moved:
                self._passed_over_until = time.monotonic() + SECONDS_PASSED_OVER
                _line.rotate(-1)
                _moved.notify_all()
            self._wait(deadline=float("inf"))

    def _wait(self, deadline: float) -> None:
        while ahead := self._ahead():
            if time.monotonic() > deadline:
                raise NshotError(BUSY)
            self._waiting(ahead)
            with _moved:
                _moved.wait_for(lambda: _line[0] is self, timeout=0.5)
        self._began = time.monotonic()

    def _ahead(self) -> int:
        with _moved:
            return _line.index(self)


@contextmanager
def in_turn(doing: str, is_long: bool = False) -> Iterator[None]:
    """Takes a turn, and draws the wait and the progress. If the visitor leaves, drawing raises and ends the work."""
    spinner, status = st.empty(), st.empty()
    turn = Turn(lambda ahead: status.info(f"Waiting for the model: {ahead} ahead of you."))
    latest, drawn_at = progress.Progress("", 0, 0, ""), 0.0

    def listen(event: progress.Event) -> None:
        nonlocal latest, drawn_at
        if isinstance(event, progress.Pause) and is_long:
            host.shelf.keep_to_the_budget()
            turn.give_way()
        elif isinstance(event, progress.Progress):
            latest = event
        if time.monotonic() > drawn_at + SECONDS_BETWEEN_DRAWINGS:
            drawn_at = time.monotonic()
            if latest.total:
                counted = f"{latest.description}: {latest.done:,} of {latest.total:,} {latest.unit}"
                status.progress(min(1.0, latest.done / latest.total), counted)
            else:
                status.empty()

    try:
        with turn.taken(), spinner, st.spinner(doing, show_time=True), progress.watched(listen):
            status.empty()
            yield
    finally:
        if not is_local():  # memory is scarce there, and visitors who have left may still hold some
            memory.hand_back()
        status.empty()
        spinner.empty()
