"""From probabilities of mastery to what a learner is told, and what comes next."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fca_q import thresholds
from fca_q.latent.answers import Floats, Integers

MASTERED, UNCERTAIN, NOT_YET = "mastered", "uncertain", "not yet"
NOT_ASSESSED, NOT_REPORTED = "not assessed", "not reported"
LEARN, CHECK, LATER = "learn next", "check", "later"
_ROUNDING = 1e-9  # 0.97 is a little under 97 hundredths in binary


@dataclass(frozen=True)
class Skill:
    """An attribute as a report treats it. `before` has the places of all its prerequisites.

    `plain` tells a learner, and `reason` a teacher, why it is `provisional` or not `reported`.
    """

    name: str
    before: tuple[int, ...]
    reported: bool = True
    provisional: bool = False
    plain: str = ""
    reason: str = ""


class Standing(NamedTuple):
    """A learner on a skill. `percent` is None with no call, and `after` is what must come first."""

    skill: Skill
    call: str
    percent: int | None
    step: str
    after: tuple[str, ...]

    def marked(self, text: str) -> str:
        """The text, and whether the call behind it is provisional."""
        return text + " (provisional)" * (self.skill.provisional and self.percent is not None)


def sure_percent(error: float) -> int:
    """The whole percentage that a call needs.

    >>> sure_percent(0.05), sure_percent(0.02), sure_percent(0.5)
    (97, 99, 70)
    """
    return ceil(100 * thresholds.sure_chance(error) - _ROUNDING)


def percents(chances: Floats) -> Integers:
    """Rounded towards 50, so never certain. Calls are made from these, and so agree with them.

    >>> percents(np.array([0, 0.03, 0.0301, 0.499, 0.9699, 0.97, 1])).tolist()
    [1, 3, 4, 50, 96, 97, 99]
    """
    away = np.floor(np.abs(100 * chances - 50) + _ROUNDING).clip(max=49)
    return (50 + np.sign(chances - 0.5) * away).astype(np.int64)


def standings(
    skills: Sequence[Skill], chances: Floats, assessed: NDArray[np.bool_], sure: int
) -> list[list[Standing]]:
    """By learner and skill. A learner is `assessed` on a skill by an answer that needs it."""
    shown = percents(chances)
    calls = np.select(
        [~np.array([skill.reported for skill in skills]), ~assessed, shown >= sure],
        [NOT_REPORTED, NOT_ASSESSED, MASTERED],
        np.where(shown <= 100 - sure, NOT_YET, UNCERTAIN),
    )
    return [
        [
            _standing(skill, row[k], own[k], _lacking(skill, skills, row))
            for k, skill in enumerate(skills)
        ]
        for row, own in zip(calls.tolist(), shown.tolist(), strict=True)
    ]


def _lacking(skill: Skill, skills: Sequence[Skill], calls: Sequence[str]) -> Mapping[str, str]:
    return {skills[k].name: calls[k] for k in skill.before if calls[k] != MASTERED}


def _standing(skill: Skill, call: str, percent: int, lacking: Mapping[str, str]) -> Standing:
    if call in (MASTERED, NOT_REPORTED):
        step = ""
    elif call == NOT_YET:
        step = LATER if lacking else LEARN
    else:
        step = LATER if NOT_YET in lacking.values() else CHECK
    stated = call not in (NOT_ASSESSED, NOT_REPORTED)
    return Standing(
        skill, call, percent if stated else None, step, tuple(lacking) * (step == LATER)
    )
