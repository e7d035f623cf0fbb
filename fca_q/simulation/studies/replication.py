"""Replications, each a simulated bank given to every method, run by joblib or on Dask."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Generator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from fca_q.errors import InputError
from fca_q.progress import listening
from fca_q.results import plain
from fca_q.simulation.studies.design import Method
from fca_q.simulation.studies.tasks import TASKS
from fca_q.simulation.studies.trials import Condition, draw_trial
from fca_q.threads import cores, one_blas_thread

Outcome = dict[str, dict[str, Any]]  # per method's label: its measures, or an "error"
QUEUED = 4096  # jobs that a scheduler holds at once


class Job(NamedTuple):
    task: str
    methods: tuple[Method, ...]
    condition: Condition
    replication: int
    seed: int


Finished = Generator[tuple[Job, Outcome], None, None]


def replicate(job: Job) -> tuple[Job, Outcome]:
    """BLAS keeps to one thread, so that rounding does not depend on the number of workers."""
    task, outcome = TASKS[job.task], dict[str, dict[str, Any]]()
    with one_blas_thread(), listening(lambda *_: None):
        try:
            trial = draw_trial(job.condition, job.seed)
        except Exception as error:
            return job, {label: _failure(error, "simulating: ") for label, *_ in job.methods}
        for label, name, options in job.methods:
            try:
                task.options(name)  # imports the method, off the clock
                start = time.perf_counter()
                result = task.run(trial, name, **options)
                seconds = time.perf_counter() - start
                outcome[label] = {**task.score(trial, result), "seconds": seconds}
            except Exception as error:
                outcome[label] = _failure(error)
    return job, plain(outcome)


def _failure(error: Exception, stage: str = "") -> dict[str, Any]:
    return {"error": f"{stage}{type(error).__name__}: {error}"}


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
