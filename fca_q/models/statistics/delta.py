"""The errors of figures that are functions of a fit's estimates, by the delta method."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fca_q.errors import LimitError
from fca_q.latent.answers import Floats
from fca_q.models.information import Information, information
from fca_q.models.parameters import used_chances
from fca_q.models.statistics.precision import at_edge, require_feasible
from fca_q.models.training import Record, Training

_SAVED = "A saved fit holds nobody's answers. For standard errors, fit the model again."
_LOST = "What rests on an estimate at 0 or 1, or is not identified, has no standard error."


@dataclass(frozen=True, eq=False)
class Delta:
    """The `information` of the items in `names`; or none, and the `refusal` that says why."""

    information: Information | None
    names: Sequence[str] = ()
    refusal: str | None = None

    @classmethod
    def of(cls, basis: Training | Record) -> Self:
        if isinstance(basis, Record):
            return cls(None, refusal=_SAVED)
        try:
            require_feasible(basis.solution)
        except LimitError as error:
            return cls(None, refusal=str(error))
        return cls(information(basis.solution), basis.names)

    def with_known_shares(self) -> Self:
        """The same, as if the population had not been estimated."""
        if self.information is None:
            return self
        matrix, split = self.information.matrix.copy(), self.information.directions.size
        matrix[:split, split:] = matrix[split:, :split] = 0
        return replace(self, information=replace(self.information, matrix=matrix))

    def covariance(self, item: str, slopes: Floats) -> Floats:
        """Of figures with these (figures, patterns) derivatives by the chances of an item."""
        if self.information is None:
            return np.full((len(slopes), len(slopes)), np.nan)
        fit = self.information.fit
        weights = np.zeros((len(slopes), len(fit.success)))
        weights[:, used_chances(fit.model, self.names.index(item))] = slopes
        return self.information.covariance(success=weights)

    def errors(self, item: str, slopes: Floats, success: Floats) -> Floats:
        """Their standard errors: NaN if unidentified, or resting on a chance at 0 or 1."""
        found = np.sqrt(np.diag(self.covariance(item, slopes)))
        edge = (slopes[:, at_edge(success)] != 0).any(axis=1) & (found > 0)
        return np.where(edge | np.isinf(found), np.nan, found)

    def share_errors(self, slopes: Floats) -> Floats:
        """The errors of figures with these (figures, classes) derivatives by the shares."""
        if self.information is None:
            return np.full(len(slopes), np.nan)
        found = np.sqrt(np.diag(self.information.covariance(prior=slopes)))
        return np.where(np.isinf(found), np.nan, found)

    def reason(self, errors: Floats) -> str | None:
        """Why some of these errors are NaN, if any is."""
        return (self.refusal or _LOST) if np.isnan(errors).any() else None
