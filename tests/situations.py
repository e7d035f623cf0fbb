"""Simulated situations that mislead simple rules, and a count of the errors made on them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from banks import Simulated, mask_of, simulate, subsets

from fca_q import check

EXPERT = "a b c d " * 3 + "ab cd ac bd"
DOMAIN = subsets("abcd", 3)
GROUP = ["R01", "R02", "R03", "R04"]


@dataclass(frozen=True)
class Situation:
    """A bank and the truth about it. Future raw items would be drawn evenly from `domain`.

    `edges` are the true prerequisites; "ab" with "ba" makes two attributes one. `groups` share a
    cause that `check` is not told of, as may near `copies`, and
    `spoilt` items have a wrong row or key.
    """

    bank: Simulated
    domain: list
    edges: tuple = ()
    groups: tuple = ()
    copies: tuple = ()
    spoilt: tuple = ()
    options: dict = field(default_factory=dict)

    def check(self):
        return check(self.bank.q, self.bank.responses, **self.options)

    def closed(self, row):
        row = set(row)
        for before, after in list(self.edges) * len(self.edges):
            row |= {before} if after in row else set()
        return row

    def errors(self, result):
        """The mistakes in a result, by kind. Kinds with none are absent."""
        future = [mask_of(self.closed(row)) for row in self.domain]
        known = result.lattice.intents()
        novel = np.mean([row not in known for row in future])
        found = {
            "wrong tags": [
                (raw.item, self.bank.rows[raw.item], "".join(raw.attributes))
                for raw in accepted(result)
                if self.closed(raw.attributes) != self.closed(self.bank.rows[raw.item])
            ],
            "false edges": [(a, b) for a, b in result.hierarchy.edges if a not in self.closed(b)],
            "false convergence": [float(novel)] if result.converged and novel > 0.1 else [],
            "false groups": [
                g for g in result.unexplained if not _among(g, self.groups + self.copies)
            ],
            "false suspects": [r.item for r in result.suspect_rows if r.item not in self.spoilt],
        }
        return {kind: cases for kind, cases in found.items() if cases}

    def tally(self, result):
        """How many of each error, beside the counts that they are shares of."""
        counts = Counter({kind: len(cases) for kind, cases in self.errors(result).items()})
        counts["missed groups"] = sum(not _among(g, result.unexplained) for g in self.groups)
        counts.update(raw=len(result.raw_items), accepted=len(accepted(result)))
        counts.update(groups=len(self.groups))
        return counts


def _among(group, groups):
    return any(len(set(group) & set(other)) >= 2 for other in groups)


def accepted(result):
    return [raw for raw in result.raw_items if raw.status == "accepted"]


def _rng(seed, stream=1):
    """A stream apart from the one that `simulate` uses."""
    return np.random.default_rng([seed, stream])


def plain(seed, expert=EXPERT, domain=DOMAIN, first=(), raw=30, **options):
    rows = [*first, *_rng(seed, 2).choice(domain, raw - len(first)).tolist()]
    bank = simulate(expert, rows, seed=seed, **options)
    return Situation(bank, domain, tuple(options.get("edges", ())))


def _answer_again(bank, rng):
    """Redraw the answers under DINA, after `bank.mastery` was changed."""
    for item, row in bank.rows.items():
        guess, slip = rng.uniform(0.08, 0.2, 2)
        chance = np.where(bank.mastery[list(row)].all(axis=1), 1 - slip, guess)
        bank.responses[item] = (rng.random(len(chance)) < chance).astype(float)


def one_ability(seed):
    """One trait and no attributes: an item is as hard as the latest letter in its row."""
    case, rng = plain(seed), _rng(seed)
    trait = rng.normal(size=len(case.bank.responses))
    for item, row in case.bank.rows.items():
        difficulty = -1.2 + 0.8 * "abcd".index(max(row)) + rng.normal(0, 0.15)
        chance = 1 / (1 + np.exp(rng.uniform(1.2, 2.2) * (difficulty - trait)))
        case.bank.responses[item] = (rng.random(len(trait)) < chance).astype(float)
    return case


def wrong_entries(seed):
    case = plain(seed)
    q = case.bank.q
    flips = _rng(seed).permutation(q.size).reshape(q.shape) < round(0.1 * q.size)
    spoilt = tuple(q.index[flips.any(axis=1)])
    return replace(case, bank=replace(case.bank, q=q ^ flips), spoilt=spoilt)


def together_in_q(seed):
    """The expert never parts c from d, but people and raw items do."""
    case = plain(seed, "a b cd " * 4 + "ab acd bcd")
    parted = [item for item, row in case.bank.rows.items() if ("c" in row) != ("d" in row)]
    return replace(case, edges=("cd", "dc"), groups=(parted,))


def together_in_people(seed):
    case = plain(seed)
    case.bank.mastery["d"] = case.bank.mastery["c"]
    _answer_again(case.bank, _rng(seed))
    return replace(case, edges=("cd", "dc"))


def unused_attribute(seed):
    return _with_group_on_d(plain(seed, "a b c " * 4 + "ab ac bc"))


def missing_attribute(seed):
    """Four raw items need d, which is not a column of Q."""
    case = plain(seed, "a b c " * 4 + "ab ac bc", subsets("abc", 3), ["d", "ad", "bd", "cd"])
    return _with_group_on_d(replace(case, bank=replace(case.bank, q=case.bank.q.drop(columns="d"))))


def _with_group_on_d(case):
    return replace(case, groups=([item for item, row in case.bank.rows.items() if "d" in row],))


def rare_attribute(seed):
    """2% hold d, and only the raw items combine it with others."""
    domain = [*subsets("abc", 2), "ad", "bd", "cd"]
    case = plain(seed, "a b c d " * 3 + "ab ac bc", domain, ["ad", "bd", "cd"], raw=45)
    rng = _rng(seed)
    case.bank.mastery["d"] = rng.random(len(case.bank.mastery)) < 0.02
    _answer_again(case.bank, rng)
    return case


def clones(seed, declared=False, kept=0.7):
    """Five items, each in eight versions that repeat a `kept` share of its answers."""
    rng = _rng(seed)
    case = plain(seed, first=np.repeat(rng.choice(EXPERT.split(), 5), 8).tolist(), raw=40)
    answers = case.bank.responses
    families = [[f"R{8 * family + n:02}" for n in range(1, 9)] for family in range(5)]
    for first, *others in families:
        for item in others:
            answers[item] = answers[first].where(rng.random(len(answers)) < kept, answers[item])
    if declared:
        return replace(case, options={"families": families})
    return replace(case, copies=tuple(families) if kept < 1 else ())


def passage(seed, declared=False, items=GROUP, share=0.5):
    """A `share` of the people misread a passage, and guess on its four items."""
    case, rng = plain(seed, first=["a", "b", "c", "d"]), _rng(seed)
    lost = rng.random(len(case.bank.responses)) < share
    case.bank.responses.loc[lost, items] = (rng.random((lost.sum(), len(items))) < 0.1) * 1.0
    if declared:
        return replace(case, options={"testlets": [items]})
    return replace(case, groups=(items,))


def random_responders(seed):
    case = plain(seed, raw=12, people=20_000, edges=["ab", "bc"], mastery=0.7)
    answers = case.bank.responses
    answers.iloc[:600] = _rng(seed).integers(2, size=(600, answers.shape[1])) * 1.0
    return case


def broken_expert_items(seed):
    """E01 is keyed backwards, everybody gets E02 right, and E03 has an empty row."""
    case = plain(seed)
    case.bank.responses["E01"] = 1 - case.bank.responses["E01"]
    case.bank.responses["E02"] = 1.0
    case.bank.q.loc["E03"] = 0
    return replace(case, spoilt=("E01", "E02", "E03"))


def remedial(seed):
    """Only the weakest 30% get the raw items."""
    case = plain(seed, correlation=0.4)
    answers = case.bank.responses
    answers.loc[answers[case.bank.q.index].sum(axis=1).rank(pct=True) > 0.3, "R01":] = np.nan
    return case


def gated(seed):
    """Only those who pass two items on a get the raw items."""
    case = plain(seed, correlation=0.4)
    answers = case.bank.responses
    answers.loc[answers[["E01", "E05"]].min(axis=1) == 0, "R01":] = np.nan
    return case


def hurried(seed):
    """Of 3,000 people, 30% guess from some point in the second half of the test."""
    case, rng = plain(seed, people=3000), _rng(seed)
    answers = case.bank.responses
    stops = np.where(rng.random(len(answers)) < 0.3, rng.uniform(0.5, 1, len(answers)), 2)
    late = np.linspace(0, 1, answers.shape[1]) > stops[:, None]
    answers.mask(late, (rng.random(late.shape) < 0.25) * 1.0, inplace=True)
    return replace(case, copies=(list(answers.columns[answers.shape[1] // 2 :]),))


def forgotten(seed):
    """The expert's items need d too, which goes with the others and is not a column of Q."""
    rows = "a b c a b c ab ac bc ad bd cd"
    case = plain(seed, rows, rows.split(), correlation=0.7, noise=(0.15, 0.3))
    case = replace(case, bank=replace(case.bank, q=case.bank.q.drop(columns="d")))
    return _with_group_on_d(case)


