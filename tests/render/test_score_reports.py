"""Learners' and classes' pages and the technical report, as data and in a real browser."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import fca_q
from fca_q.cli.app import COMMANDS, application
from fca_q.errors import InputError, LimitError
from fca_q.models.reports import scores, technical
from fca_q.models.reports.calls import Skill, standings, sure_percent
from fca_q.models.reports.filenames import page_names

BANK = Path(__file__).parents[2] / "examples" / "fractions"
MARKUP = '<b>"A" & B</b>'
SCRIPT = "</script><!--<script>document.title='ran'</script><img src=x>"
NAMES = {"subtract": "分数减法", "borrow": MARKUP, "simplify": "score", "E01": "</table><i>题 1"}
IDS = ["../../up", "Ann1", "ann1", "NUL", "=1+1", "李明", SCRIPT, *(f"zq{n:02}" for n in range(13))]


@pytest.fixture(scope="module")
def tables():
    q, responses = (pd.read_csv(BANK / name, index_col=0) for name in ("q.csv", "responses.csv"))
    return q.rename(index=NAMES, columns=NAMES), responses[q.index].rename(columns=NAMES)


@pytest.fixture(scope="module")
def fit(tables):
    edges = [("分数减法", "mixed numbers"), ("mixed numbers", MARKUP)]
    return fca_q.fit(*tables, "dina", hierarchy=edges, plug_in=True)


@pytest.fixture(scope="module")
def pupils(tables):
    found = tables[1].head(len(IDS)).astype(float).reset_index(drop=True)
    found.iloc[-1] = np.nan
    found.insert(0, "id", IDS)
    found["name"] = [f"<u>Pupil{n:02}" for n in range(len(IDS))]
    found["class"] = [MARKUP, "5/A", "5 A", ""] * 5
    found["remark"] = "private"
    return found


@pytest.fixture(scope="module")
def folder(fit, pupils, tmp_path_factory):
    found = tmp_path_factory.mktemp("pages")
    fit.score_reports(pupils).save(found)
    fit.save_report(found / "report.html")
    return found


@pytest.mark.parametrize("error", [0.05, 0.033, 0.2, 0.02])
def test_a_call_agrees_with_its_rounded_probability(error):
    chances, sure = np.linspace(0, 1, 2001)[:, None], sure_percent(error)
    found = standings([Skill("a", ())], chances, np.ones(chances.shape, bool), sure)
    for (each,), (chance,) in zip(found, chances, strict=True):
        assert (each.call == "mastered") == (each.percent >= sure)
        assert (each.call == "not yet") == (each.percent <= 100 - sure)
        assert (
            abs(each.percent - 50) <= abs(100 * chance - 50) + 1e-6 <= abs(each.percent - 50) + 1.01
        )


def test_only_settled_prerequisites_make_a_learner_ready():
    skills = [Skill("a", ()), Skill("b", (0,)), Skill("c", (0, 1))]
    chances = np.array([[1, 0, 0], [0.8, 0, 0], [1, 1, 0.5], [1, 1, 0.0]])
    assessed = np.ones((4, 3), bool)
    assessed[3, 2] = False
    found = standings(skills, chances, assessed, 97)
    assert [[each.step for each in row] for row in found] == [
        ["", "learn next", "later"],
        ["check", "later", "later"],
        ["", "", "check"],
        ["", "", "check"],
    ]
    assert (found[3][2].call, found[3][2].percent) == ("not assessed", None)
    skills[0] = Skill("a", (), reported=False)
    assert standings(skills, chances, assessed, 97)[0][1].after == ("a",)


def test_the_table_keeps_own_columns_and_follows_the_hierarchy(fit, pupils, tables):
    table = fit.score_reports(pupils).table
    assert table.index.tolist() == IDS
    assert table["class"].tolist() == pupils["class"].tolist()
    assert table["name"].tolist() == pupils["name"].tolist()
    assert table["score"].tolist() == pupils[tables[1].columns].sum(axis=1).tolist()
    assert set(table.loc[table["learn_next"].str.contains("mixed"), "分数减法"]) == {"mastered"}
    assert table["分数减法"].iloc[-1] == "not assessed"
    apart = fit.score_reports(pupils.drop(columns="class"), people=pupils[["id", "class"]][::-1])
    assert apart.table["class"].equals(table["class"])


def test_a_page_is_the_same_whoever_else_is_reported(fit, pupils, folder, tmp_path):
    fit.score_reports(pupils.iloc[[8]]).save(tmp_path)
    page = (folder / "learners" / "zq01.html").read_text("utf-8")
    assert (tmp_path / "learners" / "zq01.html").read_text("utf-8") == page
    assert set(re.findall(r"Pupil\d+|zq\d+|private|href=|<script", page)) == {"Pupil08", "zq01"}


def test_file_names_are_safe_and_differ():
    names = page_names([*IDS, "", "", ".", "a" * 300, "a" * 301, "a b", "a-b", "con.txt"])
    assert len({name.lower() for name in names}) == len(IDS) + 8
    assert all(re.fullmatch(r"\w[\w-]{0,40}(\.\w+)*\.html", name, re.ASCII) for name in names)
    assert not any(name.split(".")[0].lower() in ("nul", "con") for name in names)


def test_saving_again_removes_only_our_own_stale_pages(fit, pupils, tmp_path):
    fit.score_reports(pupils).save(tmp_path)
    (tmp_path / "learners" / "zq00.html").write_text("mine")
    with pytest.raises(InputError, match="has been changed"):
        fit.score_reports(pupils).save(tmp_path)
    fit.score_reports(pupils.iloc[[8]]).save(tmp_path)
    assert {p.name for p in tmp_path.glob("learners/*.html")} == {"zq00.html", "zq01.html"}


def test_advice_comes_from_the_saved_fit(fit, pupils, tmp_path):
    def calls(data):
        (tmp_path / "fit.json").write_text(json.dumps(data))
        return fca_q.load_fit(tmp_path / "fit.json").score_reports(pupils)

    data = fit.to_dict()
    assert calls(data).table.equals(fit.score_reports(pupils).table)
    data["attribute_advice"][0]["advice"] = "withhold"
    data["attribute_advice"][1] |= {"advice": "merge", "with": "score"}
    table = calls(data).table
    assert set(table["分数减法"]) == set(table["common denominator"]) == {"not reported"}
    assert table["percent_分数减法"].isna().all()
    assert not table["learn_next"].str.contains("mixed").any()
    data["attribute_advice"][0]["advice"] = "other"
    with pytest.raises(InputError, match="damaged"):
        calls(data)
    del data["attribute_advice"]
    older = calls(data)
    assert "mastered (provisional)" in set(older.table["分数减法"])
    assert "mastered" not in set(older.table["分数减法"])
    assert "Fit the model again" in older.notes[0]


def test_bad_input_is_refused(fit, pupils, monkeypatch):
    with pytest.raises(InputError, match=r"'form'.*Choose among"):
        fit.score_reports(pupils, by="form")
    with pytest.raises(InputError, match="error"):
        fit.score_reports(pupils, error=5)
    monkeypatch.setattr(scores, "MOST_LEARNERS", 10)
    with pytest.raises(LimitError, match="Split the responses"):
        fit.score_reports(pupils)


def test_the_command_writes_pages_and_the_table(fit, pupils, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fit.save("fit.json")
    pupils.rename(columns={"class": "form"}).to_csv("r.csv", index=False)
    done = CliRunner().invoke(
        application(*COMMANDS), "classify fit.json r.csv --reports p --by form --out p.csv"
    )
    assert done.exit_code == 0, done.output
    assert len(list(Path("p").glob("*/*.html"))) == len(IDS) + 4
    assert list(pd.read_csv("p.csv").columns[-3:]) == ["name", "form", "remark"]
    assert "\n=1+1" not in Path("p/learners.csv").read_text("utf-8")


def test_the_technical_report_names_nobody_and_explains_gaps(fit, folder, tmp_path):
    page = (folder / "report.html").read_text("utf-8")
    assert not re.search(r"P0\d{3}|Left out", page)
    saved = technical.technical_report(fca_q.load_fit(fit.save(tmp_path / "fit.json")))
    assert "Left out: A saved fit holds" in saved
    assert 'id="items"' in saved


@pytest.mark.parametrize("scripts", [True, False])
def test_names_stay_text_and_links_lead_to_pages(browser, folder, scripts):
    page, events = browser.new_page(offline=True, java_script_enabled=scripts), []
    page.on("request", lambda r: r.is_navigation_request() or events.append(r.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(error))

    def shown():
        assert page.locator("b, i, u, img").count() == 0
        assert page.title() != "ran"
        return page.inner_text("body")

    page.goto((folder / "report.html").as_uri())
    assert NAMES["E01"] in shown()
    assert page.locator("figure svg").count() >= 2
    page.goto((folder / "index.html").as_uri())
    assert MARKUP in shown()
    page.locator("#classes a", has_text="5 A").click()
    assert "Who needs what" in shown()
    page.locator("#learners a", has_text="Pupil06").click()
    assert SCRIPT in shown()
    assert page.locator("#skills tbody tr").count() == 5
    page.close()
    assert events == []


def test_the_technical_report_shows_groups_dif_and_the_population():
    rng = np.random.default_rng(0)
    q = np.tile(np.eye(3, dtype=int), (3, 1))
    held = rng.normal(size=(400, 1)) + rng.normal(size=(400, 3)) > 0
    answers = (rng.random((400, 9)) < 0.15 + 0.7 * held @ q.T).astype(int)
    grouped = fca_q.fit(q, answers, groups=[MARKUP, "b"] * 200, plug_in=True)
    assert "give --dif" in technical.technical_report(grouped)
    page = technical.technical_report(grouped, grouped.dif())
    assert all(f'id="{key}"' in page for key in ("groups", "differences", "dif", "dif-plot"))
    assert "<b>" not in page
    assert len(grouped.score_reports(answers[:3]).table) == 3
    structured = fca_q.fit(q, answers, population="higher-order", plug_in=True)
    assert 'id="population"' in technical.technical_report(structured)
