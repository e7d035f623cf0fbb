"""Which rows of the responses are people, and which columns are items."""

import numpy as np
import pandas as pd
import pytest

from fca_q.errors import InputError
from fca_q.tables import Reading, read_answers, read_bank

ITEMS = [f"Q{n}" for n in range(1, 12)]
X = np.random.default_rng(3).integers(0, 2, (60, 11))
WIDE = pd.DataFrame(X, pd.Index([f"s{n:03}" for n in range(60)], name="Student"), ITEMS)
Q = pd.DataFrame({"add": 1, "carry": np.arange(11) % 2}, ITEMS)
BARE = Q.to_numpy()
KEY = list("ABCDABCDABC")
LETTERS = WIDE.mask(WIDE == 0, "E").mask(WIDE == 1, pd.Series(KEY, ITEMS), axis=1)
LOG = WIDE.stack().reset_index().set_axis(["user", "item", "score"], axis=1)
NUMBERED = LOG.assign(item=LOG["item"].str[1:].astype(int)).sample(frac=1, random_state=0)


def with_row(table, label, cells, first=True):
    row = pd.DataFrame([cells], pd.Index([label], name="Student"), ITEMS).astype(object)
    return pd.concat([row, table.astype(object)][:: 1 if first else -1])


def scores(bank):
    given = bank.responses
    return given.scores[np.argsort(list(given.people), kind="stable")].tolist()


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize(
    ("table", "label", "cells"),
    [
        (WIDE, "Points Possible", [1] * 11),
        (WIDE, "Max. score", [2] * 11),
        (WIDE, "MAX", [1] * 11),
        (WIDE, "Averages", [1] * 11),
        (WIDE, "满分", [1] * 11),
        (WIDE, "Class average", X.mean(axis=0).round(2)),
        (WIDE, "SD", X.std(axis=0).round(2)),
        (WIDE, "Correct", X.sum(axis=0) % 10),
        (LETTERS, "Answer Key", KEY),
        (LETTERS, "Lösung", KEY),
        (LETTERS.replace(dict(zip("ABCDE", "12345", strict=True))), "key", list("12341234123")),
    ],
)
def test_rows_that_are_not_people(save, table, label, cells, first):
    table = with_row(table, label, cells, first)
    for source in (table, table.reset_index().iloc[:, ::-1], save(table.to_csv())):
        bank = read_bank(Q, source)
        assert scores(bank) == X.tolist()
        assert label in "".join(bank.notes)


def test_a_given_key_comes_before_the_row():
    bank = read_bank(Q, with_row(LETTERS, "KEY", KEY[::-1]), Reading(key="".join(KEY)))
    assert scores(bank) == X.tolist()


@pytest.mark.parametrize("name", ["Max", "Min", "SD", "Keyla"])
def test_a_pupil_may_be_named_like_a_statistic(name):
    assert read_bank(Q, with_row(WIDE, name, X[0])).responses.n_people == 61
    lettered = with_row(LETTERS, name, KEY)
    assert read_bank(Q, lettered, Reading(key="".join(KEY))).responses.n_people == 61


def test_other_columns_are_left_out_in_one_note():
    rng = np.random.default_rng(0)
    others = {
        "passed": (X.sum(axis=1) > 5).astype(int),
        "richtig": X.sum(axis=1),
        "years": rng.integers(9, 12, 60),
        "wave1_gpa": rng.random(60).round(2),
        "set": rng.choice(["A", "B"], 60),
        **{f"{item}_time": rng.integers(3, 90, 60) for item in ITEMS[:3]},
    }
    bank = read_bank(Q, WIDE.assign(**others, bonus=rng.integers(0, 2, 60)))
    assert bank.raw_items == ("bonus",)
    assert all(repr(name) in bank.notes[0] for name in others)


@pytest.mark.parametrize("name", ["Q12", "bonus"])
def test_a_stray_cell_is_still_an_error(name):
    with pytest.raises(InputError, match="'l' is not a score"):
        read_bank(Q, WIDE.assign(**{name: ["l", *X[1:, 0]]}))


@pytest.mark.parametrize(
    ("q", "text"),
    [
        (BARE, NUMBERED.to_csv(index=False)),
        (BARE, NUMBERED.assign(item=NUMBERED["item"] - 1).to_csv(index=False, header=False)),
        (Q, LOG.to_csv(index=False, header=False)),
        (Q, LOG[["item", "user", "score"]].to_csv(index=False, header=False)),
        (Q, LOG.to_csv(index=False, header=["Schüler", "Nummer", "Punkte"])),
        (Q, LOG.to_csv(index=False, header=["stu_id:token", "exer_id:token", "label:float"])),
        (BARE, WIDE.assign(last=range(101, 161)).to_csv(sep=" ", index=False, header=False)),
    ],
    ids=range(7),
)
def test_logs_and_ids_are_found_without_headings(save, q, text):
    assert scores(read_bank(q, save(text))) == X.tolist()
    named, log = read_answers(q, save(text))
    assert np.bincount(log.item, log.score).tolist() == X.sum(axis=0).tolist()
    assert named.items == read_bank(q, save(text)).q.items


def test_a_log_may_hold_its_q_matrix():
    log = LOG.join(Q.add_prefix("Qmatrix__"), on="item")
    bank = read_bank(log, log)
    assert bank.q.to_frame().equals(Q)
    assert scores(bank) == X.tolist()


def lines(form, sep=","):
    order = ",".join(map(str, range(11)))
    return "".join(form.format(n, order, sep.join(map(str, row))) for n, row in enumerate(X))


def test_rows_of_digits_need_no_delimiter(save):
    q = save("".join(f"{add}{carry}\n" for add, carry in BARE), "q.txt")
    bank = read_bank(q, save(lines("{2}\n", "")))
    assert bank.q.entries.tolist() == BARE.tolist()
    assert bank.responses.scores.tolist() == X.tolist()


PATTERNS = pd.DataFrame([list(f"{n:05b}") for n in range(32)], columns=ITEMS[:5])


@pytest.mark.parametrize(
    ("q", "text", "message"),
    [
        (BARE, WIDE.assign(arm=X[::-1, 0])[["arm", *ITEMS]].to_csv(), "--ignore arm"),
        (BARE, WIDE[sorted(ITEMS)].to_csv(), "out of order"),
        (Q, WIDE.assign(Freq=[1, 1, 2] * 20).to_csv(index=False), "'Freq' seems to hold counts"),
        (Q[:5], PATTERNS.assign(obs=[30, 4] * 16).to_csv(index=False), "hold counts"),
        (BARE, lines("11\n{1}\n{2}\n"), "three-line"),
        (BARE, lines("{0},11\n{1}\n{2}\n{1}\n"), "4 lines"),
        (BARE, "uid,questions,responses\n" + lines('{0},"{1}","{2}"\n'), "sequences"),
        (Q, LOG.assign(at=7).to_csv(index=False, header=False), "--log-columns"),
        (BARE, "id,pattern\n" + lines("s{0},{2}\n", ""), "Separate the digits"),
        (BARE, NUMBERED.assign(at=7).to_csv(index=False, header=False), "--log-columns"),
    ],
    ids=range(10),
)
def test_a_reading_that_makes_no_sense_is_refused(save, q, text, message):
    with pytest.raises(InputError, match=message):
        read_bank(q, save(text))
