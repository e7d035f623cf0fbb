"""A round goes out as a workbook, and comes back as a ballot whatever was done to its layout."""

import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pandas as pd
import pytest
import situations

from fca_q import InputError, check
from fca_q.tables.ballots import ProposalVote, read_ballot
from fca_q.tagging.results import ExpertRow

WORDED = Path(__file__).parents[2] / "examples" / "word_problems" / "q.csv"


@pytest.fixture(scope="module")
def result():
    """With an unconfirmed edge, and a row in doubt."""
    table = pd.read_csv(WORDED, index_col=0)
    table.insert(0, "scale", table["ratio"] * (table.index == "E01"))
    found = check(table)
    doubt = ExpertRow("E02", ("percentages",), 0.2, ("area",), 0.7, similar=("E03",))
    return replace(found, expert_rows=(doubt,), ask_next=("R01", "E02", "R02", "R03", "R04"))


def lines(page):
    header, *rows = page.iter_rows(values_only=True)
    return [dict(zip(header, row, strict=True)) for row in rows]


def fill(page, row, cells):
    header = [cell.value for cell in page[1]]
    for heading, text in cells.items():
        page.cell(row, header.index(heading) + 1).value = text


def returned(result, path, change, **options):
    book = openpyxl.load_workbook(result.workbook(path, **options))
    change(book)
    book.save(path)
    return read_ballot(path, result.q.attributes)


def answer(book):
    book["Start"]["B3"] = "Ana Núñez"
    fill(book["Items"], 2, {"Your decision": "Confirm", "Your comment": "Clear enough"})
    fill(book["Items"], 3, {"Your decision": "keep"})
    fill(book["Items"], 4, {"Your attribute 1": " AREA", "Your attribute 3": "Fractions"})
    fill(book["Items"], 5, {"Your decision": "change", "Your attribute 1": "speed + ratio"})
    book["Attributes"]["A9"] = "speed"
    fill(book["Prerequisites"], 2, {"Your answer": "no"})


def assert_answered(ballot, result):
    assert (ballot.expert, ballot.whole, ballot.blind) == ("Ana Núñez", False, False)
    assert ballot.rows == {
        "R01": result.items.loc["R01", "attributes"],
        "E02": ("percentages",),
        "R02": ("fractions", "area"),
        "R03": ("ratio", "speed"),
    }
    assert ballot.comments == {"R01": "Clear enough"}
    assert ballot.implications == {(("scale",), "ratio"): True}


def test_the_workbook_shows_what_an_expert_needs(result, tmp_path):
    book = openpyxl.load_workbook(result.workbook(tmp_path / "round.xlsx", 3))
    raw, doubted, _ = shown = lines(book["Items"])
    assert [line["Item"] for line in shown] == ["R01", "E02", "R02"]
    assert raw["Wording"] == result.wording["R01"]
    assert "%" in raw["Chances"]
    assert (doubted["Tagged now"], doubted["Suggested"]) == ("percentages", "area")
    assert f"E03 [area]: {result.wording['E03']}" in doubted["Similar tagged items"]
    assert lines(book["Prerequisites"])[0]["Question"] == "Can an item need scale without ratio?"
    assert book["Items"].freeze_panes == "C2"
    assert book["Items"].auto_filter.ref


def test_an_untouched_workbook_decides_nothing(result, tmp_path):
    ballot = read_ballot(result.workbook(tmp_path / "ben.xlsx"), result.q.attributes)
    assert (ballot.expert, ballot.rows, ballot.implications) == ("ben", {}, {})


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
@pytest.mark.parametrize("kind", ["xlsx", "ods"])
def test_it_comes_back_through_libreoffice(result, tmp_path, kind):
    returned(result, tmp_path / "round.xlsx", answer)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", kind, "--outdir", "back"]
    subprocess.run([*command, "round.xlsx"], cwd=tmp_path, check=True, timeout=120)
    assert_answered(read_ballot(tmp_path / "back" / f"round.{kind}", result.q.attributes), result)


