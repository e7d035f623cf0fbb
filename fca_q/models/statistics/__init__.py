"""Standard errors, fit statistics, and the choice and comparison of models."""

from fca_q.models.parameters import n_parameters
from fca_q.models.statistics.comparison import compare
from fca_q.models.statistics.moments import M2
from fca_q.models.statistics.precision import StandardErrors, standard_errors
from fca_q.models.statistics.selection import select_forms
from fca_q.models.statistics.summary import FitStatistics, fit_statistics

__all__ = [
    "M2",
    "FitStatistics",
    "StandardErrors",
    "compare",
    "fit_statistics",
    "n_parameters",
    "select_forms",
    "standard_errors",
]
