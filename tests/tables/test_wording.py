import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from shared_data import DATA

from fca_q import InputError, example_bank
from fca_q.tables import Reading, read_bank

TEXT = {
    "Q1": "Add 2 and 3, then check.",
    "Q2": "Add 58 and 67 in columns.",
    "R1": "What is 19 more than 8?",
}
ONE, TWO, RAW = (f'"{text}"' for text in TEXT.values())
Q = [["item", "add", "carry"], ["Q1", 1, 0], ["Q2", 1, 1]]
ANSWERS = [["Q1", "Q2"], [1, 0], [0, 1]]
LAYOUTS = {
    "matrix": f"item,add,carry,text\nQ1,1,0,{ONE}\nR1,,,{RAW}\nQ2,1,1,{TWO}\n",
    "ticks": f"item,题干,add,carry\nQ1,{ONE},x,\nQ2,{TWO},x,x\nR1,{RAW},,\n",
    "pairs": f"item,skill,stem\nQ1,add,{ONE}\nQ2,add,{TWO}\nQ2,carry,\nR1,,{RAW}\n",
    "lists": f"item,content,skills\nQ1,{ONE},add\nQ2,{TWO},add; carry\nR1,{RAW},\n",
    "first": f"text,add,carry,item\n{ONE},1,0,Q1\n{TWO},1,1,Q2\n{RAW},,,R1\n".replace(" ", "\xa0"),
    "ids": f"id,question,add,carry\nQ1,{ONE},1,0\nQ2,{TWO},1,1\nR1,{RAW},,\n",
    "remarks": f'item,notes,add,carry,content\nQ1,{TWO[:-1]} Ask the panel about it.",1,0,{ONE}\n'
    f'Q2,{RAW[:-1]} Or so it was last year.",1,1,{TWO}\nR1,Not tagged as yet,,,{RAW}\n',
}


@pytest.mark.parametrize("responses", [ANSWERS, None])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_prose_of_a_q_matrix_is_its_wording(save, layout, responses):
    path = save(LAYOUTS[layout])
    for q in (
        path,
        pd.read_csv(path),
        pd.read_csv(path, index_col="id" if layout == "ids" else "item"),
    ):
        bank = read_bank(q, responses, text=None)
        assert (bank.q.items, bank.q.rows, bank.raw_items) == (("Q1", "Q2"), (1, 3), ("R1",))
        assert bank.wording == TEXT
        assert bank.responses.scores.tolist() == ([[1, 0, -1], [0, 1, -1]] if responses else [])
        assert sum("for the items' wording" in note for note in bank.notes) == 1


def test_wording_is_read_only_when_asked_for(save):
    bank = read_bank(save(LAYOUTS["matrix"]), ANSWERS)
    assert (bank.wording, bank.raw_items) == ({}, ())
    assert "Left out column 'text'" in bank.notes[0]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("comment", [f"Ask about item {n} again" for n in range(12)]),
        ("skill description", [f"Can add {n} numbers" for n in range(12)]),
        ("unit", ["Adding small numbers", "Adding large numbers"] * 6),
        ("text", ["The first passage", "The second passage"] * 6),
        ("text", [0, 1] * 6),
    ],
)
def test_remarks_labels_and_attributes_are_no_wording(name, cells):
    q = pd.DataFrame({"item": [f"Q{n}" for n in range(12)], "a": 1, "b": 0, name: cells})
    assert read_bank(q, None, text=None).wording == {}


def test_every_source_of_wording(save, tmp_path):
    series = pd.Series({**TEXT, "R2": np.nan, "R3": " "}, name="text").rename(str.lower)
    frame = series.rename_axis("item").reset_index()
    frame.to_excel(tmp_path / "items.xlsx", index=False)
    sources = [
        series,
        series.astype("string"),
        series.to_dict(),
        series.to_frame("question"),
        frame,
        frame[["text", "item"]].assign(note="Taken from an old paper"),
        save(frame.to_csv(sep=";")),
        tmp_path / "items.xlsx",
    ]
    for text in sources:
        bank = read_bank(Q, ANSWERS, text=text)
        assert list(bank.wording) == ["Q1", "Q2", "r1"] == list(bank.responses.items)
        assert list(bank.wording.values()) == list(TEXT.values())


def test_steps_have_their_items_wording_or_their_own():
    responses = [["Q1", "Q2"], *[[n % 2, n % 3] for n in range(30)]]
    steps = {"Q2 step 1": TEXT["Q2"], "Q2 step 2": TEXT["Q2"]}
    assert read_bank(Q, responses, text={"Q2": TEXT["Q2"]}).wording == steps
    q = "item,step,add,carry,text\nQ1,1,1,0,Add 2 and 3\nQ2,1,1,0,Add the ones\nQ2,2,0,1,Carry it\n"
    for given in (responses, None):
        bank = read_bank(pd.read_csv(io.StringIO(q)), given, text=None)
        assert list(bank.wording) == list(bank.q.items) == ["Q1", *steps]
        assert list(bank.wording.values()) == ["Add 2 and 3", "Add the ones", "Carry it"]


