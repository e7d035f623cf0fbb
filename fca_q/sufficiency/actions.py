"""What to do after a check, the most important first."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from fca_q.prerequisites.pages import hierarchy_flag
from fca_q.sentences import conjoined, counted, items_needing, listed, row_of
from fca_q.sufficiency.advice import merges_offer
from fca_q.sufficiency.audit_words import attribute_remedies, most_doubted

if TYPE_CHECKING:
    from fca_q.sufficiency.judgement import Judgement
    from fca_q.sufficiency.results import CheckResult

_STRUCTURAL = ("complete", "identifiable")
_SHORT_FLAG = 94  # characters that fit a line of the terminal
NEXT_STEPS = {
    "structure only": "Nothing to mend so far. Give responses too, to try {items} on them.",
    "not tried on raw items": "Nothing to mend so far. Add answers to raw items, to try those too.",
    "tried on the wording of raw items": "Nothing to mend so far. Give responses to {items} too.",
    "tried on raw items": "Nothing: this check found no fault to mend.",
}


def to_do(result: CheckResult, most: int | None) -> list[str]:
    """Every thing to do, with at most `most` names in a list; with None, in full detail.

    Doubts about the rows come before items to write, since mending a row changes those. A flag to
    paste follows a line break.
    """
    repair, own = list(_repair(result, most)), _remedies(result, result)
    faults = [own[key] for key in ("explained", "maximal") if result.answers[key] == "no"]
    shuffled = result.shuffles and result.shuffles.remedy()
    unmeasured = result.extended.findings["maximal"].remedy if result.hierarchy.unused else ""
    found = [shuffled or "", unmeasured, *_suspects(result, most), *faults[:1], *repair, *faults]
    found += (own.get(key, "") for key in _STRUCTURAL)
    if result.merges and (most is None or not repair):
        found.append(merges_offer(result.merges))
    if result.panel and result.panel.to_write:
        new = (f"{row_of(e.premise)} without {e.conclusion}" for e in result.panel.to_write)
        found.append(f"Write the items that the panel says can exist: {listed(new, most, '; ')}.")
    found += [*attribute_remedies(result, most), *_doubts(result, most), *own.values()]
    if len(result.extended.q.items) > len(result.q.items):
        found += [
            f"With the {result.added_as} items added: {remedy}"
            for remedy in _remedies(result, result.extended).values()
            if not any(remedy in earlier for earlier in found)
        ]
    if any(found) and result.verdict != "sufficient":
        found += _keep_confirmed(result, most)
    distinct = list(dict.fromkeys(filter(None, found)))
    needed = [one for one in distinct if sum(one in other for other in distinct) == 1]
    return needed or [NEXT_STEPS[result.scope].format(items=conjoined(result.q.items, 3))]


def _remedies(result: CheckResult, judgement: Judgement) -> dict[str, str]:
    """The findings' own remedies, but for those that the repair or the suspect rows cover."""
    covered = _STRUCTURAL if result.repair and (result.repair.use or result.repair.write) else ()
    return {
        key: "" if key in covered or "suspect_rows" in finding.witness else finding.remedy
        for key, finding in judgement.findings.items()
    }


def _suspects(result: CheckResult, most: int | None) -> Iterator[str]:
    if result.suspect_rows:
        rows = (
            f"{row.item} may need {row_of(row.suggested)}, not {row_of(row.attributes)} "
            f"(probability {row.probability:.2f})"
            for row in result.suspect_rows
        )
        yield f"Have the expert look again: {listed(rows, most, '; ')}."


def _doubts(result: CheckResult, most: int | None) -> Iterator[str]:
    open_ = set(result.ask_next)
    doubted = [row.item for row in most_doubted(result) if row.item in open_]
    if doubted and not result.suspect_rows:
        yield f"Have the expert look again at {conjoined(doubted, most)}."


def _repair(result: CheckResult, most: int | None) -> Iterator[str]:
    plan, witness = result.repair, result.findings["identifiable"].witness
    if plan is None or not (plan.use or plan.write):
        return
    actions = []
    if plan.use:
        noun = "items" if plan.use[1:] else "item"
        actions.append(f"add the raw {noun} {listed(plan.use, most)}")
    if plan.write:
        actions.append(f"write {items_needing(plan.write, most)}")
    text = f"To make Q complete and identifiable, {', and '.join(actions)}."
    if most is None:
        text += " No fewer will do." * bool(plan.write and plan.minimal)
        text += " Checked again, it passes." * plan.verified
    text += " Checked again, it does NOT pass." * (not plan.verified)
    if most is None and not plan.use and (simpler := witness.get("simpler")):
        text += f" Or, to keep the items simple, write {items_needing(simpler, most)}."
    if most is not None and result.merges:
        left = len(result.merges.q.attributes)
        text += f" Merging the {len(result.q.attributes):,} attributes into {left:,} would also "
        text += "make it complete."
    yield text + _if_confirmed(result, most)


def _if_confirmed(result: CheckResult, most: int | None) -> str:
    """The shorter way, where the hierarchy is in doubt."""
    witness = result.findings["identifiable"].witness
    if "unconfirmed" not in witness:
        return ""
    write, flag = witness.get("repair", {}).get("write"), witness["flag"]
    lead = " Or, if the expert confirms the prerequisites,"
    if not _fits(flag, most):
        lead = " Or, with the prerequisites confirmed (--full prints the flag),"
        if not write:
            return f"{lead} write none."
        return f"{lead} write {counted(len(write), 'item') if write[1:] else items_needing(write)}."
    writing = f" write {items_needing(write, most)}, and" if write else ""
    return f"{lead}{writing} check again with:\n{flag}"


def _keep_confirmed(result: CheckResult, most: int | None) -> Iterator[str]:
    """Raw items that join the Q-matrix no longer confirm the edges that it implies."""
    edges = result.hierarchy.evidence
    if any(edge.tried_on for edge in edges) and all(edge.confirmed for edge in edges):
        flag = hierarchy_flag(result.hierarchy.edges)
        how = f":\n{flag}" if _fits(flag, most) else " with --hierarchy, as --full prints it."
        yield f"The raw items confirm the hierarchy. Once they are in the Q-matrix, give it{how}"


def _fits(flag: str, most: int | None) -> bool:
    return most is None or len(flag) <= _SHORT_FLAG
