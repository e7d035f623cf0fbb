"""Item response models with one continuous trait, for items with any number of categories."""

from typing import TYPE_CHECKING

from fca_q.lazy import lazy_names

if TYPE_CHECKING:
    from fca_q.irt.comparison import IrtComparison, compare
    from fca_q.irt.fitting import fit
    from fca_q.irt.results import IrtFit
    from fca_q.irt.sampling import simulate
    from fca_q.irt.storage import load

__all__ = ["IrtComparison", "IrtFit", "compare", "fit", "load", "simulate"]

_HOMES = {
    "IrtComparison": "comparison",
    "IrtFit": "results",
    "compare": "comparison",
    "fit": "fitting",
    "load": "storage",
    "simulate": "sampling",
}
__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
