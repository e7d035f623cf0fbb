"""Load a saved fit."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

import numpy as np

from fca_q.models.advice import saved_advice
from fca_q.models.classes import Classes
from fca_q.models.em import FLOOR
from fca_q.models.estimates import Curve, Estimates, patterns_of
from fca_q.models.forms import MODELS, Item
from fca_q.models.groups import GroupMastery, with_saved_groups
from fca_q.models.packing import unpacked
from fca_q.models.populations.fitted import restored
from fca_q.models.populations.unlisted_fit import UnlistedEstimates, UnlistedFit
from fca_q.models.results import Fit
from fca_q.models.training import Record
from fca_q.results import opened
from fca_q.saving import recalls_inputs
from fca_q.structure import Hierarchy
from fca_q.tables import FilePath, QMatrix, Steps
from fca_q.tables.formats.files import read_text
from fca_q.threads import threaded


@threaded
@recalls_inputs
def load_fit(path: FilePath, *, threads: int | None = None) -> Fit:
    """Read what `Fit.save` wrote. It classifies new people and serves as `anchors`.

    Parameters
    ----------
    path
        The file.
    threads
        How many threads to use; by default `OMP_NUM_THREADS`, or else every core allowed.

    Returns
    -------
    Fit
        The fit, without anybody's answers.
    """
    with opened(path, read_text(path), Fit.FORMAT, Fit.VERSION, "Save the fit again.") as data:
        estimates = _estimates(data, os.fspath(path))
        record = Record(
            estimates,
            float(data["loglik"]),
            bool(data["converged"]),
            int(data["n_iter"]),
            int(data["n_people"]),
            int(data["n_parameters"]),
            bool(data["monotone"]),
            {name: float(data["accuracy"][name]) for name in data["attributes"]},
            unpacked(data.get("draws"), estimates),
            bool(data.get("repeated", True)),
            advice=saved_advice(data),
            groups=GroupMastery(estimates.groups, data["groups"]) if estimates.groups else None,
            sampling=dict(data["sampling"]) if data.get("sampling") else None,
        )
        return (Fit if estimates.listed else UnlistedFit)(
            record, tuple(map(str, data["left_out"])), (), tuple(map(str, data.get("unlinked", ())))
        )


def _estimates(data: dict[str, Any], source: str) -> Estimates:
    attributes, saved = tuple(data["attributes"]), {row["item"]: row for row in data["items"]}
    order = Hierarchy.from_edges(sorted(attributes), data["hierarchy"])
    bit = {name: 1 << k for k, name in enumerate(order.attributes)}

    def mask(names: list[str]) -> int:
        return sum(bit[name] for name in set(names))

    def values(rows: list[dict[str, Any]], key: str, wanted: np.ndarray, whose: str) -> np.ndarray:
        found = {mask(row["mastered"]): float(row[key]) for row in rows}
        if sorted(found) != wanted.tolist() or not all(0 <= p <= 1 for p in found.values()):
            raise ValueError(f"{whose} must have a {key} from 0 to 1 for each pattern")
        return np.array([found[pattern] for pattern in wanted.tolist()])

    rows = {name: mask(saved[name]["attributes"]) for name in sorted(saved) if saved[name]["model"]}
    items = [Item(0, row, MODELS[saved[name]["model"]]) for name, row in rows.items()]
    classes, curves = None if data["classes"] is None else Classes.of(items, order), {}
    for name, row in rows.items():
        entry = saved[name]
        patterns = patterns_of(
            entry["model"], row, classes.least if classes else np.array([0, row])
        )
        success = values(entry["probabilities"], "success", patterns, repr(name))
        success = success.clip(FLOOR, 1 - FLOOR)
        curves[name] = Curve(entry["model"], row, patterns, success, bool(entry["anchored"]))
    prior = (
        values(data["classes"], "share", classes.least, "the classes") if classes else np.ones(1)
    )
    if abs(prior.sum() - 1) > 1e-6 or not curves:
        raise ValueError("it needs items, and shares that add up to 1")
    entries = np.array([[a in row["attributes"] for a in attributes] for row in saved.values()])
    q = QMatrix(tuple(saved), attributes, entries.astype(np.uint8), source, bool(data["named"]))
    stated = data["steps"]
    tops = {str(item): len(names) for item, names in stated.items()}
    steps = Steps.from_saved(tops, data)
    if {item: list(names) for item, names in steps.among(saved).of.items()} != stated:
        raise ValueError("the steps must be those of its items, in order")
    if classes is None:
        return UnlistedEstimates.saved(replace(q, steps=steps), order, curves, data["population"])
    found = Estimates(replace(q, steps=steps), order, curves, classes, prior)
    return restored(with_saved_groups(found, data.get("groups")), data.get("population"))
