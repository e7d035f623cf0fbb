"""The report, as text and in a real browser, on a small and a large simulated bank."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fca_q
from fca_q.render.document import MOST_LINES
from fca_q.sufficiency.pages import check_page
from fca_q.sufficiency.report import draw_diagrams, render_report
from fca_q.tagging.results import SuspectRow

BANK = Path(__file__).parents[2] / "examples" / "fractions"
MARKUP = '<b>"A" & B</b>'
SCRIPT = "</script><!--<script>document.title='ran'</script><img src=x>"
NAMES = {"subtract": "分数减法", "borrow": MARKUP, "E01": "</table><i>题 1", "R01": "$x^2$ <u>"}
SCREEN = {"width": 1280, "height": 800}
ITEMS, ATTRIBUTES = 6000, 110


@pytest.fixture(scope="module")
def result():
    q, responses = (pd.read_csv(BANK / name, index_col=0) for name in ("q.csv", "responses.csv"))
    found = fca_q.check(q.rename(index=NAMES, columns=NAMES), responses.rename(columns=NAMES))
    return replace(
        found,
        suspect_rows=(SuspectRow(NAMES["E01"], ("分数减法",), (MARKUP,), 0.99),),
        wording={item: f"Wording of {item}: {SCRIPT}" for item in found.extended.q.items},
        inputs=("/home/someone/Year 5/q.csv", "/home/someone/Year 5/<u>answers.csv"),
    )


@pytest.fixture(scope="module")
def large():
    rng = np.random.default_rng(0)
    entries = np.eye(ATTRIBUTES, dtype=int)[rng.integers(ATTRIBUTES, size=ITEMS)]
    entries[entries[:, 1] == 1, 0] = 1
    items = [f"item{n}" for n in range(ITEMS)]
    columns = [f"skill_{k}" for k in range(ATTRIBUTES - 1)] + [SCRIPT]
    found = fca_q.check(pd.DataFrame(entries, items, columns))
    wording = {item: f"What is {n} + 1?" for n, item in enumerate(items)}
    return replace(found, wording=wording | {items[-1]: f"Last {SCRIPT}"})


@pytest.fixture(scope="module")
def reports(result, large, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    (folder / "large.html").write_text(render_report(large), "utf-8")
    wide = '<svg viewBox="0.00 0.00 1800.00 300.00"><g id="lattice" class="graph"></g></svg>'
    diagrams = wide, draw_diagrams(result)[1]
    (folder / "wide.html").write_text(render_report(result, diagrams), "utf-8")
    made = {name: folder / f"{name}.html" for name in ("large", "wide")}
    return {"small": result.save(folder / "small")[-1], **made}


@pytest.fixture
def opened(browser, reports):
    """Opens a report, and fails the test on any request, console message or error."""
    pages, events = [], []

    def open_(bank, **options):
        page, address = (
            browser.new_page(offline=True, viewport=SCREEN, **options),
            reports[bank].as_uri(),
        )
        page.on("request", lambda request: request.url == address or events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error))
        page.goto(address)
        pages.append(page)
        return page

    yield open_
    for page in pages:
        page.close()
    assert events == []


def column(page, table, number=1):
    return page.locator(f"{table} tbody td:nth-child({number})").all_text_contents()


@pytest.mark.parametrize("scripts", [True, False])
@pytest.mark.parametrize("bank", ["small", "large"])
def test_the_first_screen_fits_and_names_stay_text(opened, result, bank, scripts):
    page = opened(bank, java_script_enabled=scripts)
    box = page.locator("#overview").bounding_box()
    assert box["y"] + box["height"] <= SCREEN["height"]
    assert ("UNDECIDED" if bank == "large" else "INSUFFICIENT") in page.inner_text("#verdict")
    assert 1 <= page.locator("#to-do li").count() <= 3
    attributes = ATTRIBUTES if bank == "large" else len(result.q.attributes)
    assert len(column(page, "#attributes")) == attributes
    assert page.locator("b, i, u, img").count() == 0
    assert page.locator("script:not([type])").count() == 1
    assert page.title() != "ran"
    assert page.locator("#items .cut").is_visible() == (bank == "large" and not scripts)
    assert bool(page.locator("button:visible").count()) == scripts


def test_the_small_report_shows_everything(opened, result, reports):
    page = opened("small")
    assert page.inner_text("h1") == "Year 5"
    assert "q.csv, <u>answers.csv" in page.inner_text("#files")
    assert "someone" not in reports["small"].read_text("utf-8")
    for part in (
        ".maps",
        "#attributes",
        "#advice",
        "#raw-items",
        "#edges",
        "#hierarchy",
        "#lattice",
    ):
        assert MARKUP in page.text_content(part)
        assert "分数减法" in page.text_content(part)
    assert page.locator("figure svg").count() == 4
    assert len(column(page, "#raw-items")) == len(result.raw_items)
    assert page.locator(".map tr.added").count() == len(result.steps)
    assert NAMES["E01"] in page.inner_text(".map tr.suspect")
    assert SCRIPT in page.inner_text("#suspects")
    marked = page.locator(".map :is(.needed, .inherited, .doubted)").count()
    assert marked == result.extended.q.entries.sum()
    assert f"{result.accuracy[MARKUP]:.0%}" in page.inner_text("#attributes")
    assert f"{result.self_check.recovered} of the expert's 15" in page.inner_text("#self-check")
    assert "the attributes lead" in page.inner_text("#ability")
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(element => element.id)")
    assert len(ids) == len(set(ids))
    page.set_viewport_size({"width": 720, "height": 900})
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_pictures_come_before_lists_and_jargon_comes_last(reports):
    text = reports["small"].read_text("utf-8")
    plain, method = re.sub("<code>.*?</code>", "", text).split('<section id="method">')
    assert plain.index('id="lattice"') < plain.index('id="findings"')
    assert "Tatsuoka" in method
    assert re.findall(r"Ding|Tatsuoka|DINA|likelihood|divided by|at most \d+%|-&gt;\s", plain) == []


def test_search_reaches_every_item_of_a_large_bank(opened, reports):
    assert reports["large"].stat().st_size < 150 * ITEMS
    page = opened("large")
    page.click("#items >> text=Show more")
    assert len(column(page, "#items")) == 2 * MOST_LINES
    for words, item in (("what IS 5432", "item5432"), ("last </script>", f"item{ITEMS - 1}")):
        page.fill("#items input", words)
        assert column(page, "#items") == [item]
    assert column(page, "#items", 2) == [f"Last {SCRIPT}"]
    assert page.locator("img").count() == 0
    page.fill("#items input", "no such words")
    assert page.inner_text("#items [role=status]") == "0 rows with “no such words”"


def test_sorting_covers_every_row_and_reads_numbers(opened, large):
    page = opened("large")
    for _ in range(2):
        page.click("#items th:first-child button")
    assert column(page, "#items")[:2] == [f"item{ITEMS - 1}", f"item{ITEMS - 2}"]
    page.click("#attributes th:last-child button")
    assert list(map(int, column(page, "#attributes", 4))) == sorted(large.q.entries.sum(axis=0))


@pytest.mark.parametrize("bank", ["small", "large"])
def test_diagrams_zoom(opened, bank):
    figure = opened(bank).locator("figure.zoom").last
    widths = []
    for name in ("Fit", "Zoom in", "Zoom in", "Zoom out", "Fit"):
        figure.get_by_role("button", name=name, exact=True).click()
        widths.append(figure.locator("svg").bounding_box()["width"])
    assert np.divide(widths, widths[0]) == pytest.approx([1, 1.5, 2.25, 1.5, 1], rel=0.01)


def test_picking_shows_items_with_their_wording(opened, result):
    page, q = opened("small"), result.extended.q
    at = q.attributes.index(MARKUP)
    needing = [item for item, needs in zip(q.items, q.entries[:, at], strict=True) if needs]
    concept = result.lattice.object_concept(needing[-1])
    picks = {
        f"#attributes [data-pick=a{at}]": needing,
        f"#hierarchy [data-pick=a{at}]": needing,
        f"#lattice [data-pick=c{concept.index}]": concept.extent,
    }
    for target, items in picks.items():
        for pick in (page.click, lambda target: page.press(target, "Enter")):
            pick(target)
            assert sorted(column(page, "dialog[open]")) == sorted(items)
            assert set(column(page, "dialog", 2)) == {result.wording[item] for item in items}
            page.keyboard.press("Escape")
            assert not page.is_visible("dialog")


def test_picking_reaches_items_beyond_the_first_rows(opened, large):
    page = opened("large")
    page.fill("#attributes input", "img")
    page.click("#attributes [data-pick]")
    assert page.inner_text("dialog h2") == f"Items that need {SCRIPT}"
    assert column(page, "dialog") == [f"item{n}" for n in large.q.entries[:, -1].nonzero()[0]]
    page.click("dialog .close")
    assert not page.is_visible("dialog")


@pytest.mark.parametrize(("bank", "strips"), [("small", 0), ("wide", 2)])
def test_only_a_wide_diagram_is_printed_in_strips(opened, bank, strips):
    page = opened(bank)
    page.emulate_media(media="print")
    assert page.locator(".strip:visible").count() == strips


@pytest.mark.parametrize("bank", ["small", "large"])
def test_print_hides_no_row_and_fits_the_paper(opened, bank):
    page = opened(bank)
    for _ in range(3):
        page.get_by_label("Zoom in").last.click()
    assert 3 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 40
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 673, "height": 1000})  # A4 less its margins
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    clipped = (
        "[...document.querySelectorAll('.scroll')].some(e => e.scrollHeight > e.clientHeight + 1)"
    )
    assert not page.evaluate(clipped)
    assert page.locator("input:visible, .tools button:visible").count() == 0


def test_the_notebook_display_keeps_to_its_frame_and_still_picks(result, browser):
    page = browser.new_page(offline=True)
    page.set_content(f"<h2>Mine</h2>{result._repr_html_()}")
    assert page.locator("h1, style").count() == 0
    assert page.get_attribute("iframe", "sandbox") == "allow-scripts"
    frame = page.frame_locator("iframe")
    frame.locator("nav a").last.click()
    frame.locator("#attributes").get_by_role("button", name=MARKUP).click()
    assert MARKUP in frame.locator("dialog h2").inner_text()
    page.close()


def test_structure_alone_shows_the_repair_and_nothing_about_responses():
    result = fca_q.check(pd.DataFrame({"a": [1, 1, 0], "b": [1, 0, 1], "c": [0, 1, 1]}))
    report = render_report(result)
    assert "States that are confused" in report
    assert report.count("<td>write</td>") == len(set(result.repair.write))
    assert [
        part for part in ("raw items were", 'id="raw-items"', 'id="ability"') if part in report
    ] == []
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
