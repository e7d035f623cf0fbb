"""People's states and chances of success under a fitted model, and how accurate those are."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fca_q.arguments import one_of
from fca_q.latent.answers import Answers, Floats, Integers
from fca_q.latent.mixture import Mixture
from fca_q.models.classes import Classes
from fca_q.models.em import Solution
from fca_q.models.estimates import Draws, Estimates
from fca_q.models.people import columns_of, state_table
from fca_q.models.sequential import chains_of, later_steps
from fca_q.tables.people import person_index
from fca_q.threads import one_blas_thread

if TYPE_CHECKING:
    import pandas as pd

METHODS = ("map", "eap", "mle")
_HELD = 1 << 22  # patterns x classes that are averaged at once
_TIE = 1e-6  # probabilities this close, as a ratio, are equal


@one_blas_thread()
def _stream(
    draws: Draws,
    answers: Answers,
    use: Callable[[slice, Floats], None],
    even: bool = False,
    through_items: bool = False,
) -> None:
    """Call `use(patterns, posterior)`; last for people with no answers, who are pattern -1.

    The posterior is the mean over the draws. With `even`, all classes are equally common. With
    `through_items`, `use` gets the chance of success on each item instead.
    """
    (n_items, size), count = draws.groups.shape, len(draws.prior)
    priors = np.ones_like(draws.prior) if even else draws.prior
    priors = priors / priors.sum(axis=1, keepdims=True)
    grouped = None if even or answers.group is None else draws.by_group

    def seen(posterior: Floats, draw: int) -> Floats:
        return posterior @ draws.success[draw, draws.groups].T if through_items else posterior

    def sweep(mixture: Mixture, draw: int, take: Callable[[slice, Floats], None]) -> None:
        table = draws.success[draw, draws.groups]
        prior = np.atleast_2d((priors if grouped is None else grouped)[draw])
        chance = np.full((2 * n_items, mixture.padded), 0.5)
        padded = np.zeros((len(prior), mixture.padded))
        chance[0::2, :size], chance[1::2, :size], padded[:, :size] = 1 - table, table, prior
        mixture.each_block(chance, padded, lambda block, found, _: take(block, seen(found, draw)))

    def mean(part: Answers) -> Floats:
        mixture = Mixture(part, range(n_items), size)
        total = np.zeros((len(part), n_items if through_items else size))

        def add(block: slice, found: Floats) -> None:
            total[block] += found

        for draw in range(count):
            sweep(mixture, draw, add)
        return total / count

    if count > 1:
        step = max(_HELD // max(size, n_items), 1)
        for first in range(0, len(answers), step):
            last = min(first + step, len(answers))
            use(slice(first, last), mean(answers.between(first, last)))
    elif len(answers):
        sweep(Mixture(answers, range(n_items), size), 0, use)
    silent = np.mean([seen(priors[draw, None], draw) for draw in range(count)], axis=0)
    use(slice(len(answers), len(answers) + 1), silent)


def _close(posterior: Floats) -> NDArray[np.bool_]:
    """The classes that tie for the likeliest."""
    return posterior >= posterior.max(axis=1, keepdims=True) * (1 - _TIE)


def _modes(classes: Classes, method: str) -> tuple[Integers, Floats | float, NDArray[np.bool_]]:
    """The state that stands for each class, its part of the class, and whether others tie."""
    if classes.split is None or method == "mle":
        return classes.least, 1.0, classes.sizes > 1
    top = classes.split[classes.likeliest]
    rivals = np.bincount(classes.class_of, classes.split >= top[classes.class_of] * (1 - _TIE))
    return classes.states[classes.likeliest], top, rivals > 1


def _likely_held(mastery: Floats) -> Integers:
    """The state with each attribute that is more likely held than not."""
    return (mastery > 0.5 + _TIE) @ (1 << np.arange(mastery.shape[1]))


def assigned_states(draws: Draws, answers: Answers, method: str) -> Integers:
    """The state that `classify` gives each pattern, and last that of people with no answers."""
    method, classes = one_of("method", method, METHODS), draws.classes
    states, (modal, top, _) = np.zeros(len(answers) + 1, np.int64), _modes(classes, method)

    def assign(block: slice, posterior: Floats) -> None:
        if method == "eap":
            states[block] = _likely_held(posterior @ classes.mastery)
        else:
            states[block] = modal[_close(posterior * top).argmax(axis=1)]

    _stream(draws, answers, assign, even=method == "mle")
    return states


def each_posterior(draws: Draws, answers: Answers, use: Callable[[slice, Floats], None]) -> None:
    """Call `use(patterns, posterior)`, perhaps on several threads; last for no answers at all."""
    _stream(draws, answers, use)


def classify(
    estimates: Estimates, draws: Draws, answers: Answers, people: Sequence[str] | None, method: str
) -> pd.DataFrame:
    """The table of `Fit.classify`."""
    method = one_of("method", method, METHODS)
    classes, size = draws.classes, len(answers) + 1
    holds, (modal, top, shared) = classes.mastery, _modes(classes, method)
    rows = np.repeat([curve.row for curve in estimates.curves.values()], 2)
    states, measured = np.zeros((2, size), np.int64)
    mastery, tie = np.empty((size, classes.n_attributes)), np.zeros(size, bool)
    probability = np.zeros(size)

    def likeliest(block: slice, posterior: Floats) -> None:
        close = _close(posterior * top)
        best = close.argmax(axis=1)
        states[block] = modal[best]
        tie[block] = shared[best] | (np.count_nonzero(close, axis=1) > 1)

    def summarise(block: slice, posterior: Floats) -> None:
        mastery[block] = (posterior @ holds).clip(0, 1)
        if method == "map":
            likeliest(block, posterior)
        elif method == "eap":
            states[block] = _likely_held(mastery[block])
            tie[block] = (np.abs(mastery[block] - 0.5) <= _TIE).any(axis=1)
        chosen = np.searchsorted(classes.states, states[block])
        probability[block] = posterior[np.arange(len(posterior)), classes.class_of[chosen]]
        if classes.split is not None:
            probability[block] *= classes.split[chosen]
        if block.start < len(answers):
            starts = answers.starts[block.start : block.stop + 1]
            needs = rows[answers.cells[starts[0] : starts[-1]]]
            measured[block] = np.bitwise_or.reduceat(needs, starts[:-1] - starts[0])

    if method == "mle":
        _stream(draws, answers, likeliest, even=True)
    _stream(draws, answers, summarise)
    probability[-1], tie[-1] = np.nan, False
    return classified(estimates, answers, people, states, measured, mastery, probability, tie)


def classified(
    estimates: Estimates,
    answers: Answers,
    people: Sequence[str] | None,
    states: Integers,
    measured: Integers,
    mastery: Floats,
    probability: Floats,
    tie: NDArray[np.bool_],
) -> pd.DataFrame:
    """The same from the figures of each pattern, and last those of people with no answers."""
    at, attributes = answers.pattern_of, estimates.q.attributes
    more = {"probability": probability[at], "tie": tie[at]}
    more |= {
        f"p_{name}": mastery[at, k] for name, k in zip(attributes, estimates.bits, strict=True)
    }
    answered = np.diff(answers.starts)
    if len(answers) and (chains := chains_of(estimates.q.steps, list(estimates.curves))):
        later = later_steps(chains, answers.n_items).repeat(2)
        answered -= np.add.reduceat(later[answers.cells], answers.starts[:-1], dtype=np.int64)
    answered = np.append(answered, 0)[at]
    return state_table(attributes, people, states[at], measured[at], answered, more)


def _expected(draws: Draws, answers: Answers, holds: Floats | None = None) -> Floats:
    """Each pattern's posterior mean of the (classes, attributes) `holds`, or else of success."""
    means = np.empty((len(answers) + 1, len(draws.groups) if holds is None else holds.shape[1]))

    def average(block: slice, found: Floats) -> None:
        means[block] = (found if holds is None else found @ holds).clip(0, 1)

    _stream(draws, answers, average, through_items=holds is None)
    return means


