"""How many threads a job uses, that no result shows it, and how a job is stopped."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import fca_q
from fca_q import progress, threads
from fca_q.threads import KeepsThreads, cores, in_parallel, threaded, using

SCRIPT = """
import numpy
from threadpoolctl import threadpool_info
from fca_q.threads import one_blas_thread

def counts():
    return sorted(each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas")

first, second = one_blas_thread(), one_blas_thread()
first.__enter__()
import scipy.linalg
second.__enter__()
print(counts())
first.__exit__(None, None, None)  # as the first of two jobs in a pool does
print(counts())
second.__exit__(None, None, None)
print(counts())
"""


@pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="BLAS has one thread anyway")
def test_overlapping_jobs_limit_every_blas_and_restore_it():
    env = os.environ | {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}
    lines = subprocess.check_output([sys.executable, "-c", SCRIPT], env=env, text=True).splitlines()
    assert [set(line.strip("[]").split(", ")) for line in lines] == [{"1"}, {"1"}, {"2"}]


@pytest.mark.parametrize(("asked", "most"), [("1", 1), ("2,4", 2), ("9", 3), ("0", 3), ("x", 3)])
def test_the_default_honours_the_environment_and_the_quota(monkeypatch, asked, most):
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    monkeypatch.setattr(threads, "_QUOTA_AFTER", 0)
    monkeypatch.setattr(threads, "_within_quota", lambda: 3)
    assert cores() == most
    with using(7), using(None):
        assert cores() == 7


@pytest.mark.parametrize("bad", [0, -1, 1.5, True, "2"])
def test_a_bad_number_is_refused(bad):
    for call in (fca_q.check, fca_q.Calibration, fca_q.Lattice):
        with pytest.raises(fca_q.InputError, match="threads must be a whole number"):
            call([[1, 0], [0, 1]], threads=bad)


def test_jobs_in_a_pool_and_their_results_keep_their_own_numbers():
    both = threading.Barrier(2, timeout=60)

    class Later(KeepsThreads):
        def seen(self):
            return set(in_parallel(lambda _: cores(), range(20)))

    def job(*, threads):
        both.wait()
        return cores(), Later()

    with ThreadPoolExecutor(2) as pool:
        jobs = [pool.submit(threaded(job), threads=count) for count in (3, 5)]
    assert [(job.result()[0], job.result()[1].seen()) for job in jobs] == [(3, {3}), (5, {5})]


def test_a_calibration_works_later_with_its_threads():
    bank, seen = fca_q.simulate(people=100, items=10, raw=3, attributes=2), set()
    loop = fca_q.Calibration(bank.q, bank.responses, threads=5)
    with progress.listening(lambda *_: seen.add(cores())):
        assert loop.result.raw_items
    assert seen == {5}


def test_tasks_nest_and_the_first_failure_is_raised():
    with using(3):
        assert in_parallel(lambda n: sum(in_parallel(abs, range(n))), range(5)) == [0, 0, 1, 3, 6]
        with pytest.raises(KeyError, match="2"):
            in_parallel({0: 0, 1: 1}.__getitem__, range(50))


def test_ctrl_c_waits_for_no_helper_and_the_helper_gives_up():
    caller, events = threading.current_thread(), [threading.Event() for _ in range(3)]
    begun, released, ended = events
    went_on = []

    def work(_):
        if threading.current_thread() is caller:
            begun.wait(60)
            raise KeyboardInterrupt
        begun.set()
        released.wait(60)
        try:
            in_parallel(went_on.append, [1])
        finally:
            ended.set()

    with using(2), pytest.raises(KeyboardInterrupt):
        in_parallel(work, range(100))
    assert not ended.is_set()
    released.set()
    assert ended.wait(60)
    assert not went_on
