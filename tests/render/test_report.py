"""The report, as text and in a real browser."""

import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import fca_q
from fca_q.sufficiency.pages import check_page
from fca_q.sufficiency.report import render_report
from fca_q.tagging.results import SuspectRow

BANK = Path(__file__).parents[2] / "examples" / "fractions"
MARKUP = '<b>"A" & B</b>'
NAMES = {"subtract": "分数减法", "borrow": MARKUP, "E01": "</table><i>题 1", "R01": "$x^2$ <u>"}


@pytest.fixture(scope="module")
def result():
    q, responses = (pd.read_csv(BANK / name, index_col=0) for name in ("q.csv", "responses.csv"))
    found = fca_q.check(q.rename(index=NAMES, columns=NAMES), responses.rename(columns=NAMES))
    return replace(found, suspect_rows=(SuspectRow(NAMES["E01"], ("分数减法",), (MARKUP,), 0.99),))


@pytest.fixture(scope="module")
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no browser")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        yield browser.new_page(offline=True, viewport={"width": 720, "height": 900})
        browser.close()


def test_the_saved_report_shows_everything_offline(result, page, tmp_path):
    report = result.save(tmp_path)[-1]
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    assert requests == [report.as_uri()]
    assert "INSUFFICIENT" in page.inner_text("h1")
    assert page.locator("b, i, u, script").count() == 0
    for part in (".maps", "#accuracy", "#raw-items", "#edges", "#hierarchy", "#lattice"):
        assert MARKUP in page.text_content(part)
        assert "分数减法" in page.text_content(part)
    assert page.locator("figure > svg").count() == 4
    assert page.locator("#raw-items tbody tr").count() == len(result.raw_items)
    assert page.locator(".map tr.added").count() == len(result.steps)
    assert NAMES["E01"] in page.inner_text(".map tr.suspect")
    marked = page.locator(".map :is(.needed, .inherited, .doubted)").count()
    assert marked == result.extended.q.entries.sum()
    assert f"{result.accuracy[MARKUP]:.1%}" in page.inner_text("#accuracy")
    assert f"{result.self_check.recovered} of the expert's 15" in page.inner_text("#self-check")
    assert "the attributes lead" in page.inner_text("#ability")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(element => element.id)")
    assert len(ids) == len(set(ids))


def test_the_notebook_display_keeps_to_its_frame(result, page):
    page.goto("about:blank")
    page.set_content(f"<h2>Mine</h2>{result._repr_html_()}")
    assert page.locator("h1, style").count() == 0
    assert (
        page.evaluate("getComputedStyle(document.querySelector('h2')).borderBottomWidth") == "0px"
    )
    assert MARKUP in page.frame_locator("iframe").locator("#accuracy").inner_text()


def test_structure_alone_shows_the_repair_once_and_nothing_about_responses():
    result = fca_q.check(pd.DataFrame({"a": [1, 1, 0], "b": [1, 0, 1], "c": [0, 1, 1]}))
    report = render_report(result)
    assert "States that are confused" in report
    assert report.count("<td>write</td>") == len(result.repair.write)
    assert [part for part in ("Convergence", "Raw items", "accurately") if part in report] == []
    text = " ".join(repr(result).split())
    assert text.count("To make Q complete and identifiable") == 1
    assert result.findings["complete"].remedy not in text


def test_the_terminal_text_qualifies_the_verdict_once_on_one_screen(result, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    assert len(repr(result).splitlines()) <= 35
    short, full = (" ".join(check_page(result, full).text().split()) for full in (False, True))
    for phrase in ("hierarchy that Q implies", "Self-check"):
        assert short.count(phrase) == 1
    for phrase in ("Tatsuoka", "G-DINA", "could be dropped", f"{result.accuracy[MARKUP]:.1%}"):
        assert phrase in full
        assert phrase not in short
