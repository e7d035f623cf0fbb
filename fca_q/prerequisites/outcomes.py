"""What the test of a proposed hierarchy found."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from fca_q.prerequisites.pages import proposal_page
from fca_q.render.page import Page
from fca_q.results import Result

Verdict = Literal["rejected", "not rejected", "undecided", "untestable"]
Edges = tuple[tuple[str, str], ...]

LEVEL = 0.05


@dataclass(frozen=True)
class StateShare:
    """The share of people who hold just these attributes, fitted without the hierarchy.

    `error` and `z` are None where the answers do not identify the share. A state is `kept` if its
    share is clearly above zero, and `permitted` if the proposal allows it.
    """

    attributes: tuple[str, ...]
    share: float
    error: float | None
    z: float | None
    kept: bool
    permitted: bool


@dataclass(frozen=True)
class ZTest:
    """The states with z above `critical` are kept. A forbidden one rejects the proposal.

    `edges` are those that no kept state breaks, and each group in `inseparable` is always
    together in the kept states.
    """

    verdict: Verdict
    critical: float
    states: tuple[StateShare, ...]
    edges: Edges = ()
    inseparable: tuple[tuple[str, ...], ...] = ()


@dataclass(frozen=True, repr=False)
class HierarchyTest(Result):
    """The test of a proposed hierarchy. `verdict` follows `p_bootstrap`, at the 5% level.

    `p_chi_square` is unreliable, since the hierarchy puts shares on their boundary. The items
    cannot show people against the `untestable` edges. An untestable proposal has no statistics.
    """

    verdict: Verdict
    model: str
    edges: Edges
    untestable: Edges
    people: int
    items: int
    seed: int
    replications: int = 0
    likelihood_ratio: float | None = None
    df: int = 0
    p_bootstrap: float | None = None
    p_chi_square: float | None = None
    z_test: ZTest | None = None
    converged: bool = True
    notes: tuple[str, ...] = ()

    def _data(self) -> dict[str, Any]:
        """Every field; `p_chi_square` is named `p_chi_square_unreliable`."""
        renamed = {"p_chi_square": "p_chi_square_unreliable"}
        return {renamed.get(name, name): value for name, value in vars(self).items()}

    def _page(self) -> Page:
        return proposal_page(self)
