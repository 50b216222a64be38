"""Time, memory, and the machine's limit."""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import pandas as pd

from nshot.export.sheet import Sheet
from nshot.export.writers import to_markdown


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def product_rate(dtype: Any) -> float:
    """In GFLOP/s."""
    from nshot.models import hardware

    return hardware.product_rate(dtype, seconds=2) / 1e9


def megabytes(ru_maxrss: int) -> float:
    return ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def _with_peak_memory(measure: Callable[..., dict[str, float]], *arguments: Any) -> dict[str, float]:
    measured = measure(*arguments)
    return measured | {"peak GB": megabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss) / 1000}


def alone(measure: Callable[..., dict[str, float]], *arguments: Any) -> dict[str, float]:
    """Measures in a process of its own, and adds that process's peak memory."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_peak_memory, measure, *arguments).result()


def report(rows: list[dict[str, Any]]) -> None:
    print(to_markdown(Sheet.of(pd.DataFrame(rows).round(2))), flush=True)
