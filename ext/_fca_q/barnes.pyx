"""Hill-climbing on one item's row, for Barnes's method."""

from libc.math cimport fabs
from libc.stdint cimport int8_t, int64_t

import numpy as np

include "dispatch.pxi"

cdef enum:
    BLOCK = 256  # patterns whose least errors stay in the first cache

cdef double GAIN = 1e-9  # of the people: a smaller fall in the error may be rounding


cdef void ideal(
    const double[::1] row, const int64_t[::1] states, double[::1] out
) noexcept nogil:
    cdef Py_ssize_t c, k
    for c in range(states.shape[0]):
        out[c] = 1
        for k in range(row.shape[0]):
            if not states[c] >> k & 1:
                out[c] *= 1 - row[k]


cdef wide_void total(
    const double[:, ::1] errors,
    const double[::1] signs,
    const double[::1] weights,
    const double[::1] before,
    const double[::1] after,
    double* out,
) noexcept nogil:
    """The error if the item's ideal responses went from `before` to `after`."""
    cdef double least[BLOCK]
    cdef double change, value, summed = 0
    cdef Py_ssize_t first = 0, size, c, i
    while first < signs.shape[0]:
        size = min(<Py_ssize_t>BLOCK, signs.shape[0] - first)
        for i in range(size):
            least[i] = 1e300
        for c in range(errors.shape[0]):
            change = after[c] - before[c]
            for i in range(size):
                value = errors[c, first + i] + change * signs[first + i]
                least[i] = value if value < least[i] else least[i]
        for i in range(size):
            summed += weights[first + i] * least[i]
        first += size
    out[0] = summed


def climb_row(
    double[::1] row,
    double[:, ::1] errors,
    const int8_t[::1] item_signs,
    const double[::1] weights,
    const int64_t[::1] states,
    double step,
):
    """Move each entry of `row` by `step`, up or else down, if that lowers the error.

    `errors` (states, patterns) is kept up to date. `item_signs` is 1 for a wrong answer, -1 for
    a right one and 0 for none. Returns whether any entry moved, and the error.
    """
    cdef double[::1] signs = np.asarray(item_signs, float)
    cdef double[::1] before = np.empty(states.shape[0]), after = np.empty(states.shape[0])
    cdef double best, trial, kept, entry, change, gain = GAIN * np.sum(weights)
    cdef Py_ssize_t k, c, i, way
    cdef bint moved = False
    with nogil:
        ideal(row, states, before)
        total(errors, signs, weights, before, before, &best)
        for k in range(row.shape[0]):
            kept = row[k]
            for way in range(2):
                entry = min(kept + step, 1.0) if way == 0 else max(kept - step, 0.0)
                if fabs(entry - kept) < 1e-12:
                    continue
                row[k] = entry
                ideal(row, states, after)
                total(errors, signs, weights, before, after, &trial)
                if trial < best - gain:
                    best, moved = trial, True
                    break
                row[k] = kept
        ideal(row, states, after)
        for c in range(states.shape[0]):
            change = after[c] - before[c]
            if change != 0:
                for i in range(signs.shape[0]):
                    errors[c, i] += change * signs[i]
    return moved, best
