"""Every job gives the same result, to the last digit, on any number of threads."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import fca_q
from fca_q import threads
from fca_q.latent import mixture
from fca_q.results import plain


@cache
def bank(people=2500, attributes=5, raw=6):
    return fca_q.simulate(people=people, items=35, raw=raw, attributes=attributes, seed=2)


def tables(**sizes):
    return bank(**sizes).q, bank(**sizes).responses


def irt(threads):
    fit = fca_q.irt.fit(tables()[1], threads=threads)
    return fit.loglik, fit.standard_errors


def fitted(threads):
    fit = fca_q.fit(*tables(), "dina", starts=1, plug_in=True, threads=threads)
    return fit.loglik, fit.standard_errors, fit.classify(), fit.reliability(), fit.person_fit()


def lattice(threads):
    found = fca_q.Lattice(np.random.default_rng(0).random((150, 24)) < 0.4, threads=threads)
    return list(found.edges), found.extent_sizes()


def small():
    return tables(people=300, attributes=3)


JOBS = {
    "fit": fitted,
    "irt": irt,
    "lattice": lattice,
    "check": lambda n: fca_q.check(*small(), threads=n),
    "calibrate": lambda n: fca_q.calibrate(*small(), threads=n),
    "validate": lambda n: fca_q.validate(*small(), threads=n),
    "bayes": lambda n: fca_q.validate(
        *tables(attributes=7, raw=0), "bayes", burn_in=10, draws=20, threads=n
    ),
    "wald": lambda n: fca_q.validate(*tables(attributes=3), "wald", threads=n),
    "estimate": lambda n: fca_q.estimate(small()[1], 3, threads=n),
    "barnes": lambda n: fca_q.estimate(small()[1], 3, method="barnes", threads=n),
    "test": lambda n: fca_q.test_hierarchy(*small(), "A1 -> A2", replications=19, threads=n),
    "simulate": lambda n: fca_q.simulate(people=25_000, items=8, attributes=3, threads=n).responses,
}


def digits(result):
    if isinstance(result, tuple):
        return [*map(digits, result)]
    if isinstance(result, pd.DataFrame):
        return plain(result.to_dict("split"))
    return result.to_dict() if hasattr(result, "to_dict") else plain(result)


@pytest.mark.parametrize("job", JOBS)
def test_the_number_of_threads_does_not_show(job, monkeypatch):
    monkeypatch.setattr(mixture, "_WORTH_A_THREAD", 100)
    monkeypatch.setattr(mixture, "_BLOCK_CELLS", 1)
    pools, pool = set(), threads._pool
    monkeypatch.setattr(threads, "_pool", lambda *key: pools.add(key[1] + 1) or pool(*key))
    one, two, five = (digits(JOBS[job](count)) for count in (1, 2, 5))
    assert one == two == five
    assert pools == {2, 5}
