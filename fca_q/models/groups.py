"""Mastery in each group of people, and tests of the differences."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from itertools import combinations
from math import isnan
from typing import TYPE_CHECKING, Any

import numpy as np

from fca_q.errors import InputError, LimitError
from fca_q.latent.answers import Answers, Floats
from fca_q.latent.criteria import holm
from fca_q.models.em import Solution
from fca_q.models.estimates import Estimates, Groups
from fca_q.models.information import information
from fca_q.render.page import Page, Table
from fca_q.results import Result, plain

if TYPE_CHECKING:
    import pandas as pd

Rows = list[dict[str, Any]]
_MOST_PAIRED = 4  # groups whose every pair is printed


def groups_of(estimates: Estimates, purpose: str) -> Groups:
    if estimates.groups is None:
        raise InputError(f"{purpose} needs groups. Fit with groups=COLUMN (--groups COLUMN).")
    return estimates.groups


def wald_test(gaps: Floats, covariance: Floats, answers: Answers) -> tuple[float, float]:
    """The statistic and p of the hypothesis that all `gaps` are zero; NaN if it cannot be tested.

    A covariance from replicates is itself uncertain, so the statistic is then Hotelling's.
    """
    from scipy.special import chdtrc, fdtrc

    df = len(gaps)
    if not np.isfinite(covariance).all() or np.linalg.matrix_rank(covariance) < df:
        return np.nan, np.nan
    statistic = float(gaps @ np.linalg.solve(covariance, gaps))
    if answers.replicates is None:
        return statistic, float(chdtrc(df, statistic))
    count = len(answers.replicates.weights)
    rest = count - df + 1
    return statistic, float(fdtrc(df, rest, statistic * rest / (count * df)))


def _adjusted(rows: Rows) -> Rows:
    adjusted = holm(np.array([row["p"] for row in rows])).tolist()
    return [row | {"p_adjusted": p} for row, p in zip(rows, adjusted, strict=True)]


def _covariances(solution: Solution, holds: Floats) -> list[Floats]:
    """For each column of `holds`, that of the groups' rates."""
    from fca_q.models.statistics.precision import require_feasible

    require_feasible(solution)
    found, each = information(solution), np.eye(solution.model.answers.n_groups)
    return [found.covariance(prior=each[:, :, None] * column) for column in holds.T]


def compare_groups(estimates: Estimates, solution: Solution) -> GroupMastery:
    """What `Fit.groups` holds."""
    groups, answers = groups_of(estimates, "Mastery by group"), solution.model.answers
    holds, size, notes = estimates.classes.mastery[:, estimates.bits], len(groups.names), []
    unknown = np.full((size, size), np.nan)
    try:
        covariances = _covariances(solution, holds)
    except LimitError as error:
        covariances, notes = [unknown] * holds.shape[1], [str(error)]
    mastery, differences, tests = [], [], []
    for name, column, found in zip(estimates.q.attributes, holds.T, covariances, strict=True):
        rates, covariance = groups.priors @ column, np.where(np.isfinite(found), found, np.nan)
        if not notes and name in estimates.unidentified:
            covariance = unknown
        for group, rate, variance in zip(groups.names, rates, covariance.diagonal(), strict=True):
            mastery.append({"attribute": name, "group": group, "rate": rate, "se": variance**0.5})
        for one, other in combinations(range(size), 2):
            variance = covariance[one, one] + covariance[other, other] - 2 * covariance[one, other]
            gap = rates[other] - rates[one]
            differences.append(
                {"attribute": name, "group": groups.names[other], "against": groups.names[one]}
                | {"difference": gap, "se": np.sqrt(np.maximum(variance, 0))}
                | {"p": wald_test(np.array([gap]), np.array([[variance]]), answers)[1]}
            )
        contrasts = np.diff(np.eye(size), axis=0)
        wald, p = wald_test(contrasts @ rates, contrasts @ covariance @ contrasts.T, answers)
        tests.append({"attribute": name, "wald": wald, "df": size - 1, "p": p})
    if not notes and any(isnan(row["se"]) for row in mastery):
        notes.append("A rate that the answers do not identify has no standard error or test.")
    tables = {"mastery": mastery, "differences": _adjusted(differences), "tests": _adjusted(tests)}
    return GroupMastery(groups, plain(tables) | {"notes": notes})


