"""The figures of a paper, beside naive references on simulated answers."""

import json
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logit

import fca_q
from fca_q.cli import main
from fca_q.models.statistics.figures import FIGURES, figures

ROWS = np.array([*np.eye(3, dtype=int)] * 3 + [[1, 1, 0], [1, 0, 1], [0, 1, 1], [1, 1, 1]])
Q = pd.DataFrame(ROWS, [f"i{j}" for j in range(len(ROWS))], ["c", "a", "b"])
STATES = np.array([*product((0, 1), repeat=3)])
SHARES = np.array([4, 1, 1, 1.5, 1, 1.5, 1.5, 4]) / 15.5
TRUE = 0.85 * 0.45 ** ((1 - STATES) @ ROWS.T)  # a reduced RUM


def drawn(people, seed=0):
    rng = np.random.default_rng(seed)
    chance = TRUE[rng.choice(8, people, p=SHARES)]
    return pd.DataFrame(rng.random(chance.shape) < chance, columns=Q.index, dtype=float)


X = drawn(2500)


@cache
def fitted(model="gdina"):
    return fca_q.fit(Q, X, model, plug_in=True)


def terms_of(item):
    terms = fitted().coefficients().loc[item].index
    needs = [Q.columns.isin(term.split(":")) for term in terms]
    return np.column_stack([STATES[:, own].all(axis=1) for own in needs])


def likelihoods(table):
    return np.exp(X.to_numpy() @ np.log(table).T + (1 - X.to_numpy()) @ np.log(1 - table).T)


@cache
def naive():
    """The LCDM's (states, items) chances, shares, and covariance from numerical scores."""
    found, designs = fitted().coefficients("logit")["estimate"], [terms_of(j) for j in Q.index]
    cuts = np.cumsum([design.shape[1] for design in designs])

    def unpacked(values):
        *parts, shares = np.split(values, cuts)
        table = np.column_stack([expit(d @ own) for d, own in zip(designs, parts, strict=True)])
        return table, np.append(1 - shares.sum(), shares)

    def logliks(values):
        table, shares = unpacked(values)
        return np.log(likelihoods(table) @ shares)

    at = np.append(found, fitted().states["share"][1:])
    steps = 1e-6 * np.eye(len(at))
    scores = np.array([logliks(at + step) - logliks(at - step) for step in steps]) / 2e-6
    assert logliks(at).sum() == pytest.approx(fitted().loglik)
    return *unpacked(at), np.linalg.inv(scores @ scores.T)


def test_errors_are_those_of_numerical_scores():
    covariance = naive()[2]
    assert np.allclose(fitted().coefficients("logit")["se"], np.diag(covariance)[:-7] ** 0.5, 1e-3)
    due = np.diag(STATES[1:].T @ covariance[-7:, -7:] @ STATES[1:]) ** 0.5
    assert np.allclose(fitted().mastery_errors()["se"], due, 1e-3)
    assert np.allclose(fitted().mastery_errors()["rate"], fitted().mastery["rate"])


def test_coefficients_add_up_to_the_chances():
    for at, item in enumerate(Q.index):
        deltas = fitted().coefficients().loc[item, "estimate"]
        assert np.allclose(terms_of(item) @ deltas, naive()[0][:, at])
    assert list(fitted("dina").coefficients().loc["i9"].index) == ["intercept", "c:a"]
    assert list(fitted("dino").coefficients().loc["i9"].index) == ["intercept", "c or a"]
    assert list(fitted("llm").coefficients("logit").loc["i9"].index) == ["intercept", "c", "a"]


def test_reduced_rum_is_recovered():
    found = fitted("rrum").rrum_parameters()
    due = np.where(found.index.get_level_values(1) == "pi_star", 0.85, 0.45)
    z = (found["estimate"] - due) / found["se"]
    assert z.abs().max() < 3.5
    assert 0.6 < z.std() < 1.4
    with pytest.raises(fca_q.InputError, match='model="rrum"'):
        fitted().rrum_parameters()


def test_wald_tests():
    found, logits = fitted().wald_tests(), fitted().coefficients("logit").loc["i9", "c:a"]
    assert found.loc[("i9", "llm"), "statistic"] == pytest.approx(
        (logits.estimate / logits.se) ** 2
    )
    assert list(found.loc["i12", "df"]) == [6, 6, 4, 4, 4]
    assert (found.xs("dino", level=1)["p"] < 1e-6).all()
    assert (found.xs("rrum", level=1)["p"] > 0.01).all()
    assert (
        fca_q.fit(Q, X, dict.fromkeys(Q.index, "gdina") | found.attrs["selected"]).bic
        < fitted().bic
    )
    with pytest.raises(fca_q.InputError, match='model="gdina"'):
        fitted("dina").wald_tests()


def test_a_hierarchy_leaves_only_the_terms_that_exist():
    fit = fca_q.fit(Q, X, "gdina", hierarchy="c -> a", plug_in=True)
    assert list(fit.coefficients().loc["i9"].index) == ["intercept", "c", "c:a"]
    assert list(fit.wald_tests().loc["i9"].index) == ["dina", "dino"]
    assert fit.attribute_correlations().loc["c", "a"] == 1


