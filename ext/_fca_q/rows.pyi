from numpy.typing import NDArray

PARAMETER_COST: float

class Scorer:
    def __init__(self, *shared: NDArray | float) -> None: ...
    def score(self, *arguments: NDArray | bool) -> None: ...
