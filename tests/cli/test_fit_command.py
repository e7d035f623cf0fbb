import io
import json
from pathlib import Path

import pandas as pd

BANK = Path(__file__).resolve().parents[2] / "examples" / "fractions"
Q, RESPONSES = BANK / "q.csv", BANK / "responses.csv"


def test_fit_saves_what_classify_and_anchors_read(command):
    status, out, _ = command("fit", Q, RESPONSES, "--out", "out")
    assert status == 0
    assert "SRMSR" in out
    status, out, _ = command("classify", "out/fit.json", RESPONSES)
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(out)), pd.read_csv("out/people.csv"))
    status, out, _ = command("classify", "out/fit.json", RESPONSES, "--json", "--method", "EAP")
    assert len(json.loads(out)["people"]) == 1000
    for anchors in ("out/fit.json", "out/items.csv"):
        status, out, _ = command("fit", Q, RESPONSES, "--anchors", anchors, "--json")
        assert all(item["anchored"] for item in json.loads(out)["items"])
    status, _, error = command("fit", Q, RESPONSES, "--anchors", "out/fit.json", "--out", "out")
    assert status == 2
    assert "is an input" in error
