"""Limited-information tests (Maydeu-Olivares and Joe's M2) on the margins of items and pairs.

Each margin is taken over the people who answered its items, so two margins covary only through
the people whom they share. A step's margins are those of "scored at least this high".
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from math import sqrt

import numpy as np

from fca_q.errors import LimitError
from fca_q.latent.answers import Floats, Integers
from fca_q.memory import require_memory
from fca_q.models.em import Solution
from fca_q.models.parameters import Directions, n_parameters
from fca_q.models.sampling import pattern_scores
from fca_q.models.sequential import Chains, first_steps
from fca_q.models.statistics.pairs import Pairs
from fca_q.threads import one_blas_thread, scipy_linalg

MOST_MARGINS = 5050  # 100 items and all their pairs
MOST_PARAMETERS = 2500
MOST_CELLS = 2e7  # margins x (classes + chances)
MOST_WORK = 5e11  # distinct sets of answered items x margins squared
_BLOCK_CELLS = 1 << 21
_FLAT = 1e-7  # of the largest singular value
_ABSORBED = 0.01  # a residual with less of its variance left after fitting is not tested


@dataclass(frozen=True)
class M2:
    """The test of exact fit, and the RMSEA with its 90% interval."""

    statistic: float
    df: int
    p: float
    rmsea: float
    rmsea_low: float
    rmsea_high: float


@one_blas_thread()
def margin_tests(solution: Solution, pairs: Pairs) -> tuple[M2, Floats]:
    """M2, and for each item the (statistic, df, p) of its own margins: (items, 3)."""
    from scipy.special import chdtrc

    linalg = scipy_linalg()
    singles, chains = pairs.singles, pairs.chains
    # A single item is paired with a last one that everybody answers rightly.
    size = len(solution.table)
    first = np.concatenate([singles, pairs.first])
    second = np.concatenate([np.full(len(singles), size), pairs.second])
    _require_room(solution, len(first))
    table = np.vstack([pairs.table, np.ones(len(solution.prior))])
    joint = table[first] * table[second]
    at = first, np.where(second == size, first, second)
    people = pairs.people[at]
    residual = pairs.both[at] / people - joint @ solution.prior
    members = [np.flatnonzero((first == j) | (second == j)) for j in range(size)]
    others = [first[own] + second[own] - j for j, own in enumerate(members)]

    entry = first_steps(chains, size + 1)
    shared = _shared_people(solution, np.unique(entry[:-1]), entry[first], entry[second])
    covariance = _covariance(solution.prior, table, joint, members, others, chains)
    covariance *= shared
    del shared
    covariance /= people
    covariance /= people[:, None]
    try:
        root = linalg.cholesky(covariance, lower=True)
    except np.linalg.LinAlgError:
        raise LimitError(
            "The margins' covariance is singular. Leave out constant and duplicated items."
        ) from None
    slopes = linalg.solve_triangular(root, _slopes(solution, joint, members, chains), lower=True)
    slopes /= np.linalg.norm(slopes, axis=0).clip(1e-100)
    basis, values, _ = linalg.svd(slopes, full_matrices=False)
    basis = basis[:, values > _FLAT * values.max(initial=0)]
    white = linalg.solve_triangular(root, residual, lower=True)
    white -= basis @ (basis.T @ white)

    left, fitted, tests = root @ white, root @ basis, np.full((size, 3), np.nan)
    for j, own in enumerate(members):
        if not len(own):
            continue
        whole = covariance[np.ix_(own, own)]
        shares, axes = linalg.eigh(whole - fitted[own] @ fitted[own].T, whole)
        if (kept := shares > _ABSORBED).any():
            statistic = (np.square(left[own] @ axes[:, kept]) / shares[kept]).sum()
            tests[j] = statistic, kept.sum(), chdtrc(kept.sum(), statistic)
    return _m2(float(white @ white), len(first) - basis.shape[1], float(people.mean())), tests


def _require_room(solution: Solution, margins: int) -> None:
    model, size = solution.model, n_parameters(solution)
    if size >= min(margins, model.answers.people):
        raise LimitError(
            f"M2 needs more margins and more people than parameters: there are {margins:,} margins "
            f"of items and pairs, {model.answers.people:,.0f} people and {size:,} parameters. "
            "A hierarchy or fewer attributes would lower the last."
        )
    cells = margins * (model.n_classes + model.n_chances)
    if margins > MOST_MARGINS or size > MOST_PARAMETERS or cells > MOST_CELLS:
        raise LimitError(
            f"M2 is limited to {MOST_MARGINS:,} margins of items and pairs (here {margins:,}), "
            f"{MOST_PARAMETERS:,} parameters ({size:,}), and {MOST_CELLS:,.0f} margins times "
            f"classes and chances ({cells:,}). Fit part of the bank."
        )
    require_memory(16 * margins * margins, "M2", "Fit part of the bank.")


def _shared_people(
    solution: Solution, entries: Integers, first: Integers, second: Integers
) -> Floats | float:
    """How many people answered the items of both of two margins: (margins, margins).

    `entries` has the first step of every item, and the margins are given by those.
    """
    answers, columns = solution.model.answers.effective, solution.model.mixture.items
    if np.allclose(answers.counts[columns[entries]].sum(axis=1), answers.people, 1e-10):
        return answers.people
    booklets: dict[bytes, float] = {}
    step, most = max(_BLOCK_CELLS // answers.n_items, 1), int(MOST_WORK / len(first) ** 2)
    for at in range(0, len(answers), step):
        seen = pattern_scores(answers, at, min(at + step, len(answers)))[:, columns] >= 0
        seen &= np.isin(np.arange(len(columns)), entries)
        weights = answers.weights[at : at + step].tolist()
        for key, weight in zip(map(bytes, np.packbits(seen, axis=1)), weights, strict=True):
            booklets[key] = booklets.get(key, 0) + weight
        if len(booklets) > most:
            raise LimitError(
                f"With {len(first):,} margins, M2 is limited to {most:,} distinct sets of answered "
                "items. Fit a sample of the people."
            )
    packed = np.frombuffer(b"".join(booklets), np.uint8).reshape(len(booklets), -1)
    roots = np.sqrt(list(booklets.values()))[:, None]
    shared, step = np.zeros((len(first), len(first))), _BLOCK_CELLS // len(first)
    for at in range(0, len(packed), step):
        given = np.unpackbits(packed[at : at + step], axis=1, count=len(columns) + 1)
        given[:, -1] = 1
        part = (given[:, first] & given[:, second]) * roots[at : at + step]
        shared += part.T @ part
    return shared


def _covariance(
    prior: Floats,
    table: Floats,
    joint: Floats,
    members: list[Integers],
    others: list[Integers],
    chains: Chains,
) -> Floats:
    """The covariance of one person's margins. A shared item counts once, by its later step."""
    mean, weighted = joint @ prior, joint * np.sqrt(prior)
    product = weighted @ weighted.T
    for own, other in zip(members, others, strict=True):
        product[np.ix_(own, own)] = (joint[own] * prior) @ table[other].T
    for chain in chains:
        for early, late in combinations(chain, 2):
            block = (joint[members[late]] * prior) @ table[others[early]].T
            product[np.ix_(members[late], members[early])] = block
            product[np.ix_(members[early], members[late])] = block.T
    if chains:
        _settle_shared_pairs(product, (table * prior) @ table.T, members, others, chains)
    np.fill_diagonal(product, mean)
    product -= np.outer(mean, mean)
    return product


