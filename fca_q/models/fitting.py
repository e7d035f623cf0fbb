"""Fit a diagnostic model to named tables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fca_q.arguments import Seed, require_whole, seed_number
from fca_q.errors import InputError
from fca_q.latent.answers import Answers
from fca_q.models.anchors import Anchors, read_anchors
from fca_q.models.choices import AUTO, Choice, models_for
from fca_q.models.estimates import Curve, in_name_order, order_over
from fca_q.models.forms import CONJUNCTIVE, FREE, MODELS, Item
from fca_q.models.people import untagged
from fca_q.models.populations.choice import SATURATED, population_name
from fca_q.models.populations.unlisted_fit import UnlistedFit, fit_unlisted, needs_no_list
from fca_q.models.replicates import replicated_design, with_replicates
from fca_q.models.results import Fit
from fca_q.models.search import maximise
from fca_q.models.sequential import require_earlier_steps
from fca_q.models.training import Training
from fca_q.saving import knows_inputs
from fca_q.sentences import quoted
from fca_q.structure import HierarchySource
from fca_q.tables import Design, PerPerson, Reading, Source, read_bank
from fca_q.tables.samples import Sample
from fca_q.threads import threaded


@threaded
@knows_inputs
def fit(
    q: Source,
    responses: Source,
    model: Choice | None = None,
    *,
    hierarchy: HierarchySource | None = None,
    population: str = SATURATED,
    monotone: bool = False,
    anchors: Anchors | None = None,
    plug_in: bool = False,
    starts: int | None = None,
    seed: Seed = 0,
    people: Source | None = None,
    groups: PerPerson | None = None,
    weights: PerPerson | None = None,
    counts: PerPerson | None = None,
    jackknife: Sequence[PerPerson] | str | None = None,
    replicates: Any = None,
    replicate_factor: float | None = None,
    reading: Reading | None = None,
    threads: int | None = None,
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
        sequential form of it, and an item's name then stands for all its steps. By default the
        estimates are DINA's, or those of the model of a fit given as `anchors`, and people's
        probabilities allow for items of other forms.
    hierarchy
        Prerequisites, such as "a -> b -> c". Without any, every state is permitted.
    population
        The distribution of the states: saturated (a share for each), loglinear (main effects and
        pairs) or higher-order (a 2PL curve in one ability for each attribute). higher-order-1pl
        has one common slope, and higher-order-rasch has slopes of 1.
    monotone
        No attribute may lower a chance of success.
    anchors
        Items to hold fixed: an earlier fit, its saved file, or a table of guess and slip.
    plug_in
        Classify people as if the estimates were the truth, as R's packages do. By default their
        probabilities are averaged over the parameters that the answers leave plausible.
    starts
        How many starting values to try; by default, where people are few for the parameters,
        several, and more until the best maximum is found again.
    seed
        Fixes the random draws.
        A whole number, a NumPy Generator, or None to draw afresh.
    people
        A table of people that holds the columns named below: matched by ID, or row for row.
    groups
        Each person's group: a column's name, or a value per row. The items are shared, and each
        group has its own population.
    weights
        Sampling weights: a column's name, or a value per row. They are rescaled to the people.
    counts
        How many people each row stands for, in the same forms.
    jackknife
        Two columns, the zone and the half (0 or 1), such as ("jk_zone", "jk_rep"). Standard errors
        then come from a refit for each zone, with half 1 doubled and half 0 dropped.
    replicates
        Replicate weights instead: columns' names, a pattern such as "rep*", or a matrix.
    replicate_factor
        What multiplies the replicates' squared differences from the estimate, to give a variance.
        It is 1 for `jackknife` unless given, and must be given with `replicates`.
    reading
        How to read the tables, where they are ambiguous.
    threads
        How many threads to use; by default `OMP_NUM_THREADS`, or else every core allowed.

    Returns
    -------
    Fit
        The estimates, which classify people and give fit statistics.
    """
    require_whole("starts", 1 if starts is None else starts, 1)
    seed, population = seed_number(seed), population_name(population)
    design = replicated_design(Design(people, groups, weights, counts), jackknife, replicates)
    bank = read_bank(q, responses, reading, design=design)
    require_earlier_steps(bank.q)
    models, ordered = (
        models_for(bank.q.items, "dina" if model is None else model, bank.q.steps),
        in_name_order(bank.q),
    )
    order = order_over(bank.q, hierarchy, reading)
    notes, fixed = list(bank.notes), dict[str, Curve]()
    if anchors is not None:
        fixed, unused = read_anchors(anchors, ordered, order, models, reading)
        if model is None:
            # One-attribute items are the same under every model, so they have no say.
            kinds = {c.model for c in fixed.values() if c.row.bit_count() > 1}
            kinds = kinds or {c.model for c in fixed.values()}
            models = dict.fromkeys(models, kinds.pop() if len(kinds) == 1 else AUTO)
        models |= {item: curve.model for item, curve in fixed.items()}
        if unused:
            notes.append(f"Anchors that are not in the Q-matrix were left out: {quoted(unused)}.")

    scores, row_of = bank.responses.scores, dict(zip(ordered.items, ordered.rows, strict=True))
    column_of = {item: column for column, item in enumerate(bank.q.items)}
    # The first rows nearly always settle which items have answers.
    counted = scores if bank.sample.mass is None else scores[bank.sample.mass > 0]
    seen = counted[:64].max(axis=0, initial=-1) >= 0
    seen = seen if seen.all() else counted.max(axis=0, initial=-1) >= 0
    names = [item for item in ordered.items if seen[column_of[item]]]
    if not names:
        raise InputError(f"Nobody in {bank.responses.source} answered an item of the Q-matrix.")
    unlinked = []
    if fixed:
        linked = _linked(counted[:, : len(bank.q.items)] >= 0, np.isin(bank.q.items, list(fixed)))
        unlinked = [item for item in names if not linked[column_of[item]]]
        names = [item for item in names if linked[column_of[item]]]
        if not names:
            raise InputError(
                f"Nobody in {bank.responses.source} answered an anchor, so no item is linked to "
                "them. Add answers to the anchors, or fit without them."
            )
    answers = Answers.from_scores(np.take(scores, [column_of[item] for item in names], axis=1))
    answers = _sampled(answers, bank.sample, replicate_factor)
    notes += answers.weighting_notes()
    items = [
        Item(column, row_of[name], MODELS.get(models[name], FREE), fixed=fixed.get(name))
        for column, name in enumerate(names)
    ]
    if silent := bank.sample.people(answers.pattern_of < 0):
        notes.append(f"People with no answers to these items are left out of the fit: {silent:,}.")
    named = bank.q.named or bank.responses.named
    if needs_no_list(population, items, order, answers):
        # An item of one attribute is the same under every model.
        own = {
            n: replace(i, form=MODELS.get(models[n], CONJUNCTIVE))
            for n, i in zip(names, items, strict=True)
        }
        table = replace(bank.q, named=named, notes=())
        record = fit_unlisted(table, order, own, answers, population, monotone, starts or 1, seed)
        found = UnlistedFit(record, untagged(bank), tuple(notes), tuple(unlinked))
        return found.of_people(answers, bank.responses.people)
    if AUTO in models.values():
        from fca_q.models.statistics import select_forms

        chosen = select_forms(
            answers, items, order, monotone=monotone, seed=seed, population=population
        )
        items = [(chosen if models[name] == AUTO else items)[at] for at, name in enumerate(names)]
    solution, classes = maximise(
        answers,
        items,
        order,
        monotone=monotone,
        starts=starts,
        seed=seed,
        persist=True,
        population=population,
    )
    opened = frozenset(
        at
        for at, (name, item) in enumerate(zip(names, items, strict=True))
        if (model is None or models[name] == AUTO) and not item.fixed and item.row.bit_count() > 1
    )
    training = Training(
        bank.q,
        named,
        order,
        tuple(names),
        bank.responses.people,
        solution,
        classes,
        opened,
        None if plug_in or population != SATURATED else seed,
        bank.sample.groups.levels if bank.sample.groups else (),
    )
    return Fit(training, untagged(bank), tuple(notes), tuple(unlinked))


def _sampled(answers: Answers, sample: Sample, replicate_factor: float | None) -> Answers:
    """The answers in their groups, with their weights and replicates."""
    if (groups := sample.groups) is None:
        return with_replicates(answers.weighted(sample), sample, replicate_factor)
    answers = answers.split(groups.codes, len(groups.levels)).weighted(sample)
    sizes = answers.by_group(answers.heads)
    if few := [name for name, size in zip(groups.levels, sizes, strict=True) if size < 2]:
        raise InputError(
            f"In these groups one person or none answered an item: {quoted(few)}. Remove them, or "
            "join them to another group."
        )
    return with_replicates(answers, sample, replicate_factor)


def _linked(answered: NDArray[np.bool_], anchors: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The items that a chain of people who answered both ties to an anchor."""
    while True:
        reached = anchors | answered[answered[:, anchors].any(axis=1)].any(axis=0)
        if (reached == anchors).all():
            return reached
        anchors = reached
