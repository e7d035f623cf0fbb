"""`check` on simulated banks that the diagnostic model does not cover."""

import json
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from fca_q import Calibration, InputError, check

WORDED = Path(__file__).parents[2] / "examples" / "word_problems"
CHINESE = {
    "面积": ["求{}的面积，它长{}米。", "{}是正方形，边长{}米，面积是多少平方米？"],  # noqa: RUF001
    "概率": ["从{}随机抽取{}个球，求抽到红球的概率。", "在{}掷骰子，掷出{}点的概率有多大？"],  # noqa: RUF001
    "速度": ["汽车开往{}，行驶{}小时，求平均速度。", "骑车去{}用了{}小时，速度是每小时几千米？"],  # noqa: RUF001
}
PLACES = [
    "学校操场",
    "城东公园",
    "图书馆大厅",
    "爷爷的菜园",
    "火车站广场",
    "体育中心",
    "河边草地",
    "动物园",
]


def split(truth):
    """The Q-matrix of three items in four."""
    return pd.get_dummies(truth[np.arange(len(truth)) % 4 > 0], dtype=int)


def continuous(attributes, each, people, practised=1.0, slope=2.0):
    """Q, responses and each item's attribute. A person practises a share of the attributes."""
    rng, needs = np.random.default_rng(0), np.arange(attributes).repeat(each)
    skills = 0.6 * rng.normal(size=(people, 1)) + 0.8 * rng.normal(size=(people, attributes))
    chances = expit(slope * skills[:, needs] + rng.normal(0, 0.7, len(needs)))
    truth = pd.Series([f"k{k}" for k in needs], [f"i{n}" for n in range(len(needs))])
    responses = pd.DataFrame(rng.random(chances.shape) < chances, None, truth.index, float)
    if practised < 1:
        seen = (rng.random(skills.shape) < practised)[:, needs] & (rng.random(chances.shape) < 0.4)
        responses = responses.where(seen)
    return split(truth), responses, truth


def chinese():
    texts = {
        pattern.format(place, 2 + at): topic
        for topic, patterns in CHINESE.items()
        for pattern, (at, place) in product(patterns, enumerate(PLACES))
    }
    names = [f"题{n}" for n in range(len(texts))]
    truth = pd.Series(list(texts.values()), names)
    return split(truth), pd.Series(list(texts), names), truth


def accepted(result):
    return {raw.item: raw.attributes for raw in result.raw_items if raw.status == "accepted"}


def share_right(rows, truth):
    return np.mean([row == (truth[item],) for item, row in rows.items()])


def best(result):
    return {raw.item: raw.attributes for raw in result.raw_items}


def english_right(result):
    true = pd.read_csv(WORDED / "true_raw_rows.csv", index_col=0)
    return np.mean([set(r) == set(true.columns[true.loc[i] == 1]) for i, r in best(result).items()])


@pytest.fixture(scope="module")
def bank():
    return continuous(30, 8, 800)


@pytest.fixture(scope="module")
def result(bank):
    return check(*bank[:2])


def test_thirty_continuous_skills(bank, result):
    q, _, truth = bank
    assert len(accepted(result)) >= 54
    assert share_right(accepted(result), truth) >= 0.95
    for raw in result.raw_items:
        assert "shared residuals" in raw.sources
        assert raw.similar
        assert set(raw.similar) <= set(q.index)
        assert all(raw.probability - 1e-3 <= raw.needs[name] <= 1 for name in raw.attributes)


def test_items_has_a_row_for_every_item(bank, result):
    q, _, truth = bank
    items = result.items
    assert list(items.index) == [*q.index, *best(result)]
    assert items.loc[q.index, "attributes"].tolist() == [(name,) for name in truth[q.index]]
    assert items[items.status == "accepted"].attributes.to_dict() == accepted(result)


def test_a_sparse_practice_log():
    q, responses, truth = continuous(25, 20, 1500, practised=0.08)
    log = responses.rename_axis(index="person", columns="item").stack().dropna()
    result = check(q, log.rename("score").reset_index())
    assert len(accepted(result)) >= 100
    assert share_right(accepted(result), truth) >= 0.95
    assert all("audience" in raw.sources for raw in result.raw_items)


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_rows_accept_nothing(bank, seed):
    q, responses, _ = bank
    assert accepted(check(q.sample(frac=1, random_state=seed).set_axis(q.index), responses)) == {}


def test_a_smaller_error_accepts_a_subset():
    q, responses, _ = continuous(30, 8, 300, slope=1.2)
    few, some, many = (accepted(check(q, responses, error=e)).items() for e in (0.01, 0.05, 0.2))
    assert few <= some <= many
    assert len(few) < len(many)


