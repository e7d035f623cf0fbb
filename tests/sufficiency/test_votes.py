"""What a check does with a panel's ballots."""

import json
import pickle
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from banks import simulate
from typer.testing import CliRunner

import fca_q
from fca_q import Calibration, InputError, check
from fca_q.cli.app import COMMANDS, application
from fca_q.sufficiency.panel.kappa import fleiss_kappa
from fca_q.sufficiency.prepare import prepare
from fca_q.tables import read_q
from fca_q.tables.ballots import Ballot, ProposalVote


def ballot(expert, rows=(), **more):
    return Ballot(expert, f"{expert}.xlsx", {i: tuple(r) for i, r in dict(rows).items()}, **more)


def table(rows):
    names = sorted(set(rows) - {" "})
    cells = {f"I{j}": [int(a in row) for a in names] for j, row in enumerate(rows.split(), 1)}
    return pd.DataFrame(cells, index=names).T.rename_axis("item")


def asked(loop):
    prepared = prepare(loop._record)
    return prepared.names(prepared.asked)


@pytest.fixture(scope="module")
def bank():
    return simulate("a b c " * 3, "ab ac bc a b c", people=600)


@pytest.fixture(scope="module")
def loop(bank):
    panel = [
        ballot("ann", {"R01": "ab", "R02": "ac", "R03": "a", "E01": "a"}, comments={"R01": "=1"}),
        ballot("bob", {"r01": "ab", "R02": "a", "R03": "a"}),
        ballot("cy", {"R01": "a", "R03": "bc"}),
    ]
    return Calibration(bank.q, bank.responses, panel=panel)


def test_kappa_has_the_value_of_the_standard_worked_example():
    rows = "0 0 0 0 14,0 2 6 4 2,0 0 3 5 6,0 3 9 2 0,2 2 8 1 1,7 7 0 0 0,3 2 6 3 0,2 5 3 2 2,"
    counts = [list(map(int, row.split())) for row in f"{rows}6 5 2 1 0,0 2 2 3 7".split(",")]
    assert fleiss_kappa(counts) == pytest.approx(0.210, abs=5e-4)
    assert fleiss_kappa([[3, 0], [2, 0], [0, 1]]) is None


def test_kappa_with_unequal_raters_equals_a_count_of_pairs():
    rng = np.random.default_rng(0)
    marks = [rng.random(rng.integers(2, 6)) < rng.random() for _ in range(30)]
    differ = sum(sum(x != y for x, y in permutations(own, 2)) / len(own) for own in marks)
    share = np.concatenate(marks).mean()
    naive = 1 - differ / sum(len(own) - 1 for own in marks) / (2 * share * (1 - share))
    assert fleiss_kappa([(own.sum(), (~own).sum()) for own in marks]) == pytest.approx(naive)


def test_a_majority_decides_and_a_tie_does_not(loop):
    result = loop.result
    assert result.panel.consensus == {"R01": ("a", "b"), "R03": ("a",), "E01": ("a",)}
    assert [raw.status for raw in result.raw_items[:3]] == ["decided", "accepted", "decided"]
    assert {"R01", "R03", "E01"}.isdisjoint(result.ask_next)
    assert "R02" in result.ask_next
    assert asked(loop) == ("R01", "R03")
    assert "2 decided by an expert" in " ".join(repr(result).split())
    assert [c.intent for c in result.panel.change.added_concepts] == [("a", "b")]


def test_the_evidence_on_a_dispute_does_not_count_the_panels_word(loop):
    first, tie, outvoted = loop.result.panel.disputes
    assert first.probabilities["ann"] > 0.9 > first.probabilities.get("cy", 0)
    assert (tie.decided, tie.likeliest) == ((), ("a", "c"))
    assert outvoted.decided == ("a",)
    assert outvoted.probabilities["cy"] > 0.9
    assert "Fleiss" in repr(loop.result.panel)


