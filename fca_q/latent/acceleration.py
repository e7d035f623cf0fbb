"""EM sped up by squared extrapolation (SQUAREM; Varadhan and Roland 2008)."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, sqrt

from fca_q.latent.answers import Floats


@dataclass(frozen=True, eq=False)
class Climb:
    """Where EM ended. `trace` is the objective after each accepted cycle; it never falls."""

    point: Floats
    trace: tuple[float, ...]
    n_iter: int
    converged: bool


def climb(
    step: Callable[[Floats], tuple[Floats, float]], start: Floats, tolerance: float, max_iter: int
) -> Climb:
    """Iterate `step` until two cycles in a row raise the objective by less than `tolerance`.

    `step` returns the next point and the objective at the point that it was given. It must take
    any real vector, since extrapolation may leave the parameter space.
    """
    point, fallback, floor = start, start, -inf
    trace: list[float] = []
    n_iter, longest, calm = 0, 4.0, 0
    while True:
        first, value = step(point)
        n_iter += 1
        if not value >= floor:
            point, floor, longest = fallback, -inf, max(longest / 16, 1.0)
            continue
        calm = calm + 1 if trace and value - trace[-1] < tolerance else 0
        trace.append(value)
        if calm == 2 or n_iter >= max_iter:
            return Climb(point, tuple(trace), n_iter, calm == 2)
        fallback, floor = step(first)
        move = first - point
        bend = fallback - first - move
        length = min(max(sqrt((move @ move) / (bend @ bend + 1e-300)), 1.0), longest)
        if length == longest:
            longest *= 4
        point, _ = step(point + 2 * length * move + length**2 * bend)
        n_iter += 2
