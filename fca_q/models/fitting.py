"""Fit a diagnostic model to named tables."""

from __future__ import annotations

import numpy as np

from fca_q.arguments import Seed, require_whole, seed_number
from fca_q.errors import InputError
from fca_q.latent.answers import Answers
from fca_q.models.anchors import Anchors, read_anchors
from fca_q.models.choices import AUTO, Choice, models_for
from fca_q.models.estimates import Curve, in_name_order, order_over
from fca_q.models.forms import FREE, MODELS, Item
from fca_q.models.people import untagged
from fca_q.models.results import Fit
from fca_q.models.search import maximise
from fca_q.models.sequential import require_earlier_steps
from fca_q.models.training import Training
from fca_q.saving import knows_inputs
from fca_q.sentences import quoted
from fca_q.structure import HierarchySource
from fca_q.tables import Reading, Source, read_bank


@knows_inputs
def fit(
    q: Source,
    responses: Source,
    model: Choice = "dina",
    *,
    hierarchy: HierarchySource | None = None,
    monotone: bool = False,
    anchors: Anchors | None = None,
    starts: int | None = None,
    seed: Seed = 0,
    reading: Reading | None = None,
) -> Fit:
    """Fit a cognitive diagnosis model by maximum likelihood.

    Parameters
    ----------
    q
        The Q-matrix, a table with a row per item and a column per attribute.
    responses
        The answers, a table with a column per item or a log.
    model
        dina, dino, acdm, llm, rrum, gdina or auto, in any case and with or without hyphens; or one
        for each item, as a mapping or a list in the order of `q`. Items scored in steps get the
        sequential form of it, and an item's name then stands for all its steps.
    hierarchy
        Prerequisites, such as "a -> b -> c". Without any, every state is permitted.
    monotone
        No attribute may lower a chance of success.
    anchors
        Items to hold fixed: an earlier fit, its saved file, or a table of guess and slip.
    starts
        How many starting values to try; by default several where people are few for the parameters.
    seed
        Fixes the random draws.
        A whole number, a NumPy Generator, or None to draw afresh.
    reading
        How to read the tables, where they are ambiguous.

    Returns
    -------
    Fit
        The estimates, which classify people and give fit statistics.
    """
    require_whole("starts", 1 if starts is None else starts, 1)
    seed = seed_number(seed)
    bank = read_bank(q, responses, reading)
    require_earlier_steps(bank.q)
    models, ordered = models_for(bank.q.items, model, bank.q.steps), in_name_order(bank.q)
    order = order_over(bank.q, hierarchy, reading)
    notes, fixed = list(bank.notes), dict[str, Curve]()
    if anchors is not None:
        fixed, unused = read_anchors(anchors, ordered, order, models, reading)
        models |= {item: curve.model for item, curve in fixed.items()}
        if unused:
            notes.append(f"Anchors that are not in the Q-matrix were left out: {quoted(unused)}.")

    scores, row_of = bank.responses.scores, dict(zip(ordered.items, ordered.rows, strict=True))
    column_of = {item: column for column, item in enumerate(bank.q.items)}
    # The first rows nearly always settle which items have answers.
    seen = scores[:64].max(axis=0, initial=-1) >= 0
    seen = seen if seen.all() else scores.max(axis=0, initial=-1) >= 0
    names = [item for item in ordered.items if seen[column_of[item]]]
    if not names:
        raise InputError(f"Nobody in {bank.responses.source} answered an item of the Q-matrix.")
    answers = Answers.from_scores(np.take(scores, [column_of[item] for item in names], axis=1))
    items = [
        Item(column, row_of[name], MODELS.get(models[name], FREE), fixed=fixed.get(name))
        for column, name in enumerate(names)
    ]
    if AUTO in models.values():
        from fca_q.models.statistics import select_forms

        chosen = select_forms(answers, items, order, monotone=monotone, seed=seed)
        items = [(chosen if models[name] == AUTO else items)[at] for at, name in enumerate(names)]
    solution, classes = maximise(answers, items, order, monotone=monotone, starts=starts, seed=seed)
    people = bank.responses.people
    named = bank.q.named or bank.responses.named
    training = Training(bank.q, named, order, tuple(names), people, solution, classes)
    return Fit(training, untagged(bank), tuple(notes))
