"""The E-step of any model in which answers are independent within a latent class.

A pattern's likelihood is the product of a few table rows, one per token, so there is no
exponential and no work for a missing answer. Classes are taken a panel at a time and patterns a
block at a time, which keeps the tables in cache and never holds people x classes whole.
"""

from libc.math cimport log
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memset

import numpy as np

include "dispatch.pxi"

# GCC moves a vector that is wider than the CPU's registers through memory, at a third of the speed.
cdef extern from *:
    """
    #if defined(__GNUC__)
    #define of_bytes(size) __attribute__((vector_size(size), aligned(8), may_alias))
    #define prefetch(address) __builtin_prefetch(address, 0, 2)
    #define always_void inline __attribute__((always_inline)) void
    #else
    #define always_void void
    #define of_bytes(size)
    #define prefetch(address)
    #endif
    #if defined(__x86_64__)
    typedef double narrow of_bytes(32);
    #else
    typedef double narrow of_bytes(16);
    #endif
    typedef double broad of_bytes(64);
    """
    ctypedef void always_void  # inlined, so that it has its caller's instruction set
    ctypedef double narrow
    ctypedef long double broad  # only so that Cython tells the two apart
    void prefetch(const void* address) nogil

ctypedef fused lanes:  # as many doubles as the CPU can treat as one value
    narrow
    broad

cdef enum:
    WIDTH = 16

PANEL = WIDTH
LINE = 8  # classes in a cache line

cdef double HEADROOM = 1e300  # products start here, far above underflow
cdef double NEGLIGIBLE = 1e-10  # a panel with less of a pattern's posterior adds no counts


