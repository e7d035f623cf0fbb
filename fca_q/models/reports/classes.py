"""Learners, and the counts and lists that a teacher reads of a class of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fca_q.models.reports.calls import (
    CHECK,
    LATER,
    LEARN,
    MASTERED,
    NOT_ASSESSED,
    NOT_YET,
    UNCERTAIN,
    Skill,
    Standing,
)
from fca_q.render.document import Cell, Listing

CALLS = (MASTERED, UNCERTAIN, NOT_YET, NOT_ASSESSED)
MOST_NAMED = 500  # learners on a page with lists of names and links: more is a cohort, not a class


@dataclass(frozen=True)
class Learner:
    """All that a learner's page is given. `details` are the user's own columns."""

    title: str
    details: tuple[tuple[str, str], ...]
    standings: Sequence[Standing]
    answered: int
    score: int
    file: str


class Needs(NamedTuple):
    """A class on one skill: how many have each call, and who has each next step."""

    skill: Skill
    counts: dict[str, int]
    steps: dict[str, list[Learner]]

    @property
    def ready(self) -> int:
        return len(self.steps[LEARN])


def needs_of(skills: Sequence[Skill], learners: Sequence[Learner]) -> list[Needs]:
    """For each skill that is reported."""
    found = []
    for k, skill in enumerate(skills):
        if skill.reported:
            counts = Counter(learner.standings[k].call for learner in learners)
            steps = {
                step: [learner for learner in learners if learner.standings[k].step == step]
                for step in (LEARN, CHECK, LATER)
            }
            found.append(Needs(skill, {call: counts[call] for call in CALLS}, steps))
    return found


def _heading(skill: Skill) -> str:
    return skill.name + " (provisional)" * skill.provisional


def roster(skills: Sequence[Skill], learners: Sequence[Learner], root: str) -> Listing:
    """A row per learner. `root` leads from the page to the reports' folder."""
    linked = len(learners) <= MOST_NAMED
    rows = [
        [
            Cell(learner.title, link=root + learner.file) if linked else learner.title,
            Cell(str(learner.score), (f"from {learner.answered} answered",)),
            *(_call(each) for each in learner.standings if each.skill.reported),
        ]
        for learner in learners
    ]
    return ["learner", "score", *(_heading(skill) for skill in skills if skill.reported)], rows


def _call(standing: Standing) -> Cell:
    chance = () if standing.percent is None else (f"{standing.percent}%",)
    return Cell(standing.call, chance, standing.call.replace(" ", "-"))


def classes_table(
    skills: Sequence[Skill], classes: Sequence[tuple[str, str, list[Learner]]]
) -> Listing:
    """A row per (name, file, learners): the share who have mastered each skill."""
    rows: list[list[str | Cell]] = [
        [
            Cell(name, link=file),
            str(len(learners)),
            *(
                Cell(
                    f"{each.counts[MASTERED] / len(learners):.0%}",
                    (f"{each.counts[UNCERTAIN] / len(learners):.0%} uncertain",),
                )
                for each in needs_of(skills, learners)
            ),
        ]
        for name, file, learners in classes
    ]
    return ["class", "learners", *(_heading(skill) for skill in skills if skill.reported)], rows
