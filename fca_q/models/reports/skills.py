"""How far a report may go on each attribute of a fit."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fca_q.models.advice import fit_advice
from fca_q.models.reports.calls import Skill
from fca_q.models.subscores import AttributeAdvice

if TYPE_CHECKING:
    from fca_q.models.results import Fit

_UNPROVEN = "This test has not yet been shown to measure it well."


def skills_of(fit: Fit) -> list[Skill]:
    """In the order of the Q-matrix."""
    order, names = fit.estimates.order, fit.q.attributes
    advice = fit.attribute_advice or fit_advice(fit.estimates, None, fit.accuracy.to_dict())
    skills = []
    for each, bit in zip(advice, fit.estimates.bits.tolist(), strict=True):
        first = set(order.named(order.close(1 << bit))) - {each.attribute}
        before = tuple(k for k, name in enumerate(names) if name in first)
        skills.append(_skill(fit, each, before))
    return skills


def _skill(fit: Fit, advice: AttributeAdvice, before: tuple[int, ...]) -> Skill:
    name = advice.attribute
    if advice.advice == "merge":
        plain = f"This test cannot tell it apart from {advice.with_}."
        return Skill(name, before, False, False, plain, advice.reason)
    if advice.advice == "withhold":
        plain = "This test does not measure it well enough by itself."
        return Skill(name, before, False, False, plain, advice.reason)
    if fit.attribute_advice is None:
        doubt = "The saved fit does not say whether to report it."
    elif advice.advice == "undecided":
        doubt = advice.reason
    elif name in fit.estimates.unidentified:
        doubt = f"The items do not identify mastery of {name}."
    elif not fit.converged:
        doubt = "The fit did not converge."
    else:
        return Skill(name, before)
    return Skill(name, before, True, True, _UNPROVEN, doubt)
