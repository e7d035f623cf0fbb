"""The maximum-likelihood fit of a diagnostic model, from several starts where it needs them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fca_q import progress
from fca_q.latent.answers import Answers, Floats
from fca_q.models.classes import Classes
from fca_q.models.em import Model, Solution
from fca_q.models.forms import CONJUNCTIVE, DISJUNCTIVE, Item
from fca_q.models.populations.choice import SATURATED, population_over
from fca_q.structure import Hierarchy
from fca_q.threads import one_blas_thread

TOLERANCE = 1e-4
_RUGGED = 0.2  # parameters per person, above which local maxima are to be expected
_MOST_STARTS = 16
_BUDGET = 3e6  # of `Mixture.cost`, summed over the starts
_SCOUTING = 0.05  # the tolerance at which starts are compared
_SAME = 0.1  # starts that end this close in log-likelihood have found the same maximum
_PERSISTENCE = 8  # times the usual starts, while the best maximum has not repeated
_PILOT = 25_000  # patterns that are fitted first, where there are many more


@one_blas_thread()
def maximise(
    answers: Answers,
    items: Sequence[Item],
    order: Hierarchy,
    *,
    monotone: bool = False,
    starts: int | None = None,
    seed: int = 0,
    tolerance: float = TOLERANCE,
    max_iter: int = 10_000,
    persist: bool = False,
    population: str = SATURATED,
) -> tuple[Solution, Classes]:
    """Fit items over the response classes of the states that `order` permits.

    The solution's states are `classes.least`. Without `starts`, a model with few people for its
    parameters gets several, and any other gets one. With `persist`, more follow until the
    best maximum is found again, unless one start alone costs more than all of them should.
    """
    classes = Classes.of(items, order)
    form = population_over(population, classes, order)
    model = Model(answers, items, classes.least, monotone=monotone, population=form)
    pilot = model
    if len(answers) > 4 * _PILOT:
        pilot = Model(answers.first(_PILOT), items, classes.least, False, monotone, form)
    persist = persist and starts is None and model.mixture.cost <= _BUDGET
    if starts is None:
        shares = len(form.start) if form else len(classes)
        rugged = len(model.start) + answers.n_groups * shares > _RUGGED * answers.people
        starts = int(np.clip(_BUDGET / model.mixture.cost, 2, _MOST_STARTS)) if rugged else 1
    prior: Floats = np.ones(len(classes))
    success, repeated, coefficients = model.start, True, None
    if starts > 1 or pilot is not model:
        rng, scouts = np.random.default_rng(seed), list[Solution]()
        scouting = _SCOUTING / 10 if persist else _SCOUTING
        for start in range(starts * (_PERSISTENCE if persist else 1)):
            progress.report("Trying starting values", start, max(starts, start + 1))
            begin = starting_values(model, start, rng)
            if start == 1 and np.allclose(begin, model.start):
                scouts.append(scouts[0])
            else:
                scouts.append(pilot.fit(prior, begin, tolerance=scouting, max_iter=max_iter))
            ends = np.array([scout.loglik for scout in scouts])
            # Among many starts, a lesser maximum also comes twice.
            wanted = min(2 + len(ends) // _MOST_STARTS, len(ends))
            repeated = bool(np.count_nonzero(ends >= ends.max() - _SAME) >= wanted)
            if repeated and start + 1 >= starts:
                break
        best = max(scouts, key=lambda scout: scout.loglik)
        prior, success = best.shares + 1e-3 / len(classes), best.success
        coefficients = best.coefficients
    progress.report("Fitting the model")
    # On very many people, the log-likelihood is not known to a fixed number of decimals.
    tolerance *= max(answers.people / _PILOT, 1)
    solution = model.fit(
        prior, success, coefficients=coefficients, tolerance=tolerance, max_iter=max_iter
    )
    return replace(solution, repeated=repeated), classes


def starting_values(model: Model, number: int, rng: np.random.Generator) -> Floats:
    """The model's own start; then items from additive to conjunctive, later ones shaken."""
    if not number:
        return model.start
    rows = np.repeat([item.row for item in model.items], np.diff(model.offsets))
    level = np.bitwise_count(model.patterns[:-1]) / np.maximum(np.bitwise_count(rows), 1)
    plain = np.repeat(
        [item.form in (CONJUNCTIVE, DISJUNCTIVE) for item in model.items], np.diff(model.offsets)
    )
    level = np.where(plain, model.start[:-1] > 0.5, level ** (1, 1, 4, 0.7, 1.5)[number % 5])
    edge = 0.2 if number == 1 else rng.uniform(0.03, 0.25)
    success = edge + (1 - 2 * edge) * level
    logits = np.log(success / (1 - success)) + rng.normal(0, 0.4 * (number > 3), len(success))
    return np.append(1 / (1 + np.exp(-logits)), 0.5)
