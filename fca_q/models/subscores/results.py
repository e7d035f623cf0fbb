"""The advice on one attribute."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, Self, get_args

Advice = Literal["report", "merge", "withhold", "undecided"]

MODEL, OWN_ITEMS = "diagnostic model", "own items and ability"


@dataclass(frozen=True)
class AttributeAdvice:
    """Whether to report an attribute, and why. A figure that the data do not give is None.

    `with_` is the partner of a merge. `accuracy` is the share of people classified rightly, by
    the "diagnostic model" or from the attribute's "own items and ability", as `accuracy_basis`
    says. `added_value` is Haberman's ratio, and `reliability` its numerator. `correlation` is with
    the partner, net of error. `more_items` or `more_people` would change or settle the advice.
    """

    attribute: str
    advice: Advice
    with_: str | None
    reason: str
    accuracy: float | None = None
    accuracy_basis: str | None = None
    added_value: float | None = None
    items: int = 0
    reliability: float | None = None
    correlation: float | None = None
    more_items: int | None = None
    more_people: int | None = None

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """The advice that `to_dict` wrote.

        Parameters
        ----------
        data
            Its fields.

        Returns
        -------
        AttributeAdvice
            The same advice.
        """
        if data["advice"] not in get_args(Advice):
            raise ValueError(f"{data['advice']!r} is no advice")
        return cls(**{field.name: data[field.name.rstrip("_")] for field in fields(cls)})

    def to_dict(self) -> dict[str, Any]:
        """The advice as JSON-ready data, with `with_` as "with"."""
        return {name.rstrip("_"): value for name, value in vars(self).items()}
