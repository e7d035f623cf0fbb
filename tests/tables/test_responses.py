import numpy as np
import pandas as pd
import pytest

from fca_q.errors import InputError
from fca_q.tables import Reading, read_responses

SCORES = [[1, 0, -1], [0, 1, 1]]
LOG = "user_id,item_id,score\nann,Q1,1\nann,Q2,0\nbo,Q1,0\nbo,Q2,1\nbo,Q3,1\n"
LETTERS = "id,Q1,Q2,Q3\nann,A,c,\nbo,D,b,C\n"
FORMS = {
    "clean": ("Q1,Q2,Q3\n1,0,\n0,1,1\n", {}),
    "ID": ("Student ID,Q1,Q2,Q3\n0,1,0,\n1,0,1,1\n", {}),
    "unheard-of ID": ("Matrikel,Q1,Q2,Q3\n2041,1,0,\n2042,0,1,1\n", {}),
    "named ID": ("Q1,Q2,Q3,k\n1,0,,0\n0,1,1,1\n", {"id_column": "k"}),
    "R": ('"","Q1","Q2","Q3"\n"1",1,0,NA\n"2",0,1,1\n', {}),
    "background": ("id,gender,Q1,Q2,Q3,town,Total\na,0,1,0,,Bath,1\nb,1,0,1,1,York,2\n", {}),
    "ignored": ("Q1,Q2,Q3,wt\n1,0,,0.5\n0,1,1,2\n", {"ignore": "WT"}),
    "codes": ("Q1;Q2;Q3\n1,00;0;9,0\n0;1;1\n", {"missing": [9]}),
    "sideways": ("item,ann,bo\nQ1,1,0\nQ2,0,1\nQ3,,1\n", {}),
    "log": (LOG, {}),
    "log by skill": (LOG + "bo,q3,1\nbo,Q3,\n", {}),
    "log, named": (LOG.replace("user_id,item_id", "u,i"), {"log_columns": ["u", "i", "score"]}),
    "key as text": (LETTERS, {"key": "ABC"}),
    "key by name": (LETTERS, {"key": {"Q3": "C", "Q2": "B|A", "Q1": "A"}}),
    "keyed log": (
        "person,item,answer\nann,Q1,A\nann,Q2,C\nbo,Q1,D\nbo,Q2,B\nbo,Q3,C\n",
        {"key": {"Q1": "A", "Q2": "B", "Q3": "C"}},
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_result(save, form):
    text, options = FORMS[form]
    found = read_responses(save(text), Reading(**options))
    assert found.items == ("Q1", "Q2", "Q3")
    assert found.scores.tolist() == SCORES
    assert found.scores.dtype == np.int8


@pytest.mark.parametrize("key", ["item,key\nQ1,A\nQ2,B\nQ3,C\n", "Q1,Q2,Q3\nA,B,C\n", "ABC\n"])
def test_key_in_a_file(save, key):
    reading = Reading(key=save(key, "key.csv"))
    assert read_responses(save(LETTERS), reading).scores.tolist() == SCORES


@pytest.mark.parametrize(
    "text", ["1 0 NA\n0 1 1\n", "Test 1\n1,0,\n0,1,1\n", "ann 1 0 .\nbo 0 1 1"]
)
def test_no_header_loses_nobody(save, text):
    found = read_responses(save(text))
    assert found.scores.tolist() == SCORES
    assert not found.named


def test_tables_in_memory():
    values = np.array([[1, 0, np.nan], [0, 1, 1]])
    frame = pd.DataFrame(values, columns=["Q1", "Q2", "Q3"])
    for source in (
        values,
        np.asfortranarray(values),
        np.ma.masked_equal(SCORES, -1),
        [[1, 0, None], [0, 1, 1]],
        frame,
        frame.astype("Int64"),
        frame.astype("boolean"),
        frame.astype(object),
        frame.astype("category"),
        frame.astype({"Q2": int}).assign(id=["a", "b"]),
    ):
        scores = read_responses(source).scores
        assert scores.tolist() == SCORES
        assert scores.flags.c_contiguous
    assert list(read_responses(frame.set_axis(["ann", "bo"])).people) == ["ann", "bo"]


def test_many_blocks_agree_with_one_conversion():
    values = np.random.default_rng(0).choice([0, 1, np.nan], (40_000, 60))
    frame = pd.DataFrame(values).add_prefix("Q").astype({"Q7": "Int8"})
    for source in (values, frame):
        assert (read_responses(source).scores == np.nan_to_num(values, nan=-1)).all()


@pytest.mark.parametrize(
    ("rule", "scores"), [("first", [1, 0]), ("last", [0, 1]), ("best", [1, 1]), ("worst", [0, 0])]
)
def test_rules_for_repeats(save, rule, scores):
    found = read_responses(save(LOG + "ann,Q1,0\nann,Q2,1\n"), Reading(repeats=rule))
    assert found.scores.tolist() == [[*scores, -1], SCORES[1]]


def test_people_who_come_back_after_a_long_run_of_new_ones(save):
    rows = [f"person{p},Q{item},{(p + item) % 2}" for item in (0, 1) for p in range(17_000)]
    found = read_responses(save("\n".join(["user,item,score", *rows])))
    assert found.scores.tolist() == [[0, 1], [1, 0]] * 8_500


def test_other_columns_are_never_silently_items(save):
    path = save("Q1,Q2,Q3,sex,bus\n1,0,1,0,1\n")
    left_out, odd = read_responses(path).notes
    assert "'sex'" in left_out
    assert "--ignore bus" in odd
    assert "sex" in read_responses(path, Reading(raw="sex")).items


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Q1,Q2\n", {}, "no answers"),
        ("Q1,Q2\n1,0\n\n0,9\n", {}, r"row 4, column 'Q2': '9'.*missing=\['9'\].*--missing 9"),
        ("Q1,Q2\n0,0\n1,1\n2,1\n", {}, "row 4, column 'Q1': '2'"),
        ("Q1,Q2\n0.5,1\n1,1\n", {}, "'0.5'"),
        ("1,0,9,1\n1,0,1,1\n", {}, "row 1, column 3: '9'"),
        ("Q1,Q1\n1,0\n", {}, "Duplicate item names"),
        ("id,Q1\nann,0\nann,1\n", {}, "Duplicate IDs.*'ann'.*--ignore id"),
        ("Q1,Q2\n1,0\n1,0,1\n", {}, "column 3 has entries but no name"),
        ("1,,0\n0,,1\n", {}, "column 2 is empty"),
        ("gender,Q1\n1,0\n", {"ignore": "gendre"}, "nearest: 'gender'"),
        (LETTERS, {}, "--key"),
        (LETTERS, {"key": "AB"}, "2 answers"),
        (LETTERS + "cy,9,A,A\n", {"key": "ABC"}, "--missing 9"),
        (LOG + "ann,Q1,0\n", {}, "'ann' has both 0 and 1 for 'Q1'.*--repeats"),
        (LOG.replace("score", "pts"), {}, "--log-columns"),
    ],
)
def test_bad_input_names_the_cause(save, text, options, message):
    with pytest.raises(InputError, match=message):
        read_responses(save(text), Reading(**options))


@pytest.mark.parametrize("source", [[], [1, 0], [[1, 0], [1]], None, np.array([[0, 257]])])
def test_bad_tables_in_memory(source):
    with pytest.raises(InputError, match="the responses"):
        read_responses(source)
