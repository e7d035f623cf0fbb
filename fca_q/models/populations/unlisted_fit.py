"""A higher-order fit that lists no states."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn, Self, cast

import numpy as np

from fca_q.arguments import one_of
from fca_q.errors import InputError, LimitError
from fca_q.latent.answers import Answers, Floats
from fca_q.latent.criteria import sandwiched
from fca_q.models import classification
from fca_q.models.advice import fit_advice
from fca_q.models.classes import Classes
from fca_q.models.estimates import Curve, Estimates
from fca_q.models.forms import MODELS, Item
from fca_q.models.information import PARAMETER_LIMIT, errors_from
from fca_q.models.people import columns_of
from fca_q.models.populations import fitted
from fca_q.models.populations.curves import DENSITY, FORMS, MasteryCurves
from fca_q.models.populations.unlisted import Parts, Posterior, maximise_unlisted
from fca_q.models.replicates import sampling_of
from fca_q.models.results import Fit
from fca_q.models.training import Record
from fca_q.structure import Hierarchy
from fca_q.tables import QMatrix, Reading, Source, read_answers
from fca_q.tables.people import places_among

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.models.statistics import FitStatistics

MOST_LISTED = 12  # attributes; with more, listing is slow, and M2 is seldom within its limits
MOST_UNLISTED = 62  # a state is a 64-bit mask
_FEWEST_ITEMS = 3  # that tell an attribute's slips and guesses from its mastery
_UNLISTED = (
    "This needs a list of the knowledge states, which a higher-order fit of more than "
    f"{MOST_LISTED} attributes, one to an item, does not make. Fit fewer attributes for it."
)


def needs_no_list(
    population: str, items: Sequence[Item], order: Hierarchy, answers: Answers
) -> bool:
    """Whether a fit can and should do without a list of states."""
    return (
        population in FORMS
        and MOST_LISTED < len(order.attributes) <= MOST_UNLISTED
        and answers.group is None
        and answers.replicates is None
        and not order.edges
        and all(item.row.bit_count() == 1 for item in items)
    )


class _NoClasses:
    """Stands where the classes would, and refuses whatever asks for them."""

    def __len__(self) -> NoReturn:
        raise LimitError(_UNLISTED)

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(name) if name.startswith("_") else LimitError(_UNLISTED)


@dataclass(frozen=True, eq=False)
class UnlistedEstimates(Estimates):
    """Estimates without classes."""

    @classmethod
    def of(
        cls, q: QMatrix, order: Hierarchy, curves: dict[str, Curve], structure: fitted.Structure
    ) -> Self:
        return cls(q, order, curves, cast(Classes, _NoClasses()), np.empty(0), structure=structure)

    @classmethod
    def saved(
        cls, q: QMatrix, order: Hierarchy, curves: dict[str, Curve], data: dict[str, Any]
    ) -> Self:
        """From the population in a saved fit."""
        single = all(curve.row.bit_count() == 1 for curve in curves.values())
        if data["name"] not in FORMS or order.edges or not single:
            raise ValueError("it needs its classes")
        form = MasteryCurves(data["name"], len(order.attributes))
        coefficients = fitted.saved_coefficients(data, len(form.start))
        return cls.of(q, order, curves, fitted.Structure.of(form, coefficients))

    @property
    def listed(self) -> bool:
        return False

    @cached_property
    def _form(self) -> tuple[MasteryCurves, Floats]:
        structure = fitted.structure_of(self)
        return cast(MasteryCurves, structure.form), structure.coefficients[0]

    @cached_property
    def needs(self) -> np.ndarray:
        """Each curve's attribute."""
        return np.array([curve.row.bit_length() - 1 for curve in self.curves.values()])

    @cached_property
    def margins(self) -> tuple[Classes, Floats]:
        """A chain of states, from the commonest attribute to the rarest."""
        form, coefficients = self._form
        rates = np.exp(form.logs(coefficients)[1]) @ DENSITY
        order = np.argsort(-rates)
        states = np.append(0, np.cumsum(1 << order))
        shares = -np.diff(np.concatenate([[1], rates[order], [0]]))
        return Classes(form.size, states, np.arange(len(states)), states), shares

    @cached_property
    def unidentified(self) -> set[str]:
        names = self.order.attributes
        counts = np.bincount(self.needs, minlength=len(names))
        return {name for name, count in zip(names, counts, strict=True) if count < _FEWEST_ITEMS}

    def held_together(self) -> Floats:
        form, coefficients = self._form
        curves = np.exp(form.logs(coefficients)[1])[self.bits]
        both = curves * DENSITY @ curves.T
        np.fill_diagonal(both, curves @ DENSITY)
        return both

    def posterior(self, answers: Answers) -> Posterior:
        form, coefficients = self._form
        success = np.array([curve.success for curve in self.curves.values()])
        return Posterior(Parts(answers, self.needs, form.size), form, success, coefficients)


