"""The cross-product information of a fit's chances of success and class shares together."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from fca_q.errors import LimitError
from fca_q.latent.answers import Floats, Integers
from fca_q.latent.criteria import sandwiched
from fca_q.memory import require_memory
from fca_q.models.em import Model, Solution
from fca_q.models.parameters import Directions, population_parameters
from fca_q.models.sampling import pattern_scores

PARAMETER_LIMIT = 4000
_BLOCK_CELLS = 1 << 20  # patterns x parameters held at once by a thread
_FLAT = 1e-10  # a direction with less of the largest eigenvalue carries no information
_ADRIFT = 1e-6  # a quantity with more of its squared length in such directions is unidentified

# Each parameter's scale, a root of the scaled inverse, and the flat directions.
Spectrum = tuple[Floats, Floats, Floats]


@dataclass(frozen=True, eq=False)
class Information:
    """The sum over people of the outer product of their scores.

    `matrix` is over the free parameters: the `directions` in which `fit.success[chances]` can move
    (without links or anchors, those chances themselves), then each class's share but that
    of `reference`, which is one minus the others, or a population's coefficients; those for one
    group of people after another. An anchor's chances have no error. Standard
    errors are infinite for what the answers do not identify, and only a rough guide for an
    estimate at 0 or 1. Where the answers have replicate weights, refits give the covariances.
    """

    fit: Solution
    chances: Integers
    reference: int
    matrix: Floats
    directions: Directions

    @cached_property
    def _spectrum(self) -> Spectrum:
        return _spectrum(self.matrix)

    def covariance(self, success: Floats | None = None, prior: Floats | None = None) -> Floats:
        """The covariance of the n contrasts `success @ fit.success + prior @ fit.prior`: (n, n).

        Give either set of weights or both. An unidentified contrast has an infinite row and column.
        `prior` may be (n, groups, classes), for contrasts of the groups' own shares.
        """
        size = next(len(part) for part in (success, prior) if part is not None)
        weights, split = np.zeros((size, len(self.matrix))), self.directions.size
        adrift = np.zeros(size, bool)
        if success is not None:
            weights[:, :split] = self.directions.project(success[:, self.chances])
            adrift |= np.delete(success, self.chances, axis=1).any(axis=1)
        figures = partial(_contrasts, success, prior)
        if prior is not None:
            if prior.ndim == 2:
                people = self.fit.model.answers.by_group()
                prior = prior[:, None] * (people / people.sum())[:, None]
            weights[:, split:] = np.hstack(
                [
                    _by_free(self.fit, own, g, self.reference)
                    for g, own in enumerate(prior.swapaxes(0, 1))
                ]
            )
        return _replicated(self.fit, figures, _spread(self._spectrum, weights, adrift))

    @cached_property
    def success_errors(self) -> Floats:
        """The standard error of each entry of `fit.success`."""
        return np.sqrt(np.diag(self.covariance(success=np.eye(len(self.fit.success)))))

    @cached_property
    def population_errors(self) -> Floats:
        """The standard error of each entry of `fit.coefficients`."""
        return self.coefficient_errors(np.eye(len(self.fit.coefficients)))

    def coefficient_errors(self, contrasts: Floats) -> Floats:
        """The standard errors of `contrasts @ fit.coefficients`."""
        found = _spread(self._spectrum, np.pad(contrasts, ((0, 0), (self.directions.size, 0))))
        found = _replicated(self.fit, lambda fit: contrasts @ fit.coefficients, found)
        return np.sqrt(np.diag(found))

    @cached_property
    def prior_errors(self) -> Floats:
        """The standard error of each entry of `fit.prior`."""
        return np.sqrt(np.diag(self.covariance(prior=np.eye(len(self.fit.prior)))))


def _spectrum(matrix: Floats) -> Spectrum:
    scale = np.sqrt(np.diag(matrix))
    scale = np.where(scale > 1e-100, scale, 1.0)
    values, vectors = np.linalg.eigh(matrix / scale / scale[:, None])
    firm = values > _FLAT * values.max(initial=1.0)
    return scale, vectors[:, firm] / np.sqrt(values[firm]), vectors[:, ~firm]


def _spread(spectrum: Spectrum, weights: Floats, adrift: np.ndarray | bool = False) -> Floats:
    """The covariance of contrasts of the free parameters."""
    scale, root, flat = spectrum
    weights /= scale
    loose = np.square(weights @ flat).sum(axis=1) > _ADRIFT * np.square(weights).sum(axis=1)
    adrift = adrift | loose
    spread = weights @ root
    return np.where(adrift | adrift[:, None], np.inf, spread @ spread.T)


def errors_from(matrix: Floats, contrasts: Floats | None = None) -> Floats:
    """The standard errors of an information matrix's parameters, or of (n, parameters) contrasts.

    One that is not identified is infinite.
    """
    weights = np.eye(len(matrix)) if contrasts is None else contrasts.copy()
    return np.sqrt(np.diag(_spread(_spectrum(matrix), weights)))


def _replicated(fit: Solution, figures: Callable[[Solution], Floats], covariance: Floats) -> Floats:
    """The covariance of `figures` over the replicates, if any, where the model's own is finite."""
    if (replicates := fit.model.answers.replicates) is None:
        return covariance
    moves = np.array([*map(figures, fit.replicated)]) - figures(fit)
    return np.where(np.isinf(covariance), np.inf, replicates.factor * moves.T @ moves)


