"""The models that have names."""

from __future__ import annotations

from functools import partial

from fca_q.arguments import one_of
from fca_q.neural.networks.baselines import LearnerEmbedding, NeuralCdm
from fca_q.neural.networks.encoder import Encoder
from fca_q.neural.networks.framework import Builder, Design, Network
from fca_q.neural.networks.predictor import Predictor

MODELS: dict[str, tuple[Builder, Builder]] = {
    "id-cdm": (Encoder, Predictor),
    "no-monotonicity": (partial(Encoder, monotone=False), partial(Predictor, monotone=False)),
    "no-encoder": (LearnerEmbedding, partial(Predictor, encoder=False)),
    "neuralcdm": (LearnerEmbedding, NeuralCdm),
}


def model_name(model: object) -> str:
    """The catalogue's spelling, whatever the case and hyphens."""
    return one_of("neural model", model, MODELS)


def build(
    model: str, design: Design, diagnostic: Builder | None, predictive: Builder | None
) -> Network:
    """A named model, with the user's modules in place of its own."""
    first, second = MODELS[model]
    return Network(
        design,
        first if diagnostic is None else diagnostic,
        second if predictive is None else predictive,
    )
