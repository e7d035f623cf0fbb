"""`check(groups=...)` on simulated banks: a group difference is no attribute, and hides none."""

import numpy as np
import pandas as pd
import pytest

import fca_q

PEOPLE, MARKED = 2000, [0, 2, 5, 7, 8, 13, 19]
NAMES = {f"I{j}" for j in MARKED}


def tables(rows, chance, rng):
    items = [f"I{j}" for j in range(len(rows))]
    scores = (rng.random(chance.shape) < chance).astype(int)
    return pd.DataFrame(rows, items).add_prefix("skill "), pd.DataFrame(scores, columns=items)


def traits(count, rng):
    """The second group is better at one attribute. The last trait is not in the Q-matrix."""
    group = rng.random(PEOPLE) < 0.5
    held = 0.6 * rng.normal(size=(PEOPLE, 1)) + 0.8 * rng.normal(size=(PEOPLE, count + 1))
    held[:, 1] += group - 0.5
    return group, held[:, :-1], held[:, -1:]


def diagnostic(missing):
    rng = np.random.default_rng(0)
    rows = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]] * 5)
    (group, held, unlisted), marked = traits(3, rng), np.isin(np.arange(30), MARKED)
    able = (held > -0.3) @ rows.T == rows.sum(axis=1)
    if missing:
        chance = np.where(able & (~marked | (unlisted > 0)), 0.88, 0.15)
    else:
        chance = np.where(marked & group[:, None], 0.08 + 0.27 * able, 0.15 + 0.73 * able)
    return *tables(rows, chance, rng), group


def continuous(missing):
    """Too many attributes to list their states, so the sources are pooled."""
    rng, rows = np.random.default_rng(0), np.tile(np.eye(24, dtype=int), (4, 1))
    (group, held, unlisted), marked = traits(24, rng), np.isin(np.arange(96), MARKED)
    cause = 2.5 * unlisted if missing else 4 * (group[:, None] - 0.5)
    return *tables(rows, 1 / (1 + np.exp(-1.7 * held @ rows.T - marked * cause)), rng), group


def proposed(result):
    return [set(each["items"]) for each in result.to_dict()["proposed_attributes"]]


@pytest.mark.parametrize("bank", [diagnostic, continuous])
def test_a_group_difference_is_no_attribute(bank):
    q, answers, group = bank(missing=False)
    assert any(len(items & NAMES) > 4 for items in proposed(fca_q.check(q, answers)))
    result = fca_q.check(q, answers, groups=group)
    assert (proposed(result), list(result.suspect_rows), result.people) == ([], [], PEOPLE)
    assert any("differ between the groups" in caveat for caveat in result.caveats)


@pytest.mark.parametrize("bank", [diagnostic, continuous])
def test_a_missing_attribute_is_still_found(bank):
    q, answers, group = bank(missing=True)
    result = fca_q.check(q, answers, groups=group)
    assert any(len(items & NAMES) > 4 for items in proposed(result))
    assert not any("differ between the groups" in caveat for caveat in result.caveats)
