"""A panel's outcome in words."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from fca_q.render.page import Page, Table, bullets, titled
from fca_q.sentences import conjoined, counted, listed, row_of
from fca_q.sufficiency.panel.log import row_outcome
from fca_q.sufficiency.panel.votes import RULE

if TYPE_CHECKING:
    from fca_q.sufficiency.panel.disputes import Dispute
    from fca_q.sufficiency.panel.results import Panel

_SHOWN = 20


def panel_summary(panel: Panel) -> str:
    """All that the panel did, in a sentence."""
    rows = Counter(row_outcome(panel.votes, item) for item in panel.votes.rows)
    asked = Counter(each.outcome for each in panel.questions)
    counts = (
        (rows["decided"], "tagged", "item"),
        (rows["corrected"], "corrected", "row"),
        (rows["confirmed"], "confirmed", "row"),
        (len(panel.added_attributes), "added", "attribute"),
        (asked["given edge"], "confirmed", "prerequisite"),
        (asked["implication"], "confirmed", "implication"),
        (asked["item to write"], "called for", "new item"),
    )
    done = [f"{verb} {counted(number, noun)}" for number, verb, noun in counts if number]
    text = f"The panel ({listed(panel.experts, 4)}) {conjoined(done, 9) or 'decided nothing'}."
    if panel.disputes:
        open_ = sum(not each.decided for each in panel.disputes)
        text += f" It differs on {counted(len(panel.disputes), 'row')} ({open_:,} left open)."
    return text


def lattice_change(panel: Panel) -> str:
    if (change := panel.change) is None:
        return "The lattice is too large to compare."
    added, removed = len(change.added_concepts), len(change.removed_concepts)
    if not added + removed:
        return f"The panel leaves the lattice at {counted(len(change.after), 'concept')}."
    return (
        f"The panel takes the lattice from {len(change.before):,} to {len(change.after):,} "
        f"concepts: {added:,} added and {removed:,} removed, a distance of {change.distance:.2f}."
    )


def panel_tables(panel: Panel) -> dict[str, Table]:
    """By title. The weakest agreement and the open disputes come first."""
    agreement = sorted(panel.agreement, key=lambda each: (each.kappa is None, each.kappa))
    kappas = [
        [name, "-" if kappa is None else f"{kappa:.2f}", f"{ticked:,}", f"{disputed:,}"]
        for name, kappa, ticked, disputed in agreement
    ]
    disputes = sorted(panel.disputes, key=lambda each: bool(each.decided))
    return {
        "Agreement (Fleiss' kappa)": (["attribute", "kappa", "items ticked", "disputed"], kappas),
        "Disputes": (
            ["item", "expert", "row", "by the evidence", "decided"],
            [line for each in disputes for line in _lines(each)],
        ),
        "Prerequisites and implications": (
            ["question", "outcome"],
            [[each.text, each.outcome] for each in panel.questions],
        ),
    }


def _lines(dispute: Dispute) -> list[list[str]]:
    lines = []
    for row in dict.fromkeys(dispute.rows.values()):
        experts = [expert for expert, own in dispute.rows.items() if own == row]
        chance = dispute.probabilities.get(experts[0])
        lines.append([listed(experts), row_of(row), "-" if chance is None else f"{chance:.2f}"])
    if (best := dispute.probability) and best > max(dispute.probabilities.values(), default=0):
        lines.append(["(nobody)", row_of(dispute.likeliest), f"{best:.2f}"])
    decided = row_of(dispute.decided) if dispute.decided else "open"
    return [[dispute.item, *line, decided] for line in lines]


def panel_page(panel: Panel, most: int | None = _SHOWN) -> Page:
    """With at most `most` lines in each table."""
    tables, notes = panel_tables(panel), list(panel.notes)
    if most and any(len(lines) > most for _, lines in tables.values()):
        notes.append("Long tables are cut. All is in to_dict(), and in panel.txt when saved.")
    return Page(
        [panel_summary(panel), lattice_change(panel)],
        bullets(panel.conflicts),
        *(titled(title, (head, lines[:most])) for title, (head, lines) in tables.items() if lines),
        titled("Notes", *bullets([*notes, *[RULE] * (len(panel.experts) > 1)])),
    )