def test_an_expert_item_with_wording_needs_no_answers():
    bank = read_bank(Q, [["Q1", "R1"], [1, 0]], text=TEXT)
    assert bank.responses.scores.tolist() == [[1, -1, 0]]
    with pytest.raises(InputError, match="have no responses"):
        read_bank(Q, [["Q1", "R1"], [1, 0]], text={"Q1": TEXT["Q1"]})
    slip = [["Q1", "Q02"], [1, 0]]
    with pytest.raises(InputError, match=r"'Q2'.*'Q02'"):
        read_bank(Q, slip, text=TEXT)
    assert read_bank(Q, slip, Reading(raw=["Q02"]), text=TEXT).raw_items == ("Q02", "R1")


def test_an_ignored_column_does_not_return_by_its_wording():
    bank = read_bank(Q, [["Q1", "Q2", "R1"], [1, 0, 1]], Reading(ignore=["R1"]), text=TEXT)
    assert bank.raw_items == ()


def test_wording_follows_items_that_are_matched_by_position():
    q = pd.DataFrame({"add": [1, 1], "carry": [0, 1], "text": [TEXT["Q1"], TEXT["Q2"]]})
    assert list(read_bank(q, ANSWERS, text=None).wording) == ["Q1", "Q2"]
    with pytest.raises(InputError, match="Cannot tell which raw items"):
        read_bank(Q, np.eye(3), text=TEXT)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,text\nA7,Add them up\n", r"No name in .*table.csv \('A7'\)"),
        ("item,text\nQ1,Add them\nQ1,Take away\n", r"table.csv, 'Q1' has two wordings"),
        ("item,text\nQ1,Add them\nq1,Take away\n", "'Q1' has two wordings"),
        ("item,text\nQ1,Add them\nQ02,Take away\n", r"'Q02'.*'Q2'"),
        ("item,text\nQ1,Add them\n,Take away\n", "has no item name"),
        ("item,text\nQ1,Add them, then stop\nQ2,Take away\n", "row 2.*Put quotes"),
        ("Q1,Add them all up\nQ2,Take one away\n", "needs a header"),
        ("item,add,carry\nQ1,1,0\n", "which column"),
        ("item,text\n", "no wording"),
    ],
)
def test_bad_wording_is_named(save, text, message):
    with pytest.raises(InputError, match=message):
        read_bank(Q, ANSWERS, text=save(text))


def test_the_example_of_word_problems(tmp_path):
    bank = read_bank(*example_bank(tmp_path, name="word_problems"), text=None)
    folder = Path(__file__).parents[2] / "examples" / "word_problems"
    truth = pd.read_csv(folder / "true_raw_rows.csv", index_col=0)
    assert (bank.q.entries.shape, len(set(bank.wording.values()))) == ((60, 5), 80)
    assert (tuple(truth.index), tuple(truth.columns)) == (bank.raw_items, bank.q.attributes)
    with pytest.raises(InputError, match="word_problems"):
        example_bank(name="words")


@pytest.mark.parametrize(
    "folder", [q.parent for q in sorted(DATA.parent.glob("banks/*/q.csv"))], ids=lambda f: f.name
)
def test_real_banks_are_read_as_pandas_reads_them(folder):
    responses, text = (next(folder.glob(name), None) for name in ("responses.csv*", "items.csv"))
    bank = read_bank(folder / "q.csv", responses, text=text)
    q = pd.read_csv(folder / "q.csv", dtype={"item": str})
    q = pd.crosstab(q["item"], q["skill"]).clip(upper=1) if "skill" in q else q.set_index("item")
    assert bank.q.entries.shape == q.shape
    assert np.array_equal(bank.q.entries, q.loc[list(bank.q.items), list(bank.q.attributes)])
    if text:
        assert bank.wording == pd.read_csv(text, index_col="item")["text"].str.strip().to_dict()
    if responses:
        frame, log = pd.read_csv(responses), bank.responses.log
        if "score" not in frame:
            frame = frame.melt(var_name="item", value_name="score").dropna()
        sums = frame.groupby("item")["score"].agg(["size", "sum"]).loc[list(log.items)]
        assert np.array_equal(np.bincount(log.item), sums["size"])
        assert np.array_equal(np.bincount(log.item, log.score), sums["sum"])
