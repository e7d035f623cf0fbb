"""`study`"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import closing
from typing import Any

from fca_q.arguments import require_whole
from fca_q.errors import InputError
from fca_q.progress import progress_bar, report
from fca_q.simulation.studies.design import read_design
from fca_q.simulation.studies.records import Records
from fca_q.simulation.studies.replication import Job, on_cluster, on_processes
from fca_q.simulation.studies.results import StudyResult, file_names
from fca_q.tables import FilePath
from fca_q.writing import Writer


@progress_bar()
def study(
    design: FilePath | Mapping[str, Any],
    out: FilePath,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> StudyResult:
    """Run a Monte Carlo study, or resume the one in `out`, and write its tables and plots there.

    Parameters
    ----------
    design
        A TOML file, or a mapping with the same keys.
    out
        The folder to write into.
    workers
        The number of processes; by default one per core.
    scheduler
        The address of a Dask scheduler, to run on its cluster instead.
    overwrite
        Also replace files that fca-q did not write, or that were changed since; never an input.

    Returns
    -------
    StudyResult
        A row per replication in `table`, and the means in `summary`.
    """
    if workers is not None:
        require_whole("workers", workers, 1)
        if scheduler is not None:
            raise InputError("A cluster has its own workers. Give workers or scheduler, not both.")
    plan = read_design(design)
    writer = Writer(StudyResult.KIND, [design], overwrite)
    writer.check_folder(out, file_names(plan))
    records = Records(out, plan, writer)
    jobs = [  # a round of every condition at a time
        Job(plan.task, plan.methods, condition, number, plan.seed_of(condition, number))
        for number in range(1, plan.replications + 1)
        for condition in plan.conditions()
    ]
    left = [job for job in jobs if records.load(job) is None]
    resumed = len(jobs) - len(left)
    report("Replications", resumed, len(jobs))
    if left:
        pool = on_processes(left, workers) if scheduler is None else on_cluster(left, scheduler)
        with closing(pool):
            for done, (job, outcome) in enumerate(pool, resumed + 1):
                records.save(job, outcome)
                report("Replications", done, len(jobs))
    report("Tables and plots")
    result = StudyResult(plan, ((job, records.load(job) or {}) for job in jobs), resumed)
    result.inputs = writer.inputs
    result.files = result.save(out, overwrite=overwrite)
    return result
