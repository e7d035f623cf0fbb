"""Item response models in words and tables."""

from __future__ import annotations

from math import isnan
from typing import TYPE_CHECKING

from fca_q.irt.designs import ONE_SLOPE, TITLES
from fca_q.irt.parameters import textbook_table
from fca_q.render.page import Page, Table
from fca_q.sentences import counted, ending, likelihood

if TYPE_CHECKING:
    from fca_q.irt import IrtComparison, IrtFit

MOST_ITEMS = 40  # shown unless all are asked for

_CLOSE = 2  # in BIC
_LEGENDS = {
    "grm": "a: slope; b: the trait at which a category or a higher one is as likely as not",
    "gpcm": "a: slope; b: the trait at which neighbouring categories are equally likely",
    "pcm": "b: the trait at which neighbouring categories are equally likely",
    "rsm": "b: the steps that all items share; c: easiness",
    "nrm": "a: each category's slope; c: its intercept",
}


def _number(value: float, error: float = float("nan"), places: int = 3) -> str:
    if isnan(value):
        return "-"
    return f"{value:.{places}f}" + ("" if isnan(error) else f" ({error:.{places}f})")


def _headlines(fit: IrtFit, errors: bool) -> list[str]:
    lines = [
        f"{TITLES[fit.model]} model: {counted(len(fit.curves.items), 'item')}, "
        f"{counted(fit.n_people, 'person', 'people')}. "
        f"{ending(fit.converged, fit.n_iter)}",
        likelihood(fit.loglik, fit.n_parameters, fit.aic, fit.bic),
        f"Reliability {fit.reliability:.3f} (empirical), "
        f"{fit.marginal_reliability:.3f} (marginal).",
    ]
    if fit.model in ONE_SLOPE:
        error = fit.standard_errors.attrs["variance"] if errors else float("nan")
        lines.append(f"Variance of the trait {_number(fit.variance, error)}.")
    return lines


def _items(fit: IrtFit, errors: bool, most: int | None) -> Table:
    values, rows = textbook_table(fit.curves), []
    spreads = fit.standard_errors.to_numpy() if errors else values * float("nan")
    for at, (item, scores) in enumerate(list(fit.categories.items())[:most]):
        whole = len(scores) == scores[-1] - scores[0] + 1
        span = f"{scores[0]}-{scores[-1]}" if whole else ",".join(map(str, scores))
        rows.append([item, span, *map(_number, values[at], spreads[at])])
    return ["item", "scores", *fit.parameter_names], rows


def _item_fit(fit: IrtFit) -> Table:
    found = fit.item_fit
    rows = [
        [item, _number(row["chi2"], places=1), str(row["df"])]
        + [_number(row[name]) for name in ("p", "p_holm", "rmsea")]
        + ["misfits" * bool(row["p_holm"] < 0.05)]
        for item, row in zip(fit.curves.items, found.to_dict("records"), strict=True)
    ]
    return ["item", found["statistic"].iloc[0], "df", "p", "Holm p", "RMSEA", ""], rows


def fit_page(fit: IrtFit, full: bool = False, errors: bool = False) -> Page:
    """With `full`: every item, and item fit. With `errors`: standard errors."""
    title = f"Items ({_LEGENDS[fit.model]}{'; standard errors in brackets' * errors})"
    tables = {title: _items(fit, errors, None if full else MOST_ITEMS)}
    notes = list(fit.notes)
    if errors and (reason := fit.standard_errors.attrs["reason"]):
        notes.append(reason)
    if full:
        tables["Item fit"] = _item_fit(fit)
    elif len(fit.curves.items) > MOST_ITEMS:
        notes.append(f"The first {MOST_ITEMS} items are shown; .items has them all.")
    return Page.of(_headlines(fit, errors), tables, notes)


def comparison_page(comparison: IrtComparison) -> Page:
    best, fits = comparison.best, list(comparison.fits.values())
    by_aic = min(fits, key=lambda fit: round(fit.aic, 2))
    lines = [f"BIC prefers {best.model}, and AIC prefers {by_aic.model}."]
    if close := [fit.model for fit in fits[1:] if fit.bic - best.bic < _CLOSE]:
        lines.append(f"Within {_CLOSE} of the lowest BIC, and so as good: {', '.join(close)}.")
    rows = [
        [fit.model, f"{fit.loglik:.2f}", str(fit.n_parameters), f"{fit.aic:.1f}", f"{fit.bic:.1f}"]
        for fit in fits
    ]
    notes = list(comparison.notes)
    for note in dict.fromkeys(note for fit in fits for note in fit.notes):
        whose = [fit.model for fit in fits if note in fit.notes]
        notes.append(note if len(whose) == len(fits) else f"{', '.join(whose)}: {note}")
    header = ["model", "log-likelihood", "parameters", "AIC", "BIC"]
    return Page.of(lines, {"Models": (header, rows)}, notes)
