"""Whole scores, and the guard that keeps codes, slips and other columns from becoming scores."""

import numpy as np
import pandas as pd
import pytest

from fca_q.errors import InputError, LimitError
from fca_q.tables import MAX_SCORE, Reading, read_bank, read_responses, read_scores, read_steps

Q = [["item", "a"], ["I1", 1], ["I2", 1]]
READERS = [read_scores, read_steps, lambda source, reading=None: read_bank(Q, source, reading)]


def scores(top, people=400, items=6, lowest=0):
    values = np.random.default_rng(top).integers(lowest, top + 1, (people, items))
    return pd.DataFrame(values, columns=[f"I{at + 1}" for at in range(items)])


def as_log(frame):
    return frame.rename_axis("person").reset_index().melt("person", None, "item", "score")


@pytest.mark.parametrize("lowest", [0, 1])
def test_every_form_gives_the_scores_as_written(save, lowest):
    frame = scores(4, lowest=lowest).astype("Int64")
    frame.iloc[::7, 2] = None
    expected = frame.fillna(-1).to_numpy(int)
    sideways = frame.add_prefix("p", axis=0).T.rename_axis("item")
    for source in (
        frame,
        frame.astype(float),
        frame.astype(object),
        frame.to_numpy(float, na_value=np.nan),
        np.ma.masked_equal(expected, -1),
        as_log(frame),
        sideways,
        save(frame.to_csv(), "a.csv"),
        save(frame.astype(float).to_csv(sep=";", decimal=",", index=False), "b.csv"),
        save(frame.to_csv(header=False, index=False), "c.csv"),
        save(as_log(frame).to_csv(index=False), "d.csv"),
        save(sideways.to_csv(), "e.csv"),
    ):
        assert np.array_equal(read_scores(source).scores, expected)


@pytest.mark.parametrize("first", ["2,3,1,4", "3,1,2,3", "4,NA,2,3", "2,,,4", "4,3,2,0"])
def test_a_first_person_is_not_a_header(save, first):
    body = scores(4, items=4).to_csv(header=False, index=False)
    assert len(read_scores(save(f"{first}\n{body}")).scores) == 401


def test_a_header_that_could_be_a_person_is_noted(save):
    body = scores(4, items=4).to_csv(header=False, index=False)
    assert "add a header" in read_scores(save(f"1,2,3,4\n{body}")).notes[0]


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize("top", [1, 4])
@pytest.mark.parametrize("code", [9, 99, 8, -9])
@pytest.mark.parametrize("cells", [np.s_[5, 1], np.s_[5::4, 3], np.s_[5::4, :], np.s_[:, 3]])
def test_a_missing_code_is_never_a_score(read, top, code, cells):
    frame = scores(top)
    frame.iloc[cells] = code
    with pytest.raises(InputError, match=rf"row [16], column 'I\d': '{code}'.*--missing {code}"):
        read(frame)
    found = read(frame, Reading(missing=code))
    assert getattr(found, "responses", found).scores.max() <= top


@pytest.mark.parametrize(("top", "codes"), [(7, [9]), (5, [7, 8, 9]), (6, [8, 9]), (1, [8, 9])])
def test_codes_close_to_the_scale(top, codes):
    frame = scores(top, lowest=top > 1)
    for at, code in enumerate(codes):
        frame.iloc[at::10] = code
    with pytest.raises(InputError, match=f"--missing {codes[0]}"):
        read_scores(frame)


