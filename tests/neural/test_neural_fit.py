from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shared_data import DATA, needs_data

import fca_q
from fca_q import InputError, LimitError, neural
from fca_q.neural import results
from fca_q.neural.sheets import Sheets, summarise_items
from fca_q.progress import listening
from fca_q.tables import read_answers

torch = pytest.importorskip("torch")
safe = pytest.importorskip("safetensors.numpy")

ITEMS = 24
sheet = st.lists(st.sampled_from([0.0, 1.0, np.nan]), min_size=ITEMS, max_size=ITEMS)


@pytest.fixture(scope="module")
def bank():
    return fca_q.simulate(items=ITEMS, attributes=4, people=1000, missing=0.2, seed=3)


@pytest.fixture(scope="module")
def fit(bank):
    return neural.fit(bank.q, bank.responses)


def quick(bank, *model, **options):
    return neural.fit(bank.q, bank.responses, *model, **{"epochs": 1, **options})


def log_of(bank, rows):
    rows = np.array(rows)
    person, item = (at.astype(np.int32) for at in np.nonzero(~np.isnan(rows)))
    score = rows[person, item].astype(np.int8)
    return fca_q.tables.Log(None, len(rows), tuple(bank.q.index), person, item, score)


class Tally(torch.nn.Module):
    def __init__(self, design):
        super().__init__()
        self.layer = torch.nn.Linear(design.n_items, design.n_skills)

    def forward(self, known):
        return self.layer(known.dense()).sigmoid()


class Dot(torch.nn.Module):
    def __init__(self, design):
        super().__init__()
        self.slopes = torch.nn.Parameter(design.q.clone())

    def forward(self, skills, item):
        return ((skills - 0.5) * self.slopes[item]).sum(1)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(own=sheet, others=st.lists(sheet, max_size=40), seed=st.integers(0, 99))
def test_equal_answers_give_the_same_bits_in_any_batch_and_order(bank, fit, own, others, seed):
    alone = fit.diagnose(log_of(bank, [own])).to_numpy()[0]
    log = log_of(bank, [own, *others, own])
    found = fit.diagnose(log.take(np.random.default_rng(seed).permutation(len(log)))).to_numpy()
    assert found[0].tobytes() == found[-1].tobytes() == alone.tobytes()


@settings(max_examples=60, deadline=None, derandomize=True)
@given(own=sheet)
def test_a_better_answer_never_lowers_a_skill_or_a_chance(bank, fit, own):
    rows = np.tile(own, (ITEMS, 3, 1))
    rows[np.arange(ITEMS), :, np.arange(ITEMS)] = [0, np.nan, 1]
    log = log_of(bank, rows.reshape(-1, ITEMS))
    steps = np.diff(fit.diagnose(log).to_numpy().reshape(ITEMS, 3, -1), axis=1)
    assert (steps >= 0).all()
    assert (steps.max(axis=2) > 0).all()
    assert (np.diff(fit.predict(log).to_numpy().reshape(ITEMS, 3, -1), axis=1) > -1e-6).all()


@pytest.mark.parametrize(("model", "holds"), [("id-cdm", True), ("no-monotonicity", False)])
@pytest.mark.parametrize("spread", [0.1, 3, 30])
def test_monotonicity_holds_for_any_weights_and_not_in_the_ablation(bank, model, holds, spread):
    wild, random = quick(bank, model), np.random.default_rng(0)
    for part in wild.network.parameters():
        part.data = torch.tensor(random.normal(0, spread, part.shape)).float()
    before = random.choice([0, 1, np.nan], (3000, ITEMS))
    after = np.where((before == 0) & (random.random(before.shape) < 0.1), 1, before)
    low, high = (wild.diagnose(log_of(bank, rows)).to_numpy() for rows in (before, after))
    assert (high >= low).all() == holds


def test_fixed_point_agrees_with_the_network_that_was_trained(bank, fit):
    from fca_q.neural.networks import Batch

    sheets = Sheets.of(read_answers(bank.q, bank.responses)[1])
    floating = fit.network.diagnostic(Batch.of(sheets, np.arange(1000), ITEMS)).detach()
    np.testing.assert_allclose(fit.diagnose(), floating, atol=1e-4)


