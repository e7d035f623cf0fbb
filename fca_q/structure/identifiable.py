"""Can DINA's parameters be recovered from these items, and G-DINA's generically (Gu & Xu 2021)?"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from fca_q.arguments import hierarchy_or_given
from fca_q.sentences import conjoined, counted, items_needing
from fca_q.structure.complete import basis
from fca_q.structure.conditions import Design, Gaps, hierarchy_for
from fca_q.structure.findings import Answer, Finding
from fca_q.structure.hierarchies import Hierarchy
from fca_q.structure.masks import augment, bits, matching, transpose, union
from fca_q.structure.partial_credit import first_rows
from fca_q.structure.repairs import repair, simplest_rows
from fca_q.tables.values import QMatrix

SEARCH_LIMIT = 2000
_OPENING = "Under G-DINA with independent attributes, the parameters"


def identifiability(
    q: QMatrix, given: Hierarchy | None = None, *, hierarchy: Hierarchy | None = None
) -> Finding:
    """Whether slips, guesses and the shares of the permitted states can always be recovered.

    This is strict identifiability under DINA, with every permitted state present and masters
    doing better than others. With no `given` hierarchy, the one that `q` implies is used.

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
    >>> identifiability(QMatrix.from_rows("1234567", "abc", [1, 2, 4, 3, 5, 6, 7])).answer
    'yes'
    """
    given = hierarchy_or_given(hierarchy, given)
    hierarchy = hierarchy_for(q, given)
    design = Design.thinned(hierarchy, q.rows)
    answer, why, design, gaps = judged = _judge_steps(q, design)
    generic, generic_note = generic_identifiability(q)
    witness = {**basis(hierarchy, given), **_failures(design, gaps), "gdina": generic}

    notes = []
    if given is None:
        if hierarchy.edges:
            judged = _judge_steps(q, Design.thinned(Hierarchy.independent(q.attributes), q.rows))
        free_answer, _, free, free_gaps = judged
        witness["if_independent"] = {"answer": free_answer, **_failures(free, free_gaps)}
        if hierarchy.edges:
            notes.append(
                "This assumes the hierarchy that Q implies. If the attributes are in fact "
                "independent, the parameters cannot be recovered, as Q is then not complete."
            )
    if not gaps.missing and (pairs := [k for k in gaps.short if design.direct[k].bit_count() == 2]):
        notes.append(
            f"With 2 items for {conjoined(_named(design, pairs))}, recovery at best leans on links "
            "with the other attributes, and fails where mastery of them is unrelated."
        )
    notes.append(generic_note)

    remedy = ""
    if answer != "yes":
        plan = repair(q, given)
        witness["repair"] = plan.to_dict()
        remedy = f"Write {items_needing(plan.write)}."
        if q.steps:
            remedy += " Each may be the first step of a longer item."
            design = Design.thinned(hierarchy, first_rows(q))
            gaps = design.gaps()
        elif gaps.missing:
            remedy += " That makes Q complete as well."
        if max(map(len, plan.write)) > max(map(int.bit_count, [*design.closed, *hierarchy.reach])):
            simple = [hierarchy.named(row) for row in simplest_rows(design, gaps)]
            witness["simpler"] = simple
            remedy += f" Or, to keep the items simple, write {items_needing(simple)}."
    return Finding(answer, why, remedy, tuple(notes), witness)


def _named(design: Design, attributes: Iterable[int]) -> list[str]:
    return [design.hierarchy.attributes[k] for k in attributes]


def _too_few(design: Design) -> list[int]:
    return [k for k in design.order if design.direct[k].bit_count() < design.wanted[k]]


def _failures(design: Design, gaps: Gaps) -> dict[str, Any]:
    return {
        "missing": _named(design, gaps.missing),
        "too_few": [
            {
                "attribute": design.hierarchy.attributes[k],
                "items": design.direct[k].bit_count(),
                "needed": design.wanted[k],
            }
            for k in _too_few(design)
        ],
        "twins": [_named(design, group) for group in gaps.twins],
    }


def _judge_steps(q: QMatrix, design: Design) -> tuple[Answer, str, Design, Gaps]:
    """The answer and its reason, with the rows that it rests on and what they lack."""
    gaps = design.gaps()
    answer, why = _judge(design, gaps)
    if not q.steps:
        return answer, why, design, gaps
    if answer == "no":
        return answer, f"Even with each step counted as an item, no. {why}", design, gaps
    first = Design.thinned(design.hierarchy, first_rows(q))
    gaps = first.gaps()
    answer, why = _judge(first, gaps)
    if answer == "yes":
        return answer, f"{why} The first steps alone show that.", first, gaps
    lacking = {*gaps.missing, *gaps.short, *(k for group in gaps.twins for k in group)}
    why = (
        f"The items' first steps do not measure {conjoined(sorted(_named(first, lacking)))} well "
        "enough to be sure of it. Later steps may make up for that, but only those who pass the "
        "earlier ones try them, and the known conditions do not settle it."
    )
    return "undecided", why, first, gaps


def _judge(design: Design, gaps: Gaps) -> tuple[Answer, str]:
    if gaps.missing:
        return "no", (
            "Q is not complete, so the shares of the knowledge states that it confuses cannot be "
            f"recovered. They differ in {conjoined(_named(design, gaps.missing))}."
        )
    if gaps.short:
        first, *others = gaps.short
        how = (
            " other than as a prerequisite" if design.direct[first] != design.needing[first] else ""
        )
        why = (
            f"{design.hierarchy.attributes[first]} is measured{how} by only "
            f"{counted(design.direct[first].bit_count(), 'item')}, and it takes "
            f"{design.wanted[first]} to be sure of telling slips and guesses from mastery."
        )
        if others:
            why += f" There are also too few for {conjoined(_named(design, others))}."
        return "no", f"The attribute {why}"
    if confounded := design.confounded():
        return "no", (
            f"Beyond one item each, {conjoined(_named(design, confounded[0]))} are only ever "
            "needed together, so guessing on those single items cannot be told from mastery."
        )
    if gaps.twins:
        return "undecided", (
            f"Beyond one basic item for each attribute, {conjoined(_named(design, gaps.twins[0]))} "
            "are only ever needed together. Under this hierarchy the known conditions neither "
            "prove nor rule out that the parameters can be recovered."
        )
    return "yes", (
        "Slips, guesses and the shares of the knowledge states can be recovered under DINA: Q is "
        "complete, and each attribute has enough items that set it apart from the others."
    )


def generic_identifiability(q: QMatrix) -> tuple[Answer, str]:
    """The answer for G-DINA at almost all parameter values, and a sentence that gives it."""
    found = _judge_generic(q.attributes, q.rows)
    if q.steps and found[0] == "yes" and _judge_generic(q.attributes, first_rows(q))[0] != "yes":
        return "undecided", f"{_OPENING} are not known to be recoverable from the first steps."
    return found


def _judge_generic(attributes: Sequence[str], written: Sequence[int]) -> tuple[Answer, str]:
    names = sorted(attributes)
    rank = {name: 1 << k for k, name in enumerate(names)}
    renumbered = [rank[name] for name in attributes]
    copies = {union(renumbered, row): n for row, n in Counter(written).items()}
    # A row can serve each of its attributes twice, and the cover once.
    rows = [
        row
        for row in sorted(copies, key=lambda row: (row.bit_count(), row))
        for _ in range(min(copies[row], 2 * row.bit_count() + 1))
    ]
    columns = transpose(rows, len(names))

    if rare := [name for name, items in zip(names, columns, strict=True) if items.bit_count() < 3]:
        return "no", f"{_OPENING} cannot be recovered: fewer than 3 items need {conjoined(rare)}."
    holder = matching(columns * 2)
    if holder is not None and _leaves_a_cover(rows, columns, holder):
        return "yes", f"{_OPENING} can be recovered at almost all values (generic identifiability)."
    if holder is None and matching(columns) is None:
        return "no", f"{_OPENING} cannot be recovered: some attributes outnumber their items."
    return "undecided", (
        f"{_OPENING} are not known to be recoverable: that takes two separate items for each "
        "attribute, and every attribute again among the rest."
    )


def _leaves_a_cover(rows: Sequence[int], columns: list[int], first: dict[int, int]) -> bool:
    """Whether some choice of two items an attribute leaves items that need every attribute.

    A depth-first search sets items aside for the cover and mends the matching after each.
    """
    options = columns * 2

    def branches(
        uncovered: int, allowed: int, holder: dict[int, int]
    ) -> Iterator[tuple[int, int, dict[int, int]]]:
        rarest = min(bits(uncovered), key=lambda k: columns[k].bit_count())
        distinct = {rows[item]: item for item in bits(columns[rarest] & allowed)}
        for row in sorted(distinct, key=lambda row: -(row & uncovered).bit_count()):
            mended, rest = dict(holder), allowed & ~(1 << distinct[row])
            displaced = mended.pop(distinct[row], None)
            if displaced is None or augment(displaced, options, mended, rest):
                yield uncovered & ~row, rest, mended

    stack = [branches((1 << len(columns)) - 1, -1, first)]
    for _ in range(SEARCH_LIMIT + len(columns)):
        step = next(stack[-1], None)
        if step is None:
            stack.pop()
            if not stack:
                break
        elif not step[0]:
            return True
        else:
            stack.append(branches(*step))
    return False
