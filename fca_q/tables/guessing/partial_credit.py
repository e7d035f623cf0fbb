"""Settle how many steps each item has, and split the scores into them."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

from fca_q.tables.guessing.score_ranges import Tally
from fca_q.tables.names import places_of
from fca_q.tables.options import Reading, declared_tops, max_score_option, option
from fca_q.tables.steps import Steps, notes_on, out_of
from fca_q.tables.values import Responses, Scored


def in_steps(
    scored: Scored,
    reading: Reading,
    tagged: Collection[str],
    exact: Mapping[int, int],
    least: Mapping[int, int] | None = None,
    known: Steps | None = None,
) -> tuple[Responses, tuple[str, ...]]:
    """The scores in steps, and notes. Some items, by place, have `exact` or at `least` so many."""
    given, least = scored.responses, least or {}
    if given.steps != Steps():
        return given, ()
    scored, exact = out_of(scored, exact, least, known, declared_tops(given, reading))
    full = {} if known is None else known.full
    plain = not (least or reading.max_score or (known is not None and known.lowest))
    if plain and max(exact.values(), default=1) == 1 and scored.responses.top_score <= 1:
        return replace(scored.responses, steps=Steps(full=full)), ()
    tally = Tally(scored, reading)
    stepped = {*least, *(at for at in exact if exact[at] > 1)}
    if known is None and (recoded := tally.right_or_wrong(stepped)) is not scored:
        tally, full = Tally(recoded, reading), recoded.responses.steps.full
    remarks, given = tally.scored.responses.notes[len(given.notes) :], tally.scored.responses
    lowest = _lowest(tally, {**least, **exact}) if known is None else known.lowest
    counts = {item: int(top) - lowest for item, top in zip(given.items, tally.tops, strict=True)}
    by_item = isinstance(reading.max_score, Mapping)
    for at, item in enumerate(given.items):
        declared = tally.declared.get(at, lowest) - lowest if by_item and item not in full else 0
        count = exact.get(at, 0 if known is None or at in tally.declared else 1)
        if count > 1 or (count and not declared):
            remedy = "If it is a score, give the Q-matrix a row for each step of the item."
            fault = f"is above {count + lowest}, the top of the item's steps"
            if known is not None:
                remedy = "If it is a score, the item has more steps than it had before."
            if count == 1:
                remedy += f" For partial credit, use {max_score_option(item, tally.tops[at])}."
            tally.refuse_above(at, count + lowest, fault, remedy)
            counts[item] = count
        else:
            counts[item] = max(counts[item], declared, least.get(at, 0))
        if at in least and at not in tally.declared:
            top = max(least[at], 2) + lowest
            if top + 1 < tally.rare.shape[1] and tally.rare[at, top + 1]:
                remedy = f"If it is a score, use {max_score_option(item, tally.tops[at])}."
                tally.refuse_above(at, top, f"is above {top}, the top of the item's steps", remedy)
    covered = [at for at, count in least.items() if tally.tops[at] <= count + lowest]
    tally.check(tagged, {*exact, *covered}, as_steps=True)
    if lowest and tally.used[:, 0].any():
        at = int(tally.used[:, 0].argmax())
        raise tally.error(at, 0, "is below 1, where these scores started before", "Correct it.")
    steps = Steps.up_to(counts, lowest)
    if known is not None:
        spelt = dict(zip(places_of(tuple(known.of), given.items), known.of, strict=True))
        names = [spelt.get(at, item) for at, item in enumerate(given.items)]
        new = {item: steps.of[item] for item in names if item in steps.of}
        steps = Steps({**new, **known.of}, lowest)
    found = steps.split(given)
    found = replace(found, steps=replace(found.steps, full=full))
    return found, (*remarks, *notes_on(found.steps, given))


def _lowest(tally: Tally, counts: Mapping[int, int]) -> int:
    """The score of someone who passed no step. Where nobody has 0, the options must tell."""
    partial = [at for at, top in enumerate(tally.tops) if top > 1]
    if not partial or tally.used[:, 0].any():
        return 0
    beyond = [tally.tops[at] - count for at, count in counts.items() if tally.used[at].any()]
    several = any(count > 1 for count in counts.values())
    if several and max(beyond, default=0) <= 0:
        return 0
    if (several and 2 * beyond.count(1) >= len(beyond)) or set(partial) <= set(tally.declared):
        return 1
    at, top = int(tally.tops.argmax()), tally.tops.max()
    raise tally.error(
        at,
        top,
        "may not be a score, since no item has a 0",
        f"If these are the options chosen, give the right answers with {option('key')}.",
        f"If they are scores that start at 1, use Reading(max_score={top}) or --max-score {top}.",
        f"If it means no answer, use {option('missing', [str(top)])}.",
    )
