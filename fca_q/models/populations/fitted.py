"""A structured population with its estimates: what it says of states, people and itself."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fca_q.errors import InputError
from fca_q.latent.answers import Answers, Floats
from fca_q.models.populations.choice import SATURATED, population_name, population_over
from fca_q.models.populations.curves import STEEPEST, MasteryCurves
from fca_q.models.populations.higher_order import HigherOrder
from fca_q.models.populations.loglinear import LogLinear
from fca_q.sentences import quoted
from fca_q.tables.people import person_index

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.models.estimates import Estimates


@dataclass(frozen=True, eq=False)
class Structure:
    """`coefficients` has a row for each group of people, and a column for each of the `terms`."""

    form: HigherOrder | LogLinear | MasteryCurves
    coefficients: Floats

    @classmethod
    def of(cls, form: Any, coefficients: Floats) -> Self:
        """From the coefficients as the EM leaves them."""
        return cls(form, coefficients.reshape(-1, len(form.start)).clip(-form.bounds, form.bounds))

    @property
    def at_bound(self) -> np.ndarray:
        return np.abs(self.coefficients) > self.form.bounds * (1 - 1e-3)

    def rows(self, estimates: Estimates) -> list[dict[str, Any]]:
        """The coefficients under their names, group after group."""
        groups = [{"group": name} for name in estimates.groups.names] if estimates.groups else [{}]
        return [
            group | {"term": term, "attributes": estimates.named(mask), "estimate": value}
            for group, own in zip(groups, self.coefficients.tolist(), strict=True)
            for (term, mask), value in zip(self.form.terms, own, strict=True)
        ]

    def notes(self, estimates: Estimates) -> list[str]:
        slopes = [row for row in self.rows(estimates) if row["term"] == "slope"]
        found = {
            f"These attributes' slopes are at the bound of {STEEPEST:g}, so ability all but "
            "settles them": [row for row in slopes if abs(row["estimate"]) > STEEPEST * 0.999],
            "These attributes are rarer at higher ability": [
                row for row in slopes if row["estimate"] < 0
            ],
        }
        return [
            f"{text}: {quoted(list(dict.fromkeys(a for row in rows for a in row['attributes'])))}."
            for text, rows in found.items()
            if rows
        ] + ["Under this population people are classified as if the estimates were the truth."]


def structured(estimates: Estimates, form: Any, coefficients: Floats) -> Estimates:
    """The estimates with their population, if any, which divides each class among its states."""
    if form is None:
        return estimates
    structure, classes = Structure.of(form, coefficients), estimates.classes
    people = estimates.groups.shares if estimates.groups else np.ones(1)
    shares = people @ np.array([*map(form.state_shares, structure.coefficients)])
    split = shares / np.bincount(classes.class_of, shares)[classes.class_of]
    return replace(estimates, classes=replace(classes, split=split), structure=structure)


def saved(estimates: Estimates) -> dict[str, Any]:
    """The population in JSON's types."""
    if (structure := estimates.structure) is None:
        return {"name": SATURATED, "parameters": []}
    return {"name": structure.form.name, "parameters": structure.rows(estimates)}


def saved_coefficients(data: Mapping[str, Any], size: int) -> Floats:
    """The `size` coefficients in what `saved` gave."""
    values = np.array([row["estimate"] for row in data["parameters"]], float)
    if len(values) != size or not np.isfinite(values).all():
        raise ValueError(f"the population must have {size} parameters, each a number")
    return values


def restored(estimates: Estimates, data: Mapping[str, Any] | None) -> Estimates:
    """The estimates with what `saved` gave, which earlier files lack."""
    classes = estimates.classes
    form = data and population_over(population_name(data["name"]), classes, estimates.order)
    if not (data and form):
        return estimates
    size = len(form.start) * (len(estimates.groups.names) if estimates.groups else 1)
    return structured(estimates, form, saved_coefficients(data, size))


def structure_of(estimates: Estimates) -> Structure:
    """The population's form and coefficients, or a refusal."""
    if estimates.structure is None:
        raise InputError(
            "A saturated population has only the shares in .states. Fit with "
            'population="higher-order" or "loglinear".'
        )
    return estimates.structure


def parameter_table(estimates: Estimates, errors: Floats | str) -> pd.DataFrame:
    """The table of `Fit.population_parameters`. `errors` may be the reason for having none."""
    import pandas as pd

    structure = structure_of(estimates)
    frame = pd.DataFrame(structure.rows(estimates))
    frame["attributes"] = frame["attributes"].map("; ".join)
    frame = frame.set_index(list(frame.columns[:-1]))
    if isinstance(errors, str):
        frame["se"], frame.attrs["reason"] = np.nan, errors
        return frame
    lost = structure.at_bound.ravel() | ~np.isfinite(errors)
    frame["se"] = np.where(lost, np.nan, errors)
    reason = "A parameter at its bound, or not identified, has no standard error."
    frame.attrs["reason"] = reason if lost.any() else None
    return frame


def ability_table(moments: Floats, answers: Answers, people: Sequence[str] | None) -> pd.DataFrame:
    """From each pattern's mean ability and mean square, and last those with no answers."""
    import pandas as pd

    mean, square = moments[answers.pattern_of].T
    columns = {"ability": mean, "se": np.sqrt((square - mean**2).clip(0))}
    return pd.DataFrame(columns, person_index(people, len(mean)))


def ability_moments(estimates: Estimates, answers: Answers) -> Floats:
    """What `ability_table` takes, over listed states."""
    from fca_q.models.classification import each_posterior

    structure = estimates.structure
    if structure is None or not isinstance(structure.form, HigherOrder):
        raise InputError('Only a fit with population="higher-order" has an ability.')
    if estimates.groups:
        raise InputError(
            "Each group has its own curves and so its own scale of ability. For abilities that "
            "can be compared, fit without groups."
        )
    by_class, found = (
        structure.form.ability(*structure.coefficients),
        np.empty((len(answers) + 1, 2)),
    )

    def average(block: slice, posterior: Floats) -> None:
        found[block] = posterior @ by_class

    each_posterior(estimates.alone, answers, average)
    return found
