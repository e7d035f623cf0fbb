"""The writer replaces only its own unchanged files, and writes all or none."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from fca_q import InputError
from fca_q.writing import RECORD, Writer, recorded_inputs


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_its_own_files_are_replaced_and_stale_ones_go_even_in_a_copied_folder(tmp_path):
    Writer("fit").write_folder(tmp_path / "a", {"x": b"1", "stale": b"1", "edited": b"1"})
    folder = shutil.copytree(tmp_path / "a", tmp_path / "b")
    (folder / "edited").write_bytes(b"mine")
    files = {"x": b"2", "stale": None, "edited": None, "absent": None}
    assert Writer("fit", overwrite=True).write_folder(folder, files) == [folder / "x"]
    Writer("fit").write_file(folder / "x", b"3")
    assert contents(folder) | {RECORD: b""} == {"x": b"3", "edited": b"mine", RECORD: b""}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda path: path.write_bytes(b"2"), "has been changed"),
        (lambda path: path.chmod(0o444), "read-only"),
        (lambda path: path.with_name(RECORD).unlink(), "no record"),
        (lambda path: path.with_name(RECORD).write_text("[1"), "no record"),
        (lambda path: Writer("irt", overwrite=True).write_file(path, b"1"), r"another .*\(irt\)"),
    ],
)
def test_any_other_file_needs_overwrite(tmp_path, change, message):
    change(Writer("fit").write_file(tmp_path / "x", b"1"))
    before = contents(tmp_path)
    with pytest.raises(InputError, match=message):
        Writer("fit").write_folder(tmp_path, {"new": b"3", "x": b"3"})
    assert contents(tmp_path) == before
    assert Writer("fit", overwrite=True).write_file(tmp_path / "x", b"3").read_bytes() == b"3"


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_input_is_kept_under_any_name(tmp_path, monkeypatch, link):
    monkeypatch.chdir(tmp_path)
    Writer("fit").write_file("r.csv", b"1")
    link(tmp_path / "r.csv", "link.csv")
    writer = Writer("fit", ["r.csv", np.eye(2), None, "a -> b"], overwrite=True)
    monkeypatch.chdir(tmp_path.parent)
    with pytest.raises(InputError, match="is an input"):
        writer.write_file(tmp_path / "link.csv", b"2")
    writer.write_folder(tmp_path, {"fit.json": b"2", "r.csv": None})
    assert recorded_inputs(tmp_path / "fit.json") == (str(tmp_path / "r.csv"),)


@pytest.mark.parametrize("failing", ["a", "new", "z", RECORD])
def test_a_failure_leaves_the_folder_as_it_was(tmp_path, monkeypatch, failing):
    Writer("fit").write_folder(tmp_path, {"a": b"1", "stale": b"1", "z": b"1"})
    before, replace = contents(tmp_path), os.replace

    def locked(source, target):
        if Path(target).name == failing:
            raise PermissionError(13, "Permission denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", locked)
    with pytest.raises(InputError, match=f"Cannot write .*{failing}"):
        Writer("fit").write_folder(tmp_path, {"a": b"2", "stale": None, "new": b"2", "z": b"2"})
    assert contents(tmp_path) == before


def test_a_place_that_cannot_hold_the_file_is_refused(tmp_path):
    writer = Writer("fit", overwrite=True)
    file = writer.write_file(tmp_path / "file", b"1")
    for path, message in {tmp_path: "a folder", file / "x" / "y": "is a file"}.items():
        with pytest.raises(InputError, match=message):
            writer.check([path])
    with pytest.raises(InputError, match="True or False"):
        Writer("fit", overwrite="no")


@pytest.mark.skipif(os.name == "nt", reason="folders cannot be locked")
def test_writers_that_share_a_folder_keep_each_others_records(tmp_path):
    paths = [tmp_path / str(number) for number in range(24)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(Writer("fit").write_file, paths, [b"1"] * 24)) == paths
    Writer("fit").check(paths)
