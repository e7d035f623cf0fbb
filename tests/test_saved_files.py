"""Every format opens whole as release 0.1.0 wrote it. Never edit the (simulated) samples."""

import json
import shutil
from pathlib import Path

import pytest

import fca_q
from fca_q import InputError
from fca_q.simulation.studies import records

SAMPLES = Path(__file__).parent / "saved_by_0.1.0"
LOADERS = {
    "fit.json": fca_q.load_fit,
    "irt_fit.json": fca_q.irt.load,
    "calibration.json": fca_q.Calibration.load,
}


def saved(name):
    return json.loads((SAMPLES / name).read_bytes())


def assert_holds(found, old):
    """`found` has all that `old` has, to rounding; it may have gained keys."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert_holds(found[key], value)
    elif isinstance(old, list):
        for mine, theirs in zip(found, old, strict=True):
            assert_holds(mine, theirs)
    else:
        assert found == (pytest.approx(old) if isinstance(old, float) else old)


@pytest.mark.parametrize("name", ["fit.json", "irt_fit.json"])
def test_a_fit(name):
    assert_holds(LOADERS[name](SAMPLES / name).to_dict(), saved(name))


def test_a_calibration(tmp_path):
    loop, old = fca_q.Calibration.load(SAMPLES / "calibration.json"), saved("calibration.json")
    new = json.loads(loop.save(tmp_path / "again.json").read_bytes())
    answers, _ = old.pop("answers"), old.pop("version")
    assert_holds(new, old)
    marks = ["".join("01"[int(word) > 0] for word in line.split()) for line in new["answers"]]
    assert marks == answers
    assert [step.item for step in loop] == ["i7"]


def test_a_neural_fit():
    pytest.importorskip("torch")
    arrays = pytest.importorskip("safetensors.numpy").load_file(SAMPLES / "neural.safetensors")
    fit, old = fca_q.neural.load(SAMPLES / "neural.safetensors"), json.loads(bytes(arrays["about"]))
    assert_holds(
        {"format": "fca-q neural", "version": 1, "named": fit.q.named, **fit.to_dict()}, old
    )
    for name, weights in fit.network.state_dict().items():
        assert (weights.numpy() == arrays[f"network.{name}"]).all()
    assert fit.diagnose([["i0", "i1"], [1, 0]]).shape == (1, 2)


@pytest.mark.parametrize("extension", ["json", "cxt", "csv"])
def test_a_context(extension):
    context = fca_q.tables.read_context(SAMPLES / f"context.{extension}")
    assert context.objects == ("1.10", "分数", "none")
    assert context.attributes == ("add", "carry", "unused")
    assert context.entries.tolist() == [[1, 0, 0], [1, 1, 0], [0, 0, 0]]


def test_a_context_without_names():
    entries = fca_q.tables.read_context(SAMPLES / "context.fimi").entries
    assert entries.tolist() == [[1, 0], [0, 1]] * 3 + [[1, 1]] * 2


def test_a_study(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "__version__", "0.1.0")  # a study resumes under one version only
    folder = shutil.copytree(SAMPLES / "study", tmp_path / "study")
    fixed = {"items": 8, "attributes": 2, "people": 60}
    design = {"task": "validation", "methods": ["chiu"], "replications": 1, "fixed": fixed}
    result = fca_q.study(design, folder, workers=1)
    assert result.resumed == 1
    old = saved(next((SAMPLES / "study" / "replications").iterdir()))["methods"]["chiu"]
    assert_holds(result.table.iloc[0].to_dict(), old)


@pytest.mark.parametrize("name", LOADERS)
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:50], "not valid JSON"),
        (lambda text: text.replace('"fca-q ', '"other '), "its format is 'other"),
        (lambda text: text.replace('"version": 1', '"version": 99'), "version 99"),
        (lambda text: text.replace('"items"', '"lost"'), r"is damaged \('items' is missing"),
    ],
)
def test_every_loader_names_the_same_faults(tmp_path, name, spoil, message):
    (tmp_path / name).write_text(spoil((SAMPLES / name).read_text("utf-8")), "utf-8")
    with pytest.raises(InputError, match=message):
        LOADERS[name](tmp_path / name)
