"""The order of `ask_next`, and what asking does to the measured error."""

import pandas as pd
import pytest
from banks import simulate, traits
from situations import EXPERT

from fca_q import Calibration, check


def test_the_first_questions_go_to_different_groups_of_unknown_items():
    q, responses = traits(0, attributes=12, each=5)
    known = q[q.iloc[:, :8].any(axis=1)].iloc[:32, :8]
    asked = check(known, responses).ask_next
    assert set(asked) >= set(q.index) - set(known.index)
    assert set(q.loc[list(asked[:4])].idxmax(axis=1)) == {"k8", "k9", "k10", "k11"}


@pytest.mark.parametrize("model_holds", [True, False])
def test_items_that_were_asked_about_are_not_in_the_measure(model_holds):
    if model_holds:
        bank = simulate(EXPERT, "a b cd", seed=1)
        q, responses, rows = bank.q, bank.responses, pd.Series(bank.rows).map(list)
    else:
        q, responses = traits(1, attributes=24, each=4)
        q, rows = q.iloc[:-6], q.idxmax(axis=1)
    loop = Calibration(q, responses)
    for item in [item for item in loop.result.ask_next if item not in q.index][:3]:
        loop.override(item, rows[item])
        assert item not in loop.result.ask_next
    assert loop.result.self_check.items == len(q)
