"""Replicate weights of a complex sample, from jackknife zones or as given."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fca_q.arguments import require_number
from fca_q.errors import InputError
from fca_q.latent.answers import Answers, Floats, Replicates
from fca_q.sentences import quoted
from fca_q.tables.samples import Design, PerPerson, Sample


def replicated_design(
    design: Design, jackknife: Sequence[PerPerson] | str | None, replicates: Any
) -> Design:
    """The design, asking also for the columns that make the replicates."""
    if jackknife is None:
        return replace(design, numbers={"replicates": replicates})
    if replicates is not None:
        raise InputError("Give jackknife zones or replicate weights, not both.")
    pair = jackknife.split(",") if isinstance(jackknife, str) else jackknife
    if not isinstance(pair, list | tuple) or len(pair) != 2:
        raise InputError(
            'jackknife takes two columns, the zone and the half: jackknife=("jk_zone", "jk_rep"), '
            "or --jackknife jk_zone,jk_rep."
        )
    return replace(design, labels={"jackknife": pair[0]}, numbers={"jackknife": pair[1]})


def _of_zones(sample: Sample) -> tuple[list[str], list[Floats]]:
    """A replicate for each zone, in which half 1 counts double and half 0 not at all."""
    zones, half = sample.labels["jackknife"], sample.numbers["jackknife"]
    if half.ndim > 1:
        raise InputError("The second column of jackknife, the half, must be a single column.")
    if (wrong := np.flatnonzero(~np.isin(half, (0, 1)))).size:
        raise InputError(
            f"jackknife, row {wrong[0] + 1}: the half is {half[wrong[0]]:g}. Give the zone first, "
            "and then a column of 0 and 1."
        )
    weights = 1.0 if sample.weights is None else sample.weights
    rows = [np.where(zones.codes == z, 2 * half, 1) * weights for z in range(len(zones.levels))]
    return list(zones.levels), rows


def with_replicates(answers: Answers, sample: Sample, factor: float | None) -> Answers:
    """The answers with the sample's replicates, if any, each rescaled to the people."""
    if "jackknife" in sample.labels:
        (names, rows), factor = _of_zones(sample), 1.0 if factor is None else factor
    elif "replicates" in sample.numbers:
        if factor is None:
            raise InputError(
                "Replicate weights need replicate_factor (--replicate-factor), which multiplies "
                "the sum of squared differences. For R replicates it is 1 for JK2, (R - 1) / R for "
                "JK1, 1 / R for BRR, and 4 / R for Fay's method at 0.5."
            )
        rows = list(np.atleast_2d(sample.numbers["replicates"].T))
        names = [str(at + 1) for at in range(len(rows))]
    elif factor is not None:
        raise InputError("replicate_factor needs jackknife or replicates.")
    else:
        return answers
    factor = require_number("replicate_factor", factor, 0, ends="(]")
    if len(rows) < 2:
        raise InputError("There is only one replicate. Give two zones or weights, or more.")
    counts = 1 if sample.counts is None else sample.counts
    weights = np.array([answers.totals(row * counts) for row in rows])
    if empty := [
        n for n, own in zip(names, weights, strict=True) if not answers.by_group(own).all()
    ]:
        raise InputError(
            f"These replicates give no weight to anyone in a group, or to anyone at all: "
            f"{quoted(empty)}. Join small groups, or merge zones."
        )
    weights *= answers.people / weights.sum(axis=1, keepdims=True)
    return replace(answers, replicates=Replicates(weights, factor))


def sampling_of(answers: Answers) -> dict[str, Any] | None:
    """What `Fit.sampling` holds."""
    if answers.squares is None and answers.replicates is None:
        return None
    return {
        "weighted": answers.squares is not None,
        "effective_people": answers.effective.people,
        "replicates": len(answers.replicates.weights) if answers.replicates else 0,
        "replicate_factor": answers.replicates and answers.replicates.factor,
    }
