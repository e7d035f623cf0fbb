"""The implications among a Q-matrix's rows, in words."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from fca_q.sentences import conjoined, counted

if TYPE_CHECKING:
    from fca_q.sufficiency.joint_needs import JointNeed

MOST_LISTED = 50


def summary(needs: Sequence[JointNeed] | None, unit: str = "item") -> str:
    """One line: how many there are, and the one that most items bear out."""
    if needs is None:
        return "Implications: not listed, as this Q-matrix is too large."
    if not needs:
        return "Implications: none beyond the hierarchy."
    more = f", and {len(needs) - 1:,} more" if needs[1:] else ""
    return f"Implications: {_sentence(needs[0], unit)}{more}."


def sentences(needs: Sequence[JointNeed], unit: str = "item") -> list[str]:
    """A sentence for each of the first `MOST_LISTED`."""
    texts = (_sentence(need, unit) for need in needs[:MOST_LISTED])
    lines = [f"{text[0].upper()}{text[1:]}." for text in texts]
    if rest := len(needs[MOST_LISTED:]):
        lines.append(f"And {rest:,} more, in the JSON and in to_dict().")
    return lines


def _sentence(need: JointNeed, unit: str) -> str:
    who = f"{unit}s that need {_all_of(need.premise)} always" if need.premise else f"all {unit}s"
    return f"{who} need {_all_of(need.conclusion)} ({counted(need.items, unit)})"


def _all_of(names: Sequence[str]) -> str:
    return conjoined(names, len(names))
