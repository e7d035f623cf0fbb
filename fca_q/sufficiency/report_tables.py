"""The tables of the report of `check`, and which items each attribute and concept shows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from fca_q.prerequisites.pages import evidence_for
from fca_q.render.document import Cell, Listing, Pick
from fca_q.sentences import conjoined, counted, listed, numbered
from fca_q.sufficiency import audit_words, overview, words
from fca_q.tables import names_in

if TYPE_CHECKING:
    from fca_q.sufficiency.results import CheckResult

_STATUS = {"expert": "expert's", "accepted": "accepted raw item", "decided": "decided by an expert"}


def attributes(result: CheckResult) -> Listing:
    """A row per attribute, for the first screen."""
    place = {name: at for at, name in enumerate(result.q.attributes)}
    rows: list[list[str | Cell]] = [
        [
            Cell(row.name, pick=f"a{place[row.name]}"),
            Cell(row.advice, kind=row.kind),
            "" if row.accuracy is None else Cell(f"{row.accuracy:.0%}", share=row.accuracy),
            f"{row.items:,}",
        ]
        for row in overview.attribute_rows(result)
    ]
    return ("attribute", "advice", "accuracy", "items"), rows


def advice(result: CheckResult) -> Listing:
    """The reason for each attribute's advice, and what the accepted raw items do to accuracy."""
    accuracies = (
        words.accuracies(result) if len(result.extended.q.items) > len(result.q.items) else {}
    )
    rows: list[list[str | Cell]] = [
        [
            row.name,
            Cell(row.advice, kind=row.kind),
            Cell(row.reason, kind="prose"),
            *(f"{of[row.name]:.1%}" if row.name in of else "" for of in accuracies.values()),
        ]
        for row in overview.attribute_rows(result)
    ]
    return ("attribute", "advice", "reason", *(f"accuracy, {of}" for of in accuracies)), rows


def items(result: CheckResult) -> Listing:
    """Every item: the rows of the extended Q-matrix in order, then the other raw items."""
    q = result.extended.q
    status = dict.fromkeys(result.q.items, "expert")
    status |= {entry.item: "left out" for entry in result.left_out}
    status |= {row.item: "suspect" for row in result.suspect_rows}
    status |= {raw.item: raw.status for raw in result.raw_items}
    names = {mask: listed(names_in(mask, q.attributes), None) for mask in set(q.rows)}
    needs = {item: names[mask] for item, mask in zip(q.items, q.rows, strict=True)}
    rows: list[list[str | Cell]] = [
        [item, needs.get(item, ""), _status(status[item])] for item in {**needs, **status}
    ]
    return _worded(result, ("item", "needs", "tag"), rows)


def _status(status: str) -> Cell:
    return Cell(_STATUS.get(status, status), kind=status.replace(" ", "-"))


def picks(result: CheckResult, concepts: Iterable[str]) -> dict[str, Pick]:
    """Rows of `items`, by the names of the diagrams' nodes: a0 is an attribute, c0 a concept."""
    q = result.extended.q
    reasons = {each.attribute: each.reason for each in result.attribute_advice}
    found = {
        f"a{k}": Pick.of(
            f"Items that need {name}", reasons.get(name, ""), q.entries[:, k].nonzero()[0].tolist()
        )
        for k, name in enumerate(q.attributes)
    }
    place = {item: at for at, item in enumerate(q.items)}
    for node in concepts:
        concept = result.lattice[int(node[1:])]
        places = [place[item] for item in concept.extent if item in place]
        lead = "The concept of all items."
        if concept.intent:
            needs = conjoined(concept.intent, None)
            lead = f"Items that need {needs}, directly or as a prerequisite."
        title = f"Concept {numbered(concept.index)} has {counted(len(places), 'item')}"
        found[node] = Pick.of(title, lead, places)
    return found


def doubted(result: CheckResult) -> Listing:
    """The expert's rows that are most in doubt."""
    rows = audit_words.doubted_table(result)[1]
    headings = "item", "the expert wrote", "chance that it is right", "likeliest other row"
    return _worded(result, headings, [row[:4] for row in rows])


def suspects(result: CheckResult) -> Listing:
    """The expert's rows that the evidence contradicts."""
    rows = [
        [r.item, listed(r.attributes, None), listed(r.suggested, None), f"{r.probability:.3f}"]
        for r in result.suspect_rows
    ]
    headings = "item", "the expert wrote", "the evidence suggests", "probability"
    return _worded(result, headings, rows)


def left_out(result: CheckResult) -> Listing:
    """The expert's items that gave no evidence."""
    return _worded(result, ("item", "reason"), [[e.item, e.reason] for e in result.left_out])


def repair(result: CheckResult) -> Listing:
    """The raw items to add and the items to write."""
    use, write = (set(result.repair.use), result.repair.write) if result.repair else (set(), ())
    rows = [["add", r.item, listed(r.attributes, None)] for r in result.raw_items if r.item in use]
    rows += [
        ["write", counted(times, "new item"), listed(needs, None)]
        for needs, times in Counter(map(tuple, write)).items()
    ]
    return ("to do", "item", "needs"), rows


def edges(result: CheckResult) -> Listing:
    """Each prerequisite, then each that was dropped."""
    kinds = ("", result.hierarchy.evidence), ("DROPPED: ", result.hierarchy.dropped)
    rows = [[e.before, e.after, lead + evidence_for(e)] for lead, found in kinds for e in found]
    return ("prerequisite", "of", "evidence"), rows


def implications(result: CheckResult) -> Listing:
    """A sentence for each."""
    found = words.implication_sentences(result.implications or (), words.unit(result))
    return ("implication",), [[sentence] for sentence in found]


def raw_items(result: CheckResult) -> Listing:
    """Each raw item's tag, and its grounds."""
    rows: list[list[str | Cell]] = [
        [
            raw.item,
            Cell(raw.status, kind=f"answer {raw.status}"),
            Cell(
                words.best_row(raw),
                tuple(f"or {listed(r.attributes, None)} ({r.probability:.3f})" for r in raw.rivals),
            ),
            Cell("" if raw.probability is None else f"{raw.probability:.3f}"),
            Cell(
                raw.reason, (*words.grounds(raw), *[f"Form: {raw.form}."] * bool(raw.form)), "prose"
            ),
        ]
        for raw in result.raw_items
    ]
    return _worded(result, ("item", "status", "best row", "probability", "reason"), rows)


def _worded(
    result: CheckResult, headings: Sequence[str], rows: Sequence[Sequence[str | Cell]]
) -> Listing:
    """A table whose first column names items, with their wording after it if there is any."""
    if not result.wording:
        return headings, rows

    def wording(name: str) -> Cell:
        text = result.wording.get(name) or result.wording.get(result.item_steps.item_of(name), "")
        return Cell(text, kind="prose")

    worded = [[name, wording(str(name)), *rest] for name, *rest in rows]
    return (headings[0], "wording", *headings[1:]), worded
