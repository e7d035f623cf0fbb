"""Train a neural diagnosis."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fca_q.arguments import Seed, require_number, require_whole, seed_number
from fca_q.errors import InputError
from fca_q.extras import require_extra
from fca_q.neural.results import NeuralFit, Roster, Training
from fca_q.neural.sheets import Sheets, summarise_items
from fca_q.neural.splitting import split
from fca_q.progress import progress_bar, report
from fca_q.saving import knows_inputs
from fca_q.sentences import quoted
from fca_q.tables import Log, QMatrix, Reading, Source, read_answers
from fca_q.threads import threaded

if TYPE_CHECKING:
    from fca_q.neural.networks.framework import Builder

_FEW_HELD = 200
_LUCK = 0.002  # a gain in log loss that keeping the best epoch can give on pure noise


@threaded
@progress_bar()
@knows_inputs
def fit(
    q: Source,
    responses: Source | Log,
    model: str = "id-cdm",
    *,
    validation: float | Source | Log = 0.1,
    epochs: int = 100,
    patience: int = 4,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    seed: Seed = 0,
    device: str = "cpu",
    diagnostic: Builder | None = None,
    predictive: Builder | None = None,
    reading: Reading | None = None,
    threads: int | None = None,
) -> NeuralFit:
    """Train on 0/1 `responses`, a wide table or a log. Raw items are left out, and named.

    Parameters
    ----------
    q
        The Q-matrix, a table with a row per item and a column per attribute.
    responses
        0/1 answers, a wide table or a log.
    model
        id-cdm; the ablations no-monotonicity and no-encoder; or the baseline neuralcdm.
    validation
        A share of the answers to hold out (200,000 at most), or a table of other answers.
    epochs
        The most passes over the learners. The best is kept.
    patience
        Stop after this many epochs in which the validation loss falls by under 0.0001.
    batch_size
        Learners in a step: by default enough for 4,000 to 32,000 answers, or a quarter of that with
        no encoder.
    learning_rate
        Adam's: by default 0.02, or 0.002 with no encoder. It is halved after each epoch without
        progress.
    seed
        On one machine's CPU, the same seed gives the same bits.
        A whole number, a NumPy Generator, or None to draw afresh.
    device
        Where PyTorch trains. Diagnosis and prediction use the CPU, the only device tested.
    diagnostic
        Makes your own module from answers to skills, given a `Design`.
    predictive
        Makes your own module from skills to logits, given a `Design`.
    reading
        How to read the tables, where they are ambiguous.
    threads
        How many threads to use; by default `OMP_NUM_THREADS`, or else every core allowed.

    Returns
    -------
    NeuralFit
        The trained model, which diagnoses these learners and new ones.
    """
    require_extra("neural")
    import torch

    from fca_q.neural.networks.catalogue import build, model_name
    from fca_q.neural.networks.framework import Design, isolated, usable_device
    from fca_q.neural.networks.training import train

    model, place = model_name(model), usable_device(device)
    require_whole("epochs", epochs, 1)
    require_whole("patience", patience, 1)
    seed = seed_number(seed)
    if batch_size is not None:
        require_whole("batch_size", batch_size, 1)
    if learning_rate is not None:
        require_number("learning_rate", learning_rate, 0, ends="()")

    report("Reading the answers")
    q, log = read_answers(q, responses, reading)
    if len(log) < 2:
        raise InputError(f"{log.source} has too few answers to train on and validate with.")
    rng = np.random.default_rng(seed)
    data = split(q, log, validation, reading, rng)
    with isolated(int(rng.integers(2**63)), place):
        columns = torch.tensor(summarise_items(data.train)).float()
        design = Design(torch.tensor(q.entries).float(), columns, log.n_people)
        network = build(model, design, diagnostic, predictive)
        if not network.inductive and (new := data.known.n_people - log.n_people):
            raise InputError(
                f"{data.asked.source} has {new:,} learners who are not in {log.source}, and this "
                "model has no encoder to diagnose them. Validate on the same learners."
            )
        history, converged = train(
            network,
            data,
            epochs=epochs,
            patience=patience,
            batch_size=batch_size,
            learning_rate=learning_rate,
            device=place,
            rng=rng,
        )
    guess = columns[:, 0].double().numpy()[data.asked.item]
    baseline = float(-np.log(np.where(data.asked.score, guess, 1 - guess)).mean())
    training = Training(
        log.n_people, len(log), len(data.asked), tuple(history), converged, baseline, seed
    )
    modules = {"diagnostic": diagnostic, "predictive": predictive}
    own = tuple(role for role, builder in modules.items() if builder is not None)
    roster = None if network.inductive else Roster(log.people, Sheets.of(log).fingerprints())
    notes = (*log.notes, *_bank_notes(q, data.train), *_training_notes(training))
    return NeuralFit(q, model, own, network, training, notes, roster, log)


def _bank_notes(q: QMatrix, log: Log) -> list[str]:
    """What the answers cannot have taught."""
    answered = np.bincount(log.item, minlength=len(q.items)) > 0
    alike: dict[bytes, list[str]] = {}
    for skill, column in zip(q.attributes, q.entries[answered].T, strict=True):
        alike.setdefault(column.tobytes(), []).append(skill)
    items = np.array(q.items, object)
    found = [
        ("Items with no training answers, whose chances are guesses", items[~answered].tolist()),
        ("Items whose rows in Q are empty", items[~q.entries.any(1)].tolist()),
        (
            "Skills that no answered item needs, whose values mean nothing",
            alike.pop(bytes(int(answered.sum())), []),
        ),
        *(
            ("Skills that the same items need, which cannot be told apart", skills)
            for skills in alike.values()
            if len(skills) > 1
        ),
    ]
    return [f"{what}: {quoted(names, 12)}." for what, names in found if names]


def _training_notes(training: Training) -> list[str]:
    notes = []
    if training.loss > training.baseline_loss - _LUCK:
        notes.append(
            "It predicts the validation answers little or no better than item means, so do not "
            "rely on its diagnoses. It needs more answers per learner, or a better Q-matrix."
        )
    if training.n_validation < _FEW_HELD:
        notes.append(
            f"The validation loss is rough, with under {_FEW_HELD} answers behind it. For so small "
            "a table, prefer a classical fit."
        )
    if not training.converged:
        notes.append("Training reached its limit of epochs before it settled. Allow more.")
    return notes
