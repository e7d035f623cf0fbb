"""Public data sets with reference values, kept beside the repository and never in it."""

import json
from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public data sets are not here")


def reference(name):
    return json.loads((DATA / name / "reference.json").read_text(encoding="utf-8"))
