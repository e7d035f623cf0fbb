import io
import json
from pathlib import Path

import pandas as pd
import pytest
from irt_reference import parameters

from fca_q import irt


@pytest.fixture
def scores(tmp_path):
    found = irt.simulate(parameters("gpcm", 4), 500, "gpcm", seed=0) + 1
    found.rename(index="p{}".format).to_csv(tmp_path / "scores.csv")
    return found


def test_irt_saves_a_fit_that_scores_people(command, scores):
    status, out, _ = command("irt", "scores.csv", "--model", "all", "--se", "--out", "out")
    assert status == 0
    assert "BIC prefers" in out
    assert "S-X2" in out
    assert {"b1", "b1_se", "fit_p"} <= set(pd.read_csv("out/items.csv"))
    assert len(pd.read_csv("out/models.csv")) == 5
    assert len(list(Path("out").glob("*.svg"))) == 3
    status, out, _ = command("irt", "scores.csv", "--fit", "out/fit.json")
    people = pd.read_csv(io.StringIO(out))
    pd.testing.assert_frame_equal(people, pd.read_csv("out/people.csv"))
    assert people["person"][:2].tolist() == ["p0", "p1"]


def test_json_is_the_fit(command, scores):
    _, out, _ = command("irt", "scores.csv", "--model", "gpcm", "--json")
    assert json.loads(out)["loglik"] == pytest.approx(irt.fit(scores, "gpcm").loglik)


def test_bad_requests_exit_with_a_message(command, scores):
    scores.to_csv("people.csv")
    for arguments, message in [
        (("scores.csv", "--model", "3pl"), "no IRT model"),
        (("people.csv", "--out", "."), "is an input"),
        (("scores.csv", "--fit", "fit.json", "--se"), "leave out"),
    ]:
        status, _, error = command("irt", *arguments)
        assert status == 2
        assert message in error
