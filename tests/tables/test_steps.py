"""Q-matrices with a row per step, and the coding of scores as steps."""

import numpy as np
import pandas as pd
import pytest
from shared_data import DATA, needs_data

from fca_q.errors import InputError
from fca_q.tables import (
    Reading,
    Steps,
    csv_bytes,
    read_bank,
    read_context,
    read_q,
    read_scores,
    read_steps,
)

Q = "item,category,a,b\nI1,1,1,0\nI2,1,1,0\nI2,2,0,1\n"
NAMES = ("I1", "I2 step 1", "I2 step 2")
RAW = ("I3 step 1", "I3 step 2", "I3 step 3")


@pytest.fixture
def frame():
    values = np.random.default_rng(0).integers(-1, [2, 3, 4], (200, 3))
    return pd.DataFrame(values, columns=["I1", "I2", "I3"]).replace(-1, np.nan)


def naive(frame, names):
    def code(score, step):
        return 1 if score >= step else 0 if score == step - 1 else -1

    steps = [(name[:2], int(name[-1]) if "step" in name else 1) for name in names]
    return [[code(row[item], step) for item, step in steps] for row in frame.to_dict("records")]


@pytest.mark.parametrize(
    "text",
    [
        Q,
        "Step;a;b;Item\n1;1;0;I1\n2;0;1;I2\n1;1;0;I2\n",
        "item,score,a,b\nI1,,x,\nI2,1.0,x,\ni2,2.0,,x\n",
        "item,step,skill\nI1,1,a\nI2,step 2,b\nI2,step 1,a\n",
        "item,a,b\nI1,1,0\nI2 step 1,1,0\nI2 step 2,0,1\n",
    ],
)
def test_every_form_of_q_gives_the_same_bank(save, frame, text):
    q = read_q(save(text))
    bank = read_bank(q, frame[["I3", "I2", "I1"]])
    assert q.items == bank.q.items == read_context(save(text)).objects == NAMES
    assert bank.q.rows == (1, 1, 2)
    assert q.steps.of == bank.q.steps.of == {"I2": NAMES[1:]}
    assert bank.responses.steps.of == {"I2": NAMES[1:], "I3": RAW}
    assert bank.raw_items == RAW
    assert bank.responses.scores.tolist() == naive(frame, NAMES + RAW)
    assert "0 to 2: 'I2'; 0 to 3: 'I3'" in bank.notes[-1]


def test_item_numbers_as_gdina_writes_them(save, frame):
    q = save('"","Item","Cat","A1","A2"\n"1",2,2,0,1\n"2",1,1,1,0\n"3",2,1,1,0\n')
    assert read_bank(q, frame).q.items == NAMES
    assert read_bank(q, frame.set_axis([1, 2, 3], axis=1)).q.items[2] == "2 step 2"
    bank = read_bank(q, frame.to_numpy())
    assert (bank.q.rows, bank.responses.scores.tolist()) == ((1, 1, 2), naive(frame, NAMES + RAW))


def test_one_row_serves_every_step(frame):
    bank = read_bank([["item", "a", "b"], ["I3", 1, 1], ["I1", 0, 1]], frame)
    assert (bank.q.items, bank.q.rows) == ((*RAW, "I1"), (3, 3, 3, 2))


def test_what_we_write_reads_back(save, frame, tmp_path):
    bank = read_bank(save(Q), frame)
    (tmp_path / "q.csv").write_bytes(csv_bytes(bank.q.to_frame()))
    for q in (tmp_path / "q.csv", bank.q, save(Q)):
        for responses in (frame, bank.responses, read_scores(frame)):
            again = read_bank(q, responses)
            assert (again.q.items, again.q.steps) == (NAMES, bank.q.steps)
            assert np.array_equal(again.responses.scores, bank.responses.scores)
    coded = pd.DataFrame(bank.responses.scores, columns=NAMES + RAW).replace(-1, np.nan)
    plain = read_bank(tmp_path / "q.csv", coded)
    assert plain.q.items == NAMES
    assert not plain.q.steps
    assert not plain.responses.steps


