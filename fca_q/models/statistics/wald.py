"""Wald tests of reduced models against each saturated item (de la Torre and Lee 2013)."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from fca_q.errors import InputError, LimitError
from fca_q.latent.answers import Floats
from fca_q.models.estimates import Curve, Estimates
from fca_q.models.statistics.coefficients import ADDITIVE_ON, effects, linked
from fca_q.models.statistics.delta import Delta
from fca_q.models.statistics.precision import at_edge
from fca_q.models.statistics.summary import LEVEL

if TYPE_CHECKING:
    import pandas as pd

_UNTESTED = (
    "There is no test where the item's chances are not identified, or where one is at 0 or 1 and "
    "the model's link is infinite there."
)


def wald_tests(estimates: Estimates, delta: Delta) -> pd.DataFrame:
    """The table of `Fit.wald_tests`."""
    import pandas as pd
    from scipy.special import chdtrc

    several = {n: c for n, c in estimates.listed_curves.items() if c.row.bit_count() > 1}
    tested = {n: c for n, c in several.items() if c.model == "gdina" and not c.anchored}
    if several and not tested:
        raise InputError('Wald tests start from saturated items. Fit with model="gdina".')
    if tested and delta.refusal:
        raise LimitError(delta.refusal)
    rows = []
    for item, curve in tested.items():
        tests = [
            (model, _statistic(gaps, delta.covariance(item, slopes)), len(gaps))
            for model, gaps, slopes in _restrictions(curve)
            if len(gaps)  # under a hierarchy, a reduced model may restrict nothing
        ]
        p = np.array([chdtrc(df, statistic) for _, statistic, df in tests])
        best = np.nanargmax(p) if (p > LEVEL).any() else -1
        rows += [(item, *test, p[at], at == best) for at, test in enumerate(tests)]
    kinds = {"statistic": float, "df": int, "p": float, "selected": bool}
    frame = pd.DataFrame(rows, columns=["item", "model", *kinds]).astype(kinds)
    frame.attrs["reason"] = _UNTESTED if frame["p"].isna().any() else None
    frame.attrs["selected"] = dict.fromkeys(tested, "gdina") | {r[0]: r[1] for r in rows if r[-1]}
    return frame.set_index(["item", "model"])


def _restrictions(curve: Curve) -> Iterator[tuple[str, Floats, Floats]]:
    """Each reduced model, the contrasts that it sets to zero, and their derivatives."""
    success = curve.success
    steps = np.diff(np.eye(len(success)), axis=0)
    yield "dina", steps[:-1] @ success, steps[:-1]
    yield "dino", steps[1:] @ success, steps[1:]
    contrasts, interactions = effects(curve.patterns)
    edge = at_edge(success)
    infinite = {"identity": False, "logit": edge.any(), "log": (edge & (success < 0.5)).any()}
    for link, model in ADDITIVE_ON.items():
        values, slopes = linked(link, success)
        gaps = contrasts[interactions] @ values
        yield model, gaps * (np.nan if infinite[link] else 1), contrasts[interactions] * slopes


def _statistic(gaps: Floats, covariance: Floats) -> float:
    if not np.isfinite(covariance).all():
        return np.nan
    return float(gaps @ np.linalg.pinv(covariance, hermitian=True) @ gaps)
