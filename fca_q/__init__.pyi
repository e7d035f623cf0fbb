"""Check, extend and draw Q-matrices for cognitive diagnosis with concept lattices."""

from . import irt as irt
from . import neural as neural
from .errors import FcaQError as FcaQError
from .errors import InputError as InputError
from .errors import LimitError as LimitError
from .irt.comparison import IrtComparison as IrtComparison
from .irt.results import IrtFit as IrtFit
from .lattices import Lattice as Lattice
from .models.fitting import fit as fit
from .models.nonparametric import classify_nonparametric as classify_nonparametric
from .models.occasions.fitting import fit_occasions as fit_occasions
from .models.occasions.results import OccasionsFit as OccasionsFit
from .models.results import Fit as Fit
from .models.statistics import FitStatistics as FitStatistics
from .models.statistics import compare as compare
from .models.storage import load_fit as load_fit
from .neural.results import NeuralFit as NeuralFit
from .prerequisites.outcomes import HierarchyTest as HierarchyTest
from .prerequisites.results import HierarchyResult as HierarchyResult
from .prerequisites.testing import test_hierarchy as test_hierarchy
from .simulation.adaptive import AdaptiveTest as AdaptiveTest
from .simulation.banks import simulate as simulate
from .simulation.cohorts import Cohort as Cohort
from .simulation.cohorts import simulate_adaptive as simulate_adaptive
from .simulation.example import ExampleBank as ExampleBank
from .simulation.example import example_bank as example_bank
from .simulation.results import Simulation as Simulation
from .simulation.studies.results import StudyResult as StudyResult
from .simulation.studies.running import study as study
from .structure import Hierarchy as Hierarchy
from .structure import KnowledgeStates as KnowledgeStates
from .structure import knowledge_states as knowledge_states
from .sufficiency import Calibration as Calibration
from .sufficiency import CheckResult as CheckResult
from .sufficiency import check as check
from .sufficiency import hierarchy as hierarchy
from .tables import Reading as Reading
from .tagging.calibration.calibrate import calibrate as calibrate
from .tagging.calibration.results import CalibratedItems as CalibratedItems
from .tagging.estimation.estimate import estimate as estimate
from .tagging.suggested import SuggestedQ as SuggestedQ
from .tagging.validation.agreement import Agreement as Agreement
from .tagging.validation.agreement import agreement as agreement
from .tagging.validation.validate import validate as validate

__version__: str
