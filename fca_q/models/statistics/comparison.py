"""Fits of the same answers, side by side."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from fca_q.errors import InputError
from fca_q.irt.results import IrtFit
from fca_q.latent.answers import Answers, Floats
from fca_q.models.em import Model, Solution
from fca_q.models.forms import LINKS
from fca_q.models.parameters import item_parameters, used_chances

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.models.results import Fit

_SHORTFALL = 0.1  # of log-likelihood, that stopping EM may explain
_ROUNDING = 1e-9  # what summing the same numbers in another order may change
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
                "be compared. Fit the same people and the same items, with the same weights."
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
        if not isinstance(small, IrtFit) and not small.estimates.listed:
            return {"note": "a fit that lists no states is not tested" if larger else ""}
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


def _comparable(one: Fit | IrtFit, other: Fit | IrtFit) -> bool:
    if not isinstance(one, IrtFit) and not isinstance(other, IrtFit):
        a, b = _answers(one).counts, _answers(other).counts
        same_items = list(one.estimates.curves) == list(other.estimates.curves)
        if not same_items or not np.allclose(a, b, rtol=_ROUNDING):
            return False
    return np.allclose(_signature(_answers(one)), _signature(_answers(other)), rtol=_ROUNDING)


def _answers(fit: Fit | IrtFit) -> Answers:
    if isinstance(fit, IrtFit):
        return fit._fitted("Comparisons").coded.answers
    return fit._answers(None, None)[0]


def _signature(answers: Answers) -> Floats:
    """Sums of powers of people's log-likelihoods, were the items independent.

    They depend on who gave which answers together, and with what weight, but not on how a model
    names, orders or codes the items: the rates of an item's steps multiply to that of its score.
    """
    rates = answers.counts / answers.counts.sum(axis=1, keepdims=True).clip(1e-300)
    logs = np.log(rates.ravel().clip(1e-300))[answers.cells]
    return answers.weights @ np.add.reduceat(logs, answers.starts[:-1])[:, None] ** np.arange(1, 5)


def _within(small: Fit | IrtFit, large: Fit | IrtFit) -> bool:
    if isinstance(small, IrtFit) and isinstance(large, IrtFit):
        # With two categories to an item, the graded model is the generalised partial credit model.
        binary = all(len(scores) == 2 for scores in small.categories.values())
        models = ["gpcm" if binary and fit.model == "grm" else fit.model for fit in (small, large)]
        ranks = [_IRT_CHAIN.index(model) for model in models if model in _IRT_CHAIN]
        return small.categories == large.categories and len(ranks) == 2 and ranks[0] < ranks[1]
    if isinstance(small, IrtFit) or isinstance(large, IrtFit):
        return False
    if not (small.estimates.listed and large.estimates.listed):
        return False
    return _nested(small.training.solution, large.training.solution)


def _population_within(inner: Model, outer: Model) -> bool:
    """Whether `outer` divides people at least as finely, and leaves their shares as free."""
    few, many = inner.answers, outer.answers
    if few.group is not None:
        if many.group is None or len(few.pattern_of) != len(many.pattern_of):
            return False
        both = np.array([few.group[few.pattern_of], many.group[many.pattern_of]])
        both = both[:, few.pattern_of >= 0]
        if np.unique(both, axis=1).shape[1] > len(np.unique(both[1])):
            return False
    one, other = inner.population, outer.population
    if one is None or other is None:
        return other is None
    return type(one) is type(other) and len(one.start) <= len(other.start)


def _nested(small: Solution, large: Solution) -> bool:
    """Whether `large` can reproduce `small` over the same classes.

    With other classes, shares are on the boundary or unidentified, and the ratio not chi-square.
    """
    inner, outer = small.model, large.model
    if not np.array_equal(inner.states, outer.states) or outer.monotone > inner.monotone:
        return False
    if not _population_within(inner, outer):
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