def fit_unlisted(
    q: QMatrix,
    order: Hierarchy,
    items: dict[str, Item],
    answers: Answers,
    population: str,
    monotone: bool,
    starts: int,
    seed: int,
) -> Record:
    """The estimates, and what a saved fit keeps with them."""
    form = MasteryCurves(population, len(order.attributes))
    found, end = maximise_unlisted(answers, list(items.values()), form, monotone, starts, seed)
    model_of = {form: model for model, form in MODELS.items()}
    curves = {
        name: Curve(model_of[item.form], item.row, np.array([0, item.row]), own, bool(item.fixed))
        for (name, item), own in zip(items.items(), found.success, strict=True)
    }
    estimates = UnlistedEstimates.of(
        q, order, curves, fitted.Structure.of(form, found.coefficients)
    )
    shares = classification.share_right(found.mastery()[:-1], answers)
    accuracy = dict(zip(order.attributes, shares.tolist(), strict=True))
    return Record(
        estimates,
        float(end.trace[-1]),
        bool(end.converged),
        end.n_iter,
        answers.n_people,
        2 * sum(not item.fixed for item in items.values()) + len(form.start),
        monotone,
        accuracy,
        None,
        True,
        advice=fit_advice(estimates, answers, accuracy),
        sampling=sampling_of(answers),
    )


