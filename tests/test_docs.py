"""The code of the README and the docs runs and prints what they show, and their links hold."""

import inspect
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from public_calls import parameters, public_calls

import fca_q
from fca_q.cli import main

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]


def blocks(page):
    """The language and text of each fenced block."""
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def python_blocks(page):
    return [text for language, text in blocks(page) if language == "python"]


def within_a_point(text):
    """A pattern for the text. Accuracies rest on random draws, which differ between CPUs."""

    def near(found):
        return f"({'|'.join(str(int(found[1]) + step) for step in (-1, 0, 1))})%"

    return re.sub(r"(?<= )(\d+)%", near, re.escape(text))


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [p for p in PAGES if python_blocks(p)], ids=lambda p: p.name)
def test_python_blocks_run_in_order(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    script = tmp_path / "page.py"
    script.write_text("\n".join(python_blocks(page)), "utf-8")
    ran = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, check=False)
    if b"MissingExtraError" in ran.stderr:
        pytest.skip("the page needs an extra that is not installed")
    assert ran.returncode == 0, ran.stderr.decode()


@pytest.mark.parametrize(
    "page",
    [
        PAGES[0],
        DOCS / "tutorial.md",
        DOCS / "models.md",
        DOCS / "simulation.md",
        DOCS / "assembly.md",
    ],
    ids=lambda p: p.name,
)
def test_commands_print_the_text_that_follows_them(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")  # a narrower terminal gets shorter lists of names
    printed = ""
    for language, text in blocks(page):
        if language == "sh":
            printed = ""
            commands = re.findall(r"(?:^|&& )fca-q (.*)", text.replace("\\\n", ""), re.MULTILINE)
            for command in commands:
                with pytest.raises(SystemExit, match=r"^0$"):
                    main(shlex.split(command))
                printed += " " + " ".join(capsys.readouterr().out.split())
        elif language == "text":
            for excerpt in text.split("\n...\n"):
                assert re.search(within_a_point(" ".join(excerpt.split())), printed), excerpt
    assert printed


def test_the_equivalents_of_r_calls_run():
    page = (DOCS / "from-r.md").read_text("utf-8").split("## With no equivalent")[0]
    cells = [line.split("|")[-2] for line in page.splitlines() if line.startswith("|")]
    calls = re.findall(r"`(\w+[.(][^`]*)`", " ".join(cells))
    bank = fca_q.simulate(fca_q.example_bank().q, people=400)
    names = {name: getattr(fca_q, name) for name in fca_q.__all__}
    names |= {"q": bank.q, "responses": bank.responses}
    names |= {"f": fca_q.fit(bank.q, bank.responses), "g": fca_q.irt.fit(bank.responses)}
    names |= {"sex": [0, 1] * 200, "zone": sorted([*range(10)] * 40), "half": [0, 0, 1, 1] * 100}
    names |= {"by_sex": fca_q.fit(bank.q, bank.responses, groups=names["sex"])}
    assert len(calls) > 30
    assert [call for call in calls if eval(call, names) is None] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_to_files_and_headings(page):
    links = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", re.sub(r"`.*?`", "", prose(page)))
    for file, heading in links:
        target = page.parent / file if file else page
        assert target.exists()
        # MkDocs checks the anchors of the reference, which it generates.
        assert not heading or heading in anchors(target) or file.endswith("reference.md")


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def described(call, heading):
    """The names that have a description in one numpydoc section of a docstring."""
    section = re.search(rf"^{heading}\n-+\n((?:.+\n?)*)", inspect.getdoc(call) or "", re.MULTILINE)
    entries = re.findall(r"^(\S.*)\n +\S", section[1] if section else "", re.MULTILINE)
    return [name for entry in entries for name in entry.split(" : ")[0].split(", ")]


@pytest.mark.parametrize("call", public_calls(), ids=lambda c: f"{c.__module__}.{c.__qualname__}")
def test_a_public_call_gives_its_parameters_and_result(call):
    assert sorted(described(call, "Parameters")) == sorted(parameters(call))
    if not inspect.isclass(call) and inspect.signature(call).return_annotation not in {
        None,
        "None",
    }:
        assert described(call, "Returns") or described(call, "Yields")


def test_the_reference_shows_the_packages_own_calls():
    assert {fca_q.check, fca_q.Lattice, fca_q.Lattice.add, fca_q.irt.fit} <= set(public_calls())
