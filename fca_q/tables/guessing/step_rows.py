"""Q-matrices that have a row for each step of an item."""

from __future__ import annotations

from collections.abc import Sequence

from fca_q.errors import InputError, LimitError
from fca_q.sentences import quoted
from fca_q.tables.formats.cell_values import mark_of, number
from fca_q.tables.guessing.columns import Table
from fca_q.tables.names import STEP, folded, heading, places_of
from fca_q.tables.options import MAX_SCORE, Reading, option
from fca_q.tables.steps import Steps, parse_step, step_name
from fca_q.tables.values import MISSING


def step_column(table: Table, reading: Reading) -> tuple[int, list[int]] | None:
    """The column that numbers the steps, and each row's step: 0 where it is blank."""
    if reading.q_layout == "attributes-in-rows":
        return None
    ignored = places_of(reading.q_ignore, table.names)
    found = []
    for at, name in enumerate(table.names):
        if heading(name) not in STEP or at in ignored:
            continue
        texts = [text for text in table.column(at).texts if mark_of(text) != MISSING]
        values = [_step_in(text) for text in texts]
        numbers = [value for value in values if value is not None]
        sure = heading(name).startswith(("step", "categor"))
        if max(numbers, default=0) > 1 or (sure and values == [1]):
            found.append(at)
    if not found:
        return None
    if len(found) > 1:
        raise InputError(
            f"{table.source}: {quoted([table.names[at] for at in found])} could each number the "
            f"steps. Leave out all but one with {option('q_ignore')}."
        )
    at, steps = found[0], []
    for row, text in enumerate(table.column(at).cells()):
        step = _step_in(text) or 0.0
        if mark_of(text) != MISSING and (step < 1 or not step.is_integer()):
            leave_out = option("q_ignore", [table.names[at]])
            raise InputError(
                f"{table.where(row, at)}: {text[:60]!r} is not a step. Number each item's steps "
                f"from 1, with no row for a score of 0, or use {leave_out}."
            )
        steps.append(int(step))
    return at, steps


def _step_in(text: str) -> float | None:
    """The number in "2", "Cat 2" or "step2"."""
    word = text.rstrip("0123456789")
    return number(text[len(word) :] if heading(word) in STEP else text)


def named_steps(
    items: Sequence[str], steps: Sequence[int], source: str, column: str
) -> tuple[list[int], tuple[str, ...], Steps]:
    """The rows in order of item and step, their names in that order, and the steps."""
    spelt: dict[str, str] = {}
    rows: dict[str, list[int]] = {}
    for row, item in enumerate(items):
        rows.setdefault(spelt.setdefault(folded(item), item), []).append(row)
    if all(item.isdecimal() for item in rows):
        rows = {item: rows[item] for item in sorted(rows, key=int)}
    for item, own in rows.items():
        own.sort(key=steps.__getitem__)
        given = [steps[row] for row in own]
        if given not in ([0], list(range(1, len(own) + 1))):
            raise InputError(
                f"In {source}, the rows of {item!r} have {column!r} "
                f"{', '.join(str(step or 'blank') for step in given[:MAX_SCORE])}. Give each "
                "step one row, numbered from 1 with no gap. If the column does not number steps, "
                f"use {option('q_ignore', [column])}."
            )
        if len(own) > MAX_SCORE:
            raise LimitError(
                f"{item!r} has {len(own)} steps in {source}; the limit is {MAX_SCORE}."
            )
    found = Steps.up_to({item: len(own) for item, own in rows.items()})
    names = tuple(name for item in rows for name in found.of.get(item, (item,)))
    return [row for own in rows.values() for row in own], names, found


def spelt_steps(names: Sequence[str]) -> Steps:
    """The items whose rows are named "I7 step 1", "I7 step 2" and so on, with no gap."""
    counts: dict[str, int] = {}
    for item, step in map(parse_step, names):
        counts[item] = max(step, counts.get(item, 0))
    there = set(names)
    return Steps.up_to(
        {
            item: count
            for item, count in counts.items()
            if item not in there and all(step_name(item, s + 1) in there for s in range(count))
        }
    )
