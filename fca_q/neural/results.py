"""A trained neural diagnosis."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from math import isnan
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fca_q.errors import InputError, LimitError
from fca_q.neural.sheets import Sheets
from fca_q.render.page import Page
from fca_q.results import Result
from fca_q.saving import SavedAsFile, knows_inputs
from fca_q.sentences import counted, quoted
from fca_q.tables import FilePath, Log, QMatrix, Reading, Source, read_answers
from fca_q.tables.people import places_among

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.neural.networks.framework import Floats, Network
    from fca_q.render.plots import Plot

MOST_CELLS = 20_000_000  # that `predict` fills


class Epoch(NamedTuple):
    """Cross-entropies per answer."""

    training_loss: float
    validation_loss: float


class Training(NamedTuple):
    """How training went. `baseline_loss` is that of item means on the validation answers."""

    n_learners: int
    n_answers: int
    n_validation: int
    history: tuple[Epoch, ...]
    converged: bool
    baseline_loss: float
    seed: int

    @property
    def loss(self) -> float:
        """The validation loss of the epoch that was kept."""
        return min(epoch.validation_loss for epoch in self.history)

    @property
    def best_epoch(self) -> int:
        """That epoch, from 1."""
        return 1 + [epoch.validation_loss for epoch in self.history].index(self.loss)


class Roster(NamedTuple):
    """The only learners, with the only answers, that a model with no encoder can diagnose."""

    people: Sequence[str] | None
    fingerprints: Sequence[str]


@dataclass(frozen=True, eq=False, repr=False)
class NeuralFit(Result, SavedAsFile):
    """What `fit` returns. `own_modules` names the roles in which the user's modules stand."""

    KIND = "neural"

    q: QMatrix
    model: str
    own_modules: tuple[str, ...]
    network: Network
    training: Training
    notes: tuple[str, ...]
    roster: Roster | None = None
    _log: Log | None = None

    @property
    def converged(self) -> bool:
        """Whether the validation loss settled before the limit of epochs."""
        return self.training.converged

    @property
    def n_iter(self) -> int:
        """The number of epochs run."""
        return len(self.training.history)

    @property
    def history(self) -> pd.DataFrame:
        """The training and validation loss of each epoch."""
        import pandas as pd

        epochs = pd.RangeIndex(1, self.n_iter + 1, name="epoch")
        return pd.DataFrame(list(self.training.history), index=epochs)

    def diagnose(
        self, responses: Source | Log | None = None, reading: Reading | None = None
    ) -> pd.DataFrame:
        """A row per learner of `responses` (by default, those fitted) and a column per skill.

        Values run from 0 to 1 and rank learners; they are not probabilities of mastery.
        `attrs["unanswered"]` lists the learners with no answers, whose rows say nothing of them.

        Parameters
        ----------
        responses
            New answers; by default those of the learners fitted.
        reading
            How to read the tables, where they are ambiguous.

        Returns
        -------
        pd.DataFrame
            People by attributes.
        """
        log = self._read(responses, reading)
        return _frame(self._skills(log), log, self.q.attributes)

    def predict(
        self, responses: Source | Log | None = None, reading: Reading | None = None
    ) -> pd.DataFrame:
        """Each learner's chance on each item of Q, from the diagnosis of all their `responses`.

        Parameters
        ----------
        responses
            New answers; by default those of the learners fitted.
        reading
            How to read the tables, where they are ambiguous.

        Returns
        -------
        pd.DataFrame
            People by items.
        """
        log, items = self._read(responses, reading), len(self.q.items)
        if log.n_people * items > MOST_CELLS:
            raise LimitError(
                f"{log.n_people:,} learners by {items:,} items is past the limit of {MOST_CELLS:,} "
                "chances. Predict for fewer learners at a time, or only the answers that you need "
                "with predict_answers(known, asked)."
            )
        learner, item = np.indices((log.n_people, items), np.int32).reshape(2, -1)
        chances = self.network.chances(self._skills(log), learner, item)
        return _frame(chances.reshape(-1, items), log, self.q.items)

    def predict_answers(
        self, known: Source | Log, asked: Source | Log, reading: Reading | None = None
    ) -> Floats:
        """The chance that each answer of `asked` is right, diagnosing from `known` alone.

        Learners are matched by ID. One who is not in `known` counts as having answered nothing.

        Parameters
        ----------
        known
            The answers that people are diagnosed from.
        asked
            The answers to predict, of the same people.
        reading
            How to read the tables, where they are ambiguous.

        Returns
        -------
        Floats
            A chance for each answer of `asked`.
        """
        known, asked = self._read(known, reading), self._read(asked, reading)
        learner = places_among(known, asked)[asked.person]
        skills = self._skills(known)
        if (learner < 0).any():
            if self.roster is not None:
                raise self._no_encoder(f"{asked.source} has learners who are not in {known.source}")
            nobody = replace(known.take(np.empty(0, int)), people=None, n_people=1)
            skills = np.vstack([skills, self._skills(nobody)])
        return self.network.chances(skills, learner, asked.item)

    @knows_inputs
    def plot_profile(
        self,
        learner: Hashable,
        responses: Source | Log | None = None,
        reading: Reading | None = None,
    ) -> Plot:
        """One learner's skills, beside the others'.

        Parameters
        ----------
        learner
            The learner's ID.
        responses
            New answers; by default those of the learners fitted.
        reading
            How to read the tables, where they are ambiguous.

        Returns
        -------
        Plot
            A figure, which `write(path)` saves.
        """
        from fca_q.render.neural_plots import profile_plot

        return profile_plot(self.diagnose(responses, reading), learner)

    @knows_inputs
    def plot_map(
        self, responses: Source | Log | None = None, reading: Reading | None = None
    ) -> Plot:
        """The learners who answered, in two dimensions, coloured by their share right.

        Parameters
        ----------
        responses
            New answers; by default those of the learners fitted.
        reading
            How to read the tables, where they are ambiguous.

        Returns
        -------
        Plot
            A figure, which `write(path)` saves.
        """
        from fca_q.render.neural_plots import map_plot

        log = self._read(responses, reading)
        answers = np.bincount(log.person, minlength=log.n_people)
        right, seen = np.bincount(log.person, log.score, log.n_people), answers > 0
        return map_plot(self.diagnose(log)[seen], right[seen] / answers[seen])

    def _data(self) -> dict[str, Any]:
        """What `--json` prints. The weights are not in it: `save` keeps those."""
        return {
            "model": self.model,
            "own_modules": list(self.own_modules),
            "items": list(self.q.items),
            "skills": list(self.q.attributes),
            "n_parameters": sum(part.numel() for part in self.network.parameters()),
            **self.training._asdict(),
            "history": [epoch._asdict() for epoch in self.training.history],
            "best_epoch": self.training.best_epoch,
            "validation_loss": self.training.loss,
            "notes": list(self.notes),
        }

    def _file(self, path: FilePath) -> bytes:
        from fca_q.neural.storage import model_bytes

        return model_bytes(self)

    def _page(self) -> Page:
        return fit_page(self)

    def _read(self, responses: Source | Log | None, reading: Reading | None) -> Log:
        if responses is not None:
            return read_answers(self.q, responses, reading)[1]
        if self._log is None:
            raise InputError("A saved model holds no responses. Pass the learners' responses.")
        return self._log

    def _skills(self, log: Log) -> Floats:
        sheets = Sheets.of(log)
        if self.roster is None:
            return self.network.diagnose(sheets)
        people, prints = self.roster
        nothing = log.take(np.empty(0, int))
        trained = replace(nothing, people=people, n_people=len(prints), source="the training data")
        places = places_among(trained, log)
        pairs = zip(places.tolist(), sheets.fingerprints(), strict=True)
        if changed := sum(at < 0 or prints[at] != found for at, found in pairs):
            raise self._no_encoder(f"{log.source} has {changed:,} new or changed learners")
        return self.network.diagnose(Sheets.of(trained))[places]

    def _no_encoder(self, fault: str) -> InputError:
        return InputError(
            f"{fault}. This model has no encoder, and knows only the learners and answers that it "
            "was trained on. Train it again with them, or use id-cdm."
        )


