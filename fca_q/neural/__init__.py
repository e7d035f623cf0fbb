"""Neural diagnosis, for banks with too many skills to enumerate. Training needs PyTorch."""

from typing import TYPE_CHECKING

from fca_q.lazy import lazy_names

if TYPE_CHECKING:
    from fca_q.neural.evaluation import evaluate
    from fca_q.neural.fitting import fit
    from fca_q.neural.results import NeuralFit
    from fca_q.neural.storage import load

__all__ = ["NeuralFit", "evaluate", "fit", "load"]

_HOMES = {"NeuralFit": "results", "evaluate": "evaluation", "fit": "fitting", "load": "storage"}
__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