def test_a_saved_calibration_keeps_the_panel(loop, tmp_path):
    resumed = Calibration.load(loop.save(tmp_path / "loop.json"))
    assert resumed.result.to_dict() == loop.result.to_dict()
    assert asked(resumed) == asked(loop)
    assert pickle.loads(pickle.dumps(loop.result.panel)).to_dict() == loop.result.panel.to_dict()
    resumed.override("R02", ["a", "c"])
    assert resumed.result.panel.disputes[1].decided == ("a", "c")


def test_decisions_in_a_version_2_file_count_as_asked(bank, tmp_path):
    loop = Calibration(bank.q, bank.responses)
    loop.override("R01", ["a"])
    data = json.loads(loop.save(tmp_path / "loop.json").read_bytes()) | {"version": 2}
    for key in ("reviewed", "asked", "panel", "denied", "partly_given"):
        del data[key]
    (tmp_path / "old.json").write_text(json.dumps(data))
    assert asked(Calibration.load(tmp_path / "old.json")) == ("R01",)


def test_the_step_limit_holds_back_no_decision(bank):
    result = check(bank.q, bank.responses, panel=ballot("ann", {"R06": "c"}), max_steps=1)
    assert [step.item for step in result.steps] == ["R01", "R06"]


def test_the_new_q_matrix_carries_wording_and_marks_into_the_next_round(bank, tmp_path):
    text = {item: f"=Work out the sum number {item}" for item in bank.responses.columns}
    panel = ballot("ann", {"R01": "ab", "E01": "a"}, comments={"R01": "=1+1"})
    check(bank.q, bank.responses, text=text, panel=panel).save(tmp_path)
    again = Calibration(tmp_path / "panel_q.csv", bank.responses)
    assert again.result.q.items == (*bank.q.index, "R01")
    assert again.result.q.attributes == ("a", "b", "c")
    assert again.result.wording == text
    assert (asked(again), again._record.reviewed) == (("R01",), {"R01", "E01"})
    assert asked(Calibration(tmp_path / "panel_q.csv", bank.responses, panel=panel)) == ("R01",)
    assert "What the panel decided" in (tmp_path / "report.html").read_text("utf-8")
    log = pd.read_csv(tmp_path / "panel_log.csv")
    assert list(log.outcome) == ["decided", "confirmed"]
    assert log.comment[0] == "'=1+1"


def test_rows_of_whole_q_matrices_are_no_hard_items(bank):
    whole = pd.concat([bank.q, table("ab c").iloc[:1].set_axis(["R01"])])
    loop = Calibration(bank.q, bank.responses, panel=[whole, whole])
    assert asked(loop) == ()
    assert loop.result.panel.experts == ("expert 1", "expert 2")
    assert [each.kappa for each in loop.result.panel.agreement] == [1, 1, 1]


def test_an_experts_later_round_replaces_the_earlier():
    rounds = [ballot("x", {"I1": "b", "I2": "ab"}), ballot("y", {"I1": "ab"})]
    panel = check(table("a b"), panel={"ann": rounds}).panel
    assert panel.consensus == {"I1": ("a", "b"), "I2": ("a", "b")}
    assert [entry.outcome for entry in panel.log][:2] == ["replaced by a later answer", "corrected"]
    assert (panel.agreement, panel.disputes) == ((), ())


def answering(q, *responses, **answers):
    said = {(tuple(key[:-1]), key[-1]): holds for key, holds in answers.items()}
    return check(q, *responses, panel=ballot("ann", implications=said))


CHAIN = "a ab abc " * 3


def test_confirming_one_edge_leaves_the_other_open():
    result = answering(table(CHAIN), ba=True)
    assert [edge.basis for edge in result.hierarchy.evidence] == ["given", "implied by Q"]
    assert result.answers["complete"] == "undecided"
    assert result.findings["complete"].witness["unconfirmed"] == [["b", "c"]]
    assert answering(table(CHAIN), ba=True, cb=True).answers["complete"] == "yes"


