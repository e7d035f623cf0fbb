"""Check, extend and draw Q-matrices for cognitive diagnosis with concept lattices."""

from typing import TYPE_CHECKING

from fca_q.errors import FcaQError, InputError, LimitError
from fca_q.lazy import lazy_names

if TYPE_CHECKING:
    from fca_q import irt, neural
    from fca_q.lattices import Lattice
    from fca_q.models.fitting import fit
    from fca_q.models.nonparametric import classify_nonparametric
    from fca_q.models.results import Fit
    from fca_q.models.statistics import compare
    from fca_q.models.storage import load_fit
    from fca_q.prerequisites.testing import test_hierarchy
    from fca_q.simulation.adaptive import AdaptiveTest
    from fca_q.simulation.banks import simulate
    from fca_q.simulation.cohorts import simulate_adaptive
    from fca_q.simulation.example import example_bank
    from fca_q.simulation.results import Simulation
    from fca_q.simulation.studies.running import study
    from fca_q.structure import knowledge_states
    from fca_q.sufficiency import Calibration, check, hierarchy
    from fca_q.tagging.calibrated import CalibratedItems
    from fca_q.tagging.calibrating import calibrate
    from fca_q.tagging.consensus import Agreement, agreement
    from fca_q.tagging.estimating import estimate
    from fca_q.tagging.suggested import SuggestedQ
    from fca_q.tagging.validating import validate

__version__ = "0.1.0"

__all__ = [
    "AdaptiveTest",
    "Agreement",
    "CalibratedItems",
    "Calibration",
    "FcaQError",
    "Fit",
    "InputError",
    "Lattice",
    "LimitError",
    "Simulation",
    "SuggestedQ",
    "agreement",
    "calibrate",
    "check",
    "classify_nonparametric",
    "compare",
    "estimate",
    "example_bank",
    "fit",
    "hierarchy",
    "irt",
    "knowledge_states",
    "load_fit",
    "neural",
    "simulate",
    "simulate_adaptive",
    "study",
    "test_hierarchy",
    "validate",
]

_HOMES = {
    "AdaptiveTest": "simulation.adaptive",
    "Agreement": "tagging.consensus",
    "CalibratedItems": "tagging.calibrated",
    "Calibration": "sufficiency",
    "Fit": "models.results",
    "Lattice": "lattices",
    "Simulation": "simulation.results",
    "SuggestedQ": "tagging.suggested",
    "agreement": "tagging.consensus",
    "calibrate": "tagging.calibrating",
    "check": "sufficiency",
    "classify_nonparametric": "models.nonparametric",
    "compare": "models.statistics",
    "estimate": "tagging.estimating",
    "example_bank": "simulation.example",
    "fit": "models.fitting",
    "hierarchy": "sufficiency",
    "knowledge_states": "structure",
    "load_fit": "models.storage",
    "simulate": "simulation.banks",
    "simulate_adaptive": "simulation.cohorts",
    "study": "simulation.studies.running",
    "test_hierarchy": "prerequisites.testing",
    "validate": "tagging.validating",
}
__getattr__ = lazy_names(__name__, _HOMES, subpackages=["irt", "neural"])


def __dir__() -> list[str]:
    return __all__
