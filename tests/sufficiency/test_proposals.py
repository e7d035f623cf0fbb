"""Attributes that a Q-matrix lacks are proposed, and those of a right one are not."""

import numpy as np
import pandas as pd
import pytest
import situations
from banks import simulate

from fca_q import check
from fca_q.sufficiency.prepare import prepare, read_record
from fca_q.sufficiency.proposals import proposals
from fca_q.sufficiency.telling_words import telling_words
from fca_q.tagging.tagger import tag_items

LETTERS = "abcdefghijklmnopqrst"


def proposed(q, responses=None, text=None, hierarchy=None):
    record = read_record(q, responses, text, hierarchy, None, None, None)
    return proposals(tag_items(prepare(record), 0.05), record.bank.q)


def needing(bank, letter):
    return {item for item, row in bank.rows.items() if letter in row}


def joined(q, kept, gone):
    return q.assign(**{kept: q[kept] | q[gone]}).drop(columns=gone)


def written(proposal, folder):
    for name, content in proposal.files().items():
        (folder / name).write_bytes(content)
    return folder / "proposed_q.csv"


def test_raw_items_get_rows_under_the_new_attribute(tmp_path):
    bank = situations.missing_attribute(0).bank
    (found,) = proposed(bank.q, bank.responses)
    assert found.sure
    assert found.splits is None
    assert not found.expert
    assert not found.words
    assert set(found.raw) == needing(bank, "d")
    assert {item: "".join(row) for item, row in found.rows.items()} == {
        item: bank.rows[item].replace("d", found.name) for item in found.raw
    }
    assert found.concepts > len(check(bank.q).lattice)
    assert found.judgement.answers["complete"] == "yes"
    assert "complete: yes" in found.outcome
    assert proposed(written(found, tmp_path), bank.responses) == ()
    assert found.name in (tmp_path / "proposed_lattice.svg").read_text()


@pytest.mark.parametrize("letters", ["abcd", LETTERS])
def test_an_attribute_that_is_two_is_divided(letters, tmp_path):
    bank = simulate([*letters * 4, "ac", "bc"], seed=1)
    q = joined(bank.q, "a", "b")
    (found,) = proposed(q, bank.responses)
    assert found.sure
    assert found.splits == "a"
    assert found.sentence.startswith("a is two")
    halves = sorted(map(sorted, (found.items, found.rest)))
    assert halves == [sorted(needing(bank, "a")), sorted(needing(bank, "b"))]
    divided = found.q.to_frame()
    assert (divided["a"] + divided[found.name]).equals(q["a"])
    assert check(q, bank.responses).answers["explained"] == "no"
    assert proposed(written(found, tmp_path), bank.responses) == ()


def test_booklets_are_no_halves():
    bank = simulate([*LETTERS[:4] * 8], people=2000, seed=2)
    bank.responses.iloc[:1000, :16] = bank.responses.iloc[1000:, 16:] = np.nan
    assert proposed(bank.q, bank.responses) == ()


@pytest.mark.parametrize(
    "name", ["nothing amiss", "attributes correlate at 0.7", "one ability", "clones, undeclared"]
)
def test_a_right_q_matrix_gets_no_sure_proposal(name):
    bank = situations.SITUATIONS[name](0).bank
    assert not any(found.sure for found in proposed(bank.q, bank.responses))


def test_wording_alone_names_a_topic_that_the_expert_never_tagged():
    rng = np.random.default_rng(0)
    topics = {"sums": "add plus total", "shapes": "angle circle edge", "time": "clock hour minute"}

    def filler():
        return " ".join("".join(rng.choice(list(LETTERS), 5)) for _ in range(3))

    text = pd.Series({f"{t}{n}": f"{w} {filler()}" for t, w in topics.items() for n in range(10)})
    known = [item for item in text.index if not item.startswith("time")]
    q = pd.DataFrame({t: [int(i.startswith(t)) for i in known] for t in ("sums", "new_1")}, known)
    q["new_1"] = 1 - q["sums"]
    (found,) = proposed(q, text=text, hierarchy="sums -> new_1")
    assert set(found.items) == {f"time{n}" for n in range(10)}
    assert set(found.words) == {"clock", "hour", "minute"}
    assert "'clock'" in found.sentence
    assert found.name == "new_2"
    assert found.to_dict()["rows"]["time0"] == ["new_2"]
    assert found.concepts == 5


@pytest.mark.parametrize(
    ("own", "other", "word"),
    [
        ("Дроби: {}", "Углы: {}", "дроби"),
        ("求分数{}", "求角度{}", "分数"),
        ("भिन्न {}", "कोण {}", "भिन्न"),
    ],
)
def test_words_in_any_script(own, other, word):
    texts, others = ([each.format(n) for n in range(12)] for each in (own, other))
    assert word in telling_words(texts, others)
    assert telling_words(["1 + 2", ""], others) == telling_words(texts, [""]) == ()


def test_raw_items_that_need_listed_attributes_too_are_held_back_among_many_attributes():
    raw = ["t", "t", "at", "bt", "ct", *LETTERS[3:12]]
    bank = simulate([*LETTERS[:-1] * 4, "de"], raw, seed=3)
    q = bank.q.drop(columns="t", errors="ignore")
    (found,) = proposed(q, bank.responses)
    assert set(found.raw) == needing(bank, "t")
    assert found.rows["R01"] == (found.name,)
    assert all(set(row[:-1]) <= set(bank.rows[item]) for item, row in found.rows.items())
    accepted = {tag.item for tag in situations.accepted(check(q, bank.responses))}
    assert accepted.isdisjoint(found.raw)
    assert len(accepted) >= 7


def test_expert_items_that_share_an_attribute_across_their_rows(tmp_path):
    bank = simulate([*LETTERS[:-1] * 4, "at", "bt", "ct", "dt", "et", "ft"], seed=4)
    (found,) = proposed(bank.q.drop(columns="t"), bank.responses)
    assert set(found.expert) == needing(bank, "t")
    assert found.q.to_frame().rename(columns={found.name: "t"}).equals(bank.q)
    assert proposed(written(found, tmp_path), bank.responses) == ()


def test_items_with_empty_rows_are_proposed_too():
    bank = simulate([*LETTERS * 4], seed=5)
    (found,) = proposed(bank.q.drop(columns="t"), bank.responses)
    assert set(found.expert) == needing(bank, "t")