def _contrasts(success: Floats | None, prior: Floats | None, fit: Solution) -> Floats:
    found = np.zeros(1) if success is None else success @ fit.success
    if prior is None:
        return found
    shares = fit.prior if prior.ndim == 2 else fit.shares
    return found + prior.reshape(len(prior), -1) @ shares.ravel()


def _by_free(fit: Solution, by_class: Floats, group: int, reference: int) -> Floats:
    """Derivatives by one group's shares, as derivatives by that group's free parameters."""
    if population := fit.model.population:
        own = np.split(fit.coefficients, fit.model.answers.n_groups)[group]
        return by_class @ population.derivatives(own)
    return np.delete(by_class, reference, axis=1) - by_class[:, [reference]]


def require_room(model: Model) -> None:
    """Raise LimitError if the model's information would be too large to invert."""
    size = model.n_chances + population_parameters(model)
    if size > PARAMETER_LIMIT:
        raise LimitError(
            f"The model has {size:,} parameters, and standard errors are limited to "
            f"{PARAMETER_LIMIT:,}. Use the DINA model, or fewer attributes."
        )


def information(fit: Solution) -> Information:
    """The information at `fit`, summed over blocks of answer patterns; if weighted, a sandwich."""
    model, answers, n_states = fit.model, fit.model.answers, len(fit.model.states)
    require_room(model)
    groups = model.groups[:, :n_states]
    directions = Directions.of(fit)
    chances = directions.chances
    own = chances[: len(chances) - model.careless]
    places = np.searchsorted(model.offsets, own, side="right") - 1
    member = (groups[places] == own[:, None]).T.astype(float)
    success, priors = fit.success[chances], np.atleast_2d(fit.shares)
    reference, each = int(priors.min(axis=0).argmax()), population_parameters(model) // len(priors)
    group = np.zeros(len(answers), np.int64) if answers.group is None else answers.group
    size = directions.size + population_parameters(model)
    step = max(_BLOCK_CELLS // (len(chances) + priors.size), 1)
    sums = [answers.weights, *([] if answers.squares is None else [answers.squares])]
    require_memory(24 * size * size, "The information matrix", "Use fewer parameters.")
    matrices = np.zeros((len(sums), size, size))

    def scores(first: int, posterior: Floats) -> Floats:
        """Each pattern's derivatives of its log-likelihood: (patterns, parameters)."""
        given = pattern_scores(answers, first, first + len(posterior))[:, model.mixture.items]
        right, seen = given == 1, given >= 0
        slopes = posterior[:, :n_states] @ member
        slopes *= right[:, places] - seen[:, places] * success[: len(own)]
        if model.careless:
            surplus = right.sum(axis=1) - seen.sum(axis=1) * success[-1]
            slopes = np.column_stack([slopes, posterior[:, -1] * surplus])
        slopes /= success * (1 - success)
        by_share = np.zeros((len(posterior), len(priors), each))
        for g, prior in enumerate(priors):
            rows = group[first : first + len(posterior)] == g
            by_class = posterior[rows] / np.where(prior > 0, prior, 1)
            moves = 1 if model.population else np.delete(prior, reference) > 0
            by_share[rows, g] = _by_free(fit, by_class, g, reference) * moves
        return np.hstack([directions.project(slopes), by_share.reshape(len(posterior), -1)])

    def terms(block: slice, posterior: Floats) -> list[Floats]:
        products = list(np.zeros(matrices.shape))
        for at in range(0, len(posterior), step):
            part = scores(block.start + at, posterior[at : at + step])
            for product, weights in zip(products, sums, strict=True):
                scaled = part * np.sqrt(weights[block][at : at + step, None])
                product += scaled.T @ scaled
        return products

    model.mixture.add_blocks(*fit.parameters, terms, list(matrices))
    matrix = matrices[0] if answers.squares is None else sandwiched(*matrices)
    return Information(fit, chances, reference, matrix, directions)
