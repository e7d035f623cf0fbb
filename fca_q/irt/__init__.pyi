"""Item response models with one continuous trait, for items with any number of categories."""

from .comparison import IrtComparison as IrtComparison
from .comparison import compare as compare
from .fitting import fit as fit
from .results import IrtFit as IrtFit
from .sampling import simulate as simulate
from .storage import load as load
