import numpy as np
import pandas as pd
import pytest

from fca_q.errors import InputError, LimitError
from fca_q.render.neural_plots import map_plot, profile_plot


def diagnoses(people, skills):
    levels = np.random.default_rng(0).random((people, skills))
    return pd.DataFrame(levels, list(map(str, range(people))), [f"s{k}" for k in range(skills)])


@pytest.mark.parametrize(("skills", "panels"), [(1, 1), (5, 1), (121, 4)])
def test_a_profile_shows_each_skill_at_its_level_in_order_of_standing(skills, panels):
    table = diagnoses(50, skills)
    plot = profile_plot(table, 7)
    names = [label.get_text() for axes in plot.axes for label in axes.get_yticklabels()]
    dots = np.concatenate([axes.collections[-1].get_offsets()[:, 0] for axes in plot.axes])
    assert (len(plot.axes), sorted(names)) == (panels, sorted(table.columns))
    assert np.array_equal(dots, table.loc["7", names])
    assert table.rank().loc["7", names].is_monotonic_decreasing


def test_names_stay_text():
    table = diagnoses(3, 2).set_axis(["$a$ <b>", "c"], axis=1)
    assert b"$a$ &lt;b&gt;" in profile_plot(table, "1").pipe("svg")


def test_learners_with_no_answers_are_not_plotted():
    table = diagnoses(9, 3)
    table.attrs["unanswered"] = ["4"]
    assert "among 8" in profile_plot(table, "3").get_suptitle()
    assert "1 more" in map_plot(table, range(9)).axes[0].get_title()
    with pytest.raises(InputError, match="no diagnosis"):
        profile_plot(table, "4")


def test_the_map_keeps_distances_and_matches_scores_by_id():
    table = diagnoses(20, 2)
    dots = map_plot(table, pd.Series(np.arange(20.0))[::-1]).axes[0].collections[0]
    assert dots.get_array().tolist() == list(range(20))
    found, expected = (np.diff(xy, axis=0) for xy in (dots.get_offsets(), table.to_numpy()))
    assert np.allclose(np.hypot(*found.T), np.hypot(*expected.T))


def test_a_large_map_is_a_small_file():
    table = diagnoses(100_000, 3)
    assert len(map_plot(table, table.s0).pipe("svg")) < 400_000


@pytest.mark.parametrize("people", [4, 6000])
def test_one_skill_and_equal_learners_are_mapped(people):
    plot = map_plot(diagnoses(people, 1) * 0, np.ones(people))
    assert b"Component 1 (0% of the variance)" in plot.pipe("svg")


def test_bad_input():
    table = diagnoses(5, 2)
    for job, words in (
        (lambda: profile_plot(table, "zed"), "no learner called 'zed'"),
        (lambda: profile_plot(table.assign(name="a"), "1"), "diagnose"),
        (lambda: map_plot(table, [1, 2]), "each of the 5"),
        (lambda: map_plot(table, list("abcde")), "numbers"),
        (lambda: map_plot(table, pd.Series({"zed": 1})), "at least two"),
    ):
        with pytest.raises(InputError, match=words):
            job()
    with pytest.raises(LimitError):
        profile_plot(diagnoses(2, 401), "1")
