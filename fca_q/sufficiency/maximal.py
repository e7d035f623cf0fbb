"""Would tagging more items leave the lattice as it is?"""

from __future__ import annotations

from math import prod

from fca_q.errors import LimitError
from fca_q.sentences import braced, conjoined, counted
from fca_q.structure import Finding, Hierarchy
from fca_q.structure.masks import joined
from fca_q.sufficiency.convergence import Novelty, Trial, novelty
from fca_q.sufficiency.grow import Growth
from fca_q.sufficiency.settings import Settings
from fca_q.tables import QMatrix
from fca_q.tagging.tagger import Tagging

NO_RAW_ITEMS = Finding("not_asked", "That needs raw items, which have no row yet.")


def count_moves(q: QMatrix, tagging: Tagging, growth: Growth, settings: Settings) -> Novelty:
    """How many of the independently written raw items move the lattice."""
    bank = tagging.bank
    # A raw item from the family of an expert's item was not written independently of the lattice.
    # Nor were the steps of one item written independently of each other.
    raw = ([bank.column[item]] for item in growth.tags)
    closed = {row: tagging.order.close(row) for row in set(q.rows)}
    fixed, trials = [closed[row] for row in q.rows], []
    for family in joined([*bank.families, *bank.chains, *tagging.near_copies, *raw]):
        tags = [growth.tags[item] for c in family if (item := bank.items[c]) in growth.tags]
        if len(tags) < len(family):
            fixed += [tag.row for tag in tags if tag.settled]
            continue
        kept = (tag for tag in tags if tag.report.status != "rejected")
        trials.append([Trial(tag.row if tag.settled else None, tag.rows) for tag in kept])
    return novelty(fixed, trials, q.attributes, settings.distance, settings.tolerance)


def moved(growth: Growth, settings: Settings) -> Finding | None:
    """A `no`, if raw items moved the expert's lattice; `undecided` if their rows may be wrong."""
    gained = len(growth.lattice) - len(growth.start)
    if not growth.steps or settings.distance(growth.start, growth.lattice) <= settings.tolerance:
        return None
    sizes = [len(growth.start), *(step.concepts for step in growth.steps)]
    movers = [
        step for step, before in zip(growth.steps, sizes, strict=False) if step.concepts > before
    ]
    if not movers:
        why = "By the distance given, the raw items move the expert's lattice."
        return Finding(
            "no",
            why,
            "Use the extended Q-matrix.",
            witness={"items": [step.item for step in growth.steps]},
        )
    # Errors go together within a row, so each new row counts for its surest item alone.
    doubt, known = dict[int, float](), growth.start.intents()
    for tag in (growth.tags[step.item] for step in growth.steps):
        if tag.row not in known:
            doubt[tag.row] = min(doubt.get(tag.row, 1), 1 - tag.rows[tag.row])
    names = conjoined([step.item for step in movers])
    if prod(doubt.values()) > settings.error:
        return Finding(
            "undecided",
            f"The rows of {names} would add {counted(gained, 'concept')} to the expert's "
            f"{len(growth.start)}, but it is not sure that any of them is right.",
            f"Have the expert confirm the rows of {names}.",
            witness={"items": [step.item for step in movers]},
        )
    first = movers[0]
    return Finding(
        "no",
        f"Raw items add {counted(gained, 'concept')} to the expert's {len(growth.start)}. For one, "
        f"{first.item} needs {braced(first.attributes)}, which the expert's lattice lacks.",
        f"Add the rows of {names} to the Q-matrix, or use the extended one.",
        witness={"items": [step.item for step in movers], "concepts_added": gained},
    )


def _holds_every_row(growth: Growth, order: Hierarchy) -> bool:
    try:
        rows = order.states(len(growth.lattice) + 1)[1:]
    except LimitError:
        return False
    return growth.lattice.intents().issuperset(rows.tolist())


def settled(
    growth: Growth, found: Novelty, given: Hierarchy, obstacle: Finding | None, settings: Settings
) -> Finding:
    """Whether the loop converged, as the answer to `maximal` for the extended Q-matrix."""
    risk = settings.risk
    if growth.stopped_at_first:
        why = f"{growth.stopped_at_first} left the lattice as it was, which is the published rule."
        return Finding(
            "yes", why, notes=("One such item is weak evidence; the default stop is safer.",)
        )
    if obstacle:
        return obstacle
    if _holds_every_row(growth, given):
        return Finding("yes", "The lattice already holds every row that an item could have.")
    known = growth.lattice.intents()
    if waiting := [
        item for item, tag in growth.tags.items() if tag.waiting and tag.row not in known
    ]:
        why = (
            f"The step limit was reached before {conjoined(waiting)}, which would move the lattice."
        )
        return Finding("undecided", why, "Raise max_steps.", witness={"items": waiting})
    witness = {"trials": found.trials, "moves": found.moves, "bound": found.bound}
    chance = f"the chance that one more item moves it is at most {found.bound:.0%}"
    if found.bound <= risk:
        return Finding("yes", f"The lattice converged: {chance}.", witness=witness)
    more = found.more_items(risk)
    kind = "raw item" if found.trials == len(growth.tags) else "independent raw item"
    remedy = f"Collect answers to about {counted(more, 'more raw item')}, written independently"
    people = [tag.report.more_people for tag in growth.tags.values() if tag.report.more_people]
    if growth.accepted == settings.max_steps:
        remedy = "Raise max_steps"
    elif found.doubtful >= max(found.moves / 2, 1):
        fewer = Novelty(found.moves - found.doubtful, 0, found.trials).more_items(risk)
        remedy = "Settle the undecided items first"
        if people:
            witness["more_people"] = sorted(people)[len(people) // 2]
            remedy += f": about {witness['more_people']:,} more people would settle half of them"
        else:
            remedy += ", by having the expert tag them"
        remedy += f". Then add at least {counted(fewer, 'more raw item')}" if fewer else ""
        more = fewer
    return Finding(
        "undecided",
        f"{counted(found.trials, kind)} cannot show that the lattice has converged: "
        f"{chance}, "
        f"and {risk:.0%} is allowed.",
        f"{remedy}.",
        witness={**witness, "more_items": more},
    )
