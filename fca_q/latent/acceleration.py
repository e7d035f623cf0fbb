"""EM sped up by squared extrapolation (SQUAREM; Varadhan and Roland 2008), or by L-BFGS."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from math import inf, sqrt
from typing import NamedTuple

from fca_q.latent.answers import Floats

_MEMORY = 40  # moves that L-BFGS remembers, at most
_REMEMBERED = 1 << 18  # numbers in them, so that its own sums stay cheap
_CALM = 6  # steps that must each gain under the tolerance on average, as long as two cycles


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


class Slope(NamedTuple):
    """The objective at a `point`. `gradient / information` is about the move that EM would make."""

    point: Floats
    value: float
    gradient: Floats
    information: Floats


def quasi_newton(
    slope: Callable[[Floats], Slope], start: Floats, tolerance: float, max_iter: int
) -> Climb:
    """L-BFGS from EM's own step, for likelihoods that are flat in many directions at once.

    One step length, which is all that `climb` has, cannot suit them all. It ends unconverged as
    soon as a short step along the gradient fails too.
    """
    here, n_iter = slope(start), 1
    trace = [here.value]
    moves = deque[tuple[Floats, Floats, float]](
        maxlen=min(max(_REMEMBERED // len(start), 5), _MEMORY)
    )
    while n_iter < max_iter:
        direction, parts = here.gradient.copy(), []
        for move, change, bend in reversed(moves):
            parts.append(move @ direction / bend)
            direction -= parts[-1] * change
        direction /= here.information
        if moves:
            _, change, bend = moves[-1]
            direction *= max(float(bend / (change @ (change / here.information))), 1.0)
        for (move, change, bend), part in zip(moves, reversed(parts), strict=True):
            direction += (part - change @ direction / bend) * move
        length, promise = 1.0, float(direction @ here.gradient)
        for _ in range(3):
            there, n_iter = slope(here.point + length * direction), n_iter + 1
            if (gain := there.value - here.value) >= 0:
                break
            length *= max(0.1, min(0.5, promise * length / (promise * length - gain) / 2))
        else:
            if not moves:
                break
            moves.clear()
            continue
        move, change = there.point - here.point, here.gradient - there.gradient
        if (bend := float(move @ change)) > 0:
            moves.append((move, change, bend))
        here = there
        trace.append(here.value)
        if len(trace) > _CALM and trace[-1] - trace[-1 - _CALM] < _CALM * tolerance:
            return Climb(here.point, tuple(trace), n_iter, True)
    return Climb(here.point, tuple(trace), n_iter, False)
