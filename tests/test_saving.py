"""No call or command loses a user's file."""

import errno
import shutil
import tempfile
from pathlib import Path

import pytest

import fca_q
from fca_q import InputError
from fca_q.cli import main

BANK = "q.csv responses.csv"
FITS = {
    "fit": (lambda: fca_q.fit("q.csv", "responses.csv"), fca_q.load_fit),
    "irt": (lambda: fca_q.irt.fit("responses.csv"), fca_q.irt.load),
    "calibration": (lambda: fca_q.Calibration("q.csv", "responses.csv"), fca_q.Calibration.load),
}


@pytest.fixture(autouse=True)
def bank(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fca_q.simulate(items=8, attributes=2, people=200, raw=2, sizes=(1, 2)).save(".")


def status(command):
    with pytest.raises(SystemExit) as stop:
        main(command.split())
    return stop.value.code


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize("kind", FITS)
def test_a_fit_never_replaces_its_responses_even_once_loaded(kind, tmp_path, monkeypatch):
    make, load = FITS[kind]
    fit, before = make(), Path("responses.csv").read_bytes()
    Path("link.csv").symlink_to("responses.csv")
    saved = fit.save(tmp_path / "out" / "fit.json")
    monkeypatch.chdir("out")
    for result in (fit, load(saved)):
        for path in ("../responses.csv", "../link.csv"):
            for overwrite in (False, True):
                with pytest.raises(InputError, match="is an input"):
                    result.save(path, overwrite=overwrite)
        assert result.save(saved) == saved
    assert Path("../responses.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("simulate --people 20 --out out", "q.csv"),
        ("simulate --people 20 --out out", "responses.csv"),
        (f"fit {BANK} --out out", "people.csv"),
        ("check q.csv --out out", "extended_q.csv"),
        (f"validate {BANK} --out out", "suggested_q.csv"),
        ("estimate responses.csv -k 2 --method pca --out out", "suggested_q.csv"),
        (f"calibrate {BANK} --out out", "new_q.csv"),
        ("irt responses.csv --out out", "people.csv"),
        ("lattice q.csv --out out/a.svg --save out/a.cxt", "a.cxt"),
        ("hierarchy q.csv --out out/a.svg --matrices out", "adjacency.csv"),
    ],
)
def test_a_command_keeps_a_users_file_until_forced_and_can_be_repeated(command, name, capsys):
    Path("out").mkdir()
    for own in (name, "notes.txt"):
        Path("out", own).write_text("mine")
    assert status(command) == 2
    said = capsys.readouterr()
    assert (name in said.err, "--force" in said.err, said.out) == (True, True, "")
    assert contents("out") == {name: b"mine", "notes.txt": b"mine"}
    assert status(f"{command} --force") == status(command) == 0
    assert [file for file, data in contents("out").items() if data == b"mine"] == ["notes.txt"]


@pytest.mark.parametrize("change", [lambda p: p.write_text("edited"), lambda p: p.chmod(0o444)])
def test_check_keeps_an_edited_or_read_only_q_matrix(change):
    result = fca_q.check("q.csv")
    change(result.save("out")[0])
    before = contents("out")
    assert status("check q.csv --out out") == 2
    with pytest.raises(InputError, match=r"extended_q\.csv"):
        result.save("out")
    assert contents("out") == before


def test_force_spares_an_input():
    assert status("simulate q.csv --out . --force") == 2
    for responses in (None, "responses.csv"):
        with pytest.raises(InputError, match="is an input"):
            fca_q.check("q.csv", responses).lattice.save("q.csv", overwrite=True)


def test_one_command_keeps_the_files_of_another(capsys):
    assert status(f"fit {BANK} --out out") == 0
    before = contents("out")
    assert status(f"validate {BANK} --out out") == status("irt responses.csv --out out") == 2
    assert "items.csv belongs to another" in capsys.readouterr().err
    assert status("classify out/fit.json responses.csv --out out/people.csv") == 2
    assert contents("out") == before


def test_stale_categories_go():
    fca_q.simulate(items=6, attributes=2, people=200, steps=2, sizes=(1, 2)).save("steps")
    assert status("fit steps/q.csv steps/responses.csv --out out") == 0
    assert "categories.csv" in contents("out")
    assert status(f"fit {BANK} --out out") == 0
    assert "categories.csv" not in contents("out")


def test_a_full_disk_leaves_the_old_files_and_the_verdict_is_printed(monkeypatch, capsys):
    assert status("check q.csv --out out") == 0
    before, printed, write = contents("out"), capsys.readouterr().out, Path.write_bytes

    def filling(path, data):
        if b"<html" in data:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, data)

    shutil.copy("true_q.csv", "q.csv")
    monkeypatch.setattr(Path, "write_bytes", filling)
    assert status("check q.csv --out out") == 2
    assert capsys.readouterr().out.split()[0] == printed.split()[0]
    assert contents("out") == before


def test_an_unwritable_folder_is_found_before_the_work(monkeypatch, capsys):
    def denied(**_):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(tempfile, "TemporaryFile", denied)
    monkeypatch.setattr(fca_q, "check", lambda *_, **__: pytest.fail("the work began"))
    assert status(f"check {BANK} --out out") == 2
    assert "Cannot write" in capsys.readouterr().err


def test_pictures_and_contexts_keep_a_users_file():
    lattice, fit = fca_q.Lattice("q.csv"), fca_q.fit("q.csv", "responses.csv")
    pictures = lattice.draw, fca_q.hierarchy("q.csv").draw, fca_q.check("q.csv").draw
    Path("link.svg").symlink_to("q.csv")
    for write in (*pictures, fit.plot_mastery().write, lattice.save):
        path = Path("mine.cxt" if write == lattice.save else "mine.svg")
        path.write_text("mine")
        with pytest.raises(InputError, match="overwrite=True"):
            write(path)
        with pytest.raises(InputError, match="is an input"):
            write("link.svg", overwrite=True)
        write(path, overwrite=True)
        write(path)
        assert path.read_text("utf-8") != "mine"
