"""The timer that the benchmarks share."""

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
