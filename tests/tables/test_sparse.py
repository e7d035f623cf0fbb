import bz2
import gzip
import lzma
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from fca_q import InputError, LimitError
from fca_q.latent.answers import Answers
from fca_q.tables import Responses, read_bank, read_responses
from fca_q.tables.formats import files
from fca_q.tables.names import nearest


def table_and_log(people, items, answered, seed=0):
    """The same answers both ways. Some people have none, and some the same as others."""
    rng = np.random.default_rng(seed)
    scores = rng.integers(0, 2, (people, items), np.int8)
    scores[rng.random(scores.shape) >= answered] = -1
    scores[::7], scores[1::9] = -1, scores[2]
    table = Responses(tuple(f"Q{n}" for n in range(items)), scores)
    return table, Responses.of_log(table.log.take(rng.permutation(len(table.log))))


def patterns_of(answers):
    cells = np.split(answers.cells, answers.starts[1:-1])
    return [cells[at].tolist() if at >= 0 else [] for at in answers.pattern_of]


@pytest.mark.parametrize("columns", [[3, 1, 0, 2], [2], [1, 3, 1, 1], []])
def test_items_are_taken_alike_from_both_forms(columns):
    table, log = table_and_log(40, 4, 0.6)
    for given in (table, log):
        taken = given.take(columns)
        assert taken.items == taken.log.items == tuple(f"Q{n}" for n in columns)
        assert np.array_equal(taken.scores, table.scores[:, columns])


@pytest.mark.parametrize("answered", [0, 0.01, 0.06, 0.07, 0.9])
def test_patterns_depend_on_neither_form_nor_order(answered):
    table, log = table_and_log(300, 120, answered)
    rng = np.random.default_rng(1)
    columns = rng.permutation(120)[:100]
    found = Answers.from_responses(table, columns)
    plain = Answers.from_scores(table.scores.take(columns, axis=1))
    assert patterns_of(found) == patterns_of(plain)
    assert sorted(found.weights) == sorted(plain.weights)
    assert np.array_equal(found.counts, plain.counts)
    assert np.array_equal(Answers.from_responses(log, columns).pattern_of, found.pattern_of)
    active = rng.permutation(table.scores[table.scores.max(axis=1) >= 0])
    for given in (log, Responses(table.items, active)):
        other = Answers.from_responses(given, columns)
        for field in ("starts", "cells", "weights"):
            assert np.array_equal(getattr(other, field), getattr(found, field))


def test_partial_credit_in_a_log_is_coded_as_in_a_table():
    rng = np.random.default_rng(0)
    wide = pd.DataFrame(rng.integers(0, [2, 4, 3], (200, 3)), columns=["Q1", "Q2", "Q3"])
    wide = wide.mask((rng.random(wide.shape) < 0.2) & [False, True, True]).rename_axis("person")
    log = wide.reset_index().melt("person", var_name="item", value_name="score").dropna()
    q = [["item", "a"], ["Q2", 1]]
    table, listed = read_bank(q, wide).responses, read_bank(q, log).responses
    assert (listed.items, listed.steps) == (table.items, table.steps)
    assert "scores" not in vars(listed)
    assert np.array_equal(listed.scores, table.scores)


def test_memory_grows_with_the_answers():
    people, items = np.arange(60_000), 20_000
    names = np.array([f"i{n}" for n in range(items)], object)
    log = pd.DataFrame({"user": people, "item": names[people % items], "score": people % 2})
    q = pd.DataFrame({"item": names[::2], "skill": "add"})
    tracemalloc.start()
    bank = read_bank(q, log, text={"i0": "Add 2 and 3", "new": "Add 4 and 5"})
    answers = Answers.from_responses(bank.responses, range(items + 1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (answers.people, len(bank.raw_items)) == (60_000, 10_001)
    assert peak < 50e6


def test_hashed_names_are_not_taken_for_slips():
    letters = np.random.default_rng(0).choice(list("abcdefgh"), (5000, 12))
    names = list(map("".join, letters.tolist()))
    log = pd.DataFrame({"user": range(5000), "item": names, "score": 1})
    bank = read_bank(pd.DataFrame({"item": names[:4000], "skill": "add"}), log)
    assert bank.raw_items == tuple(names[4000:])
    assert nearest(names[77][:5] + names[77][6:], names)[0] == names[77]


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("BZ2", bz2), ("xz", lzma)])
def test_compressed_files(tmp_path, monkeypatch, suffix, module):
    path, plain = tmp_path / f"responses.csv.{suffix}", b"Q1,Q2\n" + b"1,0\n" * 1000
    packed = module.compress(plain)
    for damaged in (plain, packed[:-12], packed[:20] + bytes(9) + packed[29:]):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="is damaged"):
            read_responses(path)
    path.write_bytes(packed)
    assert read_responses(path).scores.tolist() == [[1, 0]] * 1000
    monkeypatch.setattr(files, "MAX_BYTES", len(plain) - 1)
    with pytest.raises(LimitError, match="unpacked"):
        read_responses(path)
