import numpy as np
from numpy.typing import NDArray

_Sets = NDArray[np.uint64]

def canonical_basis(rows: _Sets, width: int, limit: int) -> _Sets: ...