def test_strays_are_found_where_they_stand_in_the_file(save):
    frame = scores(1).add_prefix("p", axis=0)
    frame.iloc[5, 1] = 9
    with pytest.raises(InputError, match=r"row 407, column 'score' \(item 'I2'\): '9'"):
        read_scores(save(as_log(frame).to_csv(index=False)))
    with pytest.raises(InputError, match="row 3, column 'p5': '9'"):
        read_scores(save(frame.T.rename_axis("item").to_csv()))


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize("cells", [np.s_[5, 1], np.s_[5:7, 1], np.s_[5, 1:]])
def test_a_rare_2_must_be_declared(read, cells):
    frame = scores(1)
    frame.iloc[cells] = 2
    with pytest.raises(InputError, match=r"row 6, column 'I2': '2'.*--missing 2.*--max-score I2=2"):
        read(frame)
    found = read(frame, Reading(max_score=2))
    found = getattr(found, "responses", found)
    assert found.scores[5, [name[:2] == "I2" for name in found.items]].sum() == 2


def test_thin_and_unused_categories_pass():
    frame = scores(4)
    frame["I1"] = frame["I1"].replace({2: 1, 4: 3})
    frame["I2"] = frame["I2"].clip(1).replace(3, 2)
    frame["I3"], frame["I4"] = frame["I3"].clip(0, 3), frame["I4"].clip(0, 1)
    frame.iloc[0, 2:4] = [4, 2]
    for source in (frame, frame[["I1"]], frame[["I2"]], scores(10, people=40), scores(MAX_SCORE)):
        assert np.array_equal(read_scores(source).scores, source)


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize("name", ["SES", "age_2024", "class2", "Lernjahre", "pretest"])
@pytest.mark.parametrize("top", [1, 3])
def test_numbers_about_people_are_not_items(read, name, top):
    frame = scores(top).assign(**{name: scores(3)["I1"].to_numpy()[::-1]})
    with pytest.raises(InputError, match=f"--ignore {name}"):
        read(frame)
    found = read(frame, Reading(raw=name))
    assert name in getattr(found, "responses", found).items[-1]


@pytest.mark.parametrize("read", READERS)
def test_a_total_is_not_an_item(read):
    frame = scores(1)
    with pytest.raises(InputError, match="total of the other"):
        read(frame.assign(T1=frame.sum(axis=1)))
    assert "'Total'" in read(frame.assign(Total=frame.sum(axis=1))).notes[0]


def test_choices_are_not_steps():
    frame = scores(4, lowest=1)
    with pytest.raises(InputError, match=r"--key.*--max-score 4"):
        read_bank(Q, frame)
    with pytest.raises(InputError, match=r"'I3'.*--key"):
        read_bank(Q, scores(1).assign(I3=frame["I3"]))
    with pytest.raises(InputError, match="--key"):
        read_bank(Q, pd.concat([frame, 0 * frame[:1]], ignore_index=True))
    assert not read_bank(Q, frame, Reading(key="123412")).responses.steps
    by_steps = [["item", "step", "a"], *(["I1", step, 1] for step in (1, 2, 3))]
    for bank in (read_bank(Q, frame, Reading(max_score=4)), read_bank(by_steps, frame)):
        assert np.array_equal(bank.responses.scores, read_steps(frame - 1).scores)
        assert "start at 1" in bank.notes[0]


def test_max_score_is_a_limit_too():
    with pytest.raises(InputError, match="--missing 9"):
        read_scores(scores(10).assign(I3=[0, 1, 1, 9] * 100), Reading(max_score=10))
    with pytest.raises(InputError, match="'4' is above the highest score, 3"):
        read_scores(scores(4), Reading(max_score=["I2=3"]))
    with pytest.raises(InputError, match="no column 'I22'"):
        read_scores(scores(4), Reading(max_score={"I22": 4}))
    with pytest.raises(LimitError, match=str(MAX_SCORE)):
        Reading(max_score=MAX_SCORE + 1)


@pytest.mark.parametrize("given", [0, 2.5, "x", ["2", "I1=3"], {"I1": -1}, True])
def test_bad_max_score(given):
    with pytest.raises(InputError, match="--max-score"):
        Reading(max_score=given)


def test_right_or_wrong_reading_refuses_partial_credit():
    for source in (scores(2), read_scores(scores(2))):
        with pytest.raises(InputError, match=r"not a score of 0 or 1.*partial credit"):
            read_responses(source)