class UnlistedFit(Fit):
    """A `Fit` whose figures come attribute by attribute. What needs the states is refused."""

    _fitted: tuple[Answers, Sequence[str] | None] | None = None

    def of_people(self, answers: Answers, people: Sequence[str] | None) -> Self:
        """With the answers that were fitted, which a loaded fit lacks."""
        self._fitted = answers, people
        return self

    @property
    def estimates(self) -> UnlistedEstimates:
        return cast(UnlistedEstimates, self._basis.estimates)

    @property
    def training(self) -> NoReturn:
        raise LimitError(_UNLISTED)

    def _answers(
        self, responses: Source | None, reading: Reading | None, *more: Any, **named: Any
    ) -> tuple[Answers, Sequence[str] | None, list[str]]:
        if responses is not None:
            return super()._answers(responses, reading, *more, **named)
        if self._fitted is None:
            raise InputError("A saved fit holds nobody's answers. Give it some responses.")
        return *self._fitted, []

    @cached_property
    def _errors(self) -> tuple[Floats, Floats] | str:
        """Of the chances and of the coefficients, or else the reason for having none."""
        if self._fitted is None:
            return "A saved fit holds nobody's answers. For standard errors, fit the model again."
        if self.n_parameters >= min(self.n_people, PARAMETER_LIMIT):
            return (
                f"Standard errors need fewer parameters ({self.n_parameters:,}) than people, and "
                f"than {PARAMETER_LIMIT:,}."
            )
        answers, found = self._fitted[0], self.estimates.posterior(self._fitted[0])
        free = np.repeat([not curve.anchored for curve in self.estimates.curves.values()], 2)
        free = np.append(free, np.ones(len(found.coefficients), bool))
        sums = [np.append(w, 0) for w in (answers.weights, answers.squares) if w is not None]
        matrices, errors = np.zeros((len(sums), free.sum(), free.sum())), np.zeros(len(free))
        for block, scores in found.scores():
            matrices += [scores[:, free].T * own[block] @ scores[:, free] for own in sums]
        errors[free] = errors_from(sandwiched(*matrices) if len(sums) > 1 else matrices[0])
        return errors[: found.success.size].reshape(-1, 2), errors[found.success.size :]

    @cached_property
    def standard_errors(self) -> pd.DataFrame:
        import pandas as pd

        from fca_q.models.statistics.precision import at_edge

        curves, found = self.estimates.curves, self._errors
        if isinstance(found, str):
            errors, reason = np.full((len(curves), 2), np.nan), found
        else:
            edge = at_edge(np.array([curve.success for curve in curves.values()])) & (found[0] > 0)
            errors = np.where(edge | np.isinf(found[0]), np.nan, found[0])
            reason = "An estimate at 0 or 1, or not identified, has no standard error."
        frame = pd.DataFrame(errors, list(curves), ["guess", "slip"]).reindex(self.items.index)
        frame.attrs["reason"] = reason if np.isnan(errors).any() else None
        return frame

    @cached_property
    def population_parameters(self) -> pd.DataFrame:
        found = self._errors
        return fitted.parameter_table(self.estimates, found if isinstance(found, str) else found[1])

    @property
    def _delta(self) -> Any:
        from fca_q.models.statistics.delta import Delta

        return Delta(None, refusal=_UNLISTED)

    @cached_property
    def statistics(self) -> FitStatistics:
        from fca_q.models.statistics.summary import no_statistics

        return no_statistics(list(self.estimates.listed_curves), _UNLISTED)

    def ability(
        self, responses: Source | None = None, reading: Reading | None = None
    ) -> pd.DataFrame:
        answers, people, _ = self._answers(responses, reading)
        return fitted.ability_table(self.estimates.posterior(answers).ability(), answers, people)

    def _classified(
        self, answers: Answers, people: Sequence[str] | None, method: str
    ) -> pd.DataFrame:
        method, estimates = one_of("method", method, classification.METHODS), self.estimates
        found = estimates.posterior(answers)
        mastery, bits = found.mastery(), 1 << np.arange(len(estimates.bits))
        held, tie = found.assigned(method, mastery)
        probability = found.probability(held.astype(float))
        probability[-1], tie[-1] = np.nan, False
        measured = (np.diff(found.parts.cells.indptr) > 0)[found.parts.of] @ bits
        return classification.classified(
            estimates, answers, people, held @ bits, measured, mastery, probability, tie
        )

    def _diagnosed(self, answers: Answers, people: Sequence[str] | None) -> pd.DataFrame:
        mastery = self.estimates.posterior(answers).mastery()[:, self.estimates.bits]
        return classification.diagnosed(self.estimates, mastery, answers, people)

    def _chances(self, answers: Answers) -> Floats:
        found = self.estimates.posterior(answers)
        low, high = found.success.T
        return low + (high - low) * found.mastery()[:, self.estimates.needs]

    def _predicted(self, answers: Answers, people: Sequence[str] | None) -> pd.DataFrame:
        return classification.predicted(self.estimates, self._chances(answers), answers, people)

    def predict_answers(self, known: Source, asked: Source) -> Floats:
        (_, known), (_, asked) = read_answers(self.q, known), read_answers(self.q, asked)
        answers, person = self._answers(known, None)[0], places_among(known, asked)[asked.person]
        curve = columns_of(self.q.items, self.estimates.curves)[asked.item]
        chances = self._chances(answers)[np.append(answers.pattern_of, -1)[person], curve]
        return np.where(curve < 0, np.nan, chances)