def test_correlations_give_back_the_margins():
    shares, found = naive()[1], fitted().attribute_correlations().loc["c", "b"]
    cuts = stats.norm.ppf(shares @ STATES[:, [0, 2]])
    both = stats.multivariate_normal(cov=[[1, found], [found, 1]], seed=0).cdf(cuts)
    assert both == pytest.approx(shares @ (STATES[:, 0] * STATES[:, 2]), abs=1e-4)


def test_reliability_is_that_of_two_simulated_sittings():
    (table, shares, _), rng = naive(), np.random.default_rng(1)
    true = rng.choice(8, 20_000, p=shares)
    sittings = (
        pd.DataFrame(rng.random((len(true), 13)) < table[true], None, Q.index, int) for _ in "12"
    )
    one, two = (fitted().classify(x)[Q.columns].to_numpy(int) for x in sittings)
    for column, same in {"accuracy": one == STATES[true], "consistency": one == two}.items():
        due = [same.all(axis=1).mean(), *same.mean(axis=0)]
        assert np.allclose(fitted().reliability("map")[column], due, atol=0.02)
    assert np.allclose(fitted().reliability()["accuracy"][1:], fitted().accuracy)


def test_discrimination_over_every_pair_of_states():
    (table, shares, _), found = naive(), fitted().discrimination()
    pairs = [(u, v) for u, v in product(range(8), repeat=2) if u != v]
    divergences = [
        stats.entropy([table[u], 1 - table[u]], [table[v], 1 - table[v]]) for u, v in pairs
    ]
    nearness = [1 / (STATES[u] != STATES[v]).sum() for u, v in pairs]
    assert np.allclose(found["cdi"], np.average(divergences, 0, nearness))
    assert np.allclose(found["gdi"], shares @ table**2 - (shares @ table) ** 2)
    assert np.allclose(found["idi"], np.ptp(table, axis=0))
    by_attribute = fitted().discrimination(by_attribute=True)
    assert by_attribute.loc[("i9", "c"), "idi"] == pytest.approx(
        (table[4:, 9] - table[:4, 9]).max()
    )


def test_lz_is_the_standardised_likelihood():
    table = naive()[0]
    p = table[likelihoods(table).argmax(axis=1)]
    due = np.log(likelihoods(table).max(axis=1)) - (p * np.log(p) + (1 - p) * np.log(1 - p)).sum(1)
    assert np.allclose(
        fitted().person_fit()["lz"], due / (p * (1 - p) * logit(p) ** 2).sum(1) ** 0.5
    )


@pytest.mark.parametrize("method", ["mle", "map"])
def test_person_fit_holds_its_level_on_booklets(method):
    new = drawn(12_000, seed=2)
    new.iloc[::2, :6] = new.iloc[0] = np.nan
    found = fitted().person_fit(new, method)
    assert np.isnan(found["p"].iloc[0])
    for length in (7, 13):
        assert 0.03 < (found["p"][found["answered"] == length] < 0.05).mean() < 0.062
    guessers = pd.DataFrame(np.random.default_rng(0).integers(2, size=(500, 13)), None, Q.index)
    assert (fitted().person_fit(guessers, method)["p"] < 0.05).mean() > 0.2


def test_a_misfitting_item_is_named():
    found = fca_q.fit(Q, X.assign(i0=X["i1"].sample(frac=1, random_state=0).to_numpy() * X["i2"]))
    assert "i0" in found.statistics.misfitting[:2]
    assert found.statistics.to_dict()["misfitting"] == found.statistics.misfitting
    assert ", ".join(found.statistics.misfitting) in repr(found.statistics)


def test_a_loaded_fit_has_estimates_without_errors(tmp_path):
    loaded = fca_q.load_fit(fitted().save(tmp_path / "fit.json"))
    found = loaded.coefficients("logit")
    assert np.allclose(found["estimate"], fitted().coefficients("logit")["estimate"])
    assert found["se"].isna().all()
    assert "fit the model again" in found.attrs["reason"]
    assert np.allclose(loaded.person_fit(X), fitted().person_fit())
    assert set(FIGURES) - set(figures(loaded).tables) == {
        "rrum",
        "wald",
        "reliability",
        "item-fit",
        "person-fit",
    }


def test_weights_change_estimates_as_counts_do_and_add_no_evidence():
    times = 1 + 3 * X["i0"].astype(int)
    counted = fca_q.fit(Q, X, "gdina", counts=times, plug_in=True)
    weighted = fca_q.fit(Q, X, "gdina", weights=times, plug_in=True)
    for name in ("reliability", "discrimination", "attribute_correlations"):
        assert np.allclose(getattr(counted, name)(), getattr(weighted, name)(), atol=0.005)
    ratio = weighted.coefficients()["se"] / counted.coefficients()["se"]
    assert ratio.median() > 1.05 * times.mean() ** 0.5
    assert len(fca_q.compare(weighted, fca_q.irt.fit(X, "pcm", weights=times))) == 2
    with pytest.raises(fca_q.InputError, match="same weights"):
        fca_q.compare(weighted, fitted())


