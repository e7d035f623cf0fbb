import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fca_q
from fca_q.cli import main
from fca_q.progress import listening
from fca_q.simulation.studies.design import read_design
from fca_q.simulation.studies.results import StudyResult

TOML = """
task = "validation"
methods = ["gamma", "delta"]
replications = 3
[fixed]
items = 9
attributes = 3
[grid]
people = [60, 90]
"""
DESIGN = {
    "task": "validation",
    "methods": ["gamma", "delta"],
    "replications": 3,
    "fixed": {"items": 9, "attributes": 3},
    "grid": {"people": [60, 90]},
}


@pytest.fixture(autouse=True)
def plots_only_by_the_command(request, monkeypatch):
    if "command" not in request.node.name:
        monkeypatch.setattr(StudyResult, "save", lambda *_, overwrite: [])


def run(out, workers=1, **changes):
    return fca_q.study(DESIGN | changes, out, workers=workers)


def assert_same(one, other):
    one, other = (
        r.table.drop(columns="seconds").set_index(["people", "replication", "method"])
        for r in (one, other)
    )
    assert (one["error"] == "").all()
    pd.testing.assert_frame_equal(one, other.loc[one.index], check_exact=True)


def test_every_method_sees_the_bank_of_the_rows_seed(tmp_path):
    table = run(tmp_path).table
    assert len(table) == 12
    assert table["seed"].nunique() == 6
    for row in table.tail(4).itertuples():
        bank = fca_q.simulate(people=row.people, seed=row.seed, **DESIGN["fixed"])
        found = fca_q.validate(bank.q, bank.responses, row.method).q
        assert row.rows_right == (found == bank.true_q).all(axis=1).mean()


def test_standard_errors_count_the_spread_within_conditions(tmp_path):
    result = run(tmp_path)
    values = result.table.query("method == 'delta'")["entries_right"].to_numpy().reshape(3, 2)
    errors = values.std(axis=0, ddof=1) / 3**0.5
    assert errors.any()
    assert np.allclose(result.summary.query("method == 'delta'")["entries_right_se"], errors)
    pooled = result.means().set_index("method").loc["delta"]
    assert pooled["entries_right"] == pytest.approx(values.mean())
    assert pooled["entries_right_se"] == pytest.approx(np.hypot(*errors) / 2)
    bars = result.plot("entries_right").axes[0].containers[1].lines[2][0].get_segments()
    assert np.allclose([np.ptp(bar[:, 1]) / 2 for bar in bars], errors)


def test_numbers_depend_on_neither_workers_nor_the_place_in_the_grid(tmp_path):
    other = run(tmp_path / "b", 2, grid={"people": [90, 75, 60]}, methods=["delta", "gamma"])
    assert_same(run(tmp_path / "a"), other)
    assert set(run(tmp_path / "c", seed=1).table["seed"]).isdisjoint(other.table["seed"])


