"""Generic identifiability of G-DINA with independent attributes (Gu & Xu 2021)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from fca_q.sentences import conjoined
from fca_q.structure.findings import Answer
from fca_q.structure.masks import augment, bits, matching, transpose, union
from fca_q.structure.stepwise import first_rows
from fca_q.tables.values import QMatrix

SEARCH_LIMIT = 2000
_OPENING = "Under G-DINA with independent attributes, the parameters"


def generic_identifiability(q: QMatrix) -> tuple[Answer, str]:
    """The answer for G-DINA at almost all parameter values, and a sentence that gives it."""
    found = _judge(q.attributes, q.rows)
    if q.steps and found[0] == "yes" and _judge(q.attributes, first_rows(q))[0] != "yes":
        return "undecided", f"{_OPENING} are not known to be recoverable from the first steps."
    return found


def _judge(attributes: Sequence[str], written: Sequence[int]) -> tuple[Answer, str]:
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
