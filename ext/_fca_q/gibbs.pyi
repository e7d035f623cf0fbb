from numpy.typing import NDArray

TOKEN_ITEMS: int

def sweep(
    tokens: NDArray,
    cells: NDArray,
    states: NDArray,
    reach: NDArray,
    uncertain: NDArray,
    odds: NDArray,
    rows: NDArray,
    success: NDArray,
    prior: NDArray,
    sweeps: int,
    seed: int,
) -> NDArray: ...