def test_a_fit_that_lists_no_states_gives_what_a_listed_one_gives(monkeypatch):
    q, x = Q[:9], X.iloc[:, :9]
    listed = fca_q.fit(q, x, population="higher-order")
    monkeypatch.setattr("fca_q.models.populations.unlisted_fit.MOST_LISTED", 2)
    unlisted = fca_q.fit(q, x, population="higher-order")
    for name in ("attribute_correlations", "discrimination"):
        assert np.allclose(getattr(unlisted, name)(), getattr(listed, name)(), atol=0.005)
    assert np.allclose(
        unlisted.mastery_errors()["rate"], listed.mastery_errors()["rate"], atol=0.005
    )
    assert {"reliability", "person-fit"}.isdisjoint(figures(unlisted).tables)
    assert len(fca_q.compare(unlisted, listed, fca_q.irt.fit(x))) == 3


def test_groups_and_replicates():
    half, zone = np.arange(len(X)) % 2, np.arange(len(X)) // 2 % 40
    fit = fca_q.fit(Q, X, "gdina", groups=X.index < 900, jackknife=(zone, half), plug_in=True)
    for name in ("coefficients", "mastery_errors"):
        assert 0.8 < (getattr(fit, name)()["se"] / getattr(fitted(), name)()["se"]).median() < 1.25
    assert np.allclose(fit.reliability()["accuracy"][1:], fit.accuracy)
    assert fca_q.compare(fitted(), fit).loc[1, "df"] == 7


@pytest.mark.parametrize("population", ["higher-order", "loglinear"])
def test_errors_of_rates_under_a_structure(population):
    fit = fca_q.fit(Q, X, "gdina", population=population, groups=X.index < 900)
    assert np.allclose(fit.mastery_errors(), fitted().mastery_errors(), rtol=0.05)


def test_partial_credit():
    bank = fca_q.simulate(Q[:12], people=2000, steps=2)
    fit = fca_q.fit(bank.q, bank.responses, "gdina", plug_in=True)
    found = figures(fit).tables
    assert list(found["discrimination"].index) == list(fit.items.index)
    assert 0.025 < (found["person-fit"]["p"] < 0.05).mean() < 0.07
    assert len(fca_q.compare(fit, fca_q.irt.fit(bank.responses))) == 2


def test_gnpc_ends_where_everyone_is_nearest_to_their_groups_means():
    few = X[:60].mask(np.random.default_rng(0).random((60, 13)) < 0.05)
    found = fca_q.classify_nonparametric(Q, few, "gdina")
    own = np.array([int(state, 2) for state in found["state"]])
    ideal = (ROWS.sum(axis=1) == STATES @ ROWS.T).astype(float)
    for state, (at, row) in product(range(8), enumerate(ROWS)):
        alike = few.iloc[((STATES[own] == STATES[state]) | (row == 0)).all(axis=1), at].dropna()
        if 0 < STATES[state] @ row < row.sum() and len(alike):
            ideal[state, at] = alike.mean()
    distance = np.nansum((few.to_numpy()[:, None] - ideal) ** 2, axis=2)
    assert np.allclose(found["distance"], distance.min(axis=1))
    assert np.allclose(found["distance"], distance[range(60), own])


def test_answers_that_only_share_their_margins_are_not_compared():
    shuffled = X.assign(i0=X["i0"].to_numpy()[::-1])
    for other in (fca_q.irt.fit(shuffled, "pcm"), fca_q.fit(Q, shuffled)):
        with pytest.raises(fca_q.InputError, match="different data"):
            fca_q.compare(fitted(), other)


def test_the_commands(tmp_path, capsys):
    Q.to_csv(q := tmp_path / "q.csv")
    X.assign(i13=X["i0"])[:600].to_csv(x := tmp_path / "x.csv", index=False)

    def run(command, *flags, status=0):
        with pytest.raises(SystemExit, match=f"^{status}$"):
            main([command, str(q), str(x), *flags])
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    found = json.loads(run("compare", "--model", "DINA,gdina,rasch", "--json"))
    assert [row["against"] for row in found["fits"]] == ["gdina", None, None]
    found = json.loads(run("compare", "--model", "dina:loglinear,dina", "--json"))
    assert found["fits"][0]["df"] == 1
    assert "BIC rrum" in run("compare")
    assert "grm" in run("compare", "--model", "dina,3pl", status=2)
    assert "Wald tests" in run("figures", "--out", str(tmp_path / "out"))
    assert len(pd.read_csv(tmp_path / "out" / "person-fit.csv")) == 600
    assert 'model="rrum"' in run("figures", "--figure", "rrum", status=2)
    assert len(run("nonparametric", "--model", "gdina").splitlines()) == 601