def test_each_skill_is_tracked_beyond_the_total_score(bank, fit):
    scores, q = bank.responses.to_numpy(float), bank.q.to_numpy()
    total = np.c_[np.ones(1000), np.nanmean(scores, 1)]

    def partial(values):
        a, b = (x - total @ np.linalg.lstsq(total, x)[0] for x in (values, bank.states.to_numpy()))
        return np.diag(np.corrcoef(a.T, b.T), 4)

    share = (np.nan_to_num(scores) @ q + 0.5) / (np.isfinite(scores) @ q + 1)
    found = partial(fit.diagnose().to_numpy())
    assert found.min() > 0.6
    assert found.mean() > partial(share).mean()


def test_noise_teaches_nothing_because_targets_are_hidden(bank):
    noise = np.random.default_rng(0).integers(0, 2, (1000, ITEMS))
    found = neural.fit(bank.q.to_numpy(), noise, epochs=4, diagnostic=Tally, predictive=Dot)
    assert found.history.to_numpy().min() > 0.68


def test_a_fit_no_better_than_item_means_says_so(bank, fit):
    noise = np.random.default_rng(0).integers(0, 2, (1000, ITEMS))
    assert "no better than" in " ".join(neural.fit(bank.q.to_numpy(), noise).notes)
    assert not fit.notes


def test_the_best_epoch_is_kept_and_a_validation_table_is_used(bank):
    q, log = read_answers(bank.q, bank.responses)
    held = np.random.default_rng(0).random(len(log)) < 0.2
    train, valid = log.take(~held), log.take(held)
    found = neural.fit(q, train, "no-encoder", validation=valid, learning_rate=0.01)
    chances = found.predict_answers(train, valid)
    loss = -np.log(np.where(valid.score, chances, 1 - chances)).mean()
    assert found.converged
    assert found.training.best_epoch < found.n_iter < 100
    assert loss == pytest.approx(found.history["validation_loss"].min(), abs=1e-5)
    with pytest.raises(InputError, match="same learner to the same item"):
        neural.fit(q, log, validation=valid)


def test_validation_on_other_learners_needs_an_encoder(bank):
    named = bank.responses.rename(index="p{}".format).rename_axis("id")
    found = neural.fit(bank.q, named[:700], validation=named[700:], epochs=2)
    assert found.training.n_validation == round(named[700:].count().sum() / 5)
    assert found.training.loss < found.training.baseline_loss
    with pytest.raises(InputError, match=r"300 learners .* no encoder"):
        neural.fit(bank.q, named[:700], "no-encoder", validation=named[700:])


def test_the_seed_decides_and_torch_is_left_as_found(bank):
    state, threads, stages = torch.get_rng_state(), torch.get_num_threads(), []
    with listening(lambda stage, done, total: stages.append(stage)), torch.no_grad():
        first = quick(bank).diagnose()
    assert torch.equal(state, torch.get_rng_state())
    assert torch.get_num_threads() == threads
    assert "Training, epoch 1" in stages
    torch.rand(1)
    assert first.equals(quick(bank).diagnose())
    assert not first.equals(quick(bank, seed=1).diagnose())


def test_new_learners_keep_their_order_and_blank_ones_are_flagged(bank, fit):
    new = bank.responses[:3].set_axis(pd.Index(["z", "blank", "a"], name="id")).astype(float)
    new.loc["blank"] = np.nan
    found = fit.diagnose(new.iloc[:, ::-1])
    assert list(found.index) == ["z", "blank", "a"]
    assert found.attrs["unanswered"] == ["blank"]
    assert np.array_equal(found.loc["a"], fit.diagnose().iloc[2])

    asked = [["user", "item", "score"], *([who, new.columns[5], 1] for who in ("a", "who", "z"))]
    asked = read_answers(fit.q, asked)[1]
    chances = fit.predict(new).iloc[:, 5]
    expected = chances[["a", "blank", "z"]].to_numpy()[asked.person]
    np.testing.assert_allclose(fit.predict_answers(new, asked), expected, atol=1e-6)
    flipped = replace(asked, score=1 - asked.score)
    assert np.array_equal(fit.predict_answers(new, asked), fit.predict_answers(new, flipped))


def test_too_large_a_table_of_chances_is_refused(fit, monkeypatch):
    monkeypatch.setattr(results, "MOST_CELLS", 1000)
    with pytest.raises(LimitError, match="predict_answers"):
        fit.predict()


