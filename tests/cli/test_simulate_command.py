import numpy as np

import fca_q
from fca_q.tables import read_responses


def test_the_files_hold_what_python_gives_and_can_be_checked(command):
    flags = "--items 12 --attributes 3 --people 200 --raw 3 --guess 0.1 --hierarchy linear --seed 2"
    assert command("simulate", "--out", "bank", *flags.split())[0] == 0
    bank = fca_q.simulate(
        items=12, attributes=3, people=200, raw=3, guess=0.1, hierarchy="linear", seed=2
    )
    assert np.array_equal(read_responses("bank/responses.csv").scores, bank.scores)
    assert command("check", "bank/q.csv", "bank/responses.csv")[0] == 0


def test_bad_flags_and_overwriting_are_refused(command):
    status, _, error = command("simulate", "--out", "bank", "--guess", "0.1-0.2")
    assert (status, "--guess" in error) == (2, True)
    command("simulate", "--out", "bank")
    status, _, error = command("simulate", "bank/q.csv", "--out", "bank")
    assert (status, "overwritten" in error) == (2, True)
