"""The audit in sentences and tables, for the terminal and the report."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from fca_q import thresholds
from fca_q.render.page import Table
from fca_q.sentences import braced, conjoined, listed, row_of
from fca_q.structure.masks import joined

if TYPE_CHECKING:
    from fca_q.sufficiency.results import CheckResult
    from fca_q.tagging.results import ExpertRow

_RANKED = 5  # rows that are shown even if none is in much doubt


def audit_facts(result: CheckResult, most: int | None) -> Iterator[str]:
    """A sentence for each finding of the audit that is not an alert or a remedy."""
    suspects = {row.item for row in result.suspect_rows}
    if doubted := [
        f"{row.item} ({row.probability:.2f})"
        for row in most_doubted(result)
        if row.probability < thresholds.DOUBTED and row.item not in suspects
    ]:
        yield f"Rows in doubt, with the chance that each is right: {listed(doubted, most)}."
    for proposal in result.proposed_attributes[: most and 1]:
        yield f"{proposal.sentence} {proposal.outcome}"


def attribute_remedies(result: CheckResult, most: int | None) -> Iterator[str]:
    """What to merge and what to withhold, where the answers say so."""
    advice = result.attribute_advice if result.people else ()
    pairs = [(each.attribute, each.with_) for each in advice if each.with_]
    place = {name: at for at, name in enumerate(result.q.attributes)}
    groups = joined((place[one], place[other]) for one, other in pairs)
    parts = []
    if groups:
        named = (braced([result.q.attributes[at] for at in group], most and 4) for group in groups)
        parts.append(f"give one score for {'each of ' * (len(groups) > 1)}{listed(named, most)}")
    if withheld := [each.attribute for each in advice if each.advice == "withhold"]:
        parts.append(f"withhold {listed(withheld, most)}")
    if parts:
        yield f"In score reports, {', and '.join(parts)}."


def most_doubted(result: CheckResult) -> list[ExpertRow]:
    """The rows that are worth a second look, or else the first few, the least likely first."""
    rivalled = (row for row in result.expert_rows if row.suggested)
    ranked = sorted(rivalled, key=lambda row: row.probability)
    return ranked[: max(sum(row.probability < thresholds.DOUBTED for row in ranked), _RANKED)]


def evidence_against(row: ExpertRow) -> str:
    """Why another row may be the right one."""
    found = []
    if row.sources:
        found.append(f"Favoured by {conjoined(row.sources)}.")
    if row.likelihood_ratio:
        found.append(
            f"The answers fit {row_of(row.model_row)} better (likelihood ratio "
            f"{row.likelihood_ratio:,.1f})."
        )
    if row.similar:
        found.append(f"Most like {conjoined(row.similar)}.")
    return " ".join(found)


def doubted_table(result: CheckResult) -> Table:
    rows = [
        (
            row.item,
            row_of(row.attributes),
            f"{row.probability:.3f}",
            f"{row_of(row.suggested)} ({row.suggested_probability:.2f})",
            evidence_against(row),
        )
        for row in most_doubted(result)
    ]
    return ("item", "row", "p", "likeliest other row", "evidence"), rows
