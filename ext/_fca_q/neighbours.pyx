"""Dot products between the rows of a sparse matrix, for a few chosen pairs of rows.

A `matrix` argument is a SciPy CSR array with 32-bit indices and values. An index of -1 in a list
of rows stands for no row.
"""

from libc.stdint cimport int32_t, int64_t

import numpy as np


cdef class Rows:
    cdef const int32_t[::1] starts, columns
    cdef const float[::1] values

    def __init__(self, matrix):
        self.starts, self.columns, self.values = matrix.indptr, matrix.indices, matrix.data

    cdef inline void scatter(self, Py_ssize_t row, float* dense, float times) noexcept nogil:
        cdef Py_ssize_t a
        for a in range(self.starts[row], self.starts[row + 1]):
            dense[self.columns[a]] = times * self.values[a]

    cdef inline float dot(self, Py_ssize_t row, const float* dense) noexcept nogil:
        cdef Py_ssize_t a
        cdef float total = 0
        for a in range(self.starts[row], self.starts[row + 1]):
            total += dense[self.columns[a]] * self.values[a]
        return total


def shortlist(matrix, postings, const int64_t[::1] groups, Py_ssize_t count, Py_ssize_t budget):
    """For each row, the `count` rows of other `groups` that seem to have the largest products.

    `postings` is the transpose of the rows on offer. A row's columns are taken in turn, until
    about `budget` postings have been seen; so the rarest columns should come first.
    """
    cdef Rows rows = Rows(matrix), index = Rows(postings)
    cdef Py_ssize_t size = matrix.shape[0], row, a, b, first, last, left, touched, at
    cdef int32_t other
    found = np.full((size, count), -1, np.int64)
    cdef int64_t[:, ::1] out = found
    cdef float[::1] sums = np.zeros(size, np.float32), best = np.empty(count, np.float32)
    cdef int32_t[::1] seen = np.empty(size, np.int32), stamp = np.full(size, -1, np.int32)
    with nogil:
        for row in range(size):
            left, touched = budget, 0
            for a in range(rows.starts[row], rows.starts[row + 1]):
                first = index.starts[rows.columns[a]]
                last = min(index.starts[rows.columns[a] + 1], first + left)
                for b in range(first, last):
                    other = index.columns[b]
                    if stamp[other] != row:
                        stamp[other], sums[other], seen[touched] = row, 0, other
                        touched += 1
                    sums[other] += rows.values[a] * index.values[b]
                left -= last - first
                if left == 0:
                    break
            best[:] = 0
            for a in range(touched):
                other, at = seen[a], count - 1
                if sums[other] <= best[at] or groups[other] == groups[row]:
                    continue
                while at and best[at - 1] < sums[other]:
                    best[at], out[row, at] = best[at - 1], out[row, at - 1]
                    at -= 1
                best[at], out[row, at] = sums[other], other
    return found


def products(matrix, const int64_t[:, ::1] lists, Py_ssize_t leading):
    """(lists, leading, length): each list's first `leading` rows times all of its rows."""
    cdef Rows rows = Rows(matrix)
    cdef Py_ssize_t at, a, b
    result = np.zeros((lists.shape[0], leading, lists.shape[1]), np.float32)
    cdef float[:, :, ::1] out = result
    cdef float[::1] dense = np.zeros(matrix.shape[1] + 1, np.float32)
    with nogil:
        for at in range(lists.shape[0]):
            for a in range(leading):
                if lists[at, a] < 0:
                    continue
                rows.scatter(lists[at, a], &dense[0], 1)
                for b in range(a, lists.shape[1]):
                    if lists[at, b] >= 0:
                        out[at, a, b] = rows.dot(lists[at, b], &dense[0])
                        if b < leading:
                            out[at, b, a] = out[at, a, b]
                rows.scatter(lists[at, a], &dense[0], 0)
    return result


def moments(matrix, const double[::1] weights, const int64_t[::1] first, const int64_t[::1] second):
    """Weighted sums over the columns in which both rows of a pair hold a value, x and y.

    Returns (7, pairs): the sums of 1, xy, (xy)^2, x^2, y^2, x > 0 and y > 0.
    """
    cdef Rows rows = Rows(matrix)
    cdef Py_ssize_t pair, a, held = -1
    cdef double x, y, w, both, cross, squares, xx, yy, up_x, up_y
    result = np.zeros((7, first.shape[0]))
    cdef double[:, ::1] out = result
    cdef float[::1] dense = np.zeros(matrix.shape[1] + 1, np.float32)
    with nogil:
        for pair in range(first.shape[0]):
            if first[pair] != held:
                if held >= 0:
                    rows.scatter(held, &dense[0], 0)
                held = first[pair]
                rows.scatter(held, &dense[0], 1)
            both = cross = squares = xx = yy = up_x = up_y = 0
            for a in range(rows.starts[second[pair]], rows.starts[second[pair] + 1]):
                x, y = dense[rows.columns[a]], rows.values[a]
                w = weights[rows.columns[a]] * (x != 0)
                both += w
                cross += w * x * y
                squares += w * x * x * y * y
                xx += w * x * x
                yy += w * y * y
                up_x += w * (x > 0)
                up_y += w * (y > 0)
            out[0, pair], out[1, pair], out[2, pair] = both, cross, squares
            out[3, pair], out[4, pair], out[5, pair], out[6, pair] = xx, yy, up_x, up_y
    return result
