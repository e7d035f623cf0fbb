"""`assemble`: read what is asked, see whether the bank can do it, and search."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from time import monotonic
from typing import Any

import numpy as np

from fca_q.arguments import Seed, require_flag, require_number, seed_number
from fca_q.errors import InputError
from fca_q.latent.answers import Floats
from fca_q.models.anchors import Anchors
from fca_q.models.results import Fit
from fca_q.saving import knows_inputs
from fca_q.sentences import conjoined, quoted
from fca_q.simulation.assembly.accuracy import Accuracy, accuracy_of
from fca_q.simulation.assembly.candidates import Candidates, calibrated_items, candidates_of
from fca_q.simulation.assembly.results import Form
from fca_q.simulation.assembly.search import SEARCH_PEOPLE, Search
from fca_q.simulation.pools import Calibrated, PerItem, read_calibrated
from fca_q.simulation.results import Simulation
from fca_q.structure import HierarchySource
from fca_q.tables import QMatrix, Reading, Source
from fca_q.tables.names import places_of
from fca_q.threads import threaded

MOST_ACCURACY = 0.999  # the simulation could not verify more
MOST_TO_WRITE = 30  # for one attribute


@threaded
@knows_inputs
def assemble(
    bank: Fit | Simulation | Source,
    accuracy: float | Mapping[str, float] = 0.9,
    *,
    include: Iterable[str] | None = None,
    exclude: Iterable[str] | None = None,
    complete: bool = True,
    parameters: Anchors | None = None,
    guess: PerItem | None = None,
    slip: PerItem | None = None,
    hierarchy: HierarchySource | None = None,
    seconds: float = 60,
    seed: Seed = 0,
    reading: Reading | None = None,
    threads: int | None = None,
) -> Form:
    """Find a short form that is complete and classifies each attribute accurately enough.

    Parameters
    ----------
    bank
        A `Fit`, a saved fit, a `Simulation`, or a Q-matrix with its items' guess and slip.
    accuracy
        The share of people to classify rightly: one number, or one by attribute. An attribute
        that a mapping leaves out has no target.
    include
        Items that must be used.
    exclude
        Items that must not be used.
    complete
        Whether the form must tell all permitted knowledge states apart.
    parameters
        For a Q-matrix as `bank`: a table of item, guess and slip, and model if not all are DINA.
    guess
        In place of `parameters`: one number, or one per item.
    slip
        As `guess`.
    hierarchy
        Prerequisites, for a Q-matrix as `bank`.
    seconds
        After this long the search stops, and the best form so far is verified.
    seed
        Fixes the people who are simulated for a long form.
    reading
        How to read the tables, where they are ambiguous.
    threads
        How many threads to use; by default `OMP_NUM_THREADS`, or else every core allowed.

    Returns
    -------
    Form
        The items and their accuracy, or what the bank lacks: see `reached`.

    Examples
    --------
    >>> q = [["item", "add", "carry"], ["7+1", 1, 0], ["7+5", 1, 1], ["c", 0, 1]]
    >>> form = assemble(q, 0.85, guess=0.1, slip=0.1)
    >>> form.items, form.proven
    (['7+1', 'c'], True)
    """
    seconds, seed = require_number("seconds", seconds, 0, ends="(]"), seed_number(seed)
    complete = require_flag("complete", complete)
    source = read_calibrated(bank, guess, slip, hierarchy, parameters, reading)
    q, deadline = source.q, monotonic() + seconds
    usable, wanted, notes = _usable(source, include, exclude)
    items = candidates_of(source, usable)
    target = _targets(accuracy, items.attributes)

    form: Iterable[int] = range(len(usable))
    found = _whole(items, target, seed)
    reached = not _lacking(items, found, target, complete).any()
    if reached:
        forced = frozenset(map(items.items.index, wanted))
        search = Search(items, target, forced, complete, seed, deadline)
        form, found = search.run()
        reached = not found.shortfall(target).any()
        if search.hurried:
            notes.append("Time ran out before the search ended. More `seconds` may shorten it.")
    elif found.people:
        found = accuracy_of(items, range(len(usable)), (seed, 0), SEARCH_PEOPLE)
    write: list[list[str]] = []
    if not reached:
        write, advice = _to_write(source, items, found, target, complete, seed, deadline)
        notes += advice
    notes += source.notes
    chosen = {items.items[j] for j in form if reached}
    rates = _by_attribute(q, items, target, found)
    short = dict(zip(items.attributes, found.shortfall(target), strict=True))
    return Form(
        q.take([at for at, name in enumerate(q.items) if q.steps.item_of(name) in chosen]),
        rates,
        reached=reached,
        complete=bool(items.isolates[list(form)].any(0).all()),
        at_least=search.at_least if reached else None,
        simulated=found.people,
        short=[name for name in q.attributes if short[name]],
        write=write,
        bank_size=len(usable),
        seed=seed,
        notes=notes,
    )


def _named(option: str, given: Any, known: Sequence[str], kind: str) -> list[str]:
    found = []
    for name in map(str, [given] if np.isscalar(given) else () if given is None else given):
        if (at := places_of([name], known)[0]) is None:
            raise InputError(
                f"`{option}` names {name!r}, and the bank has no such {kind}. "
                f"It has {quoted(known)}."
            )
        found.append(known[at])
    return found


def _usable(bank: Calibrated, include: Any, exclude: Any) -> tuple[list[str], set[str], list[str]]:
    """The items that may be used, those that must be, and notes. A step stands for its item."""
    q, calibrated = bank.q, set(calibrated_items(bank))
    known = list(dict.fromkeys([*q.items, *q.steps.items_behind(q.items)]))
    wanted = set(q.steps.items_behind(_named("include", include, known, "item")))
    barred = set(q.steps.items_behind(_named("exclude", exclude, known, "item")))
    if both := sorted(wanted & barred):
        raise InputError(f"Both included and excluded: {quoted(both)}. Name each item once.")
    if unknown := sorted(wanted - calibrated):
        raise InputError(f"The fit has no chances for {quoted(unknown)}. Do not include them.")
    if not (usable := sorted(calibrated - barred)):
        raise InputError("Every calibrated item is excluded. Exclude fewer.")
    idle = [item for item in q.steps.items_behind(q.items) if item not in calibrated]
    return usable, wanted, [f"Left out for lack of answers: {conjoined(idle)}."] if idle else []


def _targets(accuracy: Any, attributes: Sequence[str]) -> Floats:
    """The accuracy asked of each attribute, or 0."""
    given = dict(accuracy) if hasattr(accuracy, "items") and hasattr(accuracy, "keys") else None
    if given is None:
        given = dict.fromkeys(attributes, accuracy)
    target = np.zeros(len(attributes))
    names = _named("accuracy", list(given), attributes, "attribute")
    for name, value in zip(names, given.values(), strict=True):
        target[attributes.index(name)] = require_number("accuracy", value, 0.5, MOST_ACCURACY)
    return target


def _whole(items: Candidates, target: Floats, seed: int) -> Accuracy:
    return accuracy_of(items, range(len(items.items)), (seed, 0), SEARCH_PEOPLE, target)


def _lacking(items: Candidates, found: Accuracy, target: Floats, complete: bool) -> Any:
    """Which attributes the whole bank fails."""
    return (found.shortfall(target) > 0) | (complete & ~items.isolates.any(0))


def _to_write(
    bank: Calibrated,
    items: Candidates,
    found: Accuracy,
    target: Floats,
    complete: bool,
    seed: int,
    deadline: float,
) -> tuple[list[list[str]], list[str]]:
    """Add items of the bank's median quality until it would do, and say which; and notes."""
    order, notes = bank.order, []
    absent = [items.attributes[k] for k in np.flatnonzero(~items.isolates.any(0))]
    if complete and absent:
        notes.append(
            "The bank is not complete: no item needs just one of these and its prerequisites: "
            f"{conjoined(absent, None)}. complete=False (--no-complete) asks for accuracy alone."
        )
    guess, right = np.median([curve.success[[0, -1]] for curve in bank.curves.values()], axis=0)
    added = np.zeros(len(target), int)
    while (lacking := _lacking(items, found, target, complete)).any():
        if added.any() and (added.max() == MOST_TO_WRITE or monotonic() > deadline):
            notes.append("Even these items would not be enough. Ask for less accuracy.")
            break
        for k in np.flatnonzero(lacking):
            items = items.with_item(int(k), guess, 1 - right)
        added += lacking
        found = _whole(items, target, seed)
    notes.append(
        f"New items are taken to have the bank's median guess, {guess:.2f}, and slip, "
        f"{1 - right:.2f}."
    )
    return [
        list(order.named(order.reach[order.attributes.index(name)]))
        for name in bank.q.attributes
        for _ in range(added[items.attributes.index(name)])
    ], notes


def _by_attribute(
    q: QMatrix, items: Candidates, target: Floats, found: Accuracy
) -> tuple[dict[str, Any], ...]:
    rate = items.prior @ items.held
    return tuple(
        {
            "attribute": items.attributes[k],
            "target": float(target[k]) or None,
            "accuracy": float(found.value[k]),
            "standard_error": float(found.standard_error[k]),
            "no_items": float(max(rate[k], 1 - rate[k])),
        }
        for k in map(items.attributes.index, q.attributes)
    )
