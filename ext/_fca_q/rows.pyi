from numpy.typing import NDArray

PARAMETER_COST: float

class Scorer:
    def __init__(self, posteriors: tuple, search: tuple, most: int) -> None: ...
    def score(self, items: tuple, answers: tuple, chosen: NDArray, out: tuple) -> None: ...
