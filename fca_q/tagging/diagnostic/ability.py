"""Does one general ability explain the answers as well as the attributes do?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import log
from statistics import NormalDist

import numpy as np

from fca_q import thresholds
from fca_q.irt.logistic import OneFactor, fit_one_factor
from fca_q.latent.similarity import by_item
from fca_q.models.em import Solution
from fca_q.models.population import mastery_table
from fca_q.tagging.diagnostic.skills import Skills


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


def compare_with_ability(fit: Solution, rival: OneFactor | None = None) -> AbilityComparison:
    """Compare the two on the items of a fit. A `rival` on those very items saves fitting one."""
    answers, columns = fit.model.answers, fit.model.mixture.items.tolist()
    if rival is None or rival.mixture.items.tolist() != columns:
        rival = fit_one_factor(answers, columns)
    # Given chances were not fitted to these answers, so their penalty is returned.
    given = np.diff(fit.model.offsets) @ [item.fixed is not None for item in fit.model.items]
    penalty = (rival.n_parameters + int(given)) * log(answers.people) / 2
    margin = fit.score - rival.loglik + penalty
    return AbilityComparison(fit.loglik, rival.loglik, margin)


def shows_beyond_ability(skills: Skills, columns: Sequence[int]) -> bool:
    """Whether the expert's items that share skills go together by more than one ability makes them.

    The items' curves may have any shape. Each person's products of residuals are summed over all
    pairs of items at once, as a square less its diagonal.
    """
    answers, expert = skills.bank.answers, [c for c in columns if c in skills.expert]
    if len(expert) < thresholds.GROUP:
        return False
    expected = fit_one_factor(answers, columns, bends=True).fitted()
    residual = by_item(answers, (answers.cells & 1) - expected)[expert].T
    needs = mastery_table(np.array([skills.expert[column] for column in expert]), len(skills))
    needs = np.column_stack([needs - needs.mean(axis=0), np.ones(len(expert))])
    pairs = (residual @ needs) ** 2 - residual.power(2) @ needs**2
    alike = pairs[:, :-1].sum(axis=1) + pairs[:, -1] * needs.var(axis=0).sum() / (len(expert) - 1)
    z = answers.weights @ alike / np.sqrt(answers.weights @ alike**2 + 1e-12)
    return bool(z > -NormalDist().inv_cdf(thresholds.BEYOND_ABILITY))
