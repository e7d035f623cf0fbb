"""`fca-q panel`"""

from pathlib import Path

import pandas as pd

from fca_q import check

Q = Path(__file__).parents[2] / "examples" / "word_problems" / "q.csv"


def test_it_asks_about_the_first_items_of_the_same_check(command):
    status, out, _ = command("panel", Q, "--out", "a.xlsx", "--count", 4, "--blind", "--error", 0.2)
    assert (status, "4 of 20" in out) == (0, True)
    items = pd.read_excel("a.xlsx", "Items", engine="calamine")
    assert tuple(items["Item"]) == check(Q, error=0.2).ask_next[:4]
    assert "Suggested" not in items


def test_a_users_file_is_kept_unless_forced(command):
    Path("a.xlsx").write_text("mine")
    status, _, error = command("panel", "absent.csv", "--out", "a.xlsx")
    assert (status, "--force" in error, Path("a.xlsx").read_text()) == (2, True, "mine")
    assert command("panel", Q, "--out", "a.xlsx", "--force")[0] == 0
