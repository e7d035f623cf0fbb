import tracemalloc

import numpy as np
import pandas as pd
import pytest
from shared_data import DATA, needs_data

from fca_q.errors import InputError, LimitError
from fca_q.tables import MISSING, QMatrix, Reading, read_answers, read_bank, read_q

Q = [["item", "add", "carry"], ["Q1", 1, 0], ["Q2", 1, 1], ["sums", 0, 1]]
HEAD = ["user", "item", "score"]


def triples(log):
    people = log.people or range(log.n_people)
    found = zip(log.person, log.item, log.score, strict=True)
    return [(people[p], log.items[i], s) for p, i, s in found]


@pytest.mark.parametrize("repeats", ["first", "last", "best", "worst"])
@pytest.mark.parametrize("size", [5, 200])
def test_repeats_and_missing_codes_are_as_a_plain_loop_has_them(repeats, size, tmp_path):
    random = np.random.default_rng(size)
    choices = (list("abcdefghijklmnop"), ["Q1", "Q2", "sums"], [0, 1, 9])
    frame = pd.DataFrame({n: random.choice(c, size) for n, c in zip(HEAD, choices, strict=True)})
    given = {}
    for person, item, score in frame[frame.score != 9].to_numpy():
        given.setdefault((person, item), []).append(score)
    rule = {"first": lambda s: s[0], "last": lambda s: s[-1], "best": max, "worst": min}[repeats]
    frame.to_csv(tmp_path / "log.csv", index=False)
    for source in (frame, tmp_path / "log.csv"):
        _, log = read_answers(Q, source, Reading(repeats=repeats, missing=9))
        assert triples(log) == [(*cell, rule(scores)) for cell, scores in given.items()]
        assert (log.person.dtype, log.item.dtype, log.score.dtype) == ("i4", "i4", "i1")
        assert log.n_people == frame.user.nunique()


def test_conflicts_need_a_rule():
    with pytest.raises(InputError, match="'bo' has both 0 and 1 for 'Q2'"):
        read_answers(Q, [HEAD, ["al", "Q1", 1], ["bo", "Q2", 1], ["bo", "Q2", 0]])


def test_a_wide_table_agrees_with_the_dense_reader():
    wide = [["id", "sums", "q2", "Q1"], ["al", 1, "NA", 0], ["bo", "", "", ""], ["cy", 0, 1, 1]]
    _, log = read_answers(Q, wide)
    dense = np.full((log.n_people, 3), MISSING)
    dense[log.person, log.item] = log.score
    assert np.array_equal(dense, read_bank(Q, wide).responses.scores)
    assert triples(read_answers(Q, read_bank(Q, wide).responses)[1]) == sorted(triples(log))


def test_a_log_is_matched_again_to_another_order():
    q, log = read_answers(Q, [HEAD, ["al", "sums", 1], ["al", "Q1", 0]])
    assert read_answers(q, log)[1] is log
    _, turned = read_answers([Q[0], *Q[:0:-1]], log)
    assert (turned.item.tolist(), triples(turned)) == ([0, 2], triples(log))


def test_unnamed_items_go_by_position():
    _, log = read_answers(Q, np.array([[1, np.nan, 0, 1]]))
    assert triples(log) == [(0, "Q1", 1), (0, "sums", 0)]
    assert "matched in order" in log.notes[0]
    assert "'Item4'" in log.notes[1]
    q, _ = read_answers(np.eye(2), pd.DataFrame({"x1": [1], "x2": [0]}))
    assert triples(read_answers(q, [HEAD, ["al", "x2", 1]])[1]) == [("al", "x2", 1)]
    with pytest.raises(InputError, match="no order of items"):
        read_answers(np.eye(2), [HEAD, ["al", "b", 1], ["al", "a", 1]])


def test_items_with_no_row_are_named():
    _, log = read_answers(Q, [HEAD, ["al", "Q1", 1], ["al", "Q22", 1], ["bo", "Q22", 0]])
    assert (triples(log), log.n_people) == ([("al", "Q1", 1)], 2)
    assert log.notes == ("No row in the Q-matrix, so their answers (2) were left out: 'Q22'.",)


@pytest.mark.parametrize(("slip", "meant"), [("sum", "sums"), ("Q02", "Q2"), ("Q_2", "Q2")])
def test_a_misspelt_item_is_refused(slip, meant):
    rows = [HEAD, ["al", "Q1", 1], ["al", slip, 1]]
    with pytest.raises(InputError, match=f"'{slip}'.*nearest: '{meant}'"):
        read_answers(Q, rows)
    assert slip in read_answers(Q, rows, Reading(raw=slip))[1].notes[0]


def test_no_item_in_common_is_refused():
    with pytest.raises(InputError, match="The items answered are 'z7'"):
        read_answers(Q, [HEAD, ["al", "z7", 1]])


def test_the_key_may_cover_unanswered_items():
    rows = [["user", "item", "answer"], ["al", "Q1", "A"], ["bo", "Q1", "B"]]
    _, log = read_answers(Q, rows, Reading(key={"Q1": "A", "Q2": "C"}))
    assert log.score.tolist() == [1, 0]
    with pytest.raises(InputError, match="'Q7'"):
        read_answers(Q, rows, Reading(key={"Q1": "A", "Q7": "C"}))


def test_partial_credit_is_refused():
    for rows in ([HEAD, ["al", "Q1", 1], ["al", "Q2", 2]], [["Q1", "Q2"], [1, 2]]):
        with pytest.raises(InputError, match=r"'Q2'.*'2' is not a score of 0 or 1"):
            read_answers(Q, rows)
    steps = [["item", "step", "a"], ["Q1", 1, 1], ["Q2", 1, 1], ["Q2", 2, 1]]
    with pytest.raises(InputError, match="each step of 'Q2'"):
        read_answers(steps, [HEAD, ["al", "Q1", 1], ["al", "Q2", 1]])


def test_steps_of_items_named_like_marks():
    q = read_q([["item", "step", "a", "b"], ["x", 1, 1, 0], ["x", 2, 0, 1], ["y", 1, 1, 1]])
    assert (q.items, q.rows) == (("x step 1", "x step 2", "y"), (1, 2, 3))


def test_a_sparse_log_past_the_dense_limit():
    people, items = np.arange(30_000), 20_000
    frame = pd.DataFrame({"user": people, "item": people % items, "score": people % 2})
    q = QMatrix(tuple(map(str, range(items))), ("a",), np.ones((items, 1), np.uint8))
    tracemalloc.start()
    _, log = read_answers(q, frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(log.item, frame["item"])
    assert peak < 30e6
    given = read_bank(q, frame).responses
    with pytest.raises(LimitError, match="fca-q neural"):
        given.scores.max()


@needs_data
def test_math1():
    _, log = read_answers(DATA / "math1" / "q_matrix.csv", DATA / "math1" / "train.csv")
    expected = pd.read_csv(DATA / "math1" / "train.csv").to_numpy()
    assert np.array_equal(np.array(triples(log)).astype(int), expected)
