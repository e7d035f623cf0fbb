import json
from dataclasses import replace

import pytest
from rich.cells import cell_len

import fca_q
from fca_q.structure import Finding
from fca_q.sufficiency import report
from fca_q.sufficiency.pages import check_page
from fca_q.tables import read_q
from fca_q.tagging.results import RawItem, Rival, SuspectRow

Q = 'item,"=<b>a</b>",分数\ni1,1,0\ni2,0,1\ni3,1,1\n'


@pytest.fixture
def result(tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    (tmp_path / "q.csv").write_text(Q, "utf-8")
    return fca_q.check(tmp_path / "q.csv")


@pytest.fixture
def crowded(result):
    statuses = ["accepted", "undecided", "rejected", "undecided"] * 50
    rivals = (Rival(("rival skill",), 0.4),)
    grounds = {"needs": {"分数": 0.7}, "sources": ("audience",), "similar": ("<i>twin",)}
    return replace(
        result,
        findings={
            **result.findings,
            "maximal": Finding("no", "It moved.", "Adopt the new items."),
            "explained": Finding("yes", "No group."),
        },
        raw_items=tuple(
            RawItem(f"raw{n}", status, ("分数",), "dina", 0.6, "Because.", rivals=rivals, **grounds)
            for n, status in enumerate(statuses)
        ),
        suspect_rows=(SuspectRow("i1", ("a",), ("b",), 0.99),),
        alerts=("One ability explains the answers.\x1b[2J",),
        notes=tuple(f"Advice {n}." for n in range(30)),
        risk_bound=0.25,
        people=500,
    )


def test_files_verdict_attributes_what_to_do_and_answers_are_on_one_screen(crowded):
    text = repr(crowded)
    parts = [
        "q.csv",
        "INSUFFICIENT",
        "ALERT",
        "Attributes",
        "What to do",
        "i1 may",
        "Adopt",
        "four",
    ]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)
    assert len(text.splitlines()) <= 35
    assert max(map(cell_len, text.splitlines())) <= 100
    assert "\x1b" not in text
    for words in ("(probability 0.99)", "100 undecided", "--full"):
        assert words in " ".join(text.split())


def test_full_text_leaves_nothing_off(crowded):
    text = check_page(crowded, full=True).text()
    assert all(f"  {raw.item} " in text for raw in crowded.raw_items)
    assert all(note in text for note in crowded.notes)
    assert "rival skill" in text


def test_each_tag_shows_its_needs_its_sources_and_the_items_like_it(crowded, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    text, page = check_page(crowded, full=True).text(), report.render_report(crowded)
    assert [text.count(part) for part in ("(0.70)", "audience", "<i>twin")] == [200] * 3
    for part in ("Needs: 分数 (0.70).", "Rests on: audience.", "Most like: &lt;i&gt;twin."):
        assert page.count(part) == 200


def test_a_long_report_says_what_only_its_script_shows(crowded):
    assert "of 200 raw items" not in report.render_report(crowded)
    page = report.render_report(replace(crowded, raw_items=crowded.raw_items * 6))
    assert "200 of 1,200 raw items. All are in result.json" in page
    assert page.count("<span>Because.</span>") == 200


def test_long_names_are_listed_fewer_at_a_time_to_fit_the_screen(crowded):
    raws = tuple(replace(raw, item=raw.item + "x" * 80) for raw in crowded.raw_items)
    suspects = tuple(SuspectRow(raw.item, ("a",), ("b",), 0.99) for raw in raws)
    text = repr(replace(crowded, raw_items=raws, suspect_rows=suspects))
    assert len(text.splitlines()) <= 35
    assert "100 undecided" in " ".join(text.split())


def test_structure_alone_claims_nothing_about_responses(result):
    assert "(structure only)" in repr(result)
    assert "accuracy" not in repr(result)


def test_the_saved_folder_reads_back(result, tmp_path):
    q_file, json_file, *pictures = result.save(tmp_path / "new" / "out")
    again = read_q(q_file)
    assert (again.items, again.attributes) == (result.q.items, result.q.attributes)
    assert again.rows == result.q.rows
    assert json.loads(json_file.read_text("utf-8"))["verdict"] == result.verdict
    assert ["分数" in path.read_text("utf-8") for path in pictures] == [True, True, True]


def test_saving_never_overwrites_the_input(tmp_path):
    source = tmp_path / "extended_q.csv"
    source.write_text(Q, "utf-8")
    with pytest.raises(fca_q.InputError, match="is an input"):
        fca_q.check(source).save(tmp_path)
    assert list(tmp_path.iterdir()) == [source]
    assert source.read_text("utf-8") == Q


def test_a_remedy_that_another_contains_is_said_once(result):
    findings = {
        **result.findings,
        "complete": Finding("no", "Why.", "Write an item."),
        "identifiable": Finding("no", "Why.", "Write an item. That mends both."),
    }
    text = repr(replace(result, findings=findings, repair=None))
    assert text.count("Write an item.") == text.count("That mends both.") == 1