def test_steps_without_a_row_are_raw(save, frame):
    assert read_bank(save(Q.replace("I2,2,0,1", "I2,2,,")), frame).raw_items == (NAMES[2], *RAW)
    bank = read_bank([["item", "a"], ["I3 step 2", 1]], frame)
    assert bank.raw_items == (*NAMES, RAW[0], RAW[2])
    assert bank.q.steps.before(RAW[1]) == RAW[:1]
    assert bank.responses.scores.tolist() == naive(frame, bank.responses.items)


def test_a_step_that_nobody_reached_is_kept(save, frame):
    bank = read_bank(save(Q), frame.clip(upper=1), Reading(max_score={"I3": 3}))
    assert bank.responses.items == NAMES + RAW


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (Q.replace("I2,2", "I2,3"), "'I2' have 'category' 1, 3"),
        (Q + "I2,2,1,1\n", "1, 2, 2"),
        (Q + "I2,0,1,1\n", "row 5, column 'category': '0' is not a step"),
        (Q + "I3,2,1,1\n", "--q-ignore category"),
        (Q + "I2 step 1,1,1,1\n", "Duplicate item names"),
        (Q + "I3,1,1,1\nI3,2,1,1\n", r"column 'I3': '3' is above 2.*--missing 3"),
        (Q + "I3,1,1,1\n", r"'3' is above 1.*--max-score I3=3"),
        ("item,a\nI2,1\nI2 step 1,1\n", "both for 'I2' and for its steps"),
        ("item,a\nI9 step 1,1\nI9 step 2,1\n", "no responses.*'I9'"),
    ],
)
def test_bad_step_rows(save, frame, text, message):
    with pytest.raises(InputError, match=message):
        read_bank(save(text), frame)


def test_a_step_may_not_share_its_name_with_a_column(save, frame):
    for q in (save(Q), [["item", "a"], ["I1", 1]]):
        with pytest.raises(InputError, match="'I2 step 1', which is also the name of a step"):
            read_bank(q, frame.assign(**{"I2 step 1": frame["I1"]}))


def test_attributes_may_be_named_like_the_step_column():
    assert read_q([["item", "cat", "step"], ["I1", 1, 0], ["I2", 0, 1]]).attributes == (
        "cat",
        "step",
    )


def test_new_people_are_coded_by_the_known_steps(frame):
    known = read_steps(frame).steps
    assert (known.item_of(RAW[2]), known.item_of("I1")) == ("I3", "I1")
    assert (known.before(RAW[2]), known.before("I1"), known.before("I3")) == (RAW[:2], (), ())
    assert not Steps()
    for row in ([0, 0, 0], [1, 2, 3], [1, 1, 1]):
        batch = pd.DataFrame([row], columns=frame.columns)
        for found in (
            read_steps(batch, None, known),
            known.split(read_scores(batch, Reading(max_score=3))),
        ):
            assert (found.items, found.steps) == (NAMES + RAW, known)
            assert found.scores.tolist() == naive(batch, NAMES + RAW)
    for item, score in (("I1", 2), ("I2", 3)):
        with pytest.raises(InputError, match=f"row 1, column '{item}': '{score}' is above"):
            read_steps(frame.assign(**{item: score}), None, known)
    with pytest.raises(InputError, match="person 1, item 'I2': '3'"):
        known.split(read_scores(frame.assign(I2=3), Reading(max_score=3)))


def test_known_steps_remember_where_scores_start(frame):
    first = read_steps(frame + 1, Reading(max_score=4))
    assert np.array_equal(read_steps(frame + 1, None, first.steps).scores, read_steps(frame).scores)
    with pytest.raises(InputError, match="'0' is below 1"):
        read_steps(frame, None, first.steps)


@needs_data
def test_public_data():
    folder = DATA / "sequential"
    bank = read_bank(folder / "q_steps.csv", folder / "responses.csv")
    assert np.array_equal(bank.q.entries, pd.read_csv(folder / "q_steps.csv")[["A1", "A2"]])
    assert list(bank.q.steps.of) == [f"I{item}" for item in range(7, 13)]