class GroupMastery(Result):
    """`Fit.groups`. `names` has the groups in order, and `people` how many answered in each."""

    def __init__(self, groups: Groups, data: dict[str, Any]) -> None:
        self._groups, self._tables = groups, {name: list(data[name]) for name in _INDEX}
        self.names, self.notes = groups.names, list(map(str, data["notes"]))
        self.people = dict(zip(groups.names, groups.people.tolist(), strict=True))

    def _frame(self, name: str) -> pd.DataFrame:
        import pandas as pd

        frame = pd.DataFrame(self._tables[name]).set_index(_INDEX[name])
        return frame.astype({column: float for column in frame if column != "df"})

    @cached_property
    def mastery(self) -> pd.DataFrame:
        """By attribute and group: the rate and its standard error."""
        return self._frame("mastery")

    @cached_property
    def differences(self) -> pd.DataFrame:
        """By attribute and pair: the rate of `group` minus that of `against`, and its test."""
        return self._frame("differences")

    @cached_property
    def tests(self) -> pd.DataFrame:
        """By attribute: the Wald test that all groups have the same rate, with Holm's p."""
        return self._frame("tests")

    def _data(self) -> dict[str, Any]:
        return {**vars(self._groups), **self._tables, "notes": self.notes}

    def _shown(self) -> dict[str, Table]:
        def error(row: dict[str, Any]) -> str:
            return "" if row["se"] is None else f" ({100 * row['se']:.1f})"

        def p(row: dict[str, Any]) -> str:
            return "-" if row["p_adjusted"] is None else f"{row['p_adjusted']:.2g}"

        mastery, tests = self._tables["mastery"], self._tables["tests"]
        rates = [
            [
                row["attribute"],
                row["group"],
                f"{self.people[row['group']]:,}",
                f"{row['rate']:.1%}{error(row)}",
            ]
            for row in mastery
        ]
        gaps = [
            [
                row["attribute"],
                f"{row['group']} minus {row['against']}",
                f"{100 * row['difference']:+.1f}{error(row)}",
                p(row),
            ]
            for row in self._tables["differences"]
            if len(self.names) <= _MOST_PAIRED
        ]
        equal = [[row["attribute"], p(row)] for row in tests if len(self.names) > 2]
        return {
            "Mastery by group": (["attribute", "group", "people", "mastered by (SE)"], rates),
            "Tests that all groups are equal": (["attribute", "Holm p"], equal),
            "Differences in mastery": (["attribute", "groups", "points (SE)", "Holm p"], gaps),
        }

    def _page(self) -> Page:
        return Page.of([], self._shown(), self.notes)


_INDEX = {
    "mastery": ["attribute", "group"],
    "differences": ["attribute", "group", "against"],
    "tests": ["attribute"],
}


def with_saved_groups(estimates: Estimates, data: dict[str, Any] | None) -> Estimates:
    """The estimates with the groups of `GroupMastery.to_dict()`, if any."""
    if data is None:
        return estimates
    names = tuple(map(str, data["names"]))
    shares, priors = np.array(data["shares"], float), np.array(data["priors"], float)
    shaped = priors.shape == (len(names), len(estimates.prior)) and (priors >= 0).all()
    if not (shaped and np.allclose(shares @ priors, estimates.prior)):
        raise ValueError("the groups' shares of the classes must average to everybody's")
    return replace(estimates, groups=Groups(names, np.array(data["people"], int), shares, priors))
