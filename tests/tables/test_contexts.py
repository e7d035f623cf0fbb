import csv

import numpy as np
import pytest
from shared_data import DATA, needs_data

from fca_q.errors import InputError
from fca_q.tables import read_context, read_q

CXT = "B\n\n2\n3\n\na\na\na\nb\nc\nX..\n.XX\n"


@pytest.mark.parametrize(
    "text",
    [
        CXT,
        CXT.replace("B\n", "B\nA title"),
        CXT.replace("B\n", "B\n1984"),
        CXT.replace("\n\n", "\n"),
        CXT.replace("X", "x").rstrip(),
        "\ufeff" + CXT.replace("\n", " \r\n") + "\r\n",
    ],
)
def test_cxt_forms(save, text):
    context = read_context(save(text, "a.cxt"))
    assert (context.objects, context.attributes) == (("a", "a"), ("a", "b", "c"))
    assert context.entries.tolist() == [[1, 0, 0], [0, 1, 1]]


@pytest.mark.parametrize("text", ["B\n\n2\n1\n\n1\n2\n3\nX\n.\n", "B\n\n2\n1\n1\n2\n3\nX\n.\n"])
def test_cxt_with_numbers_for_names(save, text):
    assert read_context(save(text, "a.cxt")).objects == ("1", "2")


def test_no_rows(save):
    for source in (save("B\n\n0\n2\n\na\nb\n", "a.cxt"), save(",a,b\n"), np.zeros((0, 2))):
        assert read_context(source).entries.shape == (0, 2)


def test_other_sources(save):
    entries = [[1, 0], [1, 1]]
    for source in (entries, np.array(entries, bool), read_q(entries), save(",a,a\no,X,\no,X,X\n")):
        context = read_context(source)
        assert context.entries.tolist() == entries
        assert context.entries.dtype == np.uint8


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CXT.replace(".XX", ".X"), "object 2.*2 characters"),
        (CXT.replace(".XX", ".?X"), "object 2"),
        (CXT.replace(".XX\n", ""), "announces 2 objects"),
        ("a,b\n1,0\n", "does not begin"),
    ],
)
def test_bad_cxt(save, text, message):
    with pytest.raises(InputError, match=message):
        read_context(save(text, "a.cxt"))


def test_bad_array():
    with pytest.raises(InputError, match="row 1, column 1: '2'"):
        read_context(np.array([[2, 1], [3, 1]]))


@needs_data
def test_public_contexts_have_their_published_shapes():
    for row in csv.DictReader((DATA / "contexts" / "expected.csv").read_text().splitlines()):
        shape = read_context(DATA / "contexts" / row["file"]).entries.shape
        assert shape == (int(row["objects"]), int(row["attributes"]))
