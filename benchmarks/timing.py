"""The timers and the Markdown tables that the benchmarks share."""

import resource
import sys
import time
from collections.abc import Callable
from math import inf
from typing import Any


def best_time(job: Callable[[], Any], seconds: float = 1.0) -> tuple[float, Any]:
    """The shortest of as many runs as start within `seconds`, and the result."""
    best, deadline = inf, time.perf_counter() + seconds
    while (start := time.perf_counter()) < deadline:
        result = job()
        best = min(best, time.perf_counter() - start)
    return best, result


def timed(job: Callable[[], Any]) -> tuple[float, Any]:
    """The seconds of one run, and the result."""
    start = time.perf_counter()
    result = job()
    return time.perf_counter() - start, result


def peak_megabytes(usage: resource.struct_rusage | None = None) -> int:
    """The most memory that a process has held; by default, this one."""
    peak = (usage or resource.getrusage(resource.RUSAGE_SELF)).ru_maxrss
    return peak >> (20 if sys.platform == "darwin" else 10)


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_head(*cells: str) -> None:
    print_row(*cells)
    print("|---|" + "--:|" * (len(cells) - 1))
