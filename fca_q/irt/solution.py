"""Fit a model to coded answers, on a grid that is refined as the items' sharpness shows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fca_q.irt.coding import Coded
from fca_q.irt.curves import LEAST_NODES, REACH, Curves
from fca_q.irt.designs import design_of, starting_table
from fca_q.irt.em import Engine
from fca_q.latent.acceleration import climb
from fca_q.latent.answers import Floats
from fca_q.latent.mixture import Mixture
from fca_q.progress import report

STEEPEST = 12.0  # per standard deviation; a slope past this is held back

_RIDGE = 1.0
_FLOOR = 1e-40
_FIRST_STEPS = 4


@dataclass(frozen=True, eq=False)
class Solution:
    """Where EM ended: `table` holds the coefficients of `engine`'s design."""

    coded: Coded
    engine: Engine
    table: Floats
    curves: Curves
    loglik: float
    n_iter: int
    converged: bool

    @property
    def chance(self) -> Floats:
        """(items, categories, nodes)"""
        return self.engine.curves(self.table)[1]

    @property
    def runaway(self) -> list[str]:
        """The items whose slopes are held back."""
        held = self.engine.excess(self.table).any(axis=1)
        return [self.coded.items[at] for at in np.flatnonzero(held)]


def solve(coded: Coded, model: str, tolerance: float, max_iter: int) -> Solution:
    answers, items = coded.answers, range(len(coded.items))
    design = design_of(model, np.array([len(scores) for scores in coded.scores]))
    free = np.where(design.is_slope, STEEPEST, np.inf)
    if model == "nrm":
        free[design.is_slope] *= np.arange(1, answers.width)
    point = design.pack(starting_table(model, design, answers.counts))
    n_nodes, n_iter, steps = LEAST_NODES, 0, min(_FIRST_STEPS, max_iter)
    while True:
        report(f"Fitting {model}")
        nodes = np.linspace(-REACH, REACH, n_nodes)
        engine = Engine(design, Mixture(answers, items, n_nodes), nodes, _RIDGE, free, _FLOOR)
        end = climb(engine.careful_step, point, tolerance, steps)
        point, n_iter = end.point, n_iter + end.n_iter
        table = design.feasible(design.unpack(point))
        curves = Curves.from_design(model, coded.items, coded.scores, design, table)
        needed = curves.nodes_needed(coded.longest)
        if (end.converged and needed <= n_nodes) or n_iter >= max_iter:
            break
        n_nodes, steps = max(needed, n_nodes), min(4 * steps, max_iter - n_iter)
    if np.sign(design.lines(table)[0][items, design.sizes - 1]).sum() < 0:
        table = design.rescaled(table, 0, -1)  # the mirror image fits as well
        curves = Curves.from_design(model, coded.items, coded.scores, design, table)
    loglik = end.trace[-1] + float(engine.penalties(table).sum())
    return Solution(coded, engine, table, curves, loglik, n_iter, end.converged)
