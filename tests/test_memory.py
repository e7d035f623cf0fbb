"""A job that would not fit in memory is refused."""

import subprocess
import sys

import numpy as np
import pytest

import fca_q
from fca_q import memory
from fca_q.cli import main


@pytest.mark.parametrize(
    ("line", "file"),
    [("0::/pod/job", "pod/memory.max"), ("4:memory:/unseen", "memory/memory.limit_in_bytes")],
)
def test_a_container_limit_counts(tmp_path, monkeypatch, line, file):
    (tmp_path / "own").write_text(f"1:cpu:/\n{line}\n")
    (tmp_path / file).parent.mkdir()
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    (tmp_path / file).write_text("max\n")
    assert memory.available_memory() > 1000
    (tmp_path / file).write_text("1000\n")
    assert memory.available_memory() == 0


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux holds to the limit")
def test_the_command_refuses_a_job_past_ulimit(tmp_path):
    job = "simulate --people 19000000 --items 100 --threads 1 --out out"
    line = ["sh", "-c", f'ulimit -v 2000000; OMP_NUM_THREADS=1 "$0" -m fca_q {job}', sys.executable]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "needs at least" in done.stderr
    assert not (tmp_path / "out").exists()


def test_calls_refuse_before_they_start(monkeypatch):
    bank = fca_q.simulate(people=200, items=40, attributes=10)
    monkeypatch.setattr(memory, "_SMALL", 0)
    monkeypatch.setattr(memory, "available_memory", lambda: 200_000)
    with pytest.raises(fca_q.LimitError, match="A model of 40 items"):
        fca_q.fit(bank.q, bank.responses)
    with pytest.raises(fca_q.LimitError, match="of memory"):
        fca_q.irt.fit(np.eye(900, dtype=int))


def test_running_out_is_no_traceback(monkeypatch, capsys):
    monkeypatch.setattr(fca_q, "example_bank", lambda *_, **__: bytearray(1 << 62))
    with pytest.raises(SystemExit, match="2"):
        main(["demo"])
    assert "ran out of memory" in capsys.readouterr().err
