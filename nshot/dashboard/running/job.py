"""The one experiment that a local dashboard is computing. It belongs to the server, and so outlasts a closed tab."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from nshot import progress
from nshot.dashboard.running.order import Order
from nshot.dashboard.server import is_local
from nshot.errors import explained, require
from nshot.models import memory

if TYPE_CHECKING:
    from nshot.runner.launch import Launch

_starting = threading.Lock()


@dataclass
class Job:
    order: Order
    cancel: threading.Event = field(default_factory=threading.Event)
    is_running: bool = True
    runs: progress.Progress | None = None
    step: progress.Progress | None = None
    """The work within a run, such as a training."""
    messages: list[str] = field(default_factory=list)
    failure: str = ""

    def work(self) -> None:
        try:
            with progress.watched(self._hear, self.cancel), launch_of(self.order) as launch:
                launch.run()
        except progress.Cancelled:
            pass
        except Exception as error:
            self.failure = explained(error).cause
        finally:
            memory.hand_back()
            self.is_running = False

    def _hear(self, event: progress.Event) -> None:
        if isinstance(event, progress.Message):
            self.messages.append(event.text)
        elif isinstance(event, progress.Progress) and event.unit == "runs":
            self.runs, self.step = event, None
        elif isinstance(event, progress.Progress):
            self.step = event


latest: Job | None = None


def start(order: Order) -> None:
    global latest
    require(is_local(), "A public host runs no experiments.")
    with _starting:
        require(not (latest and latest.is_running), "An experiment is running. Wait for it, or cancel it.")
        latest = Job(order)
        threading.Thread(target=latest.work, name="experiment", daemon=True).start()


@contextmanager
def launch_of(order: Order) -> Iterator["Launch"]:
    """It runs the very file that the page offers for download."""
    from nshot.runner.launch import Launch  # browsing does without the runner

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "experiment.toml")
        file.write_text(order.file(), encoding="utf-8")
        yield Launch(file, {})
