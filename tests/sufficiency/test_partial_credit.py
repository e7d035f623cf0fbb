"""`check` and `Calibration` on items scored in steps."""

import pytest
from shared_data import DATA, needs_data

import fca_q
from fca_q.tables import Reading, read_bank


def bank_of(**design):
    usual = {"items": 16, "attributes": 3, "people": 1000, "raw": 6, "steps": 3}
    return fca_q.simulate(**(usual | design))


def rows_of(frame):
    return {item: tuple(row.index[row == 1]) for item, row in frame.iterrows()}


def assert_no_false_alarm(result, bank):
    truth = rows_of(bank.true_q)
    accepted = [raw for raw in result.raw_items if raw.status == "accepted"]
    assert all(raw.attributes == truth[raw.item] for raw in accepted)
    assert not [raw for raw in result.raw_items if raw.status == "rejected"]
    assert [
        *result.unexplained,
        *result.suspect_rows,
        *result.hierarchy.edges,
        *result.alerts,
    ] == []
    assert not [note for note in result.notes if "copies" in note]
    return accepted


@pytest.mark.parametrize("seed", range(4))
def test_hidden_step_rows_come_back(seed):
    bank = bank_of(seed=seed, people=4000)
    result = fca_q.check(bank.q, bank.responses)
    accepted = assert_no_false_alarm(result, bank)
    assert len(accepted) >= 15
    assert len(result.lattice.objects) == 48 + len(accepted)
    assert "48 steps of 16 items" in repr(result)


def test_few_people_leave_only_the_earlier_attributes_open():
    bank = bank_of(people=400, raw=12)
    result, truth = fca_q.check(bank.q, bank.responses), rows_of(bank.true_q)
    assert_no_false_alarm(result, bank)
    beyond = [raw for raw in result.raw_items if raw.reason.startswith("Beyond the earlier")]
    assert len(beyond) > 3
    for raw in beyond:
        passed = {name for step in result.item_steps.before(raw.item) for name in truth[step]}
        assert raw.status == "undecided"
        assert set(raw.attributes) - passed == set(truth[raw.item]) - passed


def test_a_whole_item_row_is_not_suspect_for_steps_that_need_less():
    bank = bank_of(items=24, steps=(1, 2))
    whole = bank.q.groupby(bank.q.index.str.replace(r" step \d", "", regex=True)).max()
    result = fca_q.check(whole, bank.responses)
    assert_no_false_alarm(result, bank)
    assert any("only part of their item's row" in caveat for caveat in result.caveats)


@pytest.mark.parametrize("seed", range(4, 8))
def test_whole_item_rows_that_name_nearly_everything_support_no_false_claim(seed):
    bank = bank_of(items=20, attributes=4, raw=15, seed=seed)
    whole = bank.q.groupby(bank.q.index.str.replace(r" step \d", "", regex=True)).max()
    result, truth = fca_q.check(whole, bank.responses), rows_of(bank.true_q)
    assert result.answers["explained"] != "no"
    assert not result.hierarchy.edges
    assert all(step.attributes == truth[step.item] for step in result.steps)


def test_the_steps_of_an_item_are_one_trial():
    bank = bank_of(attributes=5, items=12, raw=10, sizes=(1, 2))
    result = fca_q.check(bank.q, bank.responses)
    assert len(result.raw_items) == 30
    assert result.risk_bound >= 1 - 0.05 ** (1 / 10)


def test_a_copied_item_counts_once_and_groups_take_whole_items():
    bank = bank_of()
    responses = bank.responses.assign(Raw9=bank.responses["Item1"])
    result = fca_q.check(bank.q, responses, testlets=["Item2,Raw1"], families=["Raw2,Raw3 step 1"])
    assert any("Raw9 step 1 of Item1 step 1" in note for note in result.notes)
    assert not result.unexplained


def test_the_extended_q_reads_back_with_its_open_steps_still_raw(tmp_path):
    bank = bank_of(people=500)
    result = fca_q.check(bank.q, bank.responses)
    again = read_bank(result.save(tmp_path)[0], bank.responses)
    assert rows_of(again.q.to_frame()) == rows_of(result.extended.q.to_frame())
    open_steps = {raw.item for raw in result.raw_items if raw.status != "accepted"}
    assert open_steps
    assert set(again.raw_items) == open_steps


def test_batches_and_a_saved_file_give_the_result_of_one_run(tmp_path):
    bank = bank_of()
    responses = bank.responses.rename(index="p{}".format).rename_axis("id")
    loop = fca_q.Calibration(bank.q, responses[:600].drop(columns="Raw6"))
    loop = fca_q.Calibration.load(loop.save(tmp_path / "loop.json"))
    loop.add_responses(responses[600:603].drop(columns="Raw6"))
    loop.add_responses(responses, Reading(max_score={"Raw6": 3}))
    whole = fca_q.check(bank.q, bank.responses)
    assert loop.result.raw_items == whole.raw_items
    assert loop.result.answers == whole.answers


def test_decisions_name_a_step_or_a_whole_item(tmp_path):
    bank = bank_of()
    loop = fca_q.Calibration(bank.q, bank.responses)
    loop.override("Raw1 step 2", ["A1"])
    loop.override("Raw2", iter(["A2"]))
    loop.accept("Raw3")
    result = fca_q.Calibration.load(loop.save(tmp_path / "loop.json")).result
    decided = {raw.item: raw.attributes for raw in result.raw_items if raw.probability is None}
    assert len(decided) == 7
    assert (decided["Raw1 step 2"], decided["Raw2 step 3"]) == (("A1",), ("A2",))


def test_a_batch_cannot_turn_a_binary_item_into_steps():
    bank = bank_of()
    loop = fca_q.Calibration(bank.q, bank.responses.assign(Raw1=bank.responses["Raw1"].clip(0, 1)))
    with pytest.raises(fca_q.InputError, match="right or wrong before"):
        loop.add_responses(bank.responses[["Raw1"]], Reading(max_score={"Raw1": 3}))


@needs_data
@pytest.mark.parametrize("name", ["q.csv", "q_steps.csv"])
def test_the_public_sequential_data(name):
    result = fca_q.check(DATA / "sequential" / name, DATA / "sequential" / "responses.csv")
    assert result.answers["complete"] == result.answers["identifiable"] == "yes"
    assert [*result.unexplained, *result.hierarchy.edges, *result.alerts] == []
    # About 70% of those who pass the A2 items score on these, and 35% of the others.
    suspects = {row.item: row.suggested for row in result.suspect_rows}
    assert suspects == {"I7 step 1": ("A2",), "I8 step 1": ("A2",)}
