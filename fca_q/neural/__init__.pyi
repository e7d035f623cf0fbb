"""Neural diagnosis, for banks with too many skills to enumerate. Training needs PyTorch."""

from .evaluation import evaluate as evaluate
from .fitting import fit as fit
from .results import NeuralFit as NeuralFit
from .storage import load as load