def _by_person(
    means: Floats, answers: Answers, people: Sequence[str] | None, names: Sequence[str]
) -> pd.DataFrame:
    import pandas as pd

    index = person_index(people, len(answers.pattern_of))
    return pd.DataFrame(means[answers.pattern_of], index, list(names), copy=False)


def diagnose(
    estimates: Estimates, draws: Draws, answers: Answers, people: Sequence[str] | None
) -> pd.DataFrame:
    """The table of `Fit.diagnose`."""
    means = _expected(draws, answers, draws.classes.mastery[:, estimates.bits])
    return diagnosed(estimates, means, answers, people)


def diagnosed(
    estimates: Estimates, means: Floats, answers: Answers, people: Sequence[str] | None
) -> pd.DataFrame:
    """The same from each pattern's probabilities."""
    frame = _by_person(means, answers, people, estimates.q.attributes)
    frame.attrs["unanswered"] = frame.index[answers.pattern_of < 0].tolist()
    return frame


def predict(
    estimates: Estimates, draws: Draws, answers: Answers, people: Sequence[str] | None
) -> pd.DataFrame:
    """The table of `Fit.predict`."""
    return predicted(estimates, _expected(draws, answers), answers, people)


def predicted(
    estimates: Estimates, chances: Floats, answers: Answers, people: Sequence[str] | None
) -> pd.DataFrame:
    """The same from each pattern's chances."""
    frame = _by_person(chances, answers, people, list(estimates.curves))
    return frame.reindex(columns=list(estimates.q.items))


