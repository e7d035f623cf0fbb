"""Which attributes of a fit to report: judged on the calibration sample, and saved with the fit."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from fca_q import thresholds
from fca_q.latent.answers import Answers
from fca_q.models.estimates import Estimates
from fca_q.models.sequential import chains_of
from fca_q.models.subscores import AttributeAdvice, advise, subscores

UNJUDGED = (
    "This fit was saved without advice on which attributes to report, so no call is settled. Fit "
    "the model again on its calibration sample, and save it."
)


def fit_advice(
    estimates: Estimates, answers: Answers | None, accuracy: Mapping[str, float]
) -> tuple[AttributeAdvice, ...]:
    """In the order of the Q-matrix. Without `answers`, nothing earns "report"."""
    names, rows = estimates.order.attributes, [curve.row for curve in estimates.curves.values()]
    chains = chains_of(estimates.q.steps, list(estimates.curves))
    found = advise(subscores(answers, dict(enumerate(rows)), len(names), chains), names, accuracy)
    if answers is None:
        found = tuple(_by_accuracy(each, accuracy[each.attribute]) for each in found)
    return tuple(found[k] for k in estimates.bits)


def _by_accuracy(advice: AttributeAdvice, accuracy: float) -> AttributeAdvice:
    if advice.advice != "undecided" or accuracy >= thresholds.LEAST_ACCURACY:
        return advice
    reason = (
        f"Only {accuracy:.0%} of people are classified rightly on {advice.attribute}; a report "
        f"needs {thresholds.LEAST_ACCURACY:.0%}."
    )
    return replace(advice, advice="withhold", reason=reason)


def saved_advice(data: Mapping[str, Any]) -> tuple[AttributeAdvice, ...] | None:
    """That of a saved fit, if it has any."""
    if (rows := data.get("attribute_advice")) is None:
        return None
    found = tuple(map(AttributeAdvice.from_dict, rows))
    if [each.attribute for each in found] != list(data["attributes"]):
        raise ValueError("the advice must be for each attribute, in order")
    return found