SITUATIONS: dict[str, Callable[..., Situation]] = {
    "nothing amiss": plain,
    "200 people": partial(plain, people=200),
    "attributes correlate at 0.7": partial(plain, correlation=0.7),
    "one ability": one_ability,
    "10% of entries wrong": wrong_entries,
    "two attributes together in Q": together_in_q,
    "two attributes together in people": together_in_people,
    "attribute in no expert item": unused_attribute,
    "attribute missing from Q": missing_attribute,
    "attribute held by 2%": rare_attribute,
    "exact copies": partial(clones, kept=1),
    "clones, declared": partial(clones, declared=True),
    "clones, undeclared": clones,
    "testlet, declared": partial(passage, declared=True),
    "testlet, undeclared": passage,
    "weak testlet, undeclared": partial(passage, share=0.3),
    "expert's testlet, declared": partial(
        passage, declared=True, items=["E01", "E02", "E03", "E04"]
    ),
    "20,000 people, 3% at random": random_responders,
    "three broken expert items": broken_expert_items,
}

# Where the model is off, a few errors are allowed; so these are tested as rates.
MISFITS: dict[str, Callable[..., Situation]] = {
    "raw items for the weakest 30%": remedial,
    "raw items behind a gate": gated,
    "30% hurry": hurried,
    "attribute forgotten, correlated at 0.7": forgotten,
    "40 people": partial(plain, people=40),
}