def _frame(values: Floats, log: Log, columns: Sequence[str]) -> pd.DataFrame:
    import pandas as pd

    index = pd.RangeIndex(log.n_people) if log.people is None else pd.Index(log.people, name="id")
    frame = pd.DataFrame(values, index=index, columns=list(columns), copy=False)
    blank, notes = np.flatnonzero(np.bincount(log.person, minlength=log.n_people) == 0), log.notes
    if len(blank):
        names = [f"row {at + 1}" if log.people is None else log.people[int(at)] for at in blank]
        notes += (f"Learners with no answers, whose rows say nothing of them: {quoted(names)}.",)
    frame.attrs.update(notes=list(notes), unanswered=index[blank].tolist())
    return frame


def fit_page(fit: NeuralFit, scores: pd.DataFrame | None = None) -> Page:
    """With `scores`, a table from `evaluate`, also how it does on held-out answers."""
    training = fit.training
    own = "".join(f", your own {role} module" for role in fit.own_modules)
    lines = [
        f"Neural diagnosis ({fit.model}{own}): {counted(len(fit.q.attributes), 'skill')}, "
        f"{counted(len(fit.q.items), 'item')}, {counted(training.n_answers, 'answer')} by "
        f"{counted(training.n_learners, 'learner')}.",
        f"{'Settled' if fit.converged else 'NOT settled'} after {counted(fit.n_iter, 'epoch')}; "
        f"kept epoch {training.best_epoch}.",
        f"Log loss on {counted(training.n_validation, 'validation answer')}: {training.loss:.4f}, "
        f"against {training.baseline_loss:.4f} for item means.",
    ]
    if scores is None:
        return Page.of(lines, {}, fit.notes)
    rows = [
        [str(name), *("-" if isnan(value) else f"{value:.3f}" for value in values)]
        for name, *values in scores.itertuples()
    ]
    notes = list(dict.fromkeys([*fit.notes, *scores.attrs.get("notes", ())]))
    return Page.of(lines, {"On the held-out answers": (["model", *scores.columns], rows)}, notes)
