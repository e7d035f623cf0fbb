import zipfile

import openpyxl
import pandas as pd
import pytest

from fca_q.errors import InputError, LimitError
from fca_q.structure.reading import read_hierarchy
from fca_q.tables import Reading, read_bank, read_groups, read_q, read_scores
from fca_q.writing import Writer

Q = [["item", "add", "carry"], ["Q1", 1, 0], ["Q2", 1, 1]]


def book(path, **sheets):
    with pd.ExcelWriter(str(path)) as writer:
        for name, rows in sheets.items():
            pd.DataFrame(rows).to_excel(writer, sheet_name=name, index=False, header=False)
    return path


def edited(path, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in part for part in parts.values())
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in parts.items():
            archive.writestr(name, part.replace(old, new))
    return path


def test_one_workbook_holds_every_table(tmp_path):
    path = book(
        tmp_path / "all.xlsx",
        May=[["Q1", "Q2"], ["A", "B"], ["C", "B"]],
        Q=Q,
        Key=[["item", "key"], ["Q1", "A"], ["Q2", "B"]],
        Hierarchy=[["before", "after"], ["add", "carry"]],
        Testlets=[["item", "passage"], ["q1", "one"], ["Q2", "one"], ["Q3", None]],
    )
    reading = Reading(sheet="May", key=path)
    assert read_bank(path, path, reading).responses.scores.tolist() == [[1, 1], [0, 1]]
    assert read_hierarchy(path, ["add", "carry"], reading).edges == [("add", "carry")]
    assert read_groups([str(path)], ["Q1", "Q2", "Q3"], "testlets") == [["Q1", "Q2"]]
    with pytest.raises(InputError, match="is an input"):
        Writer("test", [read_q(path)]).check([path])


def test_scores_are_found_beside_a_sheet_of_notes(tmp_path):
    notes = [["when", "May"], ["where", "Leeds"]]
    path = book(tmp_path / "a.xlsx", About=notes, Two=[["a", "b"], [2, 3], [3, 2], [4, 4]])
    assert read_scores(path).items == ("a", "b")


def test_a_failed_formula_is_no_blank(tmp_path):
    path = book(tmp_path / "a.xlsx", Data=[["Q1", "Q2"], [1, 0], [0, "#N/A"], [1, "#REF!"]])
    with pytest.raises(InputError, match="row 4, column 'Q2': '#REF!'"):
        read_scores(path)


def test_a_far_cell_is_refused_unless_it_is_only_formatted(tmp_path):
    path = book(tmp_path / "a.xlsx", Q=Q)
    workbook = openpyxl.load_workbook(path)
    cell = workbook.active.cell(900_000, 16_000)
    cell.number_format = "0.00"
    workbook.save(path)
    assert read_q(path).rows == (1, 3)
    cell.value = "x"
    workbook.save(path)
    with pytest.raises(LimitError, match="row 900,000 and column 16,000"):
        read_q(path)


def test_repeated_cells_are_refused_unless_they_are_empty(tmp_path):
    def repeated(value):
        rows = (
            b'<table:table-row table:number-rows-repeated="900000"><table:table-cell %s '
            b'table:number-columns-repeated="1000"/></table:table-row></table:table>'
        )
        return edited(book(tmp_path / "a.ods", Q=Q), b"</table:table>", rows % value)

    assert read_q(repeated(b"")).rows == (1, 3)
    with pytest.raises(LimitError, match="row 900,003 and column 1,000"):
        read_q(repeated(b'office:value-type="float" office:value="1"'))


def test_a_workbook_that_swells_is_not_unpacked(tmp_path):
    path = edited(book(tmp_path / "a.xlsx", Q=Q), b"<sheetData>", b"<sheetData>" + b" " * 2**26)
    with pytest.raises(LimitError, match="unpacks to"):
        read_q(path)
