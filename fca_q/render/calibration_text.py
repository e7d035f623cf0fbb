"""Newly calibrated items, in words and tables."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fca_q.render.page import Page
from fca_q.render.suggestion_text import MOST_ITEMS, cell
from fca_q.sentences import counted, counted_items

if TYPE_CHECKING:
    from fca_q.tagging.calibrated import CalibratedItems


def calibration_page(result: CalibratedItems, full: bool = False) -> Page:
    """With `full`, every item; else the first of each table."""
    done = [new for new in result.rows if new.row]
    counts = {"given": result.n_given, "fitted": result.n_fitted}
    unit = "row" if result.steps else "item"
    bank = " and ".join(
        f"{counted(n, unit)} with {how} parameters" for how, n in counts.items() if n
    )
    raw = counted_items([new.item for new in result.rows], result.steps, "raw item")
    headlines = [
        f"The {result.method} method calibrated {len(done):,} of {raw}, against a bank of {bank}."
    ]
    if result.hierarchy:
        headlines.append(f"Hierarchy: {'; '.join(map(' -> '.join, result.hierarchy))}.")
    figures = [
        [n.item, ", ".join(n.row or ()), *map(cell, (n.slip, n.guess, n.people, n.evidence))]
        for n in done
    ]
    tables = {
        "Not calibrated": (
            ["item", "people", "reason"],
            [[new.item, str(new.people), new.reason] for new in result.rows if not new.row],
        ),
        "Items": (["item", "row", "slip", "guess", "people", str(result.measure)], figures),
        "Remarks": (["item", "remark"], [[new.item, new.reason] for new in done if new.reason]),
    }
    notes = list(result.notes)
    if not full and any(len(rows) > MOST_ITEMS for _, rows in tables.values()):
        tables = {title: (header, rows[:MOST_ITEMS]) for title, (header, rows) in tables.items()}
        notes.append(f"The first {MOST_ITEMS} are shown; --full and .items have them all.")
    return Page(headlines, tables, notes)