@pytest.mark.parametrize("answered", [False, True])
def test_a_yes_breaks_its_edge_alone(answered):
    made = simulate(CHAIN, "a ab", people=300)
    result = answering(made.q, *[made.responses] * answered, cb=False)
    assert result.hierarchy.edges == [("a", "b"), ("a", "c")]
    assert result.answers["complete"] == "no"
    assert result.to_dict()["panel"]["to_write"] == [{"needs": ["c"], "without": "b"}]
    assert any("the panel denies" in caveat for caveat in result.caveats)


def test_an_answered_question_is_not_asked_again(tmp_path):
    result = answering(table("a b ac bc abc"), abc=True)
    assert [each.outcome for each in result.panel.questions] == ["implication"]
    with pytest.raises(InputError, match="nothing to ask"):
        result.workbook(tmp_path / "round.xlsx")


@pytest.mark.parametrize(
    ("rows", "answers", "message"),
    [
        ("a b ab", {"ba": True}, "that is how I2 is tagged"),
        ("ab ab c", {"ba": True, "ab": True}, "cycle"),
        (CHAIN, {"ba": True, "cb": True, "ca": False}, "given edges rule it out"),
    ],
)
def test_an_answer_that_cannot_hold_is_not_applied(rows, answers, message):
    result = answering(table(rows), **answers)
    (conflict,) = result.panel.conflicts
    assert message in conflict
    assert conflict in result.alerts


def test_an_accepted_proposal_adds_its_column(bank):
    def voting(expert, name, accepted, rows=()):
        return ballot(expert, rows, proposals=[ProposalVote(name, ("E01", "R04"), "a", accepted)])

    panel = [voting("ann", "d", True), voting("bob", "new_1", True, {"E01": "ab"})]
    result = check(bank.q, bank.responses, panel=[*panel, voting("cy", "new_1", False)])
    assert result.q.attributes == ("a", "b", "c", "d")
    assert list(result.items.attributes[["E01", "R04"]]) == [("b", "d"), ("d",)]
    assert "R04" in result.ask_next
    assert (
        not check(bank.q, bank.responses, panel=[panel[0], voting("cy", "d", False)])
        .q.entries[:, 3:]
        .size
    )


def test_bad_panels_are_refused(tmp_path):
    q = table("a b ab")
    with pytest.raises(InputError, match=r"ann\.xlsx names 'I9'"):
        check(q, panel=ballot("ann", {"I9": "a"}))
    with pytest.raises(InputError, match="Name the attributes alike"):
        check(q, panel=q.rename(columns={"a": "add"}))
    paths = [tmp_path / expert / "q.csv" for expert in "xy"]
    for path in paths:
        path.parent.mkdir()
        q.to_csv(path)
    with pytest.raises(InputError, match="Name the experts"):
        check(q, panel=paths)


@pytest.mark.parametrize("call", [fca_q.agreement, check, fca_q.fit, fca_q.validate])
def test_a_second_q_matrix_is_no_responses(call, bank, tmp_path):
    bank.q.rename_axis("item").to_csv(tmp_path / "q.csv")
    for second in bank.q, bank.q.rename_axis(None), tmp_path / "q.csv", read_q(bank.q):
        with pytest.raises(InputError, match="panel="):
            call(bank.q, second)


def test_the_command_takes_panel_files_and_never_overwrites_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, rows in {"q": "a b ab", "ann": "a b b", "panel_q": "a ab b"}.items():
        table(rows).to_csv(f"{name}.csv")
    command = ["check", "q.csv", "--panel", "ann.csv", "--panel", "bob=panel_q.csv"]
    data = json.loads(CliRunner().invoke(application(*COMMANDS), [*command, "--json"]).stdout)[
        "panel"
    ]
    assert (data["experts"], data["consensus"]) == (["ann", "bob"], {"I1": ["a"], "I3": ["b"]})
    before = (tmp_path / "panel_q.csv").read_bytes()
    assert CliRunner().invoke(application(*COMMANDS), [*command, "--out", ".", "--force"]).exit_code
    assert (tmp_path / "panel_q.csv").read_bytes() == before
