import json

import numpy as np
import pandas as pd
import pytest

from fca_q import InputError
from fca_q.sufficiency.record import Record
from fca_q.tables import Reading, read_bank, read_steps

Q = [["item", "add", "carry"], ["Q1", 1, 0], ["Q2", 1, 1]]
TEXT = {"Q1": "Add 2 and 3", "Q2": "Add 58 and 67", "R1": "Add 9 and 8", "R2": "Add 1 and 1"}


def log(*rows):
    return [["person", "item", "score"], *rows]


@pytest.fixture
def record():
    return Record(read_bank(Q, None, text=TEXT), None, [], [])


def test_batches_join_a_bank_that_began_with_wording_alone(record):
    record = record.with_batch(read_steps(log(["ann", "r2", 1], ["bo", "Q1", 0])))
    record = record.with_batch(read_steps(log(["cy", "N", 1], ["bo", "Q1", 0], ["bo", "Q2", 1])))
    given = record.bank.responses
    assert (given.people, len(given.log), record.bank.wording) == (["ann", "bo", "cy"], 4, TEXT)
    assert given.scores.tolist() == [[-1, -1, -1, 1, -1], [0, 1, -1, -1, -1], [-1, -1, -1, -1, 1]]
    with pytest.raises(InputError, match="'bo' to Q2"):
        record.with_batch(read_steps(log(["ann", "R2", 1], ["bo", "Q2", 0])))
    bank = record.with_row("R2", ["carry"]).with_row("Q1", ["add", "carry"]).decided_bank()
    assert (bank.q.rows, bank.raw_items, bank.wording) == ((3, 3, 2), ("R1", "N"), TEXT)
    assert bank.responses.scores[0].tolist() == [-1, -1, 1, -1, -1]


def test_an_unanswered_raw_item_may_turn_out_to_have_steps(record):
    batch = read_steps([["R1"], [0], [1], [2]], Reading(max_score={"R1": 2}))
    bank = record.with_batch(batch).bank
    assert bank.raw_items == ("R2", "R1 step 1", "R1 step 2")
    assert list(map(bank.wording.get, ("R1", "R1 step 2"))) == [None, TEXT["R1"]]


def test_later_wording_corrects_and_adds(record):
    bank = record.with_wording({"q1": "Add 2 and 4"}).with_wording({"R3": "Add 5 and 5"}).bank
    assert bank.wording == {**TEXT, "Q1": "Add 2 and 4", "R3": "Add 5 and 5"}
    assert bank.raw_items == ("R1", "R2", "R3")


def test_the_saved_form_keeps_wording_without_people(record):
    data = json.loads(json.dumps(record.with_row("R1", ["add"]).to_dict()))
    assert (data["version"], data["wording"]) == (3, TEXT)
    assert Record.from_dict(data).to_dict() == data


def test_a_log_too_large_for_a_matrix_is_joined_and_saved(record):
    people = np.arange(30_000)
    frame = pd.DataFrame({"person": people, "item": people % 20_000, "score": people % 2})
    record = record.with_batch(read_steps(frame)).with_batch(read_steps(frame[:9]))
    data = record.with_row("7", ["add"]).to_dict()
    assert len(json.dumps(data)) < 1e6
    again = Record.from_dict(data)
    assert again.to_dict() == data
    assert len(again.decided_bank().responses.log) == 30_000


@pytest.mark.parametrize("line", ["0", "5", "1 -1", "2 1", "x", "9" * 30])
def test_damaged_answers_are_refused(record, line):
    with pytest.raises(ValueError, match=r"do not match|invalid"):
        Record.from_dict({**record.to_dict(), "answers": [line]})