def test_equal_columns_give_equal_item_summaries(bank):
    scores = bank.responses.to_numpy(float, copy=True)
    scores[:, 7] = scores[:, 2]
    found = summarise_items(log_of(bank, scores))
    assert np.array_equal(found[7], found[2])
    assert len(np.unique(found, axis=0)) == ITEMS - 1


def test_what_the_answers_cannot_teach_is_named(bank):
    q = bank.q.assign(twin=bank.q["A1"], unused=0)
    responses = bank.responses.iloc[:, 1:].assign(extra99=1)
    found = neural.fit(q, responses, epochs=1)
    text = " ".join(found.notes)
    for words in ("'extra99'", "apart: 'A1', 'twin'", "nothing: 'unused'", f"{q.index[0]!r}"):
        assert words in text
    assert (found.diagnose()["unused"] == 0.5).all()
    assert list(found.predict(responses).columns) == list(q.index)


@pytest.mark.parametrize("model", ["id-cdm", "no-monotonicity", "no-encoder", "NeuralCDM"])
def test_a_saved_model_gives_the_same_results(bank, model, tmp_path):
    first = quick(bank, model)
    again = neural.load(first.save(tmp_path / "model"))
    assert again.diagnose(bank.responses).equals(first.diagnose())
    assert again.predict(bank.responses).equals(first.predict())
    assert (again.to_dict(), repr(again)) == (first.to_dict(), repr(first))
    with pytest.raises(InputError, match="holds no responses"):
        again.diagnose()


def test_a_model_with_no_encoder_refuses_changed_answers(bank):
    with pytest.raises(InputError, match="1,000 new or changed learners"):
        quick(bank, "no-encoder").diagnose(1 - bank.responses)


def test_damaged_files_are_refused(fit, tmp_path):
    path = fit.save(tmp_path / "model")
    data, arrays = path.read_bytes(), safe.load_file(path)
    middle = len(data) // 2
    newer = arrays["about"].tobytes().replace(b'"version": 1', b'"version": 2')
    for damaged, words in [
        (data[:middle], "damaged"),
        (data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :], "checksum"),
        (b"item,a\n1,1\n", "not a saved neural model"),
        (safe.save({"weight": np.zeros(2)}), "'about' is missing"),
        (safe.save(arrays | {"about": np.frombuffer(newer, np.uint8)}), "version 2"),
    ]:
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=words):
            neural.load(path)


def test_own_modules_train_save_and_give_equal_bits(bank, tmp_path):
    own = quick(bank, epochs=6, diagnostic=Tally, predictive=Dot)
    assert own.history["validation_loss"].iloc[-1] < 0.68
    path = own.save(tmp_path / "model")
    with pytest.raises(InputError, match="your own diagnostic module"):
        neural.load(path)
    again = neural.load(path, diagnostic=Tally, predictive=Dot)
    assert np.array_equal(again.diagnose(bank.responses[5:12]), own.diagnose()[5:12])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"model": "dina"}, "no neural model"),
        ({"device": "cuda:99"}, "cannot use the device"),
        ({"device": "abacus"}, "cannot use the device"),
        ({"device": "meta"}, "cannot use the device"),
        ({"validation": 0}, "share in"),
        ({"epochs": 0}, "epochs must"),
        ({"learning_rate": float("nan")}, "learning_rate must"),
        ({"predictive": torch.nn.Identity()}, "not an instance"),
        ({"diagnostic": lambda design: torch.nn.Identity()}, "must return a tensor of shape"),
    ],
)
def test_bad_options_are_named(bank, options, words):
    with pytest.raises(InputError, match=words):
        quick(bank, **options)


@needs_data
def test_math1_beats_item_means_and_is_identifiable():
    q, train, valid, test = (
        DATA / "math1" / f"{name}.csv" for name in ("q_matrix", "train", "valid", "test")
    )
    answers = pd.read_csv(train)
    copies = answers[answers["user_id"] < 200].assign(user_id=lambda rows: rows["user_id"] + 10**6)
    table = neural.evaluate(
        neural.fit(q, train, validation=valid), pd.concat([answers, copies]), test
    )
    ours, means = table.loc["id-cdm"], table.loc["item means"]
    assert ours["ids"] == 1
    assert ours["accuracy"] > means["accuracy"] + 0.008
    assert ours["rmse"] < means["rmse"] - 0.008
