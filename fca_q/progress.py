"""How long jobs tell a listener, such as the progress bar, where they are."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

QUIET_SECONDS = 0.5  # a job shorter than this shows no bar
Listener = Callable[[str, int, int | None], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(stage: str, done: int = 0, total: int | None = None) -> None:
    """Say that `done` of `total` units of a stage are finished; `total` may be unknown."""
    listener = _listener.get()
    if listener is not None:
        listener(stage, done, total)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send the reports made inside the block to `listener`.

    Parameters
    ----------
    listener
        Called with the stage, the units done and their total.

    Yields
    ------
    None
        The block runs with the listener set.
    """
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show the progress reported inside the block, in a terminal and if nothing else listens."""
    if _listener.get() is not None or not (sys.stderr and sys.stderr.isatty()):
        yield
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    begun = time.monotonic()

    class Bar(Progress):
        def get_renderables(self) -> Iterable[Any]:
            return super().get_renderables() if time.monotonic() - begun >= QUIET_SECONDS else ()

    bar = Bar(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task("Working", total=None)

    def show(stage: str, done: int, total: int | None) -> None:
        task = bar.tasks[0]
        if (task.description, task.total) == (stage, total):
            bar.update(task.id, completed=done)
        else:  # a task cannot go back to an unknown total
            bar.remove_task(task.id)
            bar.add_task(stage, total=total, completed=done)

    with bar, listening(show):
        yield
