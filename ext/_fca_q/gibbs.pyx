"""A Gibbs sampler for the DINA model with uncertain Q-matrix entries."""

from libc.math cimport exp, log, sqrt
from libc.stdint cimport int32_t, int64_t, uint64_t

import numpy as np

include "dispatch.pxi"

cdef enum:
    LANES = 8  # states are padded to a multiple of this
    SPAN = 4  # answers in a token
    RUN = 8  # tokens multiplied between rescalings

TOKEN_ITEMS = SPAN
cdef double FLOOR = 1e-6
cdef uint64_t STRIDE = 0x9E3779B97F4A7C15ULL  # of the seed, for each number drawn


cdef struct Work:
    Py_ssize_t people, groups, n_tokens, items, attributes, n_states, padded, shards
    uint64_t seed
    const int32_t* tokens  # (people, groups)
    const int64_t* turns  # each person's place in the stream of random numbers
    const int32_t* cells  # (tokens, SPAN): 2 * item + score, or 2 * items where missing
    const int64_t* states
    const int64_t* reach
    const int64_t* uncertain
    const double* odds
    int64_t* rows
    int32_t* state
    int32_t* tally  # (shards, tokens, padded)
    int32_t* counts  # (2 * items + 1, padded)
    double* chance  # shaped as counts
    double* table  # (tokens, padded)
    double* prior
    double* weight  # (shards, 2, padded)
    double* success  # (items, 2)


cdef inline double uniform(uint64_t* seed) noexcept nogil:
    """SplitMix64, strictly between 0 and 1."""
    seed[0] += STRIDE
    cdef uint64_t z = seed[0]
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL
    return (<int64_t>((z ^ (z >> 31)) >> 12) + 0.5) * (1.0 / 4503599627370496.0)


cdef double gamma(uint64_t* seed, double shape) noexcept nogil:
    """Marsaglia and Tsang's method, for a shape of at least 1."""
    cdef double d = shape - 1.0 / 3.0, x, y, v, u
    while True:
        x, y = 2 * uniform(seed) - 1, 2 * uniform(seed) - 1
        v = x * x + y * y
        if v >= 1:
            continue
        x *= sqrt(-2 * log(v) / v)
        v = 1 + x / sqrt(9 * d)
        if v <= 0:
            continue
        v, u = v * v * v, uniform(seed)
        if u < 1 - 0.0331 * x * x * x * x or log(u) < x * x / 2 + d * (1 - v + log(v)):
            return d * v


cdef double chance_given(uint64_t* seed, double right, double wrong) noexcept nogil:
    cdef double x = gamma(seed, right + 1)
    return min(max(x / (x + gamma(seed, wrong + 1)), FLOOR), 1 - FLOOR)


cdef wide_void tabulate(Work* w) noexcept nogil:
    """The likelihood of each token in each state."""
    cdef Py_ssize_t j, s, t, size = w.padded
    cdef double right, guess, top
    cdef int64_t row
    cdef double* a
    cdef double* b
    cdef double* c
    cdef double* d
    cdef double* out
    for j in range(w.items):
        row, guess, top = w.rows[j], w.success[2 * j], w.success[2 * j + 1]
        out = w.chance + 2 * j * size
        for s in range(size):
            right = top if w.states[s] & row == row else guess
            out[s] = 1 - right
            out[size + s] = right
    for t in range(w.n_tokens):
        a = w.chance + w.cells[SPAN * t] * size
        b = w.chance + w.cells[SPAN * t + 1] * size
        c = w.chance + w.cells[SPAN * t + 2] * size
        d = w.chance + w.cells[SPAN * t + 3] * size
        out = w.table + t * size
        for s in range(size):
            out[s] = a[s] * b[s] * c[s] * d[s]


