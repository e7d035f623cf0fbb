"""A suggested Q-matrix, and the agreement among methods, in words and tables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from fca_q.render.page import Page, Table
from fca_q.sentences import counted, counted_items, sizes_read

if TYPE_CHECKING:
    from fca_q.tagging.calibration.results import CalibratedItems
    from fca_q.tagging.suggested import ItemRows, SuggestedQ
    from fca_q.tagging.validation.agreement import Agreement

MOST_ITEMS = 40  # shown unless all are asked for


def _names(row: Sequence[str] | None) -> str:
    return "-" if row is None else ", ".join(row) or "(empty)"


def _written(row: ItemRows) -> str:
    unknown = (f"{name}?" for name in row.unknown)
    return _names(None if row.original is None else (*row.original, *unknown))


def cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.1f}" if abs(value) >= 100 else f"{value:.3f}"
    return "-" if value is None else str(value)


def _headlines(result: SuggestedQ) -> list[str]:
    count = Counter(row.status for row in result.rows)
    compared = counted(count["kept"] + count["changed"] + count["filled"], "row")
    people = counted(result.problem.n_people, "person", "people")
    size = counted(result.n_attributes, "attribute")
    if result.estimated:
        judged = [result.matrix.items[at] for at in result.places]
        lines = [
            f"The {result.method} method estimated {size} for "
            f"{counted_items(judged, result.matrix.steps)}, from {people}."
        ]
        if result.original:
            lines.append(f"It differs from the reference in {count['changed']:,} of {compared}.")
    else:
        filled = f", and fills in the unknown entries of {count['filled']:,}" * (
            count["filled"] > 0
        )
        lines = [
            f"The {result.method} method suggests changing {count['changed'] or 'none'} of "
            f"{compared}{filled} ({size}, {people})."
        ]
    if result.distance is not None:
        source = "reference" if result.estimated else "original"
        lines.append(f"Lattice distance from the {source}: {result.distance:.2f} (0 to 1).")
    if result.order.edges:
        lines.append(f"Hierarchy: {'; '.join(map(' -> '.join, result.order.edges))}.")
    return lines


def _items(result: SuggestedQ, rows: Sequence[ItemRows]) -> Table:
    columns = {"item": [row.item for row in rows]}
    if result.original:
        columns["reference" if result.estimated else "original"] = [*map(_written, rows)]
    columns["suggested"] = [_names(row.suggested) for row in rows]
    if result.original:
        columns["change"] = [
            ", ".join([*(f"+{a}" for a in row.added), *(f"-{a}" for a in row.removed)])
            or row.status
            for row in rows
        ]
    columns["evidence"] = [
        ("" if row.original_evidence is None else f"{cell(row.original_evidence)} -> ")
        + cell(row.suggested_evidence)
        for row in rows
    ]
    return list(columns), [list(cells) for cells in zip(*columns.values(), strict=True)]


def suggestion_page(result: SuggestedQ, full: bool = False) -> Page:
    """With `full`, every item; else a validation's changes, or an estimate's first rows."""
    every = full or result.estimated
    rows = [row for row in result.rows if every or row.revised]
    notes, tables = list(result.notes), dict[str, Table]()
    if result.choice:
        header = [str(key).replace("n_attributes", "attributes") for key in result.choice[0]]
        title = f"Why {counted(result.n_attributes, 'attribute')}"
        title += " (a lower criterion is better)" * ("criterion" in header)
        tables[title] = header, [[*map(cell, record.values())] for record in result.choice]
    if len(rows) > MOST_ITEMS and not full:
        rows = rows[:MOST_ITEMS]
        notes.append(f"The first {MOST_ITEMS} are shown; --full and .items have them all.")
    tables[f"{'Items' if every else 'Changes'} (evidence: {result.measure})"] = _items(result, rows)
    if result.estimated and result.original is None:
        notes.append("Responses cannot name attributes: read each one's items to see what it is.")
    return Page.of(_headlines(result), tables, notes)


def agreement_page(found: Agreement, full: bool = False) -> Page:
    """The items that any method would change, those with most such methods first."""
    total = len(found.results)
    doubted = sorted((v for v in found.votes if v.changing), key=lambda v: -v.changing)
    alike = sum(len(v.backers) == 1 for v in doubted)
    headline = (
        f"Of {counted(len(found.votes), 'row')}, {len(found.votes) - len(doubted):,} are kept by "
        f"every method, {alike:,} changed alike by every method, and {len(doubted) - alike:,} "
        "in dispute."
    )
    methods = [
        [name, str(sum(row.status == "changed" for row in result.rows)), f"{result.distance:.2f}"]
        for name, result in found.results.items()
    ]
    rows = []
    for votes in doubted[: None if full else MOST_ITEMS]:
        first = next(iter(votes.by_method.values()))
        lead = [votes.item, _written(first)]
        for row, names in votes.backers.items():
            kept = row == votes.original and not first.unknown
            by = f"{len(names)} of {total}: {', '.join(names)}"
            rows.append([*lead, "(keep)" if kept else _names(row), by])
            lead = ["", ""]
    notes = [*found.notes, *(f"{name} did not run: {why}" for name, why in found.refused.items())]
    if len(doubted) > MOST_ITEMS and not full:
        notes.append(f"The first {MOST_ITEMS} items are shown; --full and .items have them all.")
    notes.append("The methods share the data and much of a model, so their votes can err together.")
    tables: dict[str, Table] = {
        "Methods": (["method", "rows changed", "lattice distance"], methods),
        "Items": (["item", "original", "suggested", "by"], rows),
    }
    return Page.of([headline], tables, notes)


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
        f"The {result.method} method calibrated {len(done):,} of {raw}, against a bank of {bank}.",
        sizes_read(
            result.people,
            result.n_given + result.n_fitted + len(result.rows),
            len(result.attributes),
        ),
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
    return Page.of(headlines, tables, notes)
