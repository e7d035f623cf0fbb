import numpy as np
import pandas as pd
import pytest

import fca_q
from fca_q import irt
from fca_q.errors import InputError
from fca_q.tables import Reading, read_answers, read_bank, read_q, read_responses

Q = [["item", "add"], ["Item1", 1], ["Item2", 1]]


def bank_with(*names):
    header = ["Item1", "Item2", "R1", "R2", *names]
    return read_bank(Q, [header, [1] * len(header), [0] * len(header)])


@pytest.mark.parametrize("name", ["is_female", "Sex (1 = girl)", "studentGender", "Class"])
def test_a_column_known_to_describe_people_is_left_out(name):
    bank = bank_with(name)
    assert bank.raw_items == ("R1", "R2")
    assert name in bank.notes[0]


@pytest.mark.parametrize("names", [["bus"], ["lunch2019"], ["class1", "class2"], ["是否住校"]])
def test_any_other_odd_name_is_told(names):
    assert f"--ignore {names[-1]}" in bank_with(*names).notes[0]
    assert not bank_with().notes


@pytest.mark.parametrize("slip", ["Itme2", "Item02"])
def test_an_item_misspelt_in_part_of_a_log_is_not_raw(slip):
    log = [["user", "item", "score"], ["a", "Item1", 1], ["a", "Item2", 0], ["b", slip, 1]]
    with pytest.raises(InputError, match=f"nearest: 'Item2'.*--raw {slip}"):
        read_bank(Q, log)
    assert read_bank(Q, log, Reading(raw=slip)).raw_items == (slip,)
    assert read_bank(Q, [*log, ["a", slip, 1]]).raw_items == (slip,)


@pytest.mark.parametrize(
    "text",
    [
        '"item" "add" "carry"\n"1" "Q1" 1 0\n"2" "Q2" 1 1\n',
        '"item"\t"add"\t"carry"\n"4"\t"Q1"\t"x"\t""\n"7"\t"Q2"\t"x"\t"x"\n',
        '"","skill","Q1","Q2"\n"1","add",1,1\n"2","carry",0,1\n',
    ],
)
def test_row_numbers_before_the_names_of_a_q_matrix(save, text):
    q = read_q(save(text))
    assert (q.items, q.attributes, q.rows) == (("Q1", "Q2"), ("add", "carry"), (1, 3))


def test_row_numbers_before_items_in_rows(save):
    found = read_responses(save(",item,ann,bo\n0,Q1,1,0\n1,Q2,1,1\n"))
    assert (found.items, found.scores.tolist()) == (("Q1", "Q2"), [[1, 1], [0, 1]])


def test_a_list_of_answers_is_matched_as_a_bank_is():
    log = [["user", "item", "score"], ["a", "Item1", 1], ["a", "Item2", 0], ["b", "Itme2", 1]]
    with pytest.raises(InputError, match=r"nearest: 'Item2'.*nobody answered both"):
        read_answers(Q, log)


@pytest.mark.parametrize("family", ["diagnostic", "irt"])
def test_every_fit_matches_new_answers_alike(family):
    names = ["Q1", "Q2", "Q3", "Q4"]
    rng = np.random.default_rng(0)
    scores = pd.DataFrame(rng.random((80, 4)) < rng.random((80, 1)), columns=names).astype(int)
    q = pd.DataFrame({"add": 1}, names)
    score = fca_q.fit(q, scores, "dina").classify if family != "irt" else irt.fit(scores).scores
    assert "taken as unanswered: 'Q4'" in score(scores[names[:3]]).attrs["notes"][0]
    for wrong, message in (
        (scores.rename(columns={"Q4": "R4"}), "no responses to 'Q4'.*does not know 'R4'"),
        (scores.assign(q1=1), "Both 'Q1' and 'q1'"),
        (scores.assign(more=1).to_numpy(), "5 items .* and 4 in the fit"),
    ):
        with pytest.raises(InputError, match=message):
            score(wrong)
