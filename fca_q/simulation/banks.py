"""Simulate a bank of items and people's answers to it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count as counting
from itertools import islice
from typing import Any, Unpack

import numpy as np

from fca_q.errors import InputError, LimitError
from fca_q.models.choices import AUTO, Choice, models_for
from fca_q.models.classes import permitted_states
from fca_q.models.forms import MODELS
from fca_q.simulation.answering import draw_curve, draw_scores
from fca_q.simulation.arguments import count, generator, one_of, share, span
from fca_q.simulation.blueprints import Blueprint, attribute_names, draw_rows, with_mistakes
from fca_q.simulation.populations import POPULATIONS, draw_states
from fca_q.simulation.results import Simulation
from fca_q.simulation.shapes import hierarchy_over
from fca_q.tables import QMatrix, Source, read_q
from fca_q.tables.names import folded, listed, numbered

MIXED = "mixed"
MOST_CELLS, MOST_PEOPLE, MOST_ITEMS = 2_000_000_000, 50_000_000, 100_000


def simulate(
    q: Source | None = None,
    *,
    people: int = 1000,
    model: Choice = "dina",
    hierarchy: Any = None,
    population: str = "uniform",
    guess: float | Sequence[float] = (0.05, 0.25),
    slip: float | Sequence[float] = (0.05, 0.25),
    raw: int = 0,
    missing: float = 0.0,
    wrong: float = 0.0,
    seed: Any = 0,
    **blueprint: Unpack[Blueprint],
) -> Simulation:
    """Simulate answers to `q`, or to rows generated from a `Blueprint`'s keywords.

    Those are `items`, `attributes`, `singles`, `sizes` and `even`. `model` is one name, "mixed",
    or one for each item, the `raw` items included. `hierarchy` is given as elsewhere, or is
    linear, convergent, divergent, unstructured or independent. `population` is uniform,
    higher-order or normal. `missing` is a share of the answers, `wrong` of the expert's entries.

    >>> bank = simulate(items=12, attributes=3, people=200, raw=4)
    >>> bank.q.shape, bank.true_q.shape, bank.responses.shape
    ((12, 3), (16, 3), (200, 16))
    """
    _vet(blueprint, q is not None)
    people, raw = count("people", people, 1), count("raw", raw)
    population = one_of("population", population, POPULATIONS)
    missing, wrong = share("missing", missing), share("wrong", wrong)
    guess, slip = span("guess", guess), span("slip", slip)
    if guess[1] + slip[1] >= 1:
        raise InputError("`guess` and `slip` must add up to less than 1, or mastery does not help.")
    # A stream for each part, so that changing one argument leaves the other parts as they were.
    of_q, of_raw, of_models, of_items, of_people, of_answers, of_expert = generator(seed).spawn(7)

    given = None if q is None else read_q(q)
    attributes = given.attributes if given else attribute_names(blueprint.get("attributes", 5))
    size = len(given.items) if given else count("items", blueprint.get("items", 30), 1)
    if people * (size + raw) > MOST_CELLS or people > MOST_PEOPLE or size + raw > MOST_ITEMS:
        raise LimitError(
            f"A simulation holds at most {MOST_PEOPLE:,} people, {MOST_ITEMS:,} items and "
            f"{MOST_CELLS:,} answers. Lower `people`, `items` or `raw`."
        )
    order = hierarchy_over(attributes, hierarchy)
    states = permitted_states(order)
    if given:
        tagged, rows = given.items, list(given.rows)
        if empty := [item for item, row in zip(tagged, rows, strict=True) if not row]:
            raise InputError(f"No attribute is needed by {listed(empty)}. Tag or remove each.")
    else:
        singles = count("singles", blueprint.get("singles", min(2, size // len(attributes))))
        tagged = numbered("Item", size)
        rows = draw_rows(size, singles, blueprint, order, states, of_q)
    rows += draw_rows(raw, 0, blueprint, order, states, of_raw)
    names = [*tagged, *_raw_names(raw, tagged)]

    curves = {}
    for at, (item, kind) in enumerate(_models(names, model, of_models).items()):
        if kind == "dino" and (not given or at >= size):
            rows[at] = order.own(rows[at])  # or the prerequisite alone would answer it
        chances = of_items.uniform(*guess), of_items.uniform(*slip)
        curves[item] = draw_curve(kind, rows[at], *chances, states, of_items)
    expert = with_mistakes(QMatrix.from_rows(tagged, attributes, rows[:size]), wrong, of_expert)
    masks = draw_states(population, people, order, states, of_people)
    scores = draw_scores(list(curves.values()), masks, missing, of_answers)
    return Simulation(expert, order, curves, masks, scores)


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


def _models(items: Sequence[str], model: Choice, rng: np.random.Generator) -> dict[str, str]:
    if isinstance(model, str) and model.casefold() == MIXED:
        model = rng.choice(list(MODELS), len(items)).tolist()
    models = models_for(items, model)
    if AUTO in models.values():
        raise InputError(f"{AUTO} is for fitting. Simulate {', '.join(MODELS)} or {MIXED}.")
    return models
