"""One replication: simulate a bank, and give it to every method."""

from __future__ import annotations

import time
from typing import Any, NamedTuple

from fca_q.progress import listening
from fca_q.simulation.studies.design import Method
from fca_q.simulation.studies.tasks import TASKS
from fca_q.simulation.studies.trials import Condition, draw_trial
from fca_q.tables.writing import plain
from fca_q.threads import one_blas_thread

Outcome = dict[str, dict[str, Any]]  # per method's label: its measures, or an "error"


class Job(NamedTuple):
    task: str
    methods: tuple[Method, ...]
    condition: Condition
    replication: int
    seed: int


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
