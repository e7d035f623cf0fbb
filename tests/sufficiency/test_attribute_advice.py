"""The advice on a prepared bank, and on the real ones."""

import pytest
from banks import simulate
from shared_data import DATA, needs_data

from fca_q.sufficiency.advice import Adviser, merges_offer
from fca_q.tables import QMatrix, read_bank, read_q
from fca_q.tagging.bank import PreparedBank
from fca_q.tagging.sources.gathering import Sources
from fca_q.tagging.tagger import Tagging


def advice_on(q, responses):
    bank = PreparedBank.of(read_bank(q, responses))
    tagging = Tagging(Sources(bank), bank.order, {})
    return [each.advice for each in Adviser.of(bank.q, tagging).advice()]


def test_a_simulated_bank_with_raw_items():
    bank = simulate(["a", "b", "c", "ab"] * 5, ["ac", "b"])
    assert advice_on(bank.q, bank.responses) == ["report"] * 3


def test_merges_are_offered_while_enough_attributes_remain():
    adviser = Adviser.of(QMatrix.from_rows("123", "abc", [1, 6, 7]))
    assert [each.advice for each in adviser.advice()] == ["undecided", "merge", "merge"]
    assert "merge {b, c} into one attribute" in merges_offer(adviser.merges())
    assert Adviser.of(QMatrix.from_rows("123", "abc", [3, 5, 6])).merges() is None


@needs_data
@pytest.mark.parametrize(
    ("name", "reported"),
    [("banks/spi27", 27), ("banks/roar_pa", 3), ("banks/timss11", 0), ("data/ecpe", 0)],
)
def test_real_banks(name, reported):
    folder = DATA.parent / name
    assert advice_on(folder / "q.csv", folder / "responses.csv").count("report") == reported


@needs_data
def test_the_merges_for_timss07():
    found = Adviser.of(read_q(DATA / "timss07" / "q.csv")).merges()
    assert (found.count, found.fewest) == (10, True)