def test_the_next_round_asks_only_what_is_still_open(tmp_path):
    table = pd.read_csv(WORDED, index_col=0)
    table.insert(0, "scale", table["ratio"] * (table.index == "E01"))
    first = check(table)

    def decide(book):
        fill(book["Items"], 2, {"Your attribute 1": "area"})
        fill(book["Prerequisites"], 2, {"Your answer": "no"})

    returned(first, tmp_path / "1.xlsx", decide)
    second = check(table, panel=tmp_path / "1.xlsx")
    assert second.panel.consensus == {first.ask_next[0]: ("area",)}
    book = openpyxl.load_workbook(second.workbook(tmp_path / "2.xlsx"))
    assert first.ask_next[0] not in [line["Item"] for line in lines(book["Items"])]
    assert "Prerequisites" not in book


def test_the_layout_does_not_matter(result, tmp_path):
    def rearrange(book):
        answer(book)
        for name in ("Items", "Prerequisites"):
            header, *rows = (row[::-1] for row in book[name].iter_rows(values_only=True))
            del book[name]
            page = book.create_sheet(f"My {name}", 0)
            for row in (["Notes"], header, [], *rows[::-1], rows[0]):
                page.append(row)
            page.row_dimensions[5].hidden = True

    assert_answered(returned(result, tmp_path / "round.xlsx", rearrange), result)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"Your attribute 2": "fracton"}, "no attribute 'fracton'. The nearest: 'fractions'"),
        ({"Your decision": "confirm", "Your attribute 1": "scale"}, "'confirm' means.*Clear them"),
        ({"Your decision": "change"}, "no attribute is chosen"),
        ({"Your decision": "keep"}, "nothing under 'Tagged now'"),
        ({"Your decision": "maybe"}, "Choose confirm or keep or change"),
        ({"Your decision": "confirm", "Item": None}, "nothing under 'Item'"),
        ({"Your attribute 1": "area", "Item": "E02"}, "row 3 answers the same question otherwise"),
    ],
)
def test_a_fault_is_named_with_its_sheet_and_row(result, tmp_path, cells, message):
    def spoil(book):
        fill(book["Items"], 3, {"Your decision": "keep"})
        fill(book["Items"], 4, cells)

    with pytest.raises(InputError, match=f"round.xlsx, sheet 'Items', row 4: .*{message}"):
        returned(result, tmp_path / "round.xlsx", spoil)


