import numpy as np
from numpy.typing import NDArray

def climb_row(
    row: NDArray[np.float64],
    errors: NDArray[np.float64],
    item_signs: NDArray[np.int8],
    weights: NDArray[np.float64],
    states: NDArray[np.int64],
    step: float,
) -> tuple[bool, float]: ...
