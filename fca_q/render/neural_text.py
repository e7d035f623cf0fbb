"""A neural diagnosis in words."""

from __future__ import annotations

from math import isnan
from typing import TYPE_CHECKING

from fca_q.render.page import Page
from fca_q.sentences import counted

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.neural import NeuralFit


def fit_page(fit: NeuralFit, scores: pd.DataFrame | None = None) -> Page:
    """With `scores`, a table from `evaluate`, also how it does on held-out answers."""
    training = fit.training
    own = "".join(f", your own {role} module" for role in fit.own_modules)
    lines = [
        f"Neural diagnosis ({fit.model}{own}): {counted(len(fit.q.attributes), 'skill')}, "
        f"{counted(len(fit.q.items), 'item')}, {counted(training.n_answers, 'answer')} by "
        f"{counted(training.n_learners, 'learner')}.",
        f"{'Settled' if fit.converged else 'NOT settled'} after {counted(fit.n_iter, 'epoch')}; "
        f"kept epoch {training.best_epoch}.",
        f"Log loss on {counted(training.n_validation, 'validation answer')}: {training.loss:.4f}, "
        f"against {training.baseline_loss:.4f} for item means.",
    ]
    if scores is None:
        return Page(lines, {}, fit.notes)
    rows = [
        [str(name), *("-" if isnan(value) else f"{value:.3f}" for value in values)]
        for name, *values in scores.itertuples()
    ]
    notes = list(dict.fromkeys([*fit.notes, *scores.attrs.get("notes", ())]))
    return Page(lines, {"On the held-out answers": (["model", *scores.columns], rows)}, notes)