cdef inline double* aligned(double[::1] memory) noexcept:
    return <double*> ((<size_t> &memory[0] + 63) // 64 * 64)


cdef class Sweep:
    """One thread's view of the tokens.

    `stride` tokens are multiplied between two rescalings; `block` patterns are held at once.
    Sweeps share the list `spare` of scratch spaces, so that there is one for each thread at work.
    """

    cdef const int64_t[::1] starts
    cdef const int32_t[::1] tokens, parent, cell
    cdef readonly Py_ssize_t block
    cdef Py_ssize_t panels, stride, nodes
    cdef list spare
    cdef double* table
    cdef double* joint
    cdef double* sums
    cdef double* scale
    cdef double* logs
    cdef int32_t* needed

    def __init__(self, starts, tokens, parent, cell, classes, block, stride, spare=None):
        self.starts, self.tokens, self.parent, self.cell = starts, tokens, parent, cell
        self.panels, self.block, self.stride = classes // WIDTH, block, stride
        self.nodes, self.spare = len(parent), [] if spare is None else spare

    cdef borrow(self):
        """Point into a scratch space, which the caller puts back in `spare`."""
        size = (self.nodes + self.block * (self.panels + 1)) * WIDTH + 2 * self.block + self.nodes + 8
        try:
            memory = self.spare.pop()
        except IndexError:
            memory = ()
        if len(memory) < size:
            memory = np.empty(size)
        self.table = aligned(memory)
        self.joint = self.table + self.nodes * WIDTH
        self.sums = self.joint + self.block * self.panels * WIDTH
        self.scale = self.sums + self.block * WIDTH
        self.logs = self.scale + self.block
        self.needed = <int32_t*> (self.logs + self.block)
        return memory

    def expect(
        self,
        Py_ssize_t first,
        Py_ssize_t last,
        const double[::1] weights,
        const double[:, ::1] chance,
        const double[::1] prior,
        double[:, ::1] counts,
    ):
        """Add the expected counts of some patterns, and return their log-likelihood.

        `chance` is (cells, classes). `counts` has one more row, for the classes' totals.
        """
        cdef Py_ssize_t n, i
        cdef double loglik = 0
        memory = self.borrow()
        with nogil:
            while first < last:
                n = min(self.block, last - first)
                self.multiply(first, n, &chance[0, 0], &prior[0])
                for i in range(n):
                    loglik += weights[first + i] * self.logs[i]
                self.tally(first, n, &weights[first], &counts[0, 0], chance.shape[0])
                first += n
        self.spare.append(memory)
        return loglik

    def posterior(
        self, Py_ssize_t first, const double[:, ::1] chance, const double[::1] prior, double[:, ::1] out
    ):
        """Fill `out` with the posteriors of at most a block of patterns; return their logliks."""
        cdef Py_ssize_t n = out.shape[0], i, panel, c
        cdef double* joint
        logliks = np.empty(n)
        cdef double[::1] loglik = logliks
        memory = self.borrow()
        with nogil:
            self.multiply(first, n, &chance[0, 0], &prior[0])
            for i in range(n):
                loglik[i] = self.logs[i]
                for panel in range(self.panels):
                    joint = self.joint + (panel * n + i) * WIDTH
                    for c in range(min(WIDTH, out.shape[1] - panel * WIDTH)):
                        out[i, panel * WIDTH + c] = joint[c] * self.scale[i]
        self.spare.append(memory)
        return logliks

    def likely(
        self,
        Py_ssize_t first,
        Py_ssize_t n,
        const double[:, ::1] chance,
        const double[::1] prior,
        double least,
        Py_ssize_t room,
    ):
        """Of at most a block of patterns, the pairs (pattern, class) with a posterior of `least`
        or more, panel after panel; or None if there are more than `room`."""
        cdef Py_ssize_t i, panel, c, used = 0
        cdef double* joint
        cdef double bar
        pairs = np.empty((2, room + WIDTH + 1), np.int32)
        cdef int32_t[:, ::1] pair = pairs
        memory = self.borrow()
        with nogil:
            self.multiply(first, n, &chance[0, 0], &prior[0])
            for i in range(n):
                self.sums[i] = least / self.scale[i]
            for panel in range(self.panels):
                for i in range(n):
                    joint, bar = self.joint + (panel * n + i) * WIDTH, self.sums[i]
                    if total(joint, WIDTH) >= bar and used <= room:
                        for c in range(WIDTH):
                            pair[0, used], pair[1, used] = first + i, panel * WIDTH + c
                            used += joint[c] >= bar
        self.spare.append(memory)
        return pairs[:, :used].copy() if used <= room else None

    def expect_among(
        self,
        Py_ssize_t first,
        Py_ssize_t last,
        const int64_t[::1] ends,
        const int32_t[::1] patterns,
        const uint8_t[::1] places,
        const double[::1] weights,
        const double[:, ::1] chance,
        const double[::1] prior,
        double[:, ::1] counts,
    ):
        """`expect` with only some pairs of a pattern and a class, at least one for each pattern.

        The pairs of a panel of `chance` run up to its entry of `ends`, at `places` in it.
        """
        cdef Py_ssize_t i
        cdef double loglik = 0
        cdef double[::1] scale = np.empty(last), joint = np.empty(patterns.shape[0])
        scale[first:] = 0
        memory = self.borrow()
        with nogil:
            multiply_among(
                self, ends.shape[0], &ends[0], &patterns[0], &places[0], &chance[0, 0], &prior[0],
                &joint[0], &scale[0],
            )
            for i in range(first, last):
                loglik += weights[i] * (log(scale[i]) - log(HEADROOM))
                scale[i] = 1 / scale[i]
            tally_among(
                self, ends.shape[0], &ends[0], &patterns[0], &places[0], &weights[0], &scale[0],
                &joint[0], &counts[0, 0], chance.shape[0],
            )
        self.spare.append(memory)
        return loglik

    cdef void multiply(
        self, Py_ssize_t first, Py_ssize_t n, const double* chance, const double* prior
    ) noexcept nogil:
        if has_avx512():
            multiply[broad](self, <broad*> self.table, first, n, chance, prior)
        else:
            multiply[narrow](self, <narrow*> self.table, first, n, chance, prior)

    cdef void tally(
        self, Py_ssize_t first, Py_ssize_t n, const double* weights, double* counts, Py_ssize_t cells
    ) noexcept nogil:
        if has_avx512():
            tally[broad](self, <broad*> self.table, first, n, weights, counts, cells)
        else:
            tally[narrow](self, <narrow*> self.table, first, n, weights, counts, cells)


cdef inline double total(const double* values, int n) noexcept nogil:
    cdef double result = 0
    cdef int c
    for c in range(n):
        result += values[c]
    return result


cdef Py_ssize_t list_needed(Sweep s, Py_ssize_t first, Py_ssize_t n, Py_ssize_t done) noexcept nogil:
    """List the nodes that some patterns' next stride of tokens needs, in order, from place 1 on."""
    cdef Py_ssize_t i, t, node, end = 1
    memset(s.needed, 0, s.nodes * sizeof(int32_t))
    for i in range(first, first + n):
        for t in range(s.starts[i] + done, min(s.starts[i + 1], s.starts[i] + done + s.stride)):
            node = s.tokens[t]
            while node and not s.needed[node]:
                s.needed[node], node = 1, s.parent[node]
    for node in range(1, s.nodes):
        if s.needed[node]:
            s.needed[end] = node
            end += 1
    return end


cdef always_void fill_table(
    Sweep s, lanes* table, const double* chance, Py_ssize_t classes, Py_ssize_t listed
) noexcept nogil:
    """Each token's likelihood in the panel at which `chance` starts; or only the `listed`."""
    cdef Py_ssize_t at, node, v, vectors = WIDTH * sizeof(double) // sizeof(lanes)
    cdef const lanes* row
    cdef const lanes* above
    for at in range(1, listed if listed else s.nodes):
        node = s.needed[at] if listed else at
        row = <const lanes*> (chance + s.cell[node] * classes)
        prefetch(<const double*> row + WIDTH)
        prefetch(<const double*> row + WIDTH + 8)
        above = table + s.parent[node] * vectors
        for v in range(vectors):
            table[node * vectors + v] = above[v] * row[v]


cdef always_void empty_table(
    Sweep s, lanes* table, double* counts, Py_ssize_t classes
) noexcept nogil:
    """Pass the tokens' sums up the tree, to the cells of the panel at which `counts` starts."""
    cdef Py_ssize_t node, v, vectors = WIDTH * sizeof(double) // sizeof(lanes)
    cdef lanes* row
    cdef lanes* above
    cdef lanes share
    for node in range(s.nodes - 1, 0, -1):
        row = <lanes*> (counts + s.cell[node] * classes)
        prefetch(<double*> row + WIDTH)
        prefetch(<double*> row + WIDTH + 8)
        above = table + s.parent[node] * vectors
        for v in range(vectors):
            share = table[node * vectors + v]
            row[v] = row[v] + share
            above[v] = above[v] + share


cdef wide_void multiply(
    Sweep s, lanes* table, Py_ssize_t first, Py_ssize_t n, const double* chance, const double* prior
) noexcept nogil:
    """Leave prior x likelihood in `joint`, what normalises it in `scale`, logliks in `logs`."""
    cdef const int64_t* starts = &s.starts[first]
    cdef const int32_t* tokens = &s.tokens[0]
    cdef Py_ssize_t vectors = WIDTH * sizeof(double) // sizeof(lanes)
    cdef lanes* sums = <lanes*> s.sums
    cdef lanes* joint
    cdef const lanes* row
    cdef lanes product[16]
    cdef Py_ssize_t panel, i, t, v, listed, done = 0, longest = 1, stride = s.stride
    cdef double mass
    for i in range(n):
        longest = max(longest, starts[i + 1] - starts[i])
        s.logs[i] = 0
    for v in range(WIDTH):
        s.table[v] = 1
    while done < longest:
        memset(sums, 0, n * WIDTH * sizeof(double))
        listed = list_needed(s, first, n, done) if longest > 2 * stride else 0
        for panel in range(s.panels):
            fill_table[lanes](s, table, chance + panel * WIDTH, s.panels * WIDTH, listed)
            joint = <lanes*> (s.joint + panel * n * WIDTH)
            row = <const lanes*> (prior + panel * WIDTH)
            for i in range(n):
                for v in range(vectors):
                    if done:
                        product[v] = joint[i * vectors + v] * HEADROOM
                    else:
                        product[v] = row[v] * HEADROOM
                for t in range(starts[i] + done, min(starts[i + 1], starts[i] + done + stride)):
                    for v in range(vectors):
                        product[v] = product[v] * table[tokens[t] * vectors + v]
                for v in range(vectors):
                    joint[i * vectors + v] = product[v]
                    sums[i * vectors + v] = sums[i * vectors + v] + product[v]
        done += stride
        for i in range(n):
            mass = max(total(s.sums + i * WIDTH, WIDTH), 1e-300)
            s.logs[i] += log(mass) - log(HEADROOM)
            s.scale[i] = 1 / mass
        for panel in range(s.panels if done < longest else 0):
            joint = <lanes*> (s.joint + panel * n * WIDTH)
            for i in range(n):
                for v in range(vectors):
                    joint[i * vectors + v] = joint[i * vectors + v] * s.scale[i]


cdef wide_void tally(
    Sweep s, lanes* table, Py_ssize_t first, Py_ssize_t n, const double* weights, double* counts,
    Py_ssize_t cells,
) noexcept nogil:
    """Add each posterior to its tokens, then pass the sums up the tree to the cells."""
    cdef const int64_t* starts = &s.starts[first]
    cdef const int32_t* tokens = &s.tokens[0]
    cdef Py_ssize_t vectors = WIDTH * sizeof(double) // sizeof(lanes)
    cdef const lanes* joint
    cdef lanes* row
    cdef lanes* above
    cdef lanes share[16]
    cdef Py_ssize_t panel, i, t, v
    cdef bint sift = s.panels > 16 and starts[n] - starts[0] > 4 * n  # else as dear as adding
    for panel in range(s.panels):
        memset(table, 0, s.nodes * WIDTH * sizeof(double))
        joint = <const lanes*> (s.joint + panel * n * WIDTH)
        row = <lanes*> (counts + (cells * s.panels + panel) * WIDTH)
        for i in range(n):
            for v in range(vectors):
                share[v] = joint[i * vectors + v] * (s.scale[i] * weights[i])
                row[v] = row[v] + share[v]
            if sift and total(<double*> (joint + i * vectors), WIDTH) * s.scale[i] < NEGLIGIBLE:
                continue
            for t in range(starts[i], starts[i + 1]):
                above = table + tokens[t] * vectors
                for v in range(vectors):
                    above[v] = above[v] + share[v]
        empty_table[lanes](s, table, counts + panel * WIDTH, s.panels * WIDTH)


cdef wide_void multiply_among(
    Sweep s, Py_ssize_t panels, const int64_t* ends, const int32_t* patterns, const uint8_t* places,
    const double* chance, const double* prior, double* joint, double* sums,
) noexcept nogil:
    """Leave each pair's prior x likelihood in `joint`, and add it to its pattern's `sums`."""
    cdef const int64_t* starts = &s.starts[0]
    cdef const int32_t* tokens = &s.tokens[0]
    cdef const double* table
    cdef Py_ssize_t panel, at, t, last, first = 0
    cdef double product, odd
    for t in range(WIDTH):
        s.table[t] = 1
    for panel in range(panels):
        if first < ends[panel]:
            fill_table[narrow](s, <narrow*> s.table, chance + panel * WIDTH, panels * WIDTH, 0)
        for at in range(first, ends[panel]):
            table, t, last = s.table + places[at], starts[patterns[at]], starts[patterns[at] + 1]
            product, odd = prior[panel * WIDTH + places[at]] * HEADROOM, 1
            while t + 1 < last:
                product *= table[tokens[t] * WIDTH] * table[tokens[t + 1] * WIDTH]
                t += 2
            if t < last:
                odd = table[tokens[t] * WIDTH]
            joint[at] = max(product * odd, 1e-300)
            sums[patterns[at]] += joint[at]
        first = ends[panel]


cdef wide_void tally_among(
    Sweep s, Py_ssize_t panels, const int64_t* ends, const int32_t* patterns, const uint8_t* places,
    const double* weights, const double* scale, const double* joint, double* counts,
    Py_ssize_t cells,
) noexcept nogil:
    """Count the pairs' posteriors as `tally` does."""
    cdef const int64_t* starts = &s.starts[0]
    cdef const int32_t* tokens = &s.tokens[0]
    cdef double* table
    cdef Py_ssize_t panel, at, t, i, first = 0
    cdef double share
    for panel in range(panels):
        if first == ends[panel]:
            continue
        memset(s.table, 0, s.nodes * WIDTH * sizeof(double))
        for at in range(first, ends[panel]):
            table, i = s.table + places[at], patterns[at]
            share = joint[at] * scale[i] * weights[i]
            counts[(cells * panels + panel) * WIDTH + places[at]] += share
            for t in range(starts[i], starts[i + 1]):
                table[tokens[t] * WIDTH] += share
        empty_table[narrow](s, <narrow*> s.table, counts + panel * WIDTH, panels * WIDTH)
        first = ends[panel]


def thin(const double[:, ::1] posterior, Py_ssize_t classes, double grain):
    """Shorten each posterior over the first classes to at most 1 / `grain` entries.

    Entries of at least `grain` stay as they are. The others are sampled systematically, which
    unlike dropping them keeps every sum over classes unbiased. Returns how many entries each row
    keeps, the row's mass, and the kept classes with their shares of that mass.
    """
    cdef Py_ssize_t n = posterior.shape[0], i, c, used = 0, before
    room = n * min(int(1 / grain) + 1, classes) + 1
    sizes, masses = np.empty(n, np.int64), np.empty(n)
    kept, shares = np.empty(room, np.uint32), np.empty(room, np.float32)
    cdef int64_t[::1] size = sizes
    cdef double[::1] mass = masses
    cdef uint32_t[::1] keep = kept
    cdef float[::1] share = shares
    cdef const double* row
    cdef double inverse, value, owed
    cdef bint large, due
    with nogil:
        for i in range(n):
            row = &posterior[i, 0]
            mass[i] = total(row, classes)
            inverse, before, owed = 1 / max(mass[i], 1e-300), used, grain / 2
            for c in range(classes):
                value = row[c] * inverse
                large = value >= grain
                owed += value * (not large)
                due = owed >= grain
                if due:
                    owed -= grain
                keep[used], share[used] = c, max(value, grain)
                used += large | due
            size[i] = used - before
    return sizes, masses, kept[:used].copy(), shares[:used].copy()


def averages(
    const double[:, ::1] posterior,
    const int64_t[::1] starts,
    const int32_t[::1] cells,
    const double[:, ::1] values,
    double[::1] out,
):
    """For each answer of some patterns, the posterior mean of its cell's row of `values`."""
    cdef Py_ssize_t classes = posterior.shape[1], i, a, c, n
    cdef int32_t[::1] likely = np.empty(classes + 1, np.int32)
    cdef double mean
    with nogil:
        for i in range(posterior.shape[0]):
            n = 0
            for c in range(classes if classes > 256 else 0):
                likely[n] = c
                n += posterior[i, c] > NEGLIGIBLE
            if n == 0 or 16 * n > classes:
                average(&posterior[i, 0], classes, &starts[i], &cells[0], &values[0, 0], &out[0])
                continue
            for a in range(starts[i], starts[i + 1]):
                mean = 0
                for c in range(n):
                    mean += posterior[i, likely[c]] * values[cells[a], likely[c]]
                out[a] = mean


cdef wide_void average(
    const double* posterior,
    Py_ssize_t classes,
    const int64_t* span,
    const int32_t* cells,
    const double* values,
    double* out,
) noexcept nogil:
    cdef Py_ssize_t a, c
    cdef double mean
    for a in range(span[0], span[1]):
        mean = 0
        for c in range(classes):
            mean += posterior[c] * values[cells[a] * classes + c]
        out[a] = mean


def look_up(const double[::1] pairs, const int32_t[:, ::1] groups):
    """(2 * items, classes): for each item and class, the two values of its group in `pairs`."""
    cdef Py_ssize_t item, c
    table = np.empty((2 * groups.shape[0], groups.shape[1]))
    cdef double[:, ::1] out = table
    with nogil:
        for item in range(groups.shape[0]):
            for c in range(groups.shape[1]):
                out[2 * item, c] = pairs[2 * groups[item, c]]
                out[2 * item + 1, c] = pairs[2 * groups[item, c] + 1]
    return table


def pool(const double[:, ::1] counts, const int32_t[:, ::1] groups, Py_ssize_t size):
    """The reverse of `look_up`: `size` sums, of which each group has a pair."""
    cdef Py_ssize_t item, c
    sums = np.zeros(size)
    cdef double[::1] pairs = sums
    with nogil:
        for item in range(groups.shape[0]):
            for c in range(groups.shape[1]):
                pairs[2 * groups[item, c]] += counts[2 * item, c]
                pairs[2 * groups[item, c] + 1] += counts[2 * item + 1, c]
    return sums


def pair_counts(
    const double[:, ::1] shares,
    const int64_t[:, ::1] spans,
    const int32_t[::1] cells,
    double[:, :, ::1] out,
):
    """Add to `out` (width, cells from an item's first on, classes) the expected counts of each
    answer to that item together with itself and with each later answer.

    A row of `spans` has a row of `shares`, the range of its classes in whole `LINE`s, and the
    range of its `cells` from the item's on.
    """
    cdef Py_ssize_t i, width = out.shape[0], classes = out.shape[2], own, low
    with nogil:
        for i in range(spans.shape[0]):
            own, low = cells[spans[i, 3]], spans[i, 1]
            add_to_cells(
                &shares[spans[i, 0], low], spans[i, 2] - low, &cells[spans[i, 3]],
                spans[i, 4] - spans[i, 3], own - own % width, classes, &out[own % width, 0, low],
            )


cdef wide_void add_to_cells(
    const double* shares, Py_ssize_t size, const int32_t* cells, Py_ssize_t count,
    Py_ssize_t origin, Py_ssize_t classes, double* out,
) noexcept nogil:
    """`size` is a multiple of `LINE`."""
    cdef Py_ssize_t a, v, vectors = size * sizeof(double) // sizeof(narrow)
    cdef narrow* row
    for a in range(count):
        row = <narrow*> (out + (cells[a] - origin) * classes)
        for v in range(vectors):
            row[v] = row[v] + (<const narrow*> shares)[v]
