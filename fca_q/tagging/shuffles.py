"""Does the Q-matrix mean anything here? Its rows against the same rows dealt out at random.

The test is Mantel's: do the items that share attributes resemble one another more than they would
under a shuffle? Several resemblances meet the same shuffles, and the best of them is held against
the best under each shuffle, so the level is that of one test.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fca_q.latent.answers import Floats, Integers
from fca_q.latent.similarity import Similarity, apart_by_group, by_item, slices
from fca_q.sentences import counted
from fca_q.tagging.sources.gathering import AUDIENCE, DIFFICULTY, FROM_TEXT, RESIDUALS, Sources
from fca_q.threads import one_blas_thread
from fca_q.thresholds import BEYOND_SHUFFLES, SHUFFLE_LEVEL, TELLING_ANSWERS

Statistic = Callable[[Integers], Floats]
"""A value for each line of (deals, units) rows."""

_FEWEST, _MOST = 19, 3999  # shuffles
_CELLS = 2e6  # pairs of items in the first round of shuffles: some milliseconds' work
_FEW_UNITS = 200  # up to which their pairs are quicker than their features
_MANY, _MOST_OF_MANY = 300, 499  # units past which a shuffle is costly, and the shuffles then
_HOPELESS = 1e-4  # chance that so many shuffles do as well, were the rows just at the level
_SAMPLE = 300, 1500  # the fewest and the most items whose pairs measure the share explained
_SAMPLED_FEATURES = 200_000


@dataclass(frozen=True)
class Shuffles:
    """Whether the expert's Q-matrix `beats` its rows dealt out to the `items` at random.

    `p_value` is the share of shuffles that do as well, and `by` the resemblance in which the rows
    did best: of the `source`, answers or wording. `explained` is the share that the rows account
    for of what pairs of items have in common there, beyond general ability and noise; None where
    they have nothing measurable. Where the test had no power, `lacks` says for want of what.
    """

    beats: bool
    p_value: float
    explained: float | None
    source: Literal["answers", "wording"]
    by: str
    lacks: Literal["items", "people"] | None
    items: int
    people: int

    def sentence(self) -> str:
        """The finding in plain words."""
        items, people = counted(self.items, "item"), counted(self.people, "person", "people")
        p = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.2g}"
        if self.lacks == "items":
            return (
                f"The Q-matrix cannot be told from a shuffle of its rows: with {items} to compare, "
                "too many shuffles leave the same items sharing attributes."
            )
        if self.lacks:
            return (
                f"The Q-matrix does not beat shuffles of its rows ({p}), but no Q-matrix could be "
                f"expected to: in the answers of {people}, its {items} share nothing measurable "
                "beyond general ability."
            )
        if not self.beats:
            return (
                f"The Q-matrix does not beat shuffles of its rows ({p}): the {self.source} of its "
                f"{items} do{'es' * (self.source == 'wording')} not show that those with an "
                "attribute in common are more alike."
            )
        found = f"The Q-matrix beats shuffles of its rows ({p})"
        if self.source == "wording":
            found += ", by wording alone"
        elif self.by == DIFFICULTY:
            found += ", most clearly in that items which need more are harder"
        if self.explained is None:
            return f"{found}."
        shared = "wording shares" if self.source == "wording" else "answers share beyond ability"
        share = f"{self.explained:.0%}" if self.explained >= 0.01 else "under 1%"
        return f"{found}. It explains {share} of what the {self.items:,} items' {shared}."

    def remedy(self) -> str | None:
        """What would settle it, if the rows do not beat shuffles."""
        if self.beats:
            return None
        if self.lacks == "items":
            return (
                f"Tag more than these {self.items:,}, so that each attribute has three or more "
                "independently written items that need it and as many that do not."
            )
        if self.source == "wording":
            return f"Collect answers to these {self.items:,} items: wording may not show a skill."
        if self.lacks:
            return (
                f"Collect answers from more than these {self.people:,}, each to many of the items. "
                "If nothing shows then, report one score."
            )
        return (
            f"Check that the {self.items:,} rows stand beside the right items. If they do, have "
            "the expert review the attributes, or report one score."
        )


@one_blas_thread()
def against_shuffles(sources: Sources) -> Shuffles | None:
    """None with neither answers nor wording for the expert's items, or if all rows are one.

    Wording is heard only where the answers are absent, or so few that they show nothing.
    """
    known = sources.similarities
    worded = [name for name in FROM_TEXT if name in known]
    if (RESIDUALS not in known and not worded) or len(set(sources.bank.q.rows)) == 1:
        return None
    shared = _explained(sources, RESIDUALS) if RESIDUALS in known else None
    answers = np.median(sources.bank.answers.counts[sources.table.expert].sum(axis=1))
    silent = RESIDUALS not in known or (shared is None and bool(answers < TELLING_ANSWERS))
    names = [RESIDUALS] * (RESIDUALS in known) + worded * silent
    units = _Units.of(sources, np.any([known[name].present for name in names], axis=0))
    statistics = {name: units.agreement(known[name]) for name in names}
    if RESIDUALS in known:
        statistics[DIFFICULTY] = units.harder_with_more(sources.bank.answers.counts)
    p_value, by, tied = _test(statistics, units.rows)
    beats = p_value <= SHUFFLE_LEVEL
    by_wording = by in worded and (beats or RESIDUALS not in known)
    lacks: Literal["items", "people"] | None = None
    if not beats and tied > SHUFFLE_LEVEL / 2:
        # Among a handful of people, items drop out because their answers do not vary.
        unseen = units.members.nnz < len(sources.table.expert) and answers < TELLING_ANSWERS
        lacks = "people" if unseen and not by_wording else "items"
    elif not beats and shared is None and not by_wording:
        lacks = "people"
    return Shuffles(
        beats,
        p_value,
        _explained(sources, by) if by_wording else shared,
        "wording" if by_wording else "answers",
        by,
        lacks,
        len({sources.bank.q.steps.item_of(sources.bank.items[c]) for c in units.members.indices}),
        round(sources.bank.answers.people),
    )


@dataclass(frozen=True, eq=False)
class _Units:
    """What rows are dealt out to: the expert's items, those with one label and one row as one.

    `members` is (units, items) and takes their mean. `rows` numbers the lines of `entries`.
    """

    members: sparse.csr_array
    rows: Integers
    entries: sparse.csr_array
    labels: Integers

    @classmethod
    def of(cls, sources: Sources, present: NDArray[np.bool_]) -> _Units:
        table, labels = sources.table, sources.labels(False)
        items = table.expert[present[table.expert]]
        keys = np.column_stack([labels[items], table.of_item[items]])
        distinct, unit, sizes = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
        shares = (1 / sizes[unit.ravel()]).astype(np.float32)
        members = sparse.csr_array((shares, (unit.ravel(), items)), (len(sizes), len(labels)))
        used, rows = np.unique(distinct[:, 1], return_inverse=True)
        return cls(members, rows, table.entries[used].astype(float), distinct[:, 0])

    @cached_property
    def _mean(self) -> Floats:
        return self.entries[self.rows].sum(axis=0) / len(self.rows)

    def agreement(self, similarity: Similarity) -> Statistic:
        """Over pairs with different labels, their similarity times that of their centred rows."""
        if similarity.small:
            table = similarity.within(np.arange(len(similarity))[None])[0]
            alike = (self.members @ (self.members @ table).T).astype(float)
        elif len(self.rows) <= _FEW_UNITS:
            features = self.members @ similarity.features
            alike = (features @ features.T).toarray().astype(float)
        else:
            return self._agreement_by_features(self.members @ similarity.features)
        alike *= self.labels[:, None] != self.labels
        centred = self.entries.toarray() - self._mean
        gram = centred @ centred.T

        def statistic(deals: Integers) -> Floats:
            parts = (deals[part] for part in slices(len(deals), alike.size))
            pairs = (gram[part[:, :, None], part[:, None, :]] for part in parts)
            return np.concatenate([each.reshape(len(each), -1) @ alike.ravel() for each in pairs])

        return statistic

    def _agreement_by_features(self, features: sparse.csr_array) -> Statistic:
        """The same but for a constant: a square for each attribute, less pairs within labels."""
        features = features.astype(float)
        apart, _ = apart_by_group(features, self.labels)
        within = apart @ apart.T
        totals = features @ features.sum(axis=0) - within.sum(axis=1)

        def one(deal: Integers) -> float:
            marks = self.entries[deal]
            sums = (marks.T.tocsr() @ features).data
            own = (within @ marks).multiply(marks).sum()
            return sums @ sums - own - 2 * totals @ (marks @ self._mean)

        return lambda deals: np.array([one(deal) for deal in deals])

    def harder_with_more(self, counts: Floats) -> Statistic:
        """The covariance of rows' sizes with difficulty: all that a chain of attributes shows."""
        wrong = self.members @ ((counts[:, 0] + 0.5) / (counts.sum(axis=1) + 1))
        sizes = self.entries.sum(axis=1)
        return lambda deals: (sizes[deals] - sizes[self.rows].mean()) @ (wrong - wrong.mean())


