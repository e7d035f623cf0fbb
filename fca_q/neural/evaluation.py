"""Compare fitted models, neural or classical, on held-out answers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from math import isnan
from typing import TYPE_CHECKING, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import InputError
from fca_q.neural import metrics
from fca_q.sentences import quoted
from fca_q.tables import Log, QMatrix, Reading, Source, read_answers
from fca_q.tables.people import places_among
from fca_q.threads import threaded

if TYPE_CHECKING:
    import pandas as pd

BASELINE = "item means"
COLUMNS = ("accuracy", "f1", "rmse", "auc", "ids", "doc", "doc_train", "reo")
_UNDEFINED = {
    "f1": "no held-out answer is right, or predicted to be",
    "auc": "the held-out answers are all right or all wrong",
    "ids": "no two learners gave the same training answers. To measure it, copy some learners "
    "under new IDs before fitting",
    "doc": "no item has a right and a wrong held-out answer from learners who differ on its skills",
    "doc_train": "no item has a right and a wrong answer from learners who differ on its skills",
}


@runtime_checkable
class Diagnoser(Protocol):
    """What `evaluate` needs of a fitted model."""

    @property
    def q(self) -> QMatrix:
        """Its items and skills."""

    def diagnose(self, responses: Log, /) -> pd.DataFrame:
        """A row for each learner, in order, and a column for each skill, by name."""

    def predict_answers(self, known: Log, asked: Log, /) -> NDArray[np.floating]:
        """The chance that each answer of `asked` is right, from that learner's `known` answers."""


@threaded
def evaluate(
    fits: Mapping[str, Diagnoser] | Diagnoser,
    train: Source,
    test: Source,
    reading: Reading | None = None,
    *,
    threads: int | None = None,
) -> pd.DataFrame:
    """A row of measures for each fit, and one for predicting each item's training mean.

    Learners are diagnosed from `train` alone, and no fit is shown a score of `test`.
    `attrs["notes"]` says what was left out, and why any measure is NaN.

    Parameters
    ----------
    fits
        Neural or classical fits made on `train`, by name.
    train
        The 0/1 answers that learners are diagnosed from, a table or a log.
    test
        The held-out answers, likewise.
    reading
        How to read the tables, where they are ambiguous.
    threads
        How many threads to use; by default `OMP_NUM_THREADS`, or else every core allowed.

    Returns
    -------
    pd.DataFrame
        Fits by measures.
    """
    import pandas as pd

    named = _named(fits)
    q, known = read_answers(next(iter(named.values())).q, train, reading)
    _, asked = read_answers(q, test, reading)
    notes = list(dict.fromkeys((*known.notes, *asked.notes)))
    asked = _held_out(known, asked, notes)
    answered = np.bincount(known.item, minlength=len(known.items))
    means = np.bincount(known.item, known.score, len(answered)) / answered.clip(1)
    rows = {name: _measures(name, fit, known, asked) for name, fit in named.items()}
    rows[BASELINE] = _prediction(asked, means[asked.item])
    for column, reason in _UNDEFINED.items():
        if names := [name for name, row in rows.items() if isnan(row.get(column, 0))]:
            notes.append(f"{column} is NaN for {quoted(names)}: {reason}.")
    frame = pd.DataFrame(list(rows.values()), pd.Index(rows, name="model"), list(COLUMNS))
    frame.attrs["notes"] = notes
    return frame


def _named(fits: Mapping[str, Diagnoser] | Diagnoser) -> dict[str, Diagnoser]:
    if not isinstance(fits, Mapping):
        model = getattr(fits, "model", None)
        fits = {model if isinstance(model, str) else "fit": fits}
    named = {str(name): fit for name, fit in fits.items()}
    if not named or not all(isinstance(fit, Diagnoser) for fit in named.values()):
        raise InputError(
            "Give evaluate a fit, or a mapping from names to fits: what fca_q.fit or "
            "fca_q.neural.fit returns, or anything with q, diagnose and predict_answers."
        )
    if BASELINE in named:
        raise InputError(f"{BASELINE!r} is the name of the baseline. Give the fit another.")
    (first, one), *others = named.items()
    for name, fit in others:
        if odd := sorted(set(one.q.items) ^ set(fit.q.items)):
            raise InputError(
                f"Only one of {first!r} and {name!r} has {quoted(odd)}, so their measures would "
                "not be comparable. Fit them on the same items, or evaluate each alone."
            )
    return named


def _held_out(known: Log, asked: Log, notes: list[str]) -> Log:
    """The test answers that can be predicted, once none of them is found in training."""
    person, width = places_among(known, asked)[asked.person], len(known.items)
    cells = np.sort(known.person.astype(np.int64) * width + known.item)
    wanted = person * width + asked.item
    twice = np.flatnonzero(cells.searchsorted(wanted) < cells.searchsorted(wanted, "right"))
    if len(twice):
        at = int(asked.person[twice[0]])
        who = f"person {at + 1}" if asked.people is None else repr(asked.people[at])
        raise InputError(
            f"Answers are in both the training and the test data ({len(twice):,} of them), such "
            f"as that of {who} to {asked.items[asked.item[twice[0]]]!r}. Hold the test answers "
            "out of training, or the measures would flatter every model."
        )
    seen = np.bincount(known.item, minlength=width) > 0
    kept = seen[asked.item]
    if not kept.any():
        raise InputError("The test data have no answer to an item that was answered in training.")
    if not kept.all():
        items = [asked.items[at] for at in np.unique(asked.item[~kept])]
        notes.append(
            f"Nobody answered {quoted(items)} in training, so their test answers "
            f"({(~kept).sum():,}) were left out."
        )
    diagnosed = np.append(np.bincount(known.person, minlength=known.n_people) > 0, False)
    if new := np.count_nonzero(kept & ~diagnosed[person]):
        notes.append(
            f"Test answers from learners with no training answers ({new:,} of {kept.sum():,}) "
            "are predicted without a diagnosis, and do not count in DOC."
        )
    return asked.take(kept)


def _prediction(asked: Log, chances: NDArray[np.floating]) -> dict[str, float]:
    measures = (metrics.accuracy, metrics.f1, metrics.rmse, metrics.auc)
    return {measure.__name__: measure(asked.score, chances) for measure in measures}


def _measures(name: str, fit: Diagnoser, known: Log, asked: Log) -> dict[str, float]:
    (q, known), (_, asked) = read_answers(fit.q, known), read_answers(fit.q, asked)
    blind = replace(asked, score=np.zeros_like(asked.score))
    chances = np.asarray(fit.predict_answers(known, blind))
    if chances.shape != asked.score.shape or not ((chances >= 0) & (chances <= 1)).all():
        raise InputError(
            f"{name!r} does not give a probability for every test answer. Was it fitted on these "
            "training data?"
        )
    levels = fit.diagnose(known)[list(q.attributes)].to_numpy(float, copy=True)
    levels[np.bincount(known.person, minlength=known.n_people) == 0] = np.nan
    person = places_among(known, asked)[asked.person].astype(np.int32)
    held = replace(known, person=person, item=asked.item, score=asked.score).take(person >= 0)
    train, test = metrics.doc(levels, q, known), metrics.doc(levels, q, held)
    return _prediction(asked, chances) | {
        "ids": metrics.ids(levels, known),
        "doc": test,
        "doc_train": train,
        "reo": metrics.reo(train, test),
    }
