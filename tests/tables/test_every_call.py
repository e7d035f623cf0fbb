"""Each subcommand, and so the call behind it, gives the same for untidy files as for clean ones."""

import csv
import json

import numpy as np
import pandas as pd
import pytest

import fca_q
from fca_q.cli.app import main

ATTRIBUTES = ["通分", "@借位", "add"]
COMMANDS = [
    "check Q R --hierarchy H",
    "hierarchy Q R --hierarchy H",
    "lattice Q",
    "fit Q R --anchors P",
    "classify FIT R",
    "figures Q R",
    "nonparametric Q R --model gdina",
    "compare Q R --model dina,gdina,gpcm",
    "calibrate Q R --parameters P",
    "validate Q R",
    "estimate R -k 3 --reference Q",
    "irt R",
    "neural Q R --epochs 1",
]


def untidy(frame, path):
    """A title, an empty row and column, R's row numbers, decimal commas, NA, GBK and CRLF."""
    text = frame.assign(**{" ": ""}).to_csv(
        sep=";", decimal=",", na_rep="NA", quoting=csv.QUOTE_NONNUMERIC
    )
    path.write_bytes(f"期中考试\n\n{text}".replace("\n", "\r\n").encode("gbk"))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    entries = np.array(
        [[row >> bit & 1 for bit in range(3)] for row in (4, 1, 3, 4, 1, 7, 5, 3, 5, 1)]
    )
    rng = np.random.default_rng(0)
    mastered = (rng.integers(2, size=(200, 1, 3)) >= entries).all(axis=2)
    items = [f"题{number}" for number in (10, 2, 7, 1, 9, 3, 8, 4, 6, 5)]
    scores = pd.DataFrame(mastered ^ (rng.random(mastered.shape) < 0.1), columns=items, dtype=float)
    scores = scores.mask(rng.random(scores.shape) < 0.05)
    scores.insert(0, "id", [f"-学生{person}" for person in rng.permutation(200)])
    q = pd.DataFrame(entries, pd.Index(items, name="item"), ATTRIBUTES)[:8]
    tables = {
        "Q": q.reset_index(),
        "R": scores,
        "H": pd.DataFrame({"before": ATTRIBUTES[:1], "after": ATTRIBUTES[1:2]}),
        "P": pd.DataFrame({"item": items[:8], "guess": 0.1, "slip": 0.15}),
    }
    clean = {name: folder / f"{name}.csv" for name in tables}
    kept = {name: folder / f"{name}.txt" for name in tables}
    for name, table in tables.items():
        table.to_csv(clean[name], index=False)
        untidy(table.assign(gender=1, Class="5a") if name == "R" else table, kept[name])
    kept["Q"] = folder / "Q.xlsx"
    with pd.ExcelWriter(kept["Q"]) as book:
        pd.DataFrame({"About": ["May"]}).to_excel(book, sheet_name="Notes", index=False)
        q.map(lambda entry: "x" * entry).to_excel(book, sheet_name="Two", startrow=2)
    clean["FIT"] = kept["FIT"] = fca_q.fit(clean["Q"], clean["R"]).save(folder / "fit.json")
    return clean, kept


def results(value):
    """Without what may differ: notes on the files, times, and the user's own columns."""
    if isinstance(value, dict):
        ignored = "notes", "seconds", "gender", "Class"
        return {key: results(v) for key, v in value.items() if key not in ignored}
    return [results(entry) for entry in value] if isinstance(value, list) else value


def run(command, paths, capsys):
    with pytest.raises(SystemExit) as stop:
        main([str(paths.get(word, word)) for word in command.split()])
    printed = capsys.readouterr()
    assert stop.value.code == 0, printed.err
    return printed


@pytest.mark.parametrize("command", COMMANDS)
def test_untidy_files_give_the_same_result(files, command, capsys):
    if command.startswith("neural"):
        pytest.importorskip("torch")
    clean, kept = (run(f"{command} --json", paths, capsys) for paths in files)
    assert results(json.loads(kept.out)) == results(json.loads(clean.out))
    if "R" in command.split():
        assert "'gender', 'Class'" in kept.out + kept.err


def test_simulating_from_an_untidy_q_matrix(files):
    clean, kept = (fca_q.simulate(paths["Q"], people=20) for paths in files)
    assert kept.q.equals(clean.q)
    assert kept.responses.equals(clean.responses)


@pytest.mark.parametrize("command", ["check Q R", "fit Q R", "validate Q R", "irt R", "simulate Q"])
def test_every_table_written_is_safe_in_a_spreadsheet(files, command, tmp_path, capsys):
    run(f"{command} --out OUT", files[0] | {"OUT": tmp_path}, capsys)
    texts = [path.read_text(encoding="utf-8") for path in tmp_path.glob("*.csv")]
    assert texts
    for text in texts:
        assert text[0] == "\ufeff"
        cells = [cell for row in csv.reader(text[1:].splitlines()) for cell in row]
        assert not any(cell.startswith(("@", "-学")) for cell in cells)