def test_a_dask_cluster_gives_the_same_numbers(tmp_path):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
    ) as cluster:
        found = fca_q.study(DESIGN, tmp_path / "b", scheduler=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks == 6
    assert_same(run(tmp_path / "a"), found)


def test_a_killed_study_resumes_with_nothing_lost(tmp_path):
    design, out = tmp_path / "s.toml", tmp_path / "b"
    design.write_text(TOML.replace("replications = 3", "replications = 5000"))
    arguments = ["-m", "fca_q", "study", design, "--out", out, "--workers", "1"]
    with subprocess.Popen([sys.executable, *arguments]) as process:
        while process.poll() is None and len(list(out.glob("replications/*.json"))) < 3:
            time.sleep(0.005)
        process.kill()
    saved = {path: path.read_bytes() for path in out.glob("replications/*.json")}
    replications = len(saved) // 2 + 2
    resumed = run(out, replications=replications)
    assert resumed.resumed == len(saved) >= 3
    assert all(path.read_bytes() == data for path, data in saved.items())
    assert_same(run(tmp_path / "a", replications=replications), resumed)


def test_a_damaged_record_is_run_again_and_progress_counts_the_rest(tmp_path):
    first, seen = run(tmp_path), []
    next(tmp_path.glob("replications/*")).write_text("")
    with listening(lambda *report: seen.append(report)):
        assert_same(first, run(tmp_path))
    assert seen[:2] == [("Replications", 5, 6), ("Replications", 6, 6)]


def test_a_changed_design_or_a_later_format_is_refused(tmp_path):
    run(tmp_path, replications=1)
    for key, value in {"seed": 4, "methods": ["delta"], "grid": {"people": [60]}}.items():
        with pytest.raises(fca_q.InputError, match=f"differs in {key}"):
            run(tmp_path, **{key: value})
    manifest = tmp_path / "study.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 99}))
    with pytest.raises(fca_q.InputError, match="version 99"):
        run(tmp_path)


def test_a_method_that_fails_is_recorded(tmp_path):
    result = run(tmp_path, methods=[{"method": "delta", "label": "bad", "seed": -1}, "delta"])
    assert result.means()["failed"].tolist() == [6, 0]
    assert result.means()["rows_right"].isna().tolist() == [True, False]
    assert "bad failed in 6 of 6 runs" in repr(result)


@pytest.mark.parametrize(
    ("task", "method", "fixed", "measure"),
    [
        ("estimation", "pca", {"items": 18}, "entries_right"),
        ("sufficiency", "posterior", {"items": 18, "raw": 6}, "accepted"),
        ("calibration", "igeocm", {"items": 18, "raw": 6}, "rows_right"),
        (
            "calibration",
            "igeocm",
            {"items": 40, "raw": 6, "seeded": 3, "parameters_given": True},
            "rows_right",
        ),
    ],
)
def test_each_task_recovers_an_easy_bank(tmp_path, task, method, fixed, measure):
    fixed = fixed | {"attributes": 3, "people": 600}
    result = run(tmp_path, task=task, methods=[method], fixed=fixed, grid={}, replications=1)
    assert result.table["error"].tolist() == [""]
    assert result.table[measure].item() > 0.8
    assert len(result.plot().axes) == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("replications", "replicatons", "'replicatons'. The nearest is 'replications'"),
        ("people", "n_people", r"\[grid\] key 'n_people'. The nearest is 'people'"),
        ('"gamma"', '"gama"', "'gama'. The nearest is 'gamma'"),
        ('"gamma"', '{method = "gamma", sed = 1}', "'sed'. The nearest is 'seed'"),
        ('"gamma"', '"delta"', "'delta' twice"),
        ('"validation"', '"validate"', "nearest is 'validation'"),
        ('"validation"', "validation", "not valid TOML.*line 2"),
        ("[60, 90]", "60", "grid.people must be a list"),
        ("[60, 90]", "[60, 60.0]", "a value twice"),
        ("[60, 90]", "[60, -1]", "people = -1"),
        ("items = 9", "people = 9", "people is in both"),
        ("items = 9", "seed = 9", "Move it to the top"),
        ("replications = 3", "replications = 0", "replications must be a whole number"),
    ],
)
def test_mistakes_are_named_before_anything_is_written(tmp_path, old, new, message):
    (tmp_path / "s.toml").write_text(TOML.replace(old, new))
    with pytest.raises(fca_q.InputError, match=f"s.toml.*{message}"):
        fca_q.study(tmp_path / "s.toml", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("path", sorted(Path(__file__).parents[2].glob("examples/studies/*.toml")))
def test_the_examples_are_valid(path):
    assert len(read_design(path).conditions()) > 1


def test_the_command_writes_tables_and_plots(tmp_path, capsys):
    (tmp_path / "s.toml").write_text(TOML, encoding="utf-8-sig", newline="\r\n")
    with pytest.raises(SystemExit, match="0"):
        main(["study", str(tmp_path / "s.toml"), "--out", str(tmp_path), "--workers=1", "--json"])
    printed = pd.DataFrame(json.loads(capsys.readouterr().out)["summary"])
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "summary.csv"), printed)
    assert len(pd.read_csv(tmp_path / "results.csv")) == 12
    assert "gamma" in (tmp_path / "rows_right.svg").read_text()


def test_banks_may_be_scored_in_steps(tmp_path):
    fixed = {"items": 12, "attributes": 3, "raw": 3, "steps": [1, 3], "people": 1500}
    design = {"task": "calibration", "methods": ["mle"], "replications": 2, "fixed": fixed}
    assert fca_q.study(design, tmp_path).means()["rows_right"].mean() > 0.8
