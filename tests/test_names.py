"""The names that the package exports."""

import subprocess
import sys

import pytest

import fca_q


@pytest.mark.parametrize("package", [fca_q, fca_q.irt, fca_q.neural])
def test_every_name_in_the_stub_exists(package):
    assert package.__all__
    assert all(getattr(package, name) is not None for name in package.__all__)


def test_reading_and_the_results_are_exported():
    assert isinstance(fca_q.check([[1, 0], [1, 1]], reading=fca_q.Reading()), fca_q.CheckResult)
    assert isinstance(fca_q.hierarchy([[1, 0], [1, 1]]), fca_q.HierarchyResult)


def test_the_help_loads_no_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "fca_q", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "fca_q.cli" in imported
    assert "numpy" not in imported
