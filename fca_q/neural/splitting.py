"""Which answers train, and which say when to stop."""

from __future__ import annotations

from dataclasses import replace
from numbers import Real
from typing import NamedTuple

import numpy as np

from fca_q.errors import InputError
from fca_q.tables import Log, QMatrix, Reading, Source, read_answers
from fca_q.tables.people import places_among

MOST_HELD = 200_000  # answers; more would not make the validation loss usefully surer
_ASKED_OF_NEW = 0.2


class Split(NamedTuple):
    """`asked` is predicted from `known`. They number their learners alike, `train`'s first."""

    train: Log
    known: Log
    asked: Log


def split(
    q: QMatrix,
    log: Log,
    validation: float | Source | Log,
    reading: Reading | None,
    rng: np.random.Generator,
) -> Split:
    """Hold out a share of the answers, or pair them with a table of validation answers."""
    if validation is None or isinstance(validation, Real | float):
        if validation is None or not 0 < float(validation) < 1:
            raise InputError(f"validation must be a table or a share in (0, 1), not {validation}.")
        held = _some(len(log), min(float(validation), MOST_HELD / len(log)), rng)
        train = log.take(~held)
        return Split(train, train, log.take(held))

    asked = read_answers(q, validation, reading)[1]
    if not len(asked):
        raise InputError(f"{asked.source} has no answers to validate with.")
    places = places_among(log, asked)
    n_new = int((places < 0).sum())
    places[places < 0] = log.n_people + np.arange(n_new)
    person = places[asked.person].astype(np.int32)
    asked = replace(asked, people=None, n_people=log.n_people + n_new, person=person)
    pairs = [part.person.astype(np.int64) * len(q.items) + part.item for part in (asked, log)]
    if shared := int(np.isin(pairs[0], pairs[1]).sum()):
        raise InputError(
            f"{shared:,} answers of {asked.source} are by the same learner to the same item as in "
            f"{log.source}. Validate on answers that are not trained on, or leave validation out."
        )
    shown = asked.person >= log.n_people  # new learners must be diagnosed from something
    if shown.any():
        shown[shown] = ~_some(int(shown.sum()), _ASKED_OF_NEW, rng)
    known = replace(
        asked,
        person=np.r_[log.person, asked.person[shown]],
        item=np.r_[log.item, asked.item[shown]],
        score=np.r_[log.score, asked.score[shown]],
    )
    return Split(log, known, asked.take(~shown))


def _some(size: int, share: float, rng: np.random.Generator) -> np.ndarray:
    """A mask of that share of `size` places: at least one, and not all of several."""
    mask = np.zeros(size, bool)
    mask[rng.choice(size, max(1, min(round(size * share), size - 1)), replace=False)] = True
    return mask
