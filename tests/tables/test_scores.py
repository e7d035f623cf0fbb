"""Whole scores, and the guard that keeps codes, slips and other columns from becoming scores."""

import numpy as np
import pandas as pd
import pytest

import fca_q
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
    assert "'T1'" in read(frame.assign(T1=frame.sum(axis=1))).notes[0]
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


def related(top, people=400, items=8):
    """Simulated scores that rise with one ability."""
    rng = np.random.default_rng(top)
    chance = 1 / (1 + np.exp(-1.5 * rng.normal(size=(people, 1))))
    return pd.DataFrame(rng.binomial(top, chance, (people, items))).rename(
        columns=lambda at: f"I{at + 1}"
    )


@pytest.mark.parametrize("worth", [2, 9, [1, 2, 1, 5, 1, 10], [2, 7, 3, 8, 4, 4]])
def test_only_0_or_full_marks_is_right_or_wrong(worth):
    right, top = scores(1), int(np.max(worth))
    for source in (right * worth, as_log(right * worth)):
        assert np.array_equal(read_responses(source).scores, right)
        assert np.array_equal(read_scores(source).scores, right * worth)
        for reading in (None, Reading(max_score=top), Reading(max_score={"I2": top})):
            bank = read_bank(Q, source, reading)
            assert np.array_equal(bank.responses.scores, right)
            assert "full marks" in bank.notes[-1]


def test_full_marks_beside_partial_credit():
    frame = scores(2).assign(I2=3 * scores(1)["I2"])
    assert list(read_steps(frame).steps.of) == ["I1", "I3", "I4", "I5", "I6"]
    by_steps = [["item", "step", "a"], *(["I2", step, 1] for step in (1, 2, 3))]
    assert len(read_bank(by_steps, frame).responses.steps.of["I2"]) == 3
    with pytest.raises(InputError, match="--missing 9"):
        read_steps(scores(1).assign(I2=3 * frame["I2"]))


def test_a_fit_remembers_full_marks(tmp_path):
    right, q = related(1), [["item", "a"], *([f"I{at + 1}", 1] for at in range(8))]
    fca_q.fit(q, 2 * right, model="dina").save(tmp_path / "fit.json")
    fit = fca_q.load_fit(tmp_path / "fit.json")
    assert fit.classify(2 * right[:2]).equals(fit.classify(right[:2]))
    for stray, message in ((1, "not full marks"), (9, "not full marks"), (4, "is above 1")):
        with pytest.raises(InputError, match=message):
            fit.classify((2 * right[:20]).assign(I3=stray))


def test_a_calibration_remembers_full_marks(tmp_path):
    right = related(1)
    fca_q.Calibration(Q, 3 * right[:300]).save(tmp_path / "loop.json")
    loop = fca_q.Calibration.load(tmp_path / "loop.json")
    loop.add_responses(3 * right[300:])
    with pytest.raises(InputError, match="not full marks"):
        loop.add_responses(2 * right[:9])


@pytest.mark.parametrize(("wrong", "right"), [("Incorrect", "Correct"), ("WRONG", "right"), "✗✓"])
def test_words_are_scores(save, wrong, right):
    words = scores(1).replace({0: wrong, 1: right})
    for source in (words, as_log(words), save(words.to_csv(index=False))):
        assert np.array_equal(read_responses(source).scores, scores(1))


@pytest.mark.parametrize("credit", [0.5, 50, "1/2", "Partially correct"])
def test_credit_is_never_called_a_missing_code(credit):
    frame = scores(1).astype(object)
    frame.iloc[::3, 1] = credit
    with pytest.raises(InputError, match="rescale") as raised:
        read_bank(Q, frame)
    assert "--missing" not in str(raised.value)


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize("top", [1, 2])
def test_a_code_that_fills_booklets(read, top):
    frame = scores(top)
    frame.iloc[::2, :2] = frame.iloc[1::2, 4:] = top + 1
    for source in (frame, as_log(frame)):
        with pytest.raises(InputError, match=rf"fills booklets.*--missing {top + 1}"):
            read(source)
    assert read(frame, Reading(max_score=top + 1))


@pytest.mark.parametrize("top", [1, 2])
@pytest.mark.parametrize("people", [400, 20_000])
def test_a_code_that_is_unrelated_to_the_rest(top, people):
    frame = related(top, people)
    coded = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.15, top + 1)
    with pytest.raises(InputError, match=rf"unrelated.*--missing {top + 1}.*--max-score"):
        read_bank(Q, coded)
    assert len(read_steps(related(top + 1, people)).steps.of) == 8


@pytest.mark.parametrize("worth", [0.5, 2.5, 100])
def test_full_marks_need_not_be_a_score(worth):
    found = read_responses(scores(1) * worth)
    assert np.array_equal(found.scores, scores(1))
    assert "full marks" in found.notes[0]


def test_right_beside_left_is_no_score():
    frame = scores(1).assign(hand=["right", "right", "right", "left"] * 100)
    assert read_bank(Q, frame).raw_items == ("I3", "I4", "I5", "I6")
