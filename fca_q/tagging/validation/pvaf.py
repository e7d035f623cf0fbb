"""The smallest row that explains enough variance (de la Torre and Chiu 2016)."""

import numpy as np

from fca_q.arguments import one_of, require_number
from fca_q.tagging.problem import Problem, Suggestion
from fca_q.tagging.validation.gdi import Expected


def suggest(problem: Problem, *, cutoff: float | str = 0.95) -> Suggestion:
    """Among the rows whose PVAF is above `cutoff`, take the smallest, then the best.

    cutoff: a number between 0 and 1, or "predicted" to set it from the data.
    """
    if isinstance(cutoff, str):
        cutoff = one_of("cutoff", cutoff, ["predicted"])
    else:
        require_number("cutoff", cutoff, 0, 1, "()")
    expected = Expected.of(problem)
    level = predicted_cutoff(expected) if cutoff == "predicted" else float(cutoff)
    rows, values = expected.best_by_size()
    enough = values > level
    enough[:, -1] = True  # a predicted cut-off rounds to 1 on very many people
    return expected.suggestion(rows[np.arange(len(rows)), enough.argmax(axis=1)], cutoff=level)


def predicted_cutoff(expected: Expected) -> float:
    """The regression of Nájera, Sorrel and Abad (2019) on item quality, people and items."""
    table, class_of = expected.fit.table, expected.classes.class_of
    quality = np.mean(table[:, class_of[-1]] - table[:, class_of[0]])
    people = expected.problem.answers.people
    logit = -0.405 + 2.867 * quality + 0.000484 * people - 0.003316 * len(table)
    return float(1 / (1 + np.exp(-logit)))