def predict_answers(
    estimates: Estimates, draws: Draws, answers: Answers, person: Integers, item: NDArray[np.int32]
) -> Floats:
    """The chance of each `person` (-1 for a stranger) on the `item` of the Q-matrix beside it."""
    pattern = np.append(answers.pattern_of, -1)[person] % (len(answers) + 1)
    curve = columns_of(estimates.q.items, estimates.curves)[item]
    order, chances = pattern.argsort(), np.empty(len(pattern))
    starts = pattern[order].searchsorted(np.arange(len(answers) + 2))

    def pick(block: slice, success: Floats) -> None:
        at = order[starts[block.start] : starts[block.start + len(success)]]
        chances[at] = success[pattern[at] - block.start, curve[at]]

    _stream(draws, answers, pick, through_items=True)
    return np.where(curve < 0, np.nan, chances.clip(0, 1))


def attribute_accuracy(draws: Draws, answers: Answers) -> Floats:
    """The expected share of people classified rightly on each attribute.

    That is the mean posterior probability of the call made (Wang, Song, Chen, Meng and Ding 2015).
    """
    return share_right(_expected(draws, answers, draws.classes.mastery)[:-1], answers)


def share_right(mastery: Floats, answers: Answers) -> Floats:
    """The same from each pattern's probabilities."""
    return answers.weights @ np.maximum(mastery, 1 - mastery) / answers.people


def accuracy_without(fit: Solution, holds: Floats, without: Collection[int]) -> Floats:
    """The same under a fit's own estimates, had the items in some columns not been answered.

    `holds` is (classes, attributes): the chance that someone in each class has each attribute.
    """
    model = fit.model
    chance, prior = fit.parameters
    chance[np.isin(model.mixture.items, list(without)).repeat(2)] = 1
    prior[..., len(holds) :] = 0

    def right(block: slice, posterior: Floats, _: Floats) -> Floats:
        mastery = posterior[:, : len(holds)] @ holds
        return model.answers.weights[block] @ np.maximum(mastery, 1 - mastery)

    return np.sum(model.mixture.each_block(chance, prior, right), axis=0) / model.answers.people
