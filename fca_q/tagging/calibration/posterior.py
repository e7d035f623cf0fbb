"""The default calibration: the tags of `check`, each with a slip and a guess."""

from __future__ import annotations

import numpy as np

from fca_q import thresholds
from fca_q.models.forms import CONJUNCTIVE
from fca_q.sentences import quoted
from fca_q.tagging.calibration.criteria import with_parameters
from fca_q.tagging.calibration.problem import LEAST, Calibrated, NewItems
from fca_q.tagging.results import RawItem
from fca_q.tagging.tagger import IN_DOUBT, tag_items


def suggest(problem: NewItems) -> Calibrated:
    assert problem.bank is not None
    tagging, order = tag_items(problem.bank, thresholds.ERROR), problem.order
    reports = [tagging.tags[column].report for column in problem.columns]
    bit = {name: 1 << k for k, name in enumerate(order.attributes)}
    rows = [order.close(sum(bit[name] for name in report.attributes)) for report in reports]
    evidence = np.array([*map(_evidence, reports)])
    slip, guess = np.array([(report.slip, report.guess) for report in reports], float).T
    if (lacking := np.isnan(slip) & (np.array(rows) > 0)).any():
        places = np.searchsorted(problem.candidates, rows)
        marginal = with_parameters(problem, places, "probability", evidence)
        slip, guess = np.where(lacking, [marginal.slip, marginal.guess], [slip, guess])
    notes = [f"{IN_DOUBT} Slips and guesses assume DINA all the same."] * (not tagging.model_holds)
    return Calibrated(
        rows,
        slip.clip(LEAST, 1 - LEAST),
        guess.clip(LEAST, 1 - LEAST),
        "probability",
        evidence,
        [_remark(report, problem, row) for report, row in zip(reports, rows, strict=True)],
        tuple(notes),
    )


def _evidence(report: RawItem) -> float:
    """The row's probability, unless that is sure of a tag which was held back."""
    chance = report.probability or 0.0
    withheld = report.status != "accepted" and chance >= thresholds.SURE
    return thresholds.WITHHELD if withheld else chance


def _remark(report: RawItem, problem: NewItems, row: int) -> str:
    if not row:
        return report.reason
    remarks = [f"Undecided. {report.reason}"] * (report.status != "accepted")
    if report.form not in (None, CONJUNCTIVE):
        remarks.append(f"Its answers fit the {report.form} form best.")
    own = problem.order.named(problem.order.own(row))
    if inherited := [name for name in report.inherited if name in own]:
        remarks.append(f"It has {quoted(inherited)} only as a prerequisite that the bank suggests.")
    return " ".join(remarks)
