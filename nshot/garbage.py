"""Settings of Python's garbage collector, for the processes that are nshot's own. `import nshot` changes none."""

import atexit
import gc
from functools import cache

OBJECTS_BETWEEN_COLLECTIONS = 50_000


@cache
def collect_less_often() -> None:
    """Imports make a million objects that all stay. Searching them repeatedly takes a fifth of a start."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # spares the last search, of a process that is ending anyway
