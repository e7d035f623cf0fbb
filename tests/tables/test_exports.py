"""Exports of quiz platforms, written here in the form in which they are downloaded."""

import pandas as pd
import pytest

from fca_q.errors import InputError
from fca_q.tables import Reading, read_bank, read_responses, read_scores, read_steps

MOODLE = """\
Surname,First name,Email address,State,Grade/8.50,Q. 1 /1.00,Q. 2 /2.50,Q. 3 /5.00
Lee,Ann,ann@example.org,Finished,8.50,1.00,2.50,5.00
Roy,Bo,bo@example.org,Finished,2.50,-,2.50,0.00
Fox,Cy,cy@example.org,Finished,1.00,1.00,-0.50,Not yet graded
Overall average,,,,4.00,0.67,1.50,2.50
"""
GERMAN = """\
Nachname;Vorname;E-Mail-Adresse;Status;Bewertung/4,00;F 1 /1,00;F 2 /2,00;F 3 /1,00
Lee;Ann;ann@example.org;Beendet;4,00;1,00;2,00;1,00
Roy;Bo;bo@example.org;Beendet;2,00;-;2,00;0,00
Fox;Cy;cy@example.org;Beendet;1,00;1,00;0,00;-
Gesamtdurchschnitt;;;;2,33;0,67;1,33;0,50
"""
CANVAS = """\
name,id,sis_id,submitted,attempt,500: Read this,0.0,501: Add,1.0,"502: Carry,
twice",2.0,503: Halve,1.0,n correct,n incorrect,score
Ann,11,A1,2025-01-02 09:00:00 UTC,1,,0.0,1,1.0,7,2.0,B,1.0,3,0,4.0
Bo,12,A2,2025-01-02 09:00:00 UTC,1,,0.0,,,7,2.0,A,0.0,1,1,2.0
Cy,13,A3,2025-01-02 09:00:00 UTC,1,,0.0,1,1.0,0,0.0,,,1,1,1.0
"""
GOOGLE = """\
Timestamp,Username,Total score,Name,Name [Score],Name [Feedback],Add,Add [Score],Add [Feedback],\
Carry,Carry [Score],Carry [Feedback],Halve,Halve [Score],Halve [Feedback]
2025/01/02 9:00:00 AM,ann@example.org,5.00 / 5,Ann,-- / 0,,1,1.00 / 1,,7,3.00 / 3,,B,1.00 / 1,
2025/01/02 9:00:01 AM,bo@example.org,3.00 / 5,Bo,-- / 0,,,-- / 1,,7,3.00 / 3,,A,0.00 / 1,No
2025/01/02 9:00:02 AM,cy@example.org,1.00 / 5,Cy,-- / 0,,1,1.00 / 1,,0,0.00 / 3,,,-- / 1,
"""
ZIPGRADE = """\
QuizName,ZipGradeID,Stu1,Key1,EarnedPt1,PossPt1,Stu2,Key2,EarnedPt2,PossPt2,\
Stu3,Key3,EarnedPt3,PossPt3,Stu4,Key4,EarnedPt4,PossPt4
Quiz,11,A,A,1,1,B,B,2,2,C,C,1,1,,,0,0
Quiz,12,,A,,1,B,B,2,2,A,C,0,1,,,0,0
Quiz,13,A,A,1,1,C,B,0,2,,C,,1,,,0,0
"""
STANDARD = """\
Quiz Name,Class,ZipGrade Id,External Id,Num Questions,Num Correct,Key Version,Q1,Q2,Q3
Quiz,7a,0,,3,3,A,1,1,1
Quiz,7a,0,,3,1,A,,1,0
Quiz,7a,13,,3,1,A,1,0,
"""
ALL = [MOODLE, GERMAN, CANVAS, GOOGLE, ZIPGRADE, STANDARD]
SCORES = [[1, 1, 1], [-1, 1, 0], [1, 0, -1]]
AGAIN = "Ann,11,A1,2025-01-01 09:00:00 UTC,0,,0.0,2,0.0,7,2.0,A,0.0,1,2,2.0\n"


def q_of(*items):
    return [["item", "add"], *([item, 1] for item in items)]


@pytest.mark.parametrize("text", ALL, ids=range(len(ALL)))
def test_an_export_is_read_as_downloaded(save, text):
    path = save(text)
    for source in (path, pd.read_csv(path, sep=";" if text is GERMAN else ",")):
        assert read_responses(source).scores.tolist() == SCORES
        bank = read_bank(q_of("Q1", "Q2"), source)
        assert (bank.responses.scores.tolist(), bank.raw_items) == (SCORES, ("Q3",))
        assert any("as an export of" in note for note in bank.notes)


@pytest.mark.parametrize(
    ("text", "item", "person"),
    [
        (MOODLE, "Q. 3 /5.00", "ann@example.org"),
        (MOODLE, "Q. 3", "ann@example.org"),
        (GERMAN, "F3", "ann@example.org"),
        (CANVAS, "503: Halve", "11"),
        (CANVAS, "Halve", "11"),
        (GOOGLE, "Halve", "ann@example.org"),
        (GOOGLE, "Halve [Score]", "ann@example.org"),
        (ZIPGRADE, "Points3", "11"),
    ],
    ids=range(8),
)
def test_the_q_matrix_names_items_in_any_form(save, text, item, person):
    found = read_bank(q_of(item), save(text)).responses
    assert (found.scores[:, 0].tolist(), found.people[0]) == ([1, 0, -1], person)


def test_options_name_an_exports_columns(save):
    reading = Reading(ignore=["State", "Q. 2 /2.50"], missing="-", id_column="First name")
    found = read_responses(save(MOODLE), reading)
    assert (found.items, found.people) == (("Q. 1 /1.00", "Q. 3 /5.00"), ["Ann", "Bo", "Cy"])


@pytest.mark.parametrize(("rule", "score"), [("first", 0), ("last", 1), ("best", 1), ("worst", 0)])
def test_several_attempts(save, rule, score):
    path = save(CANVAS + AGAIN)
    with pytest.raises(InputError, match=r"'11' has several attempts.*--repeats"):
        read_responses(path)
    found = read_responses(path, Reading(repeats=rule))
    assert found.scores[found.people.index("11")].tolist() == [score, 1, score]
    assert found.n_people == 3


def test_parts_of_a_mark_are_steps_in_every_batch(save):
    thirds = save(MOODLE.replace("2.50,-,", "2.50,0.33,"), "thirds.csv")
    assert read_scores(thirds).scores[:, 0].tolist() == [3, 1, 3]
    known = read_steps(thirds).steps
    assert read_steps(save(MOODLE), known=known).scores[0].tolist() == [1] * 5
    with pytest.raises(InputError, match=r"row 3, column 'Q. 1 /1.00'.*not full marks"):
        read_steps(thirds, known=read_steps(save(MOODLE)).steps)


def test_a_stray_cell_is_an_error(save):
    with pytest.raises(InputError, match=r"row 3, column 'Q. 1 /1.00': 'oops'"):
        read_responses(save(MOODLE.replace(",-,", ",oops,")))


def test_averages_are_left_out_wherever_their_label_is(save):
    frame = pd.read_csv(save(MOODLE))
    for source in (frame.iloc[:, 1:], frame[[*frame.columns[1:], "Surname"]]):
        assert read_responses(source).scores.tolist() == SCORES