def _test(statistics: Mapping[str, Statistic], rows: Integers) -> tuple[float, str, float]:
    """The p-value, the statistic that did best, and the share of shuffles that change nothing."""
    from scipy.special import bdtrc, stdtr

    names, rng = list(statistics), np.random.default_rng(0)
    values = np.column_stack([statistic(rows[None]) for statistic in statistics.values()])
    most = _MOST if len(rows) <= _MANY else _MOST_OF_MANY
    count = int(np.clip(_CELLS / len(rows) ** 2, _FEWEST, most))
    while True:
        deals = rng.permuted(np.tile(rows, (count, 1)), axis=1)
        values = np.vstack([values, np.column_stack([f(deals) for f in statistics.values()])])
        dealt, lead = len(values) - 1, values - values[0]
        lead[np.abs(lead) < 1e-9 * (1 + np.abs(values[0]))] = 0
        spread = lead.std(axis=0)
        scores = np.where(spread > 0, (lead - lead.mean(axis=0)) / (spread + 1e-300), -np.inf)
        best = scores.max(axis=1)
        as_good, by = int((best[1:] >= best[0]).sum()), int(scores[0].argmax())
        p_value, tied = (as_good + 1) / (dealt + 1), float((lead[1:, 0] == 0).mean())
        others = lead[1:, by]
        if not as_good and -others.mean() > BEYOND_SHUFFLES * others.std() > 0:
            # Far past every shuffle, a fitted tail stands in for those that were not dealt.
            tail = len(names) * stdtr(dealt - 1, others.mean() / others.std())
            return min(p_value, max(float(tail), 1 / (_MOST + 1))), names[by], tied
        hopeless = bdtrc(as_good - 1, dealt, SHUFFLE_LEVEL) < _HOPELESS
        if hopeless or dealt == most or (p_value <= SHUFFLE_LEVEL / 4 and not as_good):
            return p_value, names[by], tied
        count = min(dealt + 1, most - dealt)


