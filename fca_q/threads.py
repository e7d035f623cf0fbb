"""How many threads a job may use, and how kernels that release the GIL run on them."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, cached_property, wraps
from types import FunctionType
from typing import Any, ParamSpec, Self, TypeVar

from fca_q.arguments import require_whole

P = ParamSpec("P")
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

MOST_THREADS = 1024
_QUOTA_AFTER = 2.0  # CPU seconds: a shorter process would notice joblib's import, and not a quota

_chosen: ContextVar[int | None] = ContextVar("threads", default=None)
# In a helper thread: the signs that a caller which it works for has stopped waiting.
_abandoned: ContextVar[tuple[threading.Event, ...]] = ContextVar("abandoned", default=())


def cores() -> int:
    """The number of threads that the current job may use. No result may depend on it."""
    if (chosen := _chosen.get()) is not None:
        return chosen
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    most = (int(asked) if asked.isdecimal() else 0) or MOST_THREADS
    if most > 1 and ("joblib" in sys.modules or time.process_time() > _QUOTA_AFTER):
        return min(most, _within_quota())
    affinity = getattr(os, "sched_getaffinity", None)
    return min(most, len(affinity(0)) if affinity else os.cpu_count() or 1)


@cache
def _within_quota() -> int:
    from joblib import cpu_count

    return int(cpu_count())


def chosen_threads(threads: int | None) -> int | None:
    """A user's `threads`, checked; without one, that of the job that is running, if any."""
    return _chosen.get() if threads is None else require_whole("threads", threads, 1, MOST_THREADS)


@contextmanager
def using(threads: int | None) -> Iterator[None]:
    """Let the block use this many threads. Jobs in other threads keep their own numbers."""
    token = _chosen.set(chosen_threads(threads))
    try:
        yield
    finally:
        _chosen.reset(token)


def threaded(call: Callable[P, Outcome]) -> Callable[P, Outcome]:
    """Honour the keyword `threads` of a public call; for a method, by default its object's.

    BLAS keeps to one thread, because its rounding depends on how many it has.
    """
    is_method = "." in call.__qualname__

    @wraps(call)
    def run(*args: P.args, **kwargs: P.kwargs) -> Outcome:
        threads: Any = kwargs.get("threads")
        if threads is None and is_method:
            threads = getattr(args[0], "_threads", None)
        with using(threads), one_blas_thread():
            return call(*args, **kwargs)

    return run


class KeepsThreads:
    """A result that works things out later, with the threads of the call that made it."""

    _threads: int | None = None

    def __new__(cls, *_: Any, **keywords: Any) -> Self:
        self = super().__new__(cls)
        object.__setattr__(self, "_threads", chosen_threads(keywords.get("threads")))
        return self

    def __init_subclass__(cls) -> None:
        for name, member in list(vars(cls).items()):
            if isinstance(member, cached_property):
                member.func = threaded(member.func)
            elif isinstance(member, property) and member.fget:
                setattr(cls, name, member.getter(threaded(member.fget)))
            elif isinstance(member, FunctionType) and (name[:2] != "__" or name == "__next__"):
                setattr(cls, name, threaded(member))


@cache
def _pool(process: int, helpers: int) -> ThreadPoolExecutor:
    """Pools belong to a process: a forked child does not inherit its parent's threads."""
    return ThreadPoolExecutor(helpers, thread_name_prefix=f"fca-q-{process}")


def in_parallel(work: Callable[[Task], Outcome], tasks: Sequence[Task]) -> list[Outcome]:
    """Apply `work` to every task, in order. The caller takes part, so calls may nest.

    Ctrl-C acts between tasks. So a task takes well under a second, or calls this in its turn.
    """
    outer = _abandoned.get()
    _require_wanted(outer)
    if len(tasks) < 2 or (threads := cores()) == 1:
        return [work(task) for task in tasks]
    turns, abandoned = iter(range(len(tasks))), threading.Event()
    done, failed = dict[int, Outcome](), dict[int, Exception]()

    def take_turns() -> None:
        while not failed and (turn := next(turns, None)) is not None:
            try:
                _require_wanted((*outer, abandoned))
                done[turn] = work(tasks[turn])
            except Exception as error:
                failed[turn] = error

    def assist() -> None:
        _chosen.set(threads)
        _abandoned.set((*outer, abandoned))
        take_turns()

    pool = _pool(os.getpid(), threads - 1)
    try:
        helpers = [pool.submit(assist) for _ in range(min(threads, len(tasks)) - 1)]
        take_turns()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    except BaseException:
        abandoned.set()
        raise
    if failed:
        raise failed[min(failed)]  # the one that a single thread would have met
    return [done[turn] for turn in range(len(tasks))]


def _require_wanted(signs: tuple[threading.Event, ...]) -> None:
    for abandoned in signs:
        if abandoned.is_set():
            raise CancelledError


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

    Code that imports `scipy.linalg` late enters this again afterwards, as `scipy_linalg` does.
    """
    _limit.enter()
    try:
        yield
    finally:
        _limit.leave()


def scipy_linalg() -> Any:
    """`scipy.linalg`, which is slow to import, with its BLAS under the limit of a running job."""
    import scipy.linalg

    with one_blas_thread():
        return scipy.linalg
