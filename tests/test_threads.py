"""BLAS's thread count is held at one during a job, and given back afterwards."""

import os
import subprocess
import sys

import pytest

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
