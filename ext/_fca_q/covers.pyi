import numpy as np
from numpy.typing import NDArray

_Sets = NDArray[np.uint64]

class CoverSearch:
    def __init__(self, rows: _Sets, columns: _Sets, closed: _Sets) -> None: ...
    def pairs(self, start: int, stop: int) -> NDArray[np.int32]: ...
