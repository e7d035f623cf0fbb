from numpy.typing import NDArray

PANEL: int
LINE: int

class Sweep:
    block: int
    def __init__(
        self,
        starts: NDArray,
        tokens: NDArray,
        parent: NDArray,
        cell: NDArray,
        classes: int,
        block: int,
        stride: int,
        spare: list[NDArray] | None = None,
    ) -> None: ...
    def expect(
        self,
        first: int,
        last: int,
        weights: NDArray,
        chance: NDArray,
        prior: NDArray,
        counts: NDArray,
    ) -> float: ...
    def posterior(self, first: int, chance: NDArray, prior: NDArray, out: NDArray) -> NDArray: ...
    def likely(
        self, first: int, n: int, chance: NDArray, prior: NDArray, least: float, room: int
    ) -> NDArray | None: ...
    def expect_among(
        self,
        first: int,
        last: int,
        ends: NDArray,
        patterns: NDArray,
        places: NDArray,
        weights: NDArray,
        chance: NDArray,
        prior: NDArray,
        counts: NDArray,
    ) -> float: ...

def thin(
    posterior: NDArray, classes: int, grain: float
) -> tuple[NDArray, NDArray, NDArray, NDArray]: ...
def averages(
    posterior: NDArray, starts: NDArray, cells: NDArray, values: NDArray, out: NDArray
) -> None: ...
def look_up(pairs: NDArray, groups: NDArray) -> NDArray: ...
def pool(counts: NDArray, groups: NDArray, size: int) -> NDArray: ...
def pair_counts(shares: NDArray, spans: NDArray, cells: NDArray, out: NDArray) -> None: ...
