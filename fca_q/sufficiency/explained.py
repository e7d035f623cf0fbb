"""Do the listed attributes explain what the items share?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from fca_q import thresholds
from fca_q.models.residuals import Residuals
from fca_q.models.subscores import AttributeAdvice
from fca_q.prerequisites.results import HierarchyResult
from fca_q.sentences import conjoined, counted
from fca_q.structure import Finding
from fca_q.sufficiency.proposals import ProposedAttribute
from fca_q.tagging.bank import PreparedBank
from fca_q.tagging.results import ExpertRow, SuspectRow
from fca_q.tagging.shuffles import Shuffles
from fca_q.tagging.tagger import Tagging

NO_RESPONSES = Finding("not_asked", "That needs responses.")

_SECOND_OPINIONS = 3
_NONE_DETECTED = "No missing attribute was detected, but"
_OTHER_CAUSES = {
    "passage": (
        "share more than their attributes explain, but they share much of their wording too.",
        "If {} share a passage, declare them as a testlet, and check again.",
    ),
    "copies": (
        "share more than their attributes explain, but they are near copies of one another.",
        "Declare {} as a family, and check again.",
    ),
    "faint": (
        "may need an attribute that is not listed; hurrying or group differences look alike.",
        "Read {} for a step that they have in common.",
    ),
}


@dataclass(frozen=True)
class Signs:
    """What the audit found."""

    shuffles: Shuffles | None
    rows: Sequence[ExpertRow]
    suspects: Sequence[SuspectRow]
    proposed: Sequence[ProposedAttribute]
    advice: Sequence[AttributeAdvice]
    hierarchy: HierarchyResult


def explained(tagging: Tagging, signs: Signs) -> Finding:
    """`no` only where the evidence points at a missing attribute; misfit alone leaves it open."""
    bank = tagging.bank
    if not bank.answers.people:
        return _unbacked(signs.shuffles) or NO_RESPONSES
    if len(bank.uninformative) == len(bank.rows):
        return Finding(
            "undecided",
            "The responses cannot say: no expert item has both a row and answers that vary.",
            f"Collect the answers of a few hundred people to {conjoined(bank.q.items)}.",
        )
    return (
        _groups(tagging)
        or (tagging.residuals and _too_few(bank, tagging.residuals))
        or _unbacked(signs.shuffles)
        or _contradicted(tagging, signs)
        or (None if tagging.residuals else _without_the_model(tagging, signs))
        or Finding("yes", "No group of items was found to share more than its attributes explain.")
    )


def _unbacked(shuffles: Shuffles | None) -> Finding | None:
    if shuffles is None or shuffles.beats:
        return None
    why = f"By the {shuffles.source}, these rows are not clearly better than rows dealt at random."
    return Finding("undecided", why, shuffles.remedy() or "", witness={"p_value": shuffles.p_value})


def _groups(tagging: Tagging) -> Finding | None:
    bank = tagging.bank
    groups = sorted(tagging.groups, key=lambda group: group.cause != "attribute")
    split = next((split for split in tagging.splits if split.sure), None)
    if split and not bank.mostly_whole_items:
        name, halves = bank.q.attributes[split.attribute], (split.columns, split.rest)
        named = [list(bank.names(half)) for half in halves]
        return Finding(
            "no",
            f"{name} is two attributes: {conjoined(named[0])} share little with "
            f"{conjoined(named[1])}.",
            f"Read the items for {name}, and give each half a column of its own.",
            witness={"groups": named},
        )
    if not groups:
        return None
    named = [list(bank.names(group.columns)) for group in groups]
    first, witness = conjoined(named[0]), {"groups": named}
    if groups[0].cause != "attribute":
        why, remedy = _OTHER_CAUSES[groups[0].cause]
        return Finding("undecided", f"{first} {why}", remedy.format(first), witness=witness)
    if bank.mostly_whole_items:
        return Finding(
            "undecided",
            f"{first} share something that the model does not explain, but that may be because "
            "the Q-matrix does not say which step needs which attribute.",
            "Give the Q-matrix a row for each step, and check again.",
            witness=witness,
        )
    more = f", as do {counted(len(groups) - 1, 'more group')}" if groups[1:] else ""
    return Finding(
        "no",
        f"{first} share something that the listed attributes do not explain{more}.",
        f"Read {first} for a missing attribute or a wrong row. If they share a passage or are "
        "clones, declare them as a testlet or family.",
        witness=witness,
    )


def _too_few(bank: PreparedBank, shared: Residuals) -> Finding | None:
    """Where the answers could not have shown a shared cause."""
    needed = ceil((max(shared.critical, 3) / thresholds.DETECTABLE) ** 2 / 10) * 10
    have = int(np.median(shared.people)) if len(shared.people) else 0
    if len(shared.columns) < thresholds.GROUP:
        return Finding(
            "undecided",
            "Fewer than three items have answers that vary, so no shared cause could show.",
            f"Collect the answers of about {needed} people to three or more items.",
            witness={"more_people": needed},
        )
    if have >= needed:
        return None
    if bank.chains and have:
        more = ceil(bank.answers.people * (needed / have - 1) / 10) * 10
        return Finding(
            "undecided",
            "No shared cause was detected, but too few people reached each pair of steps to show "
            "one.",
            f"Collect the answers of about {more:,} more people.",
            witness={"more_people": more},
        )
    return Finding(
        "undecided",
        "No shared cause was detected, but too few people answered each pair of items to show one.",
        f"Collect the answers of about {needed - have} more people to each pair of items.",
        witness={"more_people": needed - have},
    )


def _contradicted(tagging: Tagging, signs: Signs) -> Finding | None:
    """Where the answers speak against the attributes, a row or an edge."""
    blurred = [each.attribute for each in signs.advice if each.advice != "report"]
    if tagging.ability and tagging.ability.one_factor_wins and blurred:
        return Finding(
            "undecided",
            f"{_NONE_DETECTED} one general ability explains the answers at least as well as the "
            "listed attributes.",
            f"Add hard items and easy items that each need only one of {conjoined(blurred)}, so "
            "that attributes and ability can be told apart.",
            witness={"margin": tagging.ability.margin},
        )
    if names := [row.item for row in signs.suspects]:
        return Finding(
            "undecided",
            f"{_NONE_DETECTED} the evidence contradicts the row of {conjoined(names)}.",
            f"Correct or confirm {conjoined(names)}, and check again.",
            witness={"suspect_rows": names},
        )
    if refuted := [[e.before, e.after] for e in signs.hierarchy.evidence if e.refuted]:
        return Finding(
            "undecided",
            f"{_NONE_DETECTED} the answers contradict the given hierarchy.",
            f"Reconsider {conjoined([' -> '.join(edge) for edge in refuted])}, and check again.",
            witness={"refuted": refuted},
        )
    return None


def _without_the_model(tagging: Tagging, signs: Signs) -> Finding:
    """The model does not hold or is out of reach, so pairs of items must say what is left over."""
    share = signs.shuffles and signs.shuffles.source == "answers" and signs.shuffles.explained
    if share and share >= thresholds.NEARLY_ALL and not signs.proposed:
        return Finding(
            "yes",
            f"The attributes explain {share:.0%} of what the items share beyond general ability, "
            "and no group of items shares the rest.",
        )
    if share:
        why = f"Q explains only {max(share, 0.01):.0%} of what the items share beyond ability"
    elif tagging.model:
        why = "the answers do not follow a model in which each attribute is mastered or not"
    else:
        why = "the attributes are too many for the model that could rule one out"
    if signs.proposed:
        remedy = f"Read {conjoined(signs.proposed[0].items)} for a step that they have in common."
    else:
        doubted = sorted(signs.rows, key=lambda row: row.probability)[:_SECOND_OPINIONS]
        first = conjoined([row.item for row in doubted] or tagging.bank.q.items)
        remedy = f"Have a second expert tag the items, {first} first, and compare the rows."
    return Finding("undecided", f"{_NONE_DETECTED} {why}.", remedy)
