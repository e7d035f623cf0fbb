"""Where replications run: joblib's processes, or a Dask cluster. Results come as they finish."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Generator, Sequence
from itertools import islice

from fca_q.errors import InputError
from fca_q.simulation.studies.replication import Job, Outcome, replicate
from fca_q.threads import cores

Finished = Generator[tuple[Job, Outcome], None, None]
QUEUED = 4096  # jobs that a scheduler holds at once


def on_processes(jobs: Sequence[Job], workers: int | None) -> Finished:
    from joblib import Parallel, delayed

    pool = Parallel(
        min(workers or cores(), len(jobs)),
        return_as="generator_unordered",
        batch_size=1,  # a finished replication must not wait, unsaved, for the rest of a batch
        initializer=_end_with,
        initargs=(os.getpid(),),
    )
    yield from pool(delayed(replicate)(job) for job in jobs)


def _end_with(parent: int) -> None:
    """Make this worker exit if its study is killed, since nothing would save its results."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def on_cluster(jobs: Sequence[Job], scheduler: str) -> Finished:
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError('A scheduler needs Dask: pip install "dask[distributed]".') from None
    try:
        client = Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {scheduler}: {error}. "
            "Give the address that `dask scheduler` printed."
        ) from None
    with client:
        futures = (client.submit(replicate, job, pure=False) for job in jobs)
        running = as_completed(islice(futures, QUEUED), loop=client.loop)
        for future in running:
            yield future.result()
            running.update(islice(futures, 1))
