"""What long work reports as it goes, and where it can be cancelled.

By default the reports are progress bars and messages on stderr. Inside `watched`, they are events for a listener.
"""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from weakref import WeakSet

from tqdm import tqdm


@dataclass(frozen=True)
class Message:
    text: str


@dataclass(frozen=True)
class Progress:
    description: str
    done: int
    total: int
    unit: str


@dataclass(frozen=True)
class Pause:
    """The work is between two steps and holds no model, so a listener may let other work use the models first."""


Event = Message | Progress | Pause
Listener = Callable[[Event], object]


class Cancelled(BaseException):
    """Like KeyboardInterrupt, it is not a failure, so it passes the handlers of failures."""


_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_cancel: ContextVar[threading.Event | None] = ContextVar("cancel", default=None)
_drawn: WeakSet[tqdm] = WeakSet()


@contextmanager
def watched(listener: Listener | None = None, cancel: threading.Event | None = None) -> Iterator[None]:
    """Sends this thread's events to the listener. Once `cancel` is set, the next step of work raises Cancelled."""
    listener_before = _listener.set(listener or _listener.get())
    cancel_before = _cancel.set(cancel or _cancel.get())
    try:
        yield
    finally:
        _listener.reset(listener_before)
        _cancel.reset(cancel_before)


def pause() -> None:
    if listener := _listener.get():
        listener(Pause())
    stop_if_cancelled()


def stop_if_cancelled() -> None:
    cancel = _cancel.get()
    if cancel and cancel.is_set():
        raise Cancelled


def say(text: str) -> None:
    if listener := _listener.get():
        listener(Message(text))
    else:
        tqdm.write(text, file=sys.stderr)


@contextmanager
def steps(description: str, total: int, unit: str, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yields a function that takes the count of steps that were just done."""
    listener = _listener.get()
    with _bar(description, total, unit, done, hidden=listener is not None) as bar:

        def advance(count: int) -> None:
            nonlocal done
            done += count
            bar.update(count)
            if listener:
                listener(Progress(description, done, total, unit))
            stop_if_cancelled()

        advance(0)
        yield advance


@contextmanager
def one_off() -> Iterator[None]:
    """Work that will not recur, such as a training, must not count in the open bars' estimates of the time left."""
    outer, started = list(_drawn), time.time()
    yield
    for bar in outer:
        bar.start_t += time.time() - started


def _bar(description: str, total: int, unit: str, done: int, hidden: bool) -> tqdm:
    """Quick work shows nothing, and a log file gets a line every 15 seconds."""
    layout = "{desc}: {percentage:3.0f}%|{bar:20}| {n}/{total} {unit}, {remaining} left"
    if sys.stderr.isatty():
        style = {"delay": 1, "mininterval": 0.2, "bar_format": layout}
    else:  # stacking bars takes cursor movements, which a file would keep
        style = {"delay": 5, "mininterval": 15, "bar_format": layout + "\n", "position": 0}
    pace = {"maxinterval": 60, "miniters": 1, "smoothing": 0}
    bar = tqdm(desc=description, total=total, initial=done, unit=unit, leave=False, disable=hidden, **pace, **style)
    if not hidden:
        _drawn.add(bar)
    return bar
