"""Does one general ability explain the answers as well as the attributes do?"""

from __future__ import annotations

from dataclasses import dataclass
from math import log
from statistics import NormalDist

import numpy as np

from fca_q.irt.logistic import fit_one_factor
from fca_q.models.population import mastery_table
from fca_q.models.residuals import Residuals, correlate
from fca_q.tagging.rounds import Round, Tagger

_LEVEL = 0.005


@dataclass(frozen=True)
class AbilityComparison:
    """The attribute model against a two-parameter logistic one, on the same items.

    `margin` is the attribute model's lead in penalised log-likelihood.
    """

    attribute_loglik: float
    one_factor_loglik: float
    margin: float

    @property
    def one_factor_wins(self) -> bool:
        return self.margin < 0


def compare_with_ability(tagger: Tagger, last: Round) -> AbilityComparison:
    """Compare the two on the items of a round's fit."""
    fit, columns = last.fit, sorted(last.evidence)
    answers = fit.model.answers
    rival = tagger.one_factor if columns == tagger.distinct else fit_one_factor(answers, columns)
    margin = fit.score - (rival.loglik - rival.n_parameters * log(answers.people) / 2)
    return AbilityComparison(fit.loglik, rival.loglik, margin)


def beyond_ability(tagger: Tagger) -> Residuals:
    """What items share beyond one ability, whatever the shape of their curves."""
    bench = tagger.bench
    model = fit_one_factor(bench.answers, tagger.distinct, bends=True)
    return correlate(bench.answers, model.fitted(), tagger.distinct, bench.related)


def distinct_skills(tagger: Tagger, shared: Residuals) -> list[int]:
    """The skills whose expert items go together by more than ability accounts for."""
    expert, size = tagger.bench.expert, len(tagger.bench.skills)
    places = np.flatnonzero(np.isin(shared.columns, list(expert)))
    rows = np.array([expert[column] for column in shared.columns[places].tolist()], np.int64)
    first, second = np.nonzero(np.triu(shared.z[np.ix_(places, places)]))
    if len(first) < 2:
        return []
    needs = mastery_table(rows, size)
    needs -= needs.mean(axis=0)
    alike = needs[first] * needs[second]
    alike -= alike.mean(axis=0)
    z = shared.z[places[first], places[second]] @ alike / np.sqrt((alike**2).sum(axis=0) + 1e-12)
    return np.flatnonzero(z > -NormalDist().inv_cdf(_LEVEL / size)).tolist()
