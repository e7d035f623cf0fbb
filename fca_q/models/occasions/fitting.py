"""Fit a latent transition diagnostic model to named tables."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from fca_q.arguments import Seed, require_whole, seed_number
from fca_q.errors import InputError, LimitError
from fca_q.latent.answers import Answers
from fca_q.memory import require_memory
from fca_q.models.anchors import Anchors, read_anchors
from fca_q.models.choices import AUTO, Choice, models_for
from fca_q.models.em import Model
from fca_q.models.estimates import Curve, in_name_order, order_over
from fca_q.models.forms import MODELS, Item
from fca_q.models.information import require_room
from fca_q.models.occasions.em import Chain
from fca_q.models.occasions.links import linked
from fca_q.models.occasions.results import OccasionsFit
from fca_q.models.sequential import require_earlier_steps
from fca_q.saving import knows_inputs
from fca_q.sentences import quoted
from fca_q.tables import Reading, Source
from fca_q.tables.occasions import Tables, read_occasions
from fca_q.tables.samples import Design, PerPerson
from fca_q.threads import one_blas_thread, threaded

MOST_ATTRIBUTES = 11  # each state has a share, and all of them enter the standard errors
MOST_CELLS = 1 << 26  # answer patterns x states, whose likelihoods are held at once


@threaded
@knows_inputs
def fit_occasions(
    q: Source,
    responses: Tables,
    model: Choice = "dina",
    *,
    occasion: str | None = None,
    schedule: Source | None = None,
    order: Sequence[object] | None = None,
    loss: bool = True,
    steady: bool = False,
    monotone: bool = True,
    anchors: Anchors | None = None,
    people: Source | None = None,
    weights: PerPerson | None = None,
    starts: int = 4,
    seed: Seed = 0,
    reading: Reading | None = None,
    threads: int | None = None,
) -> OccasionsFit:
    """Follow the same people over two or more occasions, with a latent transition model.

    An item has the same parameters whenever it is asked. People may miss occasions.

    Parameters
    ----------
    q
        The Q-matrix, with a row for each item of any occasion.
    responses
        A table or log for each occasion, in order of time: a list, or a mapping from their names.
        Or one table or log, with `occasion` or `schedule`.
    model
        dina, dino, acdm, llm, rrum or gdina; or one for each item, as in `fit`.
    occasion
        The column that says to which occasion each row belongs.
    schedule
        A table laid out as the responses, with the occasion of each answer; or with one row, if
        that holds for everyone.
    order
        The labels in `occasion` or `schedule` in order of time, where they do not show it.
    loss
        Whether an attribute that was mastered can be lost.
    steady
        The chances of gaining and losing are the same between every two successive occasions.
    monotone
        No attribute may lower a chance of success, so that a gain cannot be read as a loss.
    anchors
        Items to hold fixed, as in `fit`. They link occasions that have no item in common.
    people
        A table of people, matched by ID or row for row.
    weights
        One sampling weight for each person: a column of `people`, or a Series or mapping by ID.
    starts
        How many starting values to try.
    seed
        Fixes the starting values. A whole number, a NumPy Generator, or None to draw afresh.
    reading
        How to read the tables, where they are ambiguous.
    threads
        How many threads to use; by default `OMP_NUM_THREADS`, or else every core allowed.

    Returns
    -------
    OccasionsFit
        Mastery at each occasion, the transitions, and each person's probabilities.
    """
    require_whole("starts", starts, 1)
    if isinstance(weights, str) and people is None:
        raise InputError(
            f"A person has one weight over all occasions, so {weights!r} must be a column of a "
            "table of people. Give that table with people= or --people."
        )
    design = Design(people, weights=weights)
    sittings = read_occasions(q, responses, occasion, schedule, order, reading, design)
    bank, notes = sittings.bank, list(sittings.bank.notes)
    require_earlier_steps(bank.q)
    ordered, models = in_name_order(bank.q), models_for(bank.q.items, model, bank.q.steps)
    size = len(ordered.attributes)
    if size > MOST_ATTRIBUTES:
        raise LimitError(
            f"{size} attributes are too many to follow over occasions: the limit is "
            f"{MOST_ATTRIBUTES}. Merge attributes, or split the bank by topic."
        )
    if AUTO in models.values():
        raise InputError("Over occasions there is no model 'auto'. Fit several, and compare BIC.")
    fixed = dict[str, Curve]()
    if anchors is not None:
        independent = order_over(bank.q, None, reading)
        fixed, unused = read_anchors(anchors, ordered, independent, models, reading)
        models |= {item: curve.model for item, curve in fixed.items()}
        if unused:
            notes.append(f"Anchors that are not in the Q-matrix were left out: {quoted(unused)}.")
    if bank.raw_items:
        notes.append(f"No row in the Q-matrix, so left out: {quoted(bank.raw_items)}.")

    log, column_of = bank.responses.log, {item: at for at, item in enumerate(bank.q.items)}
    asked = np.zeros((len(sittings.names), len(log.items)), bool)
    asked[log.person // sittings.n_people, log.item] = True
    for name, own in zip(sittings.names, asked[:, : len(column_of)], strict=True):
        if not own.any():
            raise InputError(
                f"Nobody answered an item of the Q-matrix at occasion {name!r}. Leave it out."
            )
    row_of = dict(zip(ordered.items, ordered.rows, strict=True))
    names = [item for item in ordered.items if asked[:, column_of[item]].any()]
    columns = [column_of[name] for name in names]
    items = [
        Item(at, row_of[name], MODELS[models[name]], fixed=fixed.get(name))
        for at, name in enumerate(names)
    ]
    answers = Answers.from_responses(bank.responses, columns)
    if len(answers) << size > MOST_CELLS:
        raise LimitError(
            f"{len(answers):,} answer patterns by {1 << size:,} states are too many to follow over "
            f"occasions: the limit is {MOST_CELLS:,}. Use a sample, or fewer attributes."
        )
    require_memory(8 * len(answers) << size, "Following everyone", "Use a sample of the people.")
    patterns = answers.pattern_of.reshape(len(sittings.names), -1).T
    attended = (patterns >= 0).sum(axis=1)
    mass = (attended > 0) * (1.0 if sittings.sample.mass is None else sittings.sample.mass)
    if not mass[attended > 1].any():
        raise InputError(
            "Nobody has answers at two occasions. Give each person the same ID throughout."
        )
    if partly := np.count_nonzero((attended > 0) & (attended < len(sittings.names))):
        notes.append(
            f"People who missed an occasion: {partly:,}. Their probabilities for it come from "
            "their other occasions, as if it had been missed at random."
        )
    if silent := np.count_nonzero(attended == 0):
        notes.append(f"People with no answers to these items are left out of the fit: {silent:,}.")
    pooled = Model(answers, items, np.arange(1 << size), monotone=monotone)
    require_room(pooled)
    chain = Chain(pooled, patterns, mass / mass[attended > 0].mean(), loss, steady)
    with one_blas_thread():
        solution = chain.maximise(starts, seed_number(seed))
    return OccasionsFit(sittings, names, solution, linked(asked[:, columns], items, size), notes)
