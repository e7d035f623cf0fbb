"""Per-person columns: where they are found, how they are matched, and what is refused."""

import numpy as np
import pandas as pd
import pytest

from fca_q.errors import InputError
from fca_q.tables import Design, read_bank

Q = [["item", "add"], ["Q1", 1], ["Q2", 1]]
WIDE = pd.DataFrame({"id": list("abcd"), "Q1": [0, 1, 1, 0], "Q2": [1, 1, 0, 0]})
ABOUT = pd.DataFrame({"id": list("abcd"), "arm": [1, 0, 0, 1], "w": [1, 2, 2, 3.0]})
BOTH = WIDE.merge(ABOUT)
LOG = BOTH.melt(["id", "arm", "w"], var_name="item", value_name="score").assign(time=range(8))
BY_ID = ABOUT.set_index("id")[::-1]
MOVED = BOTH.set_axis([3, 1, 0, 2])


@pytest.mark.parametrize("as_file", [False, True])
@pytest.mark.parametrize(
    ("responses", "people", "groups", "weights"),
    [
        (BOTH, None, "arm", "w"),
        (LOG, None, "ARM", LOG.w.to_numpy()),
        (WIDE, ABOUT[::-1], "arm", "w"),
        (WIDE, ABOUT[::-1].rename(columns={"id": "who"}), "arm", "w"),
        (WIDE.drop(columns="id"), ABOUT.drop(columns="id"), "arm", "w"),
        (WIDE, None, BY_ID.arm, dict(BY_ID.w)),
        (WIDE, None, [1, 0, 0, 1], ABOUT.w),
    ],
)
def test_every_way_to_give_a_column(responses, people, groups, weights, as_file, tmp_path):
    if as_file:
        responses.to_csv(responses := tmp_path / "r.csv", index=False)
        if people is not None:
            people.to_csv(people := tmp_path / "p.csv", index=False)
    bank = read_bank(Q, responses, design=Design(people, groups, weights))
    assert bank.responses.items == ("Q1", "Q2")
    assert bank.sample.groups.levels == ("0", "1")
    assert bank.sample.groups.codes.tolist() == [1, 0, 0, 1]
    assert bank.sample.weights == pytest.approx([0.5, 1, 1, 1.5])


def test_a_column_of_the_same_frame_goes_row_for_row():
    sample = read_bank(Q, MOVED.drop(columns="w"), design=Design(weights=MOVED.w)).sample
    assert sample.weights == pytest.approx([0.5, 1, 1, 1.5])


def test_further_columns_and_the_users_own():
    design = Design(labels={"zones": "arm"}, numbers={"reps": "r_*", "one": "w"}, keep=True)
    sample = read_bank(Q, LOG.assign(r_1=1, r_2=LOG.w), design=design).sample
    assert sample.labels["zones"].cells() == ["1", "0", "0", "1"]
    assert sample.numbers["reps"].tolist() == [[1, 1], [1, 2], [1, 2], [1, 3]]
    assert sample.numbers["one"].shape == (4,)
    assert list(sample.own) == ["arm", "w", "r_1", "r_2"]


def test_counts_are_never_rescaled():
    sample = read_bank(Q, WIDE, design=Design(weights=[9, 3, 3, 3], counts=[1, 0, 2, 3])).sample
    assert sample.counts.tolist() == [1, 0, 2, 3]
    assert sample.mass == pytest.approx([2.25, 0, 1.5, 2.25])


@pytest.mark.parametrize(
    ("responses", "design", "message"),
    [
        (BOTH.assign(w=[1, -2, 1, 1]), Design(weights="w"), "row 2, column 'w': '-2' is not a w"),
        (WIDE, Design(weights=[1, 1, np.nan, 1]), "row 3: a blank is not a weight"),
        (WIDE, Design(weights=[1, 1, np.inf, 1]), "row 3: 'inf' is not a weight"),
        (WIDE, Design(weights=[0] * 4), "every weight is 0"),
        (WIDE, Design(weights=[1] * 3), "row 4 has no match"),
        (WIDE, Design(weights=2), "a value for each row"),
        (WIDE, Design(counts=[1, 1.5, 1, 1]), "row 2: '1.5' is not a count.*weights="),
        (WIDE, Design(groups=list("xxyx")), "row 3: 'y' is a group of one"),
        (WIDE, Design(groups=["x", None, "y", "y"]), "row 2: a blank is no label"),
        (WIDE, Design(groups=list("xxxx")), "everyone is in the group 'x'"),
        (WIDE, Design(ABOUT[ABOUT.id != "c"]), "row 3: 'c' is not in the table of people"),
        (WIDE, Design(pd.concat([ABOUT, ABOUT[:1]])), "Duplicate IDs"),
        (WIDE, Design(ABOUT, "arms"), "no column 'arms'.*nearest: 'arm'"),
        (LOG, Design(weights="time"), "row 5, column 'time': '4', but 'a' has '0'"),
        (None, Design(weights="w"), "needs responses"),
    ],
)
def test_a_refusal_names_the_row(responses, design, message):
    with pytest.raises(InputError, match=message):
        read_bank(Q, responses, design=design)


def test_labels_that_differ_only_in_case_or_composition_are_one_group():
    design = Design(groups=["Gar\u00e7on", "fille", "Fille", "garc\u0327on"])
    groups = read_bank(Q, WIDE, design=design).sample.groups
    assert (groups.levels, groups.codes.tolist()) == (("Fille", "Gar\u00e7on"), [1, 0, 0, 1])