cdef wide_void draw_states(Work* w, Py_ssize_t shard) noexcept nogil:
    """Draw the states of a share of the people, and count the tokens of each state."""
    cdef Py_ssize_t i, g, s, t, run, last, pick, size = w.padded
    cdef const int32_t* tokens
    cdef const double* at[RUN]
    cdef const double* before
    cdef double* weight = w.weight
    cdef double* ones = w.chance + 2 * w.items * size
    cdef double total = 1, scale, x
    cdef int32_t* tally = w.tally + shard * w.n_tokens * size
    cdef uint64_t seed
    for s in range(w.n_tokens * size):
        tally[s] = 0
    for i in range(w.people * shard // w.shards, w.people * (shard + 1) // w.shards):
        tokens, before, scale = w.tokens + i * w.groups, w.prior, 1
        for run in range((w.groups + RUN - 1) // RUN):
            for g in range(RUN):
                t = run * RUN + g
                at[g] = w.table + tokens[t] * size if t < w.groups else ones
            # Two buffers take turns, so that no loop reads what it writes.
            weight, total = w.weight + (2 * shard + (run & 1)) * size, 0
            if w.groups - run * RUN <= 3:
                for s in range(size):
                    x = before[s] * scale * at[0][s] * at[1][s] * at[2][s]
                    weight[s] = x
                    total += x
            else:
                for s in range(size):
                    x = (before[s] * scale * at[0][s] * at[1][s] * at[2][s] * at[3][s]
                         * at[4][s] * at[5][s] * at[6][s] * at[7][s])
                    weight[s] = x
                    total += x
            before, scale = weight, 1 / total
        # Inversion is exact in any order of the states, and the last draw is the likeliest.
        pick = last = w.state[i]
        seed = w.seed + STRIDE * w.turns[i]
        x = uniform(&seed) * total - weight[last]
        if x > 0:
            weight[last] = 0
            for s in range(w.n_states):
                x -= weight[s]
                if x <= 0:
                    pick = s
                    break
        w.state[i] = pick
        for g in range(w.groups):
            tally[tokens[g] * size + pick] += 1


cdef wide_void count_answers(Work* w) noexcept nogil:
    """Add up the shards' tokens to the answers of each state."""
    cdef Py_ssize_t g, s, t, size = w.padded
    cdef int32_t* out
    w.seed += STRIDE * w.people
    for s in range((2 * w.items + 1) * size):
        w.counts[s] = 0
    for t in range(w.shards * w.n_tokens):
        for g in range(SPAN):
            out = w.counts + w.cells[SPAN * (t % w.n_tokens) + g] * size
            for s in range(size):
                out[s] += w.tally[t * size + s]


cdef inline void holders(Work* w, Py_ssize_t j, int64_t row, int32_t* found) noexcept nogil:
    """The wrong and right answers to item j of those who hold `row`."""
    cdef Py_ssize_t s, size = w.padded
    cdef int32_t wrong = 0, right = 0, held
    cdef const int32_t* counts = w.counts + 2 * j * size
    for s in range(size):
        held = -<int32_t>(w.states[s] & row == row)
        wrong += held & counts[s]
        right += held & counts[size + s]
    found[0], found[1] = wrong, right


cdef wide_void draw_parameters(Work* w) noexcept nogil:
    """Draw the states' shares, then each item's chances and uncertain entries."""
    cdef Py_ssize_t i, j, k, s
    cdef int32_t everyone[2]
    cdef int32_t now[2]
    cdef int32_t other[2]
    cdef int64_t bit, flipped
    cdef double guess, top, if_right, if_wrong, odds
    for s in range(w.n_states):
        w.prior[s] = 1
    for i in range(w.people):
        w.prior[w.state[i]] += 1
    for s in range(w.n_states):
        w.prior[s] = gamma(&w.seed, w.prior[s])  # a Dirichlet draw, but for its scale
    for j in range(w.items):
        holders(w, j, 0, everyone)
        holders(w, j, w.rows[j], now)
        guess = chance_given(&w.seed, everyone[1] - now[1], everyone[0] - now[0])
        top = chance_given(&w.seed, now[1], now[0])
        if guess < top:  # a Metropolis step that leaves the truncated posterior as it is
            w.success[2 * j], w.success[2 * j + 1] = guess, top
        guess, top = w.success[2 * j], w.success[2 * j + 1]
        if_right, if_wrong = log(top / guess), log((1 - top) / (1 - guess))
        for k in range(w.attributes):
            bit = <int64_t>1 << k
            flipped = w.rows[j] ^ bit
            if not w.uncertain[j] & bit or not flipped:
                continue
            holders(w, j, flipped, other)
            odds = w.odds[j * w.attributes + k] * (1 if flipped & bit else -1)
            odds += (other[0] - now[0]) * if_wrong + (other[1] - now[1]) * if_right
            if odds > -37 and uniform(&w.seed) * (1 + exp(-odds)) < 1:
                w.rows[j], now[0], now[1] = flipped, other[0], other[1]


def sweep(
    const int32_t[:, ::1] tokens,
    const int64_t[::1] turns,
    const int32_t[:, ::1] cells,
    const int64_t[::1] states,
    const int64_t[::1] reach,
    const int64_t[::1] uncertain,
    const double[:, ::1] odds,
    int64_t[::1] rows,
    double[:, ::1] success,
    double[::1] prior,
    Py_ssize_t sweeps,
    uint64_t seed,
    Py_ssize_t shards,
    in_parallel,
):
    """Advance `rows`, `success` (items, 2) and the unscaled `prior` in place.

    `odds` (items, attributes) has prior log odds. Returns, in that shape, how many sweeps ended
    with each attribute in each row or among its prerequisites. The result does not depend on the
    number of `shards`, nor on the order of the people if their `turns` go with them.
    """
    cdef Work w
    cdef Py_ssize_t j, k, _
    cdef int64_t closed
    w.people, w.groups, w.n_tokens = tokens.shape[0], tokens.shape[1], cells.shape[0]
    w.items, w.attributes, w.n_states = rows.shape[0], reach.shape[0], states.shape[0]
    w.padded, w.seed = (w.n_states + LANES - 1) // LANES * LANES, seed
    cdef int64_t[::1] padded = np.pad(states, (0, w.padded - w.n_states))
    cdef double[::1] shares = np.pad(prior, (0, w.padded - w.n_states))
    cdef int32_t[::1] state = np.zeros(w.people, np.int32)
    cdef int32_t[::1] tally = np.empty(shards * w.n_tokens * w.padded, np.int32)
    cdef int32_t[::1] counts = np.empty((2 * w.items + 1) * w.padded, np.int32)
    cdef double[::1] chance = _aligned_ones((2 * w.items + 1) * w.padded)
    cdef double[::1] table = _aligned_ones(w.n_tokens * w.padded)
    cdef double[::1] weight = _aligned_ones(shards * 2 * w.padded)
    cdef int64_t[:, ::1] ones = np.zeros((w.items, w.attributes), np.int64)
    w.tokens, w.cells, w.states, w.reach = &tokens[0, 0], &cells[0, 0], &padded[0], &reach[0]
    w.uncertain, w.odds, w.rows, w.success = &uncertain[0], &odds[0, 0], &rows[0], &success[0, 0]
    w.state, w.tally, w.counts, w.prior = &state[0], &tally[0], &counts[0], &shares[0]
    w.chance, w.table, w.weight = &chance[0], &table[0], &weight[0]
    w.turns, w.shards = &turns[0], shards

    def draw(Py_ssize_t shard):
        with nogil:
            draw_states(&w, shard)

    with nogil:
        for _ in range(sweeps):
            tabulate(&w)
            if shards == 1:
                draw_states(&w, 0)
            else:
                with gil:
                    in_parallel(draw, range(shards))
            count_answers(&w)
            draw_parameters(&w)
            for j in range(w.items):
                closed = 0
                for k in range(w.attributes):
                    closed |= w.reach[k] * (w.rows[j] >> k & 1)
                for k in range(w.attributes):
                    ones[j, k] += closed >> k & 1
    prior[:] = shares[: w.n_states]
    return np.asarray(ones)


cdef _aligned_ones(Py_ssize_t size):
    """Ones that start on a cache line."""
    room = np.ones(size + LANES)
    start = -room.ctypes.data % 64 // 8
    return room[start : start + size]
