import csv
import io

import numpy as np
import pandas as pd
import pytest
from _fca_q.cells import split
from hypothesis import given, settings
from hypothesis import strategies as st

from fca_q.errors import InputError, LimitError
from fca_q.tables import (
    Reading,
    csv_bytes,
    json_bytes,
    read_bank,
    read_cells,
    read_json,
    read_q,
    read_text,
)
from fca_q.tables.formats import files
from fca_q.writing import Writer

CELLS = st.text(st.sampled_from('01a,;" \n\r题'), max_size=9)

write_bytes = Writer("test").write_file


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.lists(CELLS, min_size=1, max_size=5), max_size=5), st.sampled_from(",;\t"))
def test_the_kernel_splits_what_the_csv_module_writes(rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    codes, widths, texts = split(text.getvalue().encode(), ord(delimiter), str)
    assert texts.pick(codes) == [cell.strip() for row in rows for cell in row]
    assert widths.tolist() == [len(row) for row in rows]
    assert len(texts) == len({"", *texts.pick(codes)})


def test_the_kernel_keeps_many_texts_apart():
    cells = [str(number) for number in np.random.default_rng(0).integers(50_000, size=100_000)]
    codes, _, texts = split(",".join(cells).encode(), ord(","), str)
    assert texts.pick(codes) == cells
    assert len(texts) == len({"", *cells})


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        *((encoding, "加法,Größe") for encoding in ("utf-8", "utf-8-sig", "utf-16")),
        *(("gbk", names) for names in ("加法,减法", "通分", "借位,化简,约分")),
        *(("cp1252", names) for names in ("Größe,Länge", "équation", "Brüche", "adição")),
    ],
)
def test_encodings(save, encoding, names):
    text = f"item,{names}\nI1{',1' * len(names.split(','))}\n"
    assert read_text(save(text, encoding=encoding)) == text


def test_a_guessed_encoding_is_told(save):
    assert "GBK" in read_q(save("item,加法\nI1,1\n", encoding="gbk")).notes[0]


@pytest.mark.parametrize("name", ["✓", "\u00d7", "5°", "é1", "задание", "①"])
@pytest.mark.parametrize("above", [0, 1_200_000])
def test_utf8_is_never_taken_for_another_encoding(save, name, above):
    text = "a,1\n" * above + f"item,{name}\n"
    assert read_text(save(text)) == text


def test_another_encoding_can_be_named(save):
    encoding, name = "cp1251", "задание"
    path = save(f"item,{name}\nI1,1\n", encoding=encoding)
    assert "--encoding" in read_q(path).notes[0]
    assert read_q(path, Reading(encoding=encoding)).attributes == (name,)
    with pytest.raises(InputError, match=r"not utf-8.*--encoding"):
        read_q(path, Reading(encoding="utf-8"))


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_workbooks(tmp_path, suffix):
    def book(**sheets):
        path = tmp_path / f"{'-'.join(sheets)}.{suffix}"
        with pd.ExcelWriter(path) as writer:
            for name, frame in sheets.items():
                frame.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)
        return path

    q = pd.DataFrame({"item": [1, 2], "add": [True, False], "carry": [1, 1]})
    scores, about = pd.DataFrame({2: [1, None], 1: [0, 1]}), pd.DataFrame({"Read me": ["Hello"]})
    assert read_q(book(About=about, Sheet2=q)).rows == (3, 2)
    named, unnamed = book(Responses=scores, Q=q), book(One=scores, Two=q)
    for path, reading in ((named, None), (unnamed, Reading(sheet=1, q_sheet="two"))):
        assert read_bank(path, path, reading).responses.scores.tolist() == [[0, 1], [1, -1]]
    with pytest.raises(InputError, match=r"'One', 'Two'.*--q-sheet"):
        read_q(unnamed)


@pytest.mark.parametrize("data", [b"PK\x03\x04broken", bytes(range(256))])
def test_files_that_are_not_tables(tmp_path, data):
    with pytest.raises(InputError, match="workbook"):
        read_cells(write_bytes(tmp_path / "a.csv", data))


@pytest.mark.parametrize("above", ["", "Our skills\n\n", "# made, today\n"])
def test_cells(save, above):
    assert read_cells(save(above + " a ;;b\n\nc;;d\ne\n")) == [["a", "b"], ["c", "d"], ["e", ""]]


def test_limits(save, monkeypatch):
    with pytest.raises(LimitError, match="100,000 columns"):
        read_cells(save("1," * 100_001))
    monkeypatch.setattr(files, "MAX_BYTES", 5)
    with pytest.raises(LimitError, match="5 bytes"):
        read_cells(save("a,b\n1,0\n"))


def test_csv_holds_no_formula_and_reads_back(tmp_path):
    names = ["=1+1", "+a", "-b", "@c", "'=d", "'e", "加法", 'a "b", c; d', "1.10", "NA", '="x"']
    frame = pd.DataFrame(np.eye(len(names), dtype=int), pd.Index(names, name="item"), names)
    path = write_bytes(tmp_path / "new" / "q.csv", csv_bytes(frame))
    assert path.read_bytes().startswith(b"\xef\xbb\xbfitem,")
    rows = csv.reader(path.read_text(encoding="utf-8-sig").splitlines())
    assert not any(cell[0] in "=+-@" for row in rows for cell in row)
    assert read_q(path).to_frame().equals(frame)


def test_csv_keeps_numbers_and_drops_a_default_index(tmp_path):
    path = write_bytes(tmp_path / "a.csv", csv_bytes(pd.DataFrame({"a": [-1.5], "b": ["x"]})))
    assert read_cells(path) == [["a", "b"], ["-1.5", "x"]]


def test_json(tmp_path):
    path = write_bytes(tmp_path / "a.json", json_bytes({"名": np.array([1, np.nan])}, "fit"))
    assert read_json(path, "fit") == {"format": "fit", "version": 1, "名": [1, None]}
    with pytest.raises(InputError, match="not a saved 'lattice'"):
        read_json(path, "lattice")
    with pytest.raises(InputError, match="version 2"):
        read_json(write_bytes(path, json_bytes({"version": 2}, "fit")), "fit")
    with pytest.raises(InputError, match="not valid JSON"):
        read_json(write_bytes(path, b"{"), "fit")
