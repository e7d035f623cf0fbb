"""What the test of a proposed hierarchy found."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from typing import Any, Literal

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
class HierarchyTest:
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

    def to_dict(self) -> dict[str, Any]:
        """Every field in JSON's types; `p_chi_square` is named `p_chi_square_unreliable`."""
        renamed = {"p_chi_square": "p_chi_square_unreliable"}
        return json.loads(json.dumps({renamed.get(k, k): v for k, v in asdict(self).items()}))

    def __repr__(self) -> str:
        from fca_q.render.proposal_text import describe_test

        return describe_test(self)
