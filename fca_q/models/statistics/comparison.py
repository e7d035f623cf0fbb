"""Fits of the same answers, side by side."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from fca_q.errors import InputError
from fca_q.irt.results import IrtFit
from fca_q.latent.answers import Answers
from fca_q.models.em import Solution
from fca_q.models.forms import LINKS
from fca_q.models.parameters import item_parameters, used_chances

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.models.results import Fit

_SHORTFALL = 0.1  # of log-likelihood, that stopping EM may explain
_IRT_CHAIN = ("rsm", "pcm", "gpcm", "nrm")  # each is nested in the next


def compare(
    *fits: Fit | IrtFit | Mapping[str, Fit | IrtFit], **named: Fit | IrtFit
) -> pd.DataFrame:
    """Compare fits of the same answers, diagnostic or IRT, by AIC, BIC and likelihood ratio.

    Parameters
    ----------
    *fits
        Fits, whose rows are numbered from 1, or a mapping from the rows' names to fits.
    **named
        Fits under their rows' names, as in `compare(small=dina, large=gdina)`.

    Returns
    -------
    pandas.DataFrame
        A row per fit. Each is tested `against` the smallest of the others that it is nested in; a
        small `p` rejects it. `note` says why there is no test, or how to read it.
    """
    import pandas as pd

    by_name = _by_name((*fits, named))
    (first, reference), *others = by_name.items()
    for name, fit in others:
        if not _comparable(reference, fit):
            raise InputError(
                f"Fits {first!r} and {name!r} are of different data, so their likelihoods cannot "
                "be compared. Fit the same people and the same items."
            )
    figures = ["model", "loglik", "n_parameters", "aic", "bic"]
    rows = [
        {figure: getattr(fit, figure) for figure in figures} | _test(fit, by_name)
        for fit in by_name.values()
    ]
    index = pd.Index(list(by_name), name="fit")
    frame = pd.DataFrame(rows, index, [*figures, "against", "lr", "df", "p", "note"])
    return frame.astype({"against": "Int64" if index.dtype == int else object, "df": "Int64"})


def _by_name(given: Iterable[Any]) -> dict[int | str, Fit | IrtFit]:
    from fca_q.models.results import Fit

    found: dict[int | str, Fit | IrtFit] = {}
    for entry in given:
        for name, fit in entry.items() if isinstance(entry, Mapping) else [(len(found) + 1, entry)]:
            if name in found:
                raise InputError(f"Two fits are named {name!r}. Give each its own name.")
            found[name] = fit
    if len(found) < 2 or not all(isinstance(fit, Fit | IrtFit) for fit in found.values()):
        raise InputError(
            "Give two or more results of `fit` or `irt.fit`, as in compare(dina, gdina)."
        )
    return found


def _test(small: Fit | IrtFit, fits: Mapping[int | str, Fit | IrtFit]) -> dict[str, Any]:
    from scipy.special import chdtrc

    larger = [name for name, fit in fits.items() if fit.n_parameters > small.n_parameters]
    larger.sort(key=lambda name: fits[name].n_parameters)
    name = next((name for name in larger if _within(small, fits[name])), None)
    if name is None:
        classes = "" if isinstance(small, IrtFit) else " with the same classes"
        return {"note": f"not nested in a larger fit{classes}" if larger else ""}
    large = fits[name]
    gain, df = large.loglik - small.loglik, large.n_parameters - small.n_parameters
    if gain < -_SHORTFALL or not (small.converged and large.converged):
        more = "iterations" if isinstance(small, IrtFit) else "starts"
        return {"against": name, "note": f"a fit is short of its maximum: refit with more {more}"}
    share = _answers(large).effective_share
    ratio = max(2 * gain, 0) * share
    monotone = not isinstance(large, IrtFit) and large.training.monotone
    note = "conservative under monotonicity" if monotone else ""
    note = note or ("scaled to the effective sample size" if share < 1 else "")
    return {"against": name, "lr": ratio, "df": df, "p": chdtrc(df, ratio), "note": note}


def _answers(fit: Fit | IrtFit) -> Answers:
    if isinstance(fit, IrtFit):
        return fit._fitted("Comparisons").coded.answers
    return fit.training.solution.model.answers


def _comparable(one: Fit | IrtFit, other: Fit | IrtFit) -> bool:
    if isinstance(one, IrtFit) or isinstance(other, IrtFit):
        return _margins(one) == _margins(other)
    a, b = one.training, other.training
    return a.names == b.names and _same_data(a.solution, b.solution)


def _margins(fit: Fit | IrtFit) -> list[list[float]]:
    """How many people got each score of each item that varies, however the model codes them."""
    if isinstance(fit, IrtFit):
        counts = _answers(fit).counts.tolist()
    else:
        model, steps = fit.training.solution.model, defaultdict(list)
        for name, item in zip(fit.training.names, model.items, strict=True):
            steps[fit.q.steps.item_of(name)].append(model.answers.counts[item.column])
        # A score is had by those who failed the next step, and the top one by those who passed all.
        counts = [
            [*(wrong for wrong, _ in own), min(right for _, right in own)] for own in steps.values()
        ]
    used = (sorted(round(float(n), 6) for n in own if n) for own in counts)
    return sorted(own for own in used if len(own) > 1)


def _within(small: Fit | IrtFit, large: Fit | IrtFit) -> bool:
    if isinstance(small, IrtFit) and isinstance(large, IrtFit):
        # With two categories to an item, the graded model is the generalised partial credit model.
        binary = all(len(scores) == 2 for scores in small.categories.values())
        models = ["gpcm" if binary and fit.model == "grm" else fit.model for fit in (small, large)]
        ranks = [_IRT_CHAIN.index(model) for model in models if model in _IRT_CHAIN]
        return small.categories == large.categories and len(ranks) == 2 and ranks[0] < ranks[1]
    if isinstance(small, IrtFit) or isinstance(large, IrtFit):
        return False
    return _nested(small.training.solution, large.training.solution)


def _same_data(one: Solution, other: Solution) -> bool:
    a, b = one.model.answers, other.model.answers
    columns = np.sort(one.model.mixture.items), np.sort(other.model.mixture.items)
    parts = columns, (a.starts, b.starts), (a.cells, b.cells), (a.weights, b.weights)
    return all(np.array_equal(*part) for part in parts)


def _nested(small: Solution, large: Solution) -> bool:
    """Whether `large` can reproduce `small` over the same classes.

    With other classes, shares are on the boundary or unidentified, and the ratio not chi-square.
    """
    inner, outer = small.model, large.model
    if not np.array_equal(inner.states, outer.states) or outer.monotone > inner.monotone:
        return False
    places = {item.column: place for place, item in enumerate(inner.items)}
    for place, (item, size) in enumerate(zip(outer.items, item_parameters(outer), strict=True)):
        at, groups = places[item.column], len(used_chances(outer, place))
        own = inner.items[at]
        if item.fixed is not None:
            within = own.fixed is not None and np.allclose(small.table[at], large.table[place])
        elif item.form in LINKS and size < groups:
            plain = own.form == item.form or own.row.bit_count() <= 1
            within = plain and not own.row & ~item.row
        else:
            both = np.array([outer.groups[place], inner.groups[at]])[:, : len(inner.states)]
            within = np.unique(both, axis=1).shape[1] == groups
        if not within:
            return False
    return True
