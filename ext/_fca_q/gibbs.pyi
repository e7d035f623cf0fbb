from collections.abc import Callable

from numpy.typing import NDArray

TOKEN_ITEMS: int

def sweep(
    tokens: NDArray,
    turns: NDArray,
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
    shards: int,
    in_parallel: Callable,
) -> NDArray: ...