def _settle_shared_pairs(
    product: Floats, both: Floats, members: list[Integers], others: list[Integers], chains: Chains
) -> None:
    """Two margins on the same two items hold together when the later step of each is passed."""
    entry = first_steps(chains, len(both))
    for chain in chains:
        for at, late in enumerate(chain):
            for early in chain[: at + 1]:
                a, b = np.nonzero(entry[others[late], None] == entry[others[early]])
                chance = np.minimum(both[late, others[late][a]], both[late, others[early][b]])
                one, other = members[late][a], members[early][b]
                product[one, other] = product[other, one] = chance


def _slopes(solution: Solution, joint: Floats, members: list[Integers], chains: Chains) -> Floats:
    """The margins' derivatives by the free parameters: (margins, parameters)."""
    model, directions = solution.model, Directions.of(solution)
    slopes = np.zeros((len(joint), len(directions.chances)))
    onward = {j: chain[at:] for chain in chains for at, j in enumerate(chain)}
    for j, chance in enumerate(solution.table):
        own = np.concatenate([members[step] for step in onward.get(j, [j])])
        groups = np.searchsorted(directions.chances, model.groups[j, : model.n_classes])
        np.add.at(
            slopes, (own[:, None], groups), joint[own] * (solution.prior / chance.clip(1e-100))
        )
    by_share = joint[:, 1:] - joint[:, :1]
    if model.population:
        parts = np.split(solution.coefficients, model.answers.n_groups)
        by_share = np.hstack([joint @ model.population.derivatives(part) for part in parts])
    return np.hstack([directions.project(slopes), by_share])


def _m2(statistic: float, df: int, people: float) -> M2:
    from scipy.special import chdtr, chdtrc, chndtrinc

    def rmsea(excess: float) -> float:
        return sqrt(max(excess, 0) / (people * df))

    low, high = (
        rmsea(chndtrinc(statistic, df, level)) if chdtr(df, statistic) > level else 0.0
        for level in (0.95, 0.05)
    )
    return M2(statistic, df, float(chdtrc(df, statistic)), rmsea(statistic - df), low, high)