def newer(book):
    book["Start"].cell(book["Start"].max_row, 2).value = "2"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda book: book["Items"].delete_rows(1), "lost its row of headings"),
        (lambda book: book.remove(book["Start"]), "Save the whole workbook"),
        (newer, "format version '2'"),
    ],
)
def test_a_workbook_that_cannot_be_trusted_is_refused(result, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        returned(result, tmp_path / "round.xlsx", change)


def test_one_sheet_as_csv_is_not_taken_for_a_q_matrix(result, tmp_path):
    path = result.workbook(tmp_path / "round.xlsx")
    pd.read_excel(path, "Items", engine="calamine").to_csv(tmp_path / "items.csv")
    with pytest.raises(InputError, match="Save the whole workbook"):
        read_ballot(tmp_path / "items.csv", result.q.attributes)


def test_a_blind_form_does_not_depend_on_the_suggestions(result, tmp_path):
    def parts(found, name):
        with ZipFile(found.workbook(tmp_path / name, blind=True)) as archive:
            return {n: archive.read(n) for n in archive.namelist() if n != "docProps/core.xml"}

    bare = replace(result, raw_items=(), expert_rows=(), suspect_rows=(), proposed_attributes=())
    assert parts(result, "a.xlsx") == parts(bare, "b.xlsx")
    for line in lines(openpyxl.load_workbook(tmp_path / "a.xlsx")["Items"]):
        assert [heading for heading, text in line.items() if text] == ["Item", "Wording"]

    def tag(book):
        fill(book["Items"], 3, {"Your attribute 1": "area"})

    ballot = returned(result, tmp_path / "c.xlsx", tag, blind=True)
    assert (ballot.blind, ballot.rows) == (True, {"E02": ("area",)})


def test_a_proposed_attribute_is_named_or_declined(tmp_path):
    bank = situations.missing_attribute(0).bank
    found = check(bank.q, bank.responses)
    first = found.proposed_attributes[0]

    def name(book):
        fill(book["New attributes"], 2, {"Your name for it": "speed"})
        fill(book["Items"], 2, {"Your attribute 1": "Speed"})

    def decline(book):
        fill(book["New attributes"], 2, {"Your answer": "no"})

    ballot = returned(found, tmp_path / "a.xlsx", name)
    assert ballot.proposals == (ProposalVote("speed", first.items, None, True),)
    assert ballot.rows == {found.ask_next[0]: ("speed",)}
    assert not returned(found, tmp_path / "b.xlsx", decline).proposals[0].accepted
    with pytest.raises(InputError, match="Clear the name"):
        returned(found, tmp_path / "c.xlsx", lambda book: (name(book), decline(book)))
    blind = openpyxl.load_workbook(found.workbook(tmp_path / "d.xlsx", blind=True))
    assert "New attributes" not in blind


def test_an_implication_is_asked_with_its_whole_premise(tmp_path):
    rows = [[1, 1, 1], [1, 0, 0], [0, 1, 0], [1, 0, 1], [0, 1, 1]]
    found = check(pd.DataFrame(rows, columns=["a, b", "c + d", "e"]))

    def yes(book):
        fill(book["Prerequisites"], 2, {"Your answer": "YES"})

    ballot = returned(found, tmp_path / "round.xlsx", yes)
    assert ballot.implications == {(("a, b", "c + d"), "e"): False}


def test_many_attributes_and_odd_names_stay_text(result, tmp_path):
    names = ["=1+1", "007", "<r>&</r>", "With", *(f"skill number {k}" for k in range(96))]
    q = pd.DataFrame([[int(a == b) for a in names] for b in names], columns=names)
    q.index = [f"i{k}" for k in range(100)]
    wording = {"1.10": '=HYPERLINK("x")', "@b": "Attribute"}
    found = replace(check(q), ask_next=tuple(wording), wording=wording)

    def tag(book):
        assert {c.data_type for page in book for row in page for c in row if c.value} == {"s"}
        sources = {rule.formula1 for rule in book["Items"].data_validations.dataValidation}
        assert "'Attributes'!$A$2:$A$121" in sources
        assert book["Items"].max_column < 10
        fill(book["Items"], 2, {"Your attribute 1": "007", "Your attribute 2": "<r>&</r>"})
        fill(book["Items"], 3, {"Your attribute 1": "with"})

    ballot = returned(found, tmp_path / "round.xlsx", tag)
    assert ballot.rows == {"1.10": ("007", "<r>&</r>"), "@b": ("With",)}


def test_a_filled_workbook_is_not_overwritten(result, tmp_path):
    path = result.workbook(tmp_path / "round.xlsx")
    returned(result, path, answer)
    with pytest.raises(InputError, match="has been changed"):
        result.workbook(path)
    assert_answered(read_ballot(path, result.q.attributes), result)


def test_a_round_that_cannot_be_written_says_why(result, tmp_path):
    with pytest.raises(InputError, match=r"with \.xlsx"):
        result.workbook(tmp_path / "round.csv")
    with pytest.raises(InputError, match="count must be"):
        result.workbook(tmp_path / "round.xlsx", -1)
    with pytest.raises(InputError, match="nothing to ask"):
        check([[1, 0], [0, 1]]).workbook(tmp_path / "round.xlsx")


def test_a_whole_q_matrix_is_a_ballot():
    ballot = read_ballot(WORDED, ["Ratio"])
    assert (ballot.expert, ballot.whole, ballot.rows["E01"]) == ("q", True, ("Ratio",))
    assert "R01" not in ballot.rows