def _explained(sources: Sources, name: str) -> float | None:
    """The share of the variance of pairs' similarities, less noise, that their rows account for.

    It is None where that variance cannot be told from noise. A large bank gives a sample of items.
    """
    table, answers = sources.table, sources.bank.answers
    features = sources.similarities[name].features
    items = table.expert[sources.similarities[name].present[table.expert]]
    most = int(np.clip(_SAMPLED_FEATURES * features.shape[0] / features.nnz, *_SAMPLE))
    items = np.sort(np.random.default_rng(0).permutation(items)[:most])
    labels = sources.labels(False)[items]
    pairs = labels[:, None] < labels

    def products(of: sparse.csr_array) -> Floats:
        return Similarity(of).within(np.arange(len(items))[None])[0][pairs].astype(float)

    features = features[items]
    alike = products(features)
    overlap = weight = np.ones(len(alike))
    noise = np.zeros(len(alike))
    if name == RESIDUALS:
        if AUDIENCE in sources.similarities:  # two items share only as far as their people do
            people = by_item(answers, answers.spread(np.sqrt(answers.weights)))[items]
            overlap, weight = products(Similarity.cosine(people).features), products(people)
        noise = products(features.power(2) @ sparse.diags_array(answers.weights**-0.5))
    met, rows = overlap > 0, table.entries[table.of_item[items]].toarray()
    centred, sizes = rows - rows.mean(axis=0), np.sqrt(rows.sum(axis=1))
    cosine = (rows @ rows.T / sizes / sizes[:, None])[pairs][met]
    terms = [np.ones(len(cosine)), (centred @ centred.T)[pairs][met], cosine, cosine > 0.999]
    if 4 * (rows.shape[1] + len(terms)) <= len(cosine) <= _CELLS / rows.shape[1]:
        # Attributes differ in how closely they tie their items, and ability absorbs some of them.
        terms += [np.outer(needs, needs)[pairs][met] for needs in rows.T]
    scale = np.sqrt(weight[met])  # a pair counts by the people who answered both
    design = np.column_stack(terms) * (overlap[met] * scale)[:, None]
    alike, noise = alike[met] * scale, noise[met] * weight[met]
    if len(alike) <= len(terms):
        return None
    total, left = _left_over(design[:, :1], alike), _left_over(design, alike)
    own, span = table.of_item[items], len(table.masks)
    kinds = (np.minimum.outer(own, own) * span + np.maximum.outer(own, own))[pairs][met]
    left = min(left, _left_by_kind(design[:, 0], alike, kinds))
    real = total - noise.sum()
    if real <= -NormalDist().inv_cdf(SHUFFLE_LEVEL) * np.sqrt(2 * noise @ noise) + 1e-12:
        return None
    return float(np.clip((total - left) / real, 0, 1))


def _left_by_kind(scale: Floats, values: Floats, kinds: Integers) -> float:
    """As `_left_over`, with a level for each pair of rows, since attributes may correlate."""
    distinct, kind = np.unique(kinds, return_inverse=True)
    if 4 * len(distinct) > len(values):
        return np.inf
    levels = np.bincount(kind, scale * values) / np.bincount(kind, scale * scale)
    return float(((values - scale * levels[kind]) ** 2).sum() / (1 - len(distinct) / len(values)))


def _left_over(design: Floats, values: Floats) -> float:
    """The residual sum of squares, with what the fitted terms take by chance put back."""
    slopes, _, rank, _ = np.linalg.lstsq(design, values, rcond=1e-5)
    return float(((values - design @ slopes) ** 2).sum() / (1 - rank / len(values)))
