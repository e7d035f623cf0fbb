import json
from pathlib import Path

import numpy as np
import pytest

from fca_q import Lattice
from fca_q.errors import InputError
from fca_q.tables import Context, read_context

VERSION_1 = Path(__file__).parents[1] / "saved_by_0.1.0" / "context.json"
NAMED = ["cxt", "csv", "json"]


def facts(lattice):
    edges = {(lattice[upper], lattice[lower]) for upper, lower in lattice.edges}
    return lattice.objects, lattice.attributes, set(lattice), edges


def with_name(name):
    entries = np.array([[1, 0], [1, 1], [0, 1]], np.uint8)
    return Lattice(Context((name, "p", "q"), (name, "b"), entries))


@pytest.mark.parametrize("extension", NAMED)
@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (6, 1), (12, 5), (4, 64), (0, 3)])
def test_round_trip_before_and_after_add(tmp_path, extension, shape):
    lattice = Lattice(np.random.default_rng(1).random(shape) < 0.5)
    path = tmp_path / f"saved.{extension}"
    assert facts(Lattice(lattice.save(path))) == facts(lattice)
    lattice.add("new", ["A1", "fresh"])
    lattice.add("bare", [])
    assert facts(Lattice(lattice.save(path))) == facts(lattice)


@pytest.mark.parametrize("extension", ["cxt", "json"])
def test_empty_lattice(tmp_path, extension):
    assert facts(Lattice(Lattice().save(tmp_path / f"a.{extension}"))) == facts(Lattice())


@pytest.mark.parametrize("extension", ["fimi", "dat"])
def test_fimi_keeps_the_concepts_and_an_empty_last_row(tmp_path, extension):
    lattice = Lattice(np.random.default_rng(2).random((30, 12)) < 0.3)
    lattice.add("new", ["A1", "fresh"])
    lattice.add("bare", [])
    back = Lattice(lattice.save(tmp_path / f"a.{extension}"))
    assert {(c.extent_mask, c.intent_mask) for c in back} == {
        (c.extent_mask, c.intent_mask) for c in lattice
    }


def test_fimi_keeps_numbers_and_refuses_an_unused_attribute(tmp_path):
    lattice = Lattice()
    lattice.add("x", ["40", "7"])
    assert lattice.save(tmp_path / "a.fimi").read_text() == "7 40\n"
    with pytest.raises(InputError, match="'unused'"):
        Lattice(VERSION_1).save(tmp_path / "b.fimi")


@pytest.mark.parametrize("extension", NAMED)
@pytest.mark.parametrize("name", ["1.10", "007", "分数", "=1+1", 'a, "b"; c', "NA", "X.", "#1"])
def test_awkward_names_survive(tmp_path, extension, name):
    lattice = with_name(name)
    assert facts(Lattice(lattice.save(tmp_path / f"a.{extension}"))) == facts(lattice)


@pytest.mark.parametrize("name", ["", " a", "a\n"])
def test_names_that_only_json_holds(tmp_path, name):
    lattice = with_name(name)
    for extension in ("cxt", "csv"):
        with pytest.raises(InputError, match=r"Save as \.json"):
            lattice.save(tmp_path / f"a.{extension}")
    assert not list(tmp_path.iterdir())
    assert facts(Lattice(lattice.save(tmp_path / "a.json"))) == facts(lattice)


def test_the_input_is_never_overwritten(tmp_path, monkeypatch):
    path = with_name("a").save(tmp_path / "a.cxt")
    monkeypatch.chdir(tmp_path)
    lattice = Lattice("a.cxt").copy()
    monkeypatch.chdir(tmp_path.parent)
    lattice.remove("p")
    for derived in (lattice, lattice.reduce()):
        with pytest.raises(InputError, match="is an input"):
            derived.save(path)
    with pytest.raises(InputError, match="End it in"):
        lattice.save(tmp_path / "a.xlsx")


def test_version_1_stays_readable():
    context = read_context(VERSION_1)
    assert context.objects == ("1.10", "分数", "none")
    assert context.attributes == ("add", "carry", "unused")
    assert context.entries.tolist() == [[1, 0, 0], [1, 1, 0], [0, 0, 0]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2"),
        ({"objects": [1.1, 2, 3]}, "list of names"),
        ({"rows": [[0]]}, "one for each object"),
        ({"rows": [[0], [-1], []]}, "分数"),
        ({"rows": [[1, 0, 0], [1], []]}, "each once"),
    ],
)
def test_bad_json(tmp_path, change, message):
    path = tmp_path / "a.json"
    path.write_text(json.dumps(json.loads(VERSION_1.read_bytes()) | change))
    with pytest.raises(InputError, match=message):
        read_context(path)


@pytest.mark.parametrize("text", ["10 2\n2\n", "\ufeff2\t10 \r\n2 \r\n\r\n", "02 10 10\n2\n   \n"])
def test_fimi_as_people_save_it(tmp_path, text):
    (tmp_path / "a.dat").write_bytes(text.encode())
    context = read_context(tmp_path / "a.dat")
    assert (context.attributes, context.entries.tolist()) == (("2", "10"), [[1, 1], [1, 0]])


def test_a_matrix_is_not_read_as_fimi(tmp_path):
    for name in ("a.dat", "a.fimi"):
        (tmp_path / name).write_text("1 0 1\n0 1 1\n")
    assert read_context(tmp_path / "a.dat").entries.tolist() == [[1, 0, 1], [0, 1, 1]]
    with pytest.raises(InputError, match="matrix of 0 and 1"):
        read_context(tmp_path / "a.fimi")


def test_a_slip_in_fimi_names_its_line(tmp_path):
    (tmp_path / "a.dat").write_text("1 2\n3 x\n2 3\n")
    with pytest.raises(InputError, match="line 2"):
        read_context(tmp_path / "a.dat")
