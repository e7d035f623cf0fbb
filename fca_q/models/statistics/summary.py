"""The absolute fit of a model, as one result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import InputError, LimitError
from fca_q.latent.answers import Floats
from fca_q.latent.criteria import holm
from fca_q.models.em import Solution
from fca_q.models.sequential import Chains
from fca_q.models.statistics.moments import M2, margin_tests
from fca_q.models.statistics.pairs import Pairs
from fca_q.sentences import listed

if TYPE_CHECKING:
    import pandas as pd

LEVEL = 0.05
_NAMED_ITEMS = 40  # in the text
_LISTED_PAIRS = 5000  # in `to_dict`


@dataclass(frozen=True, eq=False, repr=False)
class FitStatistics:
    """How well a model fits. What is None, NaN or empty has its reason in `declined`.

    The keys of `declined` are among "m2", "item_tests", "srmsr" and "pairs".
    """

    m2: M2 | None
    srmsr: float | None
    declined: dict[str, str]
    _items: dict[str, NDArray]
    _pairs: dict[str, NDArray]

    @cached_property
    def items(self) -> pd.DataFrame:
        """A row per item: its RMSEA, and the test of its margins with Holm's adjusted p."""
        import pandas as pd

        return pd.DataFrame(self._items).set_index("item")

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """A row per pair of items, the largest residual correlation first."""
        import pandas as pd

        return pd.DataFrame(self._pairs)

    @property
    def misfitting(self) -> list[str]:
        """The items whose adjusted p is below 0.05, the worst first."""
        order = np.argsort(self._items["p"], kind="stable")
        return list(self._items["item"][order][self._items["p_adjusted"][order] < LEVEL])

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON, with the 5,000 worst of the `n_pairs` pairs."""
        return {
            "m2": asdict(self.m2) if self.m2 else None,
            "srmsr": self.srmsr,
            "items": _records(self._items),
            "misfitting": self.misfitting,
            "n_pairs": len(self._pairs["first"]),
            "pairs": _records(self._pairs, _LISTED_PAIRS),
            "declined": dict(self.declined),
        }

    def __repr__(self) -> str:
        lines = []
        if m2 := self.m2:
            lines += [
                f"M2 {m2.statistic:.1f} on {m2.df} df, p = {m2.p:.3g}",
                f"RMSEA {m2.rmsea:.4f} (90% interval {m2.rmsea_low:.4f} to {m2.rmsea_high:.4f})",
            ]
        if self.srmsr is not None:
            lines.append(f"SRMSR {self.srmsr:.4f}")
        if not np.isnan(largest := np.fmax.reduce(self._items["rmsea"])):
            lines.append(f"Largest item RMSEA {largest:.4f}")
        for name, table in (("Items", self._items), ("Pairs", self._pairs)):
            if tested := np.count_nonzero(~np.isnan(table["p_adjusted"])):
                misfits = np.count_nonzero(table["p_adjusted"] < LEVEL)
                lines.append(f"{name} that misfit (adjusted p < {LEVEL}): {misfits} of {tested}")
                if misfits and name == "Items":
                    lines.append(f"The worst first: {listed(self.misfitting, _NAMED_ITEMS)}")
        for reason in dict.fromkeys(self.declined.values()):
            names = ", ".join(name for name, why in self.declined.items() if why == reason)
            lines.append(f"Not computed ({names}): {reason}")
        return "\n".join(lines)


def fit_statistics(
    solution: Solution, item_names: Sequence[str], chains: Chains = ()
) -> FitStatistics:
    """M2, SRMSR, item fit and pair fit. `item_names` names the model's items, in its order.

    Parameters
    ----------
    solution
        A fit's `training.solution`.
    item_names
        The names of the model's items, in its order.
    chains
        The places of each item's steps.

    Returns
    -------
    FitStatistics
        `m2`, `srmsr`, the tables `items` and `pairs`, and what was `declined`.
    """
    if len(item_names) != len(solution.model.items):
        raise InputError(f"Give a name for each of the {len(solution.model.items)} items.")
    names = np.array(item_names, object)
    m2, srmsr, declined = None, None, {}
    tests = np.full((len(names), 3), np.nan)
    by_pair: dict[str, NDArray] = dict.fromkeys(("first", "second", *Pairs.COLUMNS), np.empty(0))
    try:
        pairs = Pairs.of(solution, chains)
        pairs.require_random_gaps(item_names)
    except LimitError as error:
        declined = dict.fromkeys(("m2", "item_tests", "srmsr", "pairs"), str(error))
    else:
        by_pair = {"first": names[pairs.first], "second": names[pairs.second]}
        by_pair |= pairs.residuals(solution)
        order = np.argsort(-np.abs(by_pair["residual"]), kind="stable")
        by_pair = {name: column[order] for name, column in by_pair.items()}
        if np.isnan(by_pair["residual"]).all():
            declined["srmsr"] = "No pair of items has answers that vary on both."
        else:
            srmsr = float(np.sqrt(np.nanmean(np.square(by_pair["residual"]))))
        try:
            m2, tests = margin_tests(solution, pairs)
        except LimitError as error:
            declined |= dict.fromkeys(("m2", "item_tests"), str(error))
    by_item = {"item": names, "rmsea": _item_rmsea(solution)}
    by_item |= dict(zip(("statistic", "df", "p"), tests.T, strict=True))
    return FitStatistics(m2, srmsr, declined, by_item | {"p_adjusted": holm(tests[:, 2])}, by_pair)


def no_statistics(item_names: Sequence[str], reason: str) -> FitStatistics:
    """Those of a fit that can have none."""
    blank = np.full(len(item_names), np.nan)
    by_item = dict.fromkeys(("rmsea", "statistic", "df", "p", "p_adjusted"), blank)
    return FitStatistics(
        None,
        None,
        dict.fromkeys(("m2", "item_tests", "srmsr", "pairs"), reason),
        {"item": np.array(item_names, object), **by_item},
        dict.fromkeys(("first", "second", *Pairs.COLUMNS), np.empty(0)),
    )


def _item_rmsea(solution: Solution) -> Floats:
    """The gap between the classes' rates and chances, over both scores as in R's CDM."""
    counts = solution.model.mixture.expect(*solution.parameters)[1][:, : len(solution.prior)]
    right, seen = counts[1::2], counts[0::2] + counts[1::2]
    squares = np.square(right - seen * solution.table) / seen.clip(1e-100)
    people = seen.sum(axis=1)
    return np.sqrt(2 * squares.sum(axis=1) / np.where(people > 0, people, np.nan))


def _records(table: dict[str, NDArray], most: int | None = None) -> list[dict[str, Any]]:
    rows = zip(*(column[:most].tolist() for column in table.values()), strict=True)
    return [
        {
            name: None if isinstance(value, float) and np.isnan(value) else value
            for name, value in zip(table, row, strict=True)
        }
        for row in rows
    ]
