"""From a table of scores to distinct answer patterns, and from those to tokens."""

from libc.stdint cimport int8_t, int32_t, int64_t, uint64_t
from libc.string cimport memcmp, memcpy

import numpy as np

include "dispatch.pxi"


def sort_keys(const int8_t[:, ::1] scores):
    """A hash of each row, so that sorting brings equal rows together."""
    cdef Py_ssize_t people = scores.shape[0], items = scores.shape[1], i, j
    keys = np.empty(people, np.uint64)
    cdef uint64_t[::1] out = keys
    cdef uint64_t key, word
    with nogil:
        for i in range(people):
            key = 0
            for j in range(0, items, 8):
                word = 0
                if j + 8 <= items:
                    memcpy(&word, &scores[i, j], 8)
                else:
                    memcpy(&word, &scores[i, j], items - j)
                key = (key ^ word) * 0x9E3779B97F4A7C15ULL
                key ^= key >> 29
            out[i] = key
    return keys


def merge(const int8_t[:, ::1] scores, const int64_t[::1] order, int width):
    """Merge the rows that are equal and adjacent in `order`, and drop those with no answer.

    Returns each person's pattern (-1 for none), where each pattern starts, and the patterns'
    cells: item * width + score.
    """
    cdef Py_ssize_t people = scores.shape[0], items = scores.shape[1], i, j
    cdef Py_ssize_t count = 0, used = 0, total = 0
    cdef const int8_t* row
    cdef const int8_t* last = NULL
    with nogil:
        for i in range(people if items else 0):
            row = &scores[i, 0]
            for j in range(items):
                total += row[j] >= 0
    pattern_of = np.full(people, -1, np.int64)
    starts = np.zeros(people + 1, np.int64)
    cells = np.empty(total + 1, np.int32)
    cdef int64_t[::1] which = pattern_of, start = starts
    cdef int32_t[::1] cell = cells
    with nogil:
        for i in range(people if items else 0):
            row = &scores[order[i], 0]
            if last == NULL or memcmp(row, last, items):
                for j in range(items):
                    cell[used] = j * width + row[j]
                    used += row[j] >= 0
                if used == start[count]:
                    continue
                count += 1
                start[count] = used
                last = row
            which[order[i]] = count - 1
    return pattern_of, starts[: count + 1], cells[:used]


def tokenize(
    const int64_t[::1] starts,
    const int32_t[::1] cells,
    const int32_t[::1] renamed,
    int span,
    Py_ssize_t most,
):
    """Write each pattern as a few nodes of a prefix tree, one tree per `span` cells.

    `renamed` maps a cell to its number in the model, or to -1 to leave it out. Node 0 is the
    root. Returns where each pattern's tokens start, the tokens, and each node's parent and cell;
    or None if that would take more than `most` nodes.
    """
    cdef Py_ssize_t patterns = starts.shape[0] - 1, i, a, used = 0, nodes = 1
    cdef int32_t[::1] tree_of = np.asarray(renamed) // span
    cdef int32_t[::1] first = np.zeros(renamed.shape[0], np.int32)
    cdef int32_t[:, ::1] child = np.zeros((most + 1, span), np.int32)
    parents, own = np.zeros(most + 1, np.int32), np.zeros(most + 1, np.int32)
    offsets, tokens = np.zeros(patterns + 1, np.int64), np.empty(cells.shape[0] + 1, np.int32)
    cdef int32_t[::1] parent = parents, node_cell = own, token = tokens
    cdef int64_t[::1] offset = offsets
    cdef int32_t node = 0, tree, cell
    cdef int32_t* slot
    with nogil:
        for i in range(patterns):
            tree = -1
            for a in range(starts[i], starts[i + 1]):
                cell = renamed[cells[a]]
                if cell < 0:
                    continue
                if tree_of[cells[a]] != tree:
                    tree, node, slot = tree_of[cells[a]], 0, &first[cells[a]]
                    used += 1
                else:
                    slot = &child[node, cell - tree * span]
                if slot[0] == 0:
                    if nodes > most:
                        with gil:
                            return None
                    parent[nodes], node_cell[nodes], slot[0] = node, cell, nodes
                    nodes += 1
                node = slot[0]
                token[used - 1] = node
            offset[i + 1] = used
    return offsets, tokens[:used], parents[:nodes], own[:nodes]


def by_item(
    const int64_t[::1] starts,
    const int32_t[::1] cells,
    const int64_t[::1] order,
    Py_ssize_t items,
    int width,
):
    """Regroup the answers of the patterns in `order` by item, keeping that order.

    Returns where each item starts, and for each answer its pattern and its place in `cells`.
    """
    cdef Py_ssize_t i, a, at
    cdef int32_t[::1] item_of = np.arange(items * width, dtype=np.int32) // width
    offsets = np.zeros(items + 1, np.int64)
    cdef int64_t[::1] free = offsets
    for i in range(order.shape[0]):
        for a in range(starts[order[i]], starts[order[i] + 1]):
            free[item_of[cells[a]] + 1] += 1
    offsets = np.cumsum(offsets)
    free = offsets.copy()
    patterns, places = np.empty(offsets[items], np.int32), np.empty(offsets[items], np.int64)
    cdef int32_t[::1] pattern = patterns
    cdef int64_t[::1] place = places
    with nogil:
        for i in range(order.shape[0]):
            for a in range(starts[order[i]], starts[order[i] + 1]):
                at = free[item_of[cells[a]]]
                free[item_of[cells[a]]] = at + 1
                pattern[at], place[at] = order[i], a
    return offsets, patterns, places


def pair_sums(
    const int64_t[::1] starts,
    const int32_t[::1] items,
    const float[::1] values,
    const double[::1] weights,
    Py_ssize_t size,
):
    """Weighted sums of x*y, (x*y)^2, x^2 and 1 over those who answered both of two items.

    Each answer has an item (-1 to skip it) and a value. Returns (4, size, size).
    """
    sums = np.zeros((size, size, 4))
    cdef double[:, :, ::1] out = sums
    cdef double[:, ::1] powers = np.ones((size + 1, 4))
    cdef int32_t[::1] places = np.empty(size + 1, np.int32)
    cdef Py_ssize_t i, a, n
    with nogil:
        for i in range(weights.shape[0] if size else 0):
            n = 0
            for a in range(starts[i], starts[i + 1]):
                places[n], powers[n, 0], powers[n, 1] = items[a], values[a], values[a] * values[a]
                n += items[a] >= 0
            add_pairs(&places[0], &powers[0, 0], n, weights[i], &out[0, 0, 0], size)
    return np.moveaxis(sums, 2, 0)


cdef wide_void add_pairs(
    const int32_t* places, const double* powers, Py_ssize_t n, double weight, double* out, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t a, b, c
    cdef double first[4]
    cdef double cell[4]
    cdef double* row
    for a in range(n):
        first[0], first[1] = weight * powers[4 * a], weight * powers[4 * a + 1]
        first[2], first[3] = first[1], weight
        row = out + 4 * size * places[a]
        for b in range(n):
            for c in range(4):
                cell[c] = row[4 * places[b] + c] + first[c] * powers[4 * b + c]
            for c in range(4):
                row[4 * places[b] + c] = cell[c]
