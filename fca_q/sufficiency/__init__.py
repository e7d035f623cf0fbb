"""The calibration loop and the verdict."""

from fca_q.sufficiency.calibration import Calibration
from fca_q.sufficiency.calls import check, hierarchy
from fca_q.sufficiency.results import CheckResult, Step

__all__ = ["Calibration", "CheckResult", "Step", "check", "hierarchy"]
