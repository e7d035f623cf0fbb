"""Can the items tell every permitted knowledge state apart?"""

from __future__ import annotations

from typing import Any

from fca_q.arguments import hierarchy_or_given
from fca_q.sentences import braced, conjoined, counted, items_needing
from fca_q.structure.conditions import Design, hierarchy_for
from fca_q.structure.findings import Finding
from fca_q.structure.hierarchies import Hierarchy, inseparable, unused
from fca_q.structure.partial_credit import cumulative_rows
from fca_q.tables.values import QMatrix


def completeness(
    q: QMatrix, given: Hierarchy | None = None, *, hierarchy: Hierarchy | None = None
) -> Finding:
    """Whether all permitted states have different ideal responses under DINA (Ding's sufficiency).

    That holds exactly when each attribute has an item that needs it and nothing but its
    prerequisites. With no `given` hierarchy, the one that `q` implies is used.

    Parameters
    ----------
    q
        The Q-matrix, as from `read_q`.
    hierarchy
        The hierarchy to assume; by default the one that `q` implies.
    given
        Another name for `hierarchy`.

    Returns
    -------
    Finding
        The `answer`, with `why`, a `witness` and a `remedy`.

    Examples
    --------
    >>> completeness(QMatrix.from_rows("123", "abc", [0b011, 0b101, 0b110])).witness["confused"]
    [[], ['a']]
    """
    given = hierarchy_or_given(hierarchy, given)
    hierarchy = hierarchy_for(q, given)
    design = Design.thinned(hierarchy, q.rows)
    missing = sorted(design.gaps().missing, key=lambda k: hierarchy.reach[k].bit_count())
    witness: dict[str, Any] = {
        **basis(hierarchy, given),
        "ding": not missing,
        "tatsuoka": all(design.needing) and not design.implied_extra(),
        "missing": sorted(q.attributes[k] for k in missing),
        "unused": list(unused(q)),
        "inseparable": [list(group) for group in inseparable(q)],
    }
    if given is None:
        alone = set(q.rows)
        lacking = sorted(name for k, name in enumerate(q.attributes) if 1 << k not in alone)
        witness["if_independent"] = {"answer": "no" if lacking else "yes", "missing": lacking}
    remarks = (*_assumptions(q, design, witness), *_oddities(q, witness))
    caveats = (_tatsuoka(design, witness),)
    notes = remarks + caveats

    if not missing:
        if q.steps and (late := Design.thinned(hierarchy, cumulative_rows(q)).gaps().missing):
            return _behind_other_steps(hierarchy, late, remarks, witness)
        why = (
            "The items tell every permitted knowledge state apart: each attribute has an item "
            f"that needs it {'and at most its prerequisites' if hierarchy.edges else 'alone'}."
        )
        return Finding("yes", why, notes=notes, witness=witness, caveats=caveats)

    first = missing[0]
    lower = hierarchy.named(hierarchy.prerequisites[first])
    write = [hierarchy.named(hierarchy.reach[k]) for k in missing]
    witness |= {"confused": [lower, hierarchy.named(hierarchy.reach[first])], "write": write}
    name = q.attributes[first]
    people = (
        f"only {braced(lower)} and one who has also mastered {name}"
        if lower
        else f"nothing and one who has mastered only {name}"
    )
    alone_or_not = "with nothing but its prerequisites" if lower else "alone"
    why = (
        f"No item needs {name} {alone_or_not}, so a person who has mastered {people} are "
        "expected to answer alike."
    )
    if others := [q.attributes[k] for k in missing[1:]]:
        why += f" The same goes for {conjoined(others)}."
    return Finding("no", why, f"Write {items_needing(write)}.", notes, witness, caveats)


def _behind_other_steps(
    hierarchy: Hierarchy, late: tuple[int, ...], notes: tuple[str, ...], witness: dict[str, Any]
) -> Finding:
    """Where the only rows that would set some attributes apart are steps after other ones."""
    names = [hierarchy.attributes[k] for k in late]
    write = [hierarchy.named(hierarchy.reach[k]) for k in late]
    lower = hierarchy.named(hierarchy.prerequisites[late[0]])
    caveats = ("Q would be complete (Ding's sufficiency) if everybody tried every step.",)
    return Finding(
        "undecided",
        f"Every step that needs just {names[0]} comes after one that needs something else. So "
        f"only lucky guesses on those tell the state {braced(lower)} from {braced(write[0])}."
        + (f" The same goes for {conjoined(names[1:])}." if names[1:] else ""),
        f"Write {items_needing(write)}, scored right or wrong or as a first step.",
        notes + caveats,
        witness | {"ding": None, "missing": names, "confused": [lower, write[0]], "write": write},
        caveats,
    )


def basis(hierarchy: Hierarchy, given: Hierarchy | None) -> dict[str, Any]:
    """The part of a witness that says which hierarchy the answer rests on."""
    return {
        "hierarchy": [list(edge) for edge in hierarchy.edges],
        "hierarchy_source": "implied" if given is None else "given",
    }


def _assumptions(q: QMatrix, design: Design, witness: dict[str, Any]) -> list[str]:
    if witness["hierarchy_source"] == "given":
        rows = zip(q.items, q.rows, strict=True)
        open_rows = sorted(item for item, row in rows if row != design.hierarchy.close(row))
        if not open_rows:
            return []
        return [
            f"Prerequisites from the given hierarchy were added to "
            f"{counted(len(open_rows), 'row')}: {conjoined(open_rows)}."
        ]
    if not witness["hierarchy"]:
        return ["No hierarchy was given and Q implies none, so attributes count as independent."]
    edges = conjoined([" -> ".join(edge) for edge in witness["hierarchy"]], 3)
    return [
        f"No hierarchy was given, so this assumes the one that Q implies: {edges}.",
        "If the attributes are in fact independent, Q is not complete: an item that needs the "
        f"attribute alone is lacking for {conjoined(witness['if_independent']['missing'])}.",
    ]


def _oddities(q: QMatrix, witness: dict[str, Any]) -> list[str]:
    notes = []
    if witness["unused"]:
        notes.append(f"No item is tagged with {conjoined(witness['unused'])}.")
    if witness["inseparable"]:
        groups = conjoined([braced(group) for group in witness["inseparable"]], 2)
        notes.append(f"Always tagged together: {groups}. Separate them, or merge them into one.")
    if empty := sorted(item for item, row in zip(q.items, q.rows, strict=True) if not row):
        notes.append(f"Left out for needing no attribute: {conjoined(empty)}.")
    return notes


def _tatsuoka(design: Design, witness: dict[str, Any]) -> str:
    if witness["ding"]:
        return "Q is sufficient in Ding's sense (complete) and in Tatsuoka's."
    if witness["tatsuoka"]:
        return (
            "Q is sufficient in Tatsuoka's weaker sense (its columns give back the hierarchy), "
            "but not in Ding's (complete)."
        )
    names = design.hierarchy.attributes
    if all(design.needing) and (extra := design.implied_extra()):
        before, after = (names[k] for k in extra)
        cause = f"every item that needs {after} needs {before}, which is not its prerequisite"
    else:
        cause = f"no item needs {next(names[k] for k in design.order if not design.needing[k])}"
    return f"Q is sufficient neither in Ding's sense (complete) nor in Tatsuoka's: {cause}."
