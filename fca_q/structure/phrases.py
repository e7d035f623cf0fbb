"""Pieces of sentences that stay short however many attributes there are."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from fca_q.wording import conjoined, counted


def braced(names: Sequence[str], most: int = 4) -> str:
    """A set of attributes.

    >>> braced("ab"), braced("abcdefg")
    ('{a, b}', '{a, b, c, d, +3 more}')
    """
    shown = [*names[:most], f"+{len(names) - most} more"] if len(names) > most + 1 else names
    return "{" + ", ".join(shown) + "}"


def items_needing(rows: Sequence[Sequence[str]]) -> str:
    """Items to write, by the attributes that each needs.

    >>> items_needing([["a"], ["a"], ["a", "b"]])
    '3 items that need exactly {a} (2 items) and {a, b}'
    """
    copies = Counter(braced(row, len(row)) for row in rows)
    short = {braced(row, len(row)): braced(row) for row in rows}
    if len(copies) == 1:
        verb = "needs" if len(rows) == 1 else "each need"
        return f"{counted(len(rows), 'item')} that {verb} exactly {braced(rows[0])}"
    parts = [short[row] + (f" ({n} items)" if n > 1 else "") for row, n in copies.items()]
    return f"{len(rows)} items that need exactly {conjoined(parts, 3)}"