def test_orders_and_names_decide_nothing():
    q, responses, _ = continuous(30, 8, 300, slope=1.2)
    old = [*q.columns, *responses.columns]
    names = {
        name: f"x{n}"
        for name, n in zip(old, np.random.default_rng(0).permutation(len(old)), strict=True)
    }
    tables = (
        table.sample(frac=1, random_state=1)
        .sample(frac=1, axis=1, random_state=2)
        .rename(index=names, columns=names)
        for table in (q, responses)
    )
    again = {raw.item: raw for raw in check(*tables).raw_items}
    for raw in check(q, responses).raw_items:
        twin = again[names[raw.item]]
        assert (twin.status, set(twin.attributes)) == (
            raw.status,
            {*map(names.get, raw.attributes)},
        )
        assert twin.probability == pytest.approx(raw.probability, abs=1e-3)
        assert twin.similar == tuple(map(names.get, raw.similar))


def test_english_wording_alone():
    result = check(WORDED / "q.csv")
    assert result.scope == "tried on the wording of raw items"
    assert english_right(result) >= 0.5


def test_chinese_wording_alone():
    q, text, truth = chinese()
    result = check(q, text=text)
    assert len(result.raw_items) == 12
    assert share_right(best(result), truth) == 1
    assert {raw.sources for raw in result.raw_items} == {("wording",)}


def test_a_raw_item_rests_only_on_what_it_has():
    q, responses, truth = continuous(20, 8, 500)
    rng, letters = np.random.default_rng(0), list("abcdefghijklmnopqrstuvwxyz")

    def word():
        return "".join(rng.choice(letters, 8))

    topics = {name: word() for name in truth.unique()}
    text = truth.map(lambda name: f"{word()} {topics[name]} {word()}")
    responses["i16"] = np.nan
    result = check(q, responses.drop(columns="i8"), text=text.drop(["i0", "i16"]))
    raws = {raw.item: raw for raw in result.raw_items}
    assert (raws["i0"].attributes, raws["i8"].attributes) == (("k0",), ("k1",))
    assert "wording" not in raws["i0"].sources
    assert raws["i8"].sources == ("wording",)
    assert (raws["i16"].status, raws["i16"].attributes) == ("undecided", ())


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("error", value) for value in (0, -0.1, 5, float("nan"), "0.05", None, True)),
        *(("text_model", value) for value in ("", 3, True)),
    ],
)
def test_bad_options_are_named(name, value):
    with pytest.raises(InputError, match=name):
        check(WORDED / "q.csv", **{name: value})


def test_a_calibration_takes_wording_in_batches_and_resumes(tmp_path):
    q, text, _ = chinese()
    loop = Calibration(q, text=text[:-6], error=0.1)
    assert len(loop.result.raw_items) == 11
    loop = Calibration.load(loop.save(tmp_path / "loop.json"))
    loop.add_text(text[-6:])
    whole = check(q, text=text, error=0.1)
    assert loop.result.raw_items == whole.raw_items
    assert Calibration.load(loop.save(tmp_path / "loop.json")).result.raw_items == whole.raw_items


def test_the_flags_reach_check_and_no_sentence_model_is_imported(tmp_path):
    q, text, _ = chinese()
    q.rename_axis("item").to_csv(tmp_path / "q.csv")
    text.rename("text").rename_axis("item").to_csv(tmp_path / "text.csv")
    line = [sys.executable, "-X", "importtime", "-m", "fca_q", "check", tmp_path / "q.csv"]
    line += ["--text", tmp_path / "text.csv", "--error", "0.2", "--json"]
    ran = subprocess.run(line, capture_output=True, check=True)
    found, expected = json.loads(ran.stdout), check(q, text=text, error=0.2).to_dict()
    assert (found["raw_items"], found["settings"]) == (expected["raw_items"], expected["settings"])
    assert b"sklearn" in ran.stderr
    assert b"sentence_transformers" not in ran.stderr


@pytest.fixture(scope="module")
def model():
    library = pytest.importorskip("sentence_transformers")
    name = "sentence-transformers/all-MiniLM-L6-v2"
    try:
        library.SentenceTransformer(name)
    except OSError:
        pytest.skip("the sentence model cannot be fetched")
    return name


def test_a_sentence_model_helps_and_is_never_fetched_by_a_saved_file(model, tmp_path):
    loop = Calibration(WORDED / "q.csv", text_model=model)
    assert "sentence model" in loop.result.self_check.sources
    assert english_right(loop.result) >= english_right(check(WORDED / "q.csv"))
    path = loop.save(tmp_path / "loop.json")
    with pytest.raises(InputError, match="text_model="):
        Calibration.load(path)
    assert best(Calibration.load(path, text_model=model).result) == best(loop.result)


def test_a_folder_without_a_model_is_named(tmp_path):
    pytest.importorskip("sentence_transformers")
    with pytest.raises(InputError, match="Cannot load the sentence model"):
        check(WORDED / "q.csv", text_model=tmp_path)
