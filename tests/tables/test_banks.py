import numpy as np
import pandas as pd
import pytest
from shared_data import DATA, needs_data

from fca_q.errors import InputError
from fca_q.tables import Reading, read_bank, read_q

Q = pd.DataFrame([[1, 0], [1, 1]], index=["Item 1", "Item 2"], columns=["add", "carry"])


def answers(*names):
    return pd.DataFrame(np.eye(len(names)), columns=list(names))


def test_items_of_q_come_first_and_raw_items_keep_their_order():
    bank = read_bank(Q, answers("r9", "ITEM 2", "r1", "item1"))
    assert bank.responses.items == ("Item 1", "Item 2", "r9", "r1")
    assert bank.responses.scores.argmax(axis=0).tolist() == [3, 1, 0, 2]


def test_names_are_text(save):
    bank = read_bank(save("item,a\n1.10,1\n", "q.csv"), save("1.1,1.10\n0,1\n"))
    assert bank.raw_items == ("1.1",)
    assert bank.responses.scores.tolist() == [[1, 0]]


def test_constant_and_unanswered_raw_items_are_legal(save):
    bank = read_bank(Q, save("Item 1,Item 2,r1,r2,r3\n1,0,1,0,\n"))
    assert bank.responses.scores.tolist() == [[1, 0, 1, 0, -1]]


def test_an_item_of_q_may_have_any_name():
    bank = read_bank(Q.set_axis(["age", "id"]), answers("id", "age"))
    assert bank.responses.items == ("age", "id")


def test_position_is_used_only_without_names(save):
    assert read_bank(Q, np.eye(3)).responses.items == ("Item 1", "Item 2", "Item3")
    for q in (Q.to_numpy(), read_q(Q.to_numpy()), save('"","a","b"\n"1",1,0\n"2",1,1\n')):
        bank = read_bank(q, answers("Item2", "Item1", "r3"))
        assert bank.q.items == ("Item2", "Item1")
        assert "in order" in bank.notes[-1]


def test_the_responses_show_that_attributes_are_in_rows():
    q = Q.set_axis(["M1", "M2"])
    assert read_bank(q.T, answers("M2", "M1")).q.to_frame().to_dict() == q.to_dict()


@pytest.mark.parametrize(
    ("q", "responses", "message"),
    [
        (Q, answers("Item 1", "Itme 2", "r1"), r"no responses.*'Item 2' \(nearest: 'Itme 2'"),
        (Q, answers("Item 1", "Item 2", "item 2"), "--raw"),
        (Q.set_axis([1, 2]), answers("2", "I", "3"), "no responses.*'1'"),
        (Q.to_numpy(), answers(2, 0, 1), "out of order"),
        (answers("Item 1", "Item 2"), Q, "wrong way round"),
        (Q, np.ones((3, 1)), "only 1"),
        (Q.set_axis(["Item 1", "Item 3"]), np.eye(3), "may not be its first columns"),
        (np.ones((2, 5)), np.eye(5), "--q-layout attributes-in-rows"),
        (Q, answers("Item 1", "Item 2").add_prefix("p", axis=0).T, "--layout items-in-rows"),
        ([[1], [1]], [["user", "item", "score"], ["a", "7", 1], ["a", "3", 0]], "no order"),
    ],
)
def test_doubtful_matches_are_refused(q, responses, message):
    with pytest.raises(InputError, match=message):
        read_bank(q, responses)


@pytest.mark.parametrize("options", [{"repeats": "mean"}, {"encoding": "x"}, {"log_columns": "a"}])
def test_bad_options(options):
    with pytest.raises(InputError, match="--" + next(iter(options)).replace("_", "-")):
        Reading(**options)


@needs_data
@pytest.mark.parametrize("name", ["ecpe", "fraction", "dtmr", "timss07"])
def test_public_data_agrees_with_pandas(name):
    q, responses = DATA / name / "q.csv", DATA / name / "responses.csv"
    bank, frame = read_bank(q, responses), pd.read_csv(q, index_col=0)
    assert bank.q.to_frame().equals(frame)
    assert (bank.responses.scores == pd.read_csv(responses)[frame.index].fillna(-1)).all(axis=None)
    assert not bank.notes
