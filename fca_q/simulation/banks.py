"""Simulate a bank of items and people's answers to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import count as counting
from itertools import islice
from typing import Any, Unpack

import numpy as np

from fca_q.arguments import Seed, generator, one_of, require_share, require_whole
from fca_q.errors import InputError, LimitError
from fca_q.memory import require_memory
from fca_q.models.choices import AUTO, Choice, models_for
from fca_q.models.classes import permitted_states
from fca_q.models.forms import MODELS
from fca_q.models.sequential import chains_of, stop_at_failure
from fca_q.saving import knows_inputs
from fca_q.sentences import quoted
from fca_q.simulation.blueprints import (
    Blueprint,
    attribute_names,
    draw_rows,
    hierarchy_over,
    with_mistakes,
)
from fca_q.simulation.generating_model import (
    POPULATIONS,
    draw_curve,
    draw_scores,
    draw_states,
    draw_steps,
    top_range,
)
from fca_q.simulation.results import Simulation
from fca_q.structure import HierarchySource
from fca_q.tables import QMatrix, Source, Steps, read_q
from fca_q.tables.names import folded, numbered
from fca_q.threads import threaded

MIXED = "mixed"
MOST_CELLS, MOST_PEOPLE, MOST_ITEMS = 2_000_000_000, 50_000_000, 100_000


@threaded
@knows_inputs
def simulate(
    q: Source | None = None,
    *,
    people: int = 1000,
    model: Choice = "dina",
    hierarchy: HierarchySource | None = None,
    population: str = "uniform",
    guess: float | Sequence[float] = (0.05, 0.25),
    slip: float | Sequence[float] = (0.05, 0.25),
    raw: int = 0,
    steps: int | Sequence[int] | None = None,
    missing: float = 0.0,
    wrong: float = 0.0,
    seed: Seed = 0,
    threads: int | None = None,
    **blueprint: Unpack[Blueprint],
) -> Simulation:
    """Simulate answers to `q`, or to generated rows.

    Parameters
    ----------
    q
        The true rows of the tagged items, used as they stand; by default they are generated.
    people
        How many answer.
    model
        dina, dino, gdina, acdm, llm or rrum; "mixed" draws one per item; or a list or mapping that
        covers the raw items too.
    hierarchy
        Any given hierarchy, or linear, convergent, divergent, unstructured or independent (the
        default).
    population
        uniform, higher-order or normal.
    guess
        A range to draw from uniformly, or one value.
    slip
        As `guess`.
    raw
        How many further items, Raw1 onwards, have answers and no row in the result's `q`.
    steps
        The top score, or a range to draw each item's from; by default 1, or the range in a `q` with
        steps.
    missing
        Each answer's chance of being left out.
    wrong
        The share of the expert's entries that are flipped. No row is left empty.
    seed
        Fixes the random draws. Changing `people`, `missing` or `wrong` leaves the items as they
        were.
        A whole number, a NumPy Generator, or None to draw afresh.
    threads
        How many threads to use; by default `OMP_NUM_THREADS`, or else every core allowed.
    **blueprint
        `items`, `attributes`, `singles`, `sizes` and `even`, which shape the generated rows.

    Returns
    -------
    Simulation
        The expert's `q` and the `responses`, with the truth behind them.

    Examples
    --------
    >>> bank = simulate(items=12, attributes=3, people=200, raw=4)
    >>> bank.q.shape, bank.true_q.shape, bank.responses.shape
    ((12, 3), (16, 3), (200, 16))
    """
    _vet(blueprint, q is not None)
    people, raw = require_whole("people", people, 1), require_whole("raw", raw)
    population = one_of("population", population, POPULATIONS)
    missing, wrong = require_share("missing", missing), require_share("wrong", wrong)
    guess, slip = _chance_range("guess", guess), _chance_range("slip", slip)
    if guess[1] + slip[1] >= 1:
        raise InputError("`guess` and `slip` must add up to less than 1, or mastery does not help.")
    # A stream for each part, so that changing one argument leaves the other parts as they were.
    of_q, of_raw, of_models, of_items, of_people, *streams = generator(seed).spawn(9)
    of_answers, of_expert, of_tops, of_later = streams

    given = None if q is None else read_q(q)
    attributes = given.attributes if given else attribute_names(blueprint.get("attributes", 5))
    stated = dict(given.steps.of) if given else {}
    tagged = given.steps.items_behind(given.items) if given else []
    size = len(tagged) or require_whole("items", blueprint.get("items", 30), 1)
    lengths = [len(stated.get(item, [item])) for item in tagged] or [1]
    tops = top_range((min(lengths), max(lengths)) if steps is None else steps)
    columns = (size + raw) * top_range(max(tops[1], *lengths))[1]
    if people * columns > MOST_CELLS or people > MOST_PEOPLE or columns > MOST_ITEMS:
        raise LimitError(
            f"A simulation holds at most {MOST_PEOPLE:,} people, {MOST_ITEMS:,} items or steps, "
            f"and {MOST_CELLS:,} answers. Lower `people`, `items` or `raw`."
        )
    require_memory(people * (size + raw + 8), "The simulation", "Lower `people`, `items` or `raw`.")
    order = hierarchy_over(attributes, hierarchy)
    states = permitted_states(order)
    if given:
        row_of = dict(zip(given.items, given.rows, strict=True))
        if absent := [name for own in stated.values() for name in own if name not in row_of]:
            raise InputError(f"{given.source} has no row for {quoted(absent)}. Add one for each.")
        if empty := [item for item, row in row_of.items() if not row]:
            raise InputError(f"No attribute is needed by {quoted(empty)}. Tag or remove each.")
    else:
        singles = require_whole(
            "singles", blueprint.get("singles", min(2, size // len(attributes)))
        )
        tagged = list(numbered("Item", size))
        rows = draw_rows(size, singles, blueprint, order, states, of_q)
        row_of = dict(zip(tagged, rows, strict=True))
    untagged = _raw_names(raw, tagged)
    row_of.update(zip(untagged, draw_rows(raw, 0, blueprint, order, states, of_raw), strict=True))

    drawn = draw_steps(untagged if stated else [*tagged, *untagged], tops, of_tops).of
    scale = Steps({**stated, **drawn})
    for item, own in drawn.items():
        later = [row_of[item]] * (len(own) - 1)
        if not given or item not in given.items:
            later = draw_rows(len(later), 0, blueprint, order, states, of_later)
        row_of.update(zip(own, [row_of[item], *later], strict=True))
    written, unwritten = (
        [name for item in part for name in scale.of.get(item, (item,))]
        for part in (tagged, untagged)
    )
    names = [*written, *unwritten]
    rows = [row_of[name] for name in names]

    curves = {}
    for at, (name, kind) in enumerate(_models(names, model, scale, of_models).items()):
        if kind == "dino" and (not given or at >= len(written)):
            rows[at] = order.own(rows[at])  # or the prerequisite alone would answer it
        chances = of_items.uniform(*guess), of_items.uniform(*slip)
        curves[name] = draw_curve(kind, rows[at], *chances, states, of_items)
    expert = QMatrix.from_rows(written, attributes, rows[: len(written)])
    expert = replace(expert, steps=scale.among(written))
    masks = draw_states(population, people, order, states, of_people)
    blanks = [missing * (not scale.before(name)) for name in names]
    scores = draw_scores(list(curves.values()), masks, blanks, of_answers)
    stop_at_failure(scores, chains_of(scale, names))
    return Simulation(with_mistakes(expert, wrong, of_expert), order, curves, masks, scores, scale)


def _vet(blueprint: Blueprint, has_q: bool) -> None:
    for name in blueprint:
        if name not in Blueprint.__annotations__:
            raise InputError(f"simulate() has no argument `{name}`. See help(fca_q.simulate).")
        if has_q and name in ("items", "attributes", "singles"):
            raise InputError(f"`{name}` is for a generated Q-matrix. Leave out it or the Q-matrix.")


def _raw_names(raw: int, tagged: Sequence[str]) -> list[str]:
    taken = set(map(folded, tagged))
    names = (f"Raw{number}" for number in counting(1))
    return list(islice((name for name in names if folded(name) not in taken), raw))


def _models(
    items: Sequence[str], model: Choice, steps: Steps, rng: np.random.Generator
) -> dict[str, str]:
    if isinstance(model, str) and model.casefold() == MIXED:
        model = rng.choice(list(MODELS), len(items)).tolist()
    models = models_for(items, model, steps)
    if AUTO in models.values():
        raise InputError(f"{AUTO} is for fitting. Simulate {', '.join(MODELS)} or {MIXED}.")
    return models


def _chance_range(name: str, value: Any) -> tuple[float, float]:
    """The ends of a range of chances, given as a pair or as one number."""
    ends = [require_share(name, end) for end in (value if np.iterable(value) else [value])]
    if len(ends) not in (1, 2) or ends[0] > ends[-1]:
        raise InputError(f"{name} must be one chance, or a low and a high one, not {value!r}.")
    return ends[0], ends[-1]
