"""A fit as one safetensors file: the weights, a JSON description and a checksum of both."""

from __future__ import annotations

import json
from hashlib import sha256
from typing import TYPE_CHECKING, Any

import numpy as np

from fca_q.errors import InputError
from fca_q.extras import require_extra
from fca_q.neural.results import Epoch, NeuralFit, Roster, Training
from fca_q.neural.sheets import SUMMARIES
from fca_q.results import damaged, opened, stamped
from fca_q.saving import recalls_inputs
from fca_q.tables import FilePath, QMatrix
from fca_q.tables.formats.files import read_bytes

if TYPE_CHECKING:
    from fca_q.neural.networks.framework import Builder

KIND = "fca-q neural"
_REMEDY = "Save the model again; or, if it has modules of your own, pass the same ones."
_WEIGHTS = "network."

Arrays = dict[str, np.ndarray]


def model_bytes(fit: NeuralFit) -> bytes:
    """A safetensors file for `load`. It holds no answers."""
    from safetensors import numpy as safe

    about = stamped(KIND, {**fit.to_dict(), "named": fit.q.named})
    if fit.roster is not None:
        about["roster"] = [None if part is None else list(part) for part in fit.roster]
    arrays = {_WEIGHTS + name: part.numpy() for name, part in fit.network.state_dict().items()}
    arrays["q"], arrays["columns"] = fit.q.entries, fit.network.design.columns.numpy()
    arrays["about"] = np.frombuffer(json.dumps(about).encode(), np.uint8)
    arrays = {name: np.array(part, order="C") for name, part in arrays.items()}
    return safe.save({**arrays, "checksum": _checksum(arrays)})


@recalls_inputs
def load(
    path: FilePath, *, diagnostic: Builder | None = None, predictive: Builder | None = None
) -> NeuralFit:
    """Read what `NeuralFit.save` wrote. The file holds no code: pass your own modules again.

    Parameters
    ----------
    path
        The file.
    diagnostic
        Makes your own module from answers to skills, given a `Design`.
    predictive
        Makes your own module from skills to logits, given a `Design`.

    Returns
    -------
    NeuralFit
        The trained model.
    """
    require_extra("neural")
    from safetensors import SafetensorError
    from safetensors import numpy as safe

    data = read_bytes(path)
    try:
        arrays = safe.load(data)
        text = arrays["about"].tobytes()
    except (SafetensorError, LookupError, TypeError, ValueError) as error:
        raise damaged(path, error, "As it stands, it is not a saved neural model.") from None
    builders = {"diagnostic": diagnostic, "predictive": predictive}
    with opened(path, text, KIND, remedy=_REMEDY) as about:
        if not np.array_equal(arrays.pop("checksum"), _checksum(arrays)):
            raise ValueError("its checksum is wrong")
        lacking = [role for role in about["own_modules"] if builders[role] is None]
        if not lacking:
            return _restored(about, arrays, diagnostic, predictive)
    raise InputError(
        f"{path} was trained with your own {lacking[0]} module. Pass its class: "
        f"fca_q.neural.load(path, {lacking[0]}=...)."
    )


def _checksum(arrays: Arrays) -> np.ndarray:
    digest = sha256()
    for name, part in sorted(arrays.items()):
        digest.update(f"{name} {part.dtype} {part.shape}".encode())
        digest.update(part.tobytes())
    return np.frombuffer(digest.digest(), np.uint8)


def _restored(
    about: dict[str, Any], arrays: Arrays, diagnostic: Builder | None, predictive: Builder | None
) -> NeuralFit:
    import torch

    from fca_q.neural.networks.catalogue import build, model_name
    from fca_q.neural.networks.framework import Design, isolated

    items, skills = (tuple(map(str, about[part])) for part in ("items", "skills"))
    entries, columns = arrays["q"], arrays["columns"]
    if entries.shape != (len(items), len(skills)) or columns.shape != (len(items), SUMMARIES):
        raise ValueError("its names do not match its Q-matrix")
    q = QMatrix(items, skills, entries, "the model's Q-matrix", bool(about["named"]))
    about["history"] = tuple(Epoch(**epoch) for epoch in about["history"])
    training = Training(*(about[field] for field in Training._fields))
    model = model_name(about["model"])
    with isolated():
        design = Design(torch.tensor(entries).float(), torch.tensor(columns), training.n_learners)
        network = build(model, design, diagnostic, predictive).eval()
    network.load_state_dict(
        {
            name.removeprefix(_WEIGHTS): torch.tensor(part)
            for name, part in arrays.items()
            if name.startswith(_WEIGHTS)
        }
    )
    roster = None if network.inductive else Roster(*about["roster"])
    own, notes = tuple(about["own_modules"]), tuple(about["notes"])
    return NeuralFit(q, model, own, network, training, notes, roster)
