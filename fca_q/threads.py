"""Run kernels that release the GIL on every core."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


@cache
def cores() -> int:
    """The number of cores that this process may use."""
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool per process: a forked child does not inherit its parent's threads."""
    return ThreadPoolExecutor(max(cores() - 1, 1), thread_name_prefix=f"fca-q-{process}")


def in_parallel(work: Callable[[Task], Outcome], tasks: Sequence[Task]) -> list[Outcome]:
    """Apply `work` to every task, in order. The caller takes part, so calls may nest."""
    if len(tasks) < 2 or cores() == 1:
        return [work(task) for task in tasks]
    futures = [_pool(os.getpid()).submit(work, task) for task in tasks[1:]]
    try:
        done = {0: work(tasks[0])}
        for index in range(len(futures), 0, -1):
            if futures[index - 1].cancel():
                done[index] = work(tasks[index])
        return [done[i] if i in done else futures[i - 1].result() for i in range(len(tasks))]
    finally:
        for future in futures:
            future.cancel()


@cache
def _libraries(with_scipy: bool) -> Any:
    """The BLAS libraries that are loaded. SciPy brings its own, once its linear algebra is used."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _Limit:
    """BLAS's thread count belongs to the process, so the last caller to leave restores it."""

    def __init__(self) -> None:
        self.lock, self.callers, self.limits = threading.Lock(), 0, dict[bool, Any]()

    def enter(self) -> None:
        with self.lock:
            with_scipy = "scipy.linalg" in sys.modules
            if with_scipy not in self.limits:
                self.limits[with_scipy] = _libraries(with_scipy).limit(limits=1, user_api="blas")
            self.callers += 1

    def leave(self) -> None:
        with self.lock:
            self.callers -= 1
            while self.limits and not self.callers:
                self.limits.popitem()[1].restore_original_limits()


_limit = _Limit()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS's own threads from spinning on the cores that the kernels use.

    Code that imports `scipy.linalg` late enters this again afterwards.
    """
    _limit.enter()
    try:
        yield
    finally:
        _limit.leave()
