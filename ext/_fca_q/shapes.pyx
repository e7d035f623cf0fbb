"""M-steps: from expected counts to chances of success, under each item's constraints.

`counts` holds a pair (wrong, right) for each group of states.
"""

from libc.math cimport INFINITY, exp, fabs, log
from libc.stdint cimport int64_t

import numpy as np

cdef enum:
    IDENTITY, LOGIT, LOG

cdef enum:
    TERMS = 33  # an intercept, and an effect for each of 32 attributes


def normalise(double[::1] counts, const double[::1] low, const double[::1] high, const double[::1] rarest):
    """Scale each pair, and the classes that follow the pairs, to sum to 1 within their bounds."""
    cdef Py_ssize_t g, size = 2 * low.shape[0]
    cdef double p, total = 1e-300
    for g in range(low.shape[0]):
        p = counts[2 * g + 1] / (counts[2 * g] + counts[2 * g + 1] + 1e-300)
        p = min(max(p, low[g]), high[g])
        counts[2 * g], counts[2 * g + 1] = 1 - p, p
    for g in range(rarest.shape[0]):
        total += counts[size + g]
    for g in range(rarest.shape[0]):
        counts[size + g] = max(counts[size + g] / total, rarest[g])


def make_monotone(double[::1] counts, const int64_t[::1] starts, const int64_t[:, ::1] edges):
    """Make the chance at edges[e, 0] at most that at edges[e, 1], at least loss of likelihood.

    That is weighted isotonic regression, solved by Hildreth's dual method for one item's edges
    at a time. They run from `starts[i]`, each after all that lead into its lower end.
    """
    pairs = np.asarray(counts).reshape(-1, 2)
    totals = pairs.sum(axis=1) + 1e-300
    cdef double[::1] chance = pairs[:, 1] / totals, give = 1 / np.maximum(totals, 1e-2)
    cdef double[::1] dual = np.zeros(edges.shape[0])
    cdef Py_ssize_t item, sweep, e, a, b
    cdef double move, largest
    with nogil:
        for item in range(starts.shape[0] - 1):
            for sweep in range(3000):
                largest = 0
                for e in range(starts[item], starts[item + 1]):
                    a, b = edges[e, 0], edges[e, 1]
                    move = max((chance[a] - chance[b]) / (give[a] + give[b]), -dual[e])
                    dual[e] += move
                    chance[a] -= move * give[a]
                    chance[b] += move * give[b]
                    largest = max(largest, fabs(move))
                if largest < 1e-8:
                    break
            for e in range(starts[item + 1] - 1, starts[item] - 1, -1):
                a, b = edges[e, 0], edges[e, 1]
                if chance[a] > chance[b] and give[a] > give[b]:
                    chance[a] = chance[b]
            for e in range(starts[item], starts[item + 1]):
                chance[edges[e, 1]] = max(chance[edges[e, 1]], chance[edges[e, 0]])
        for a in range(chance.shape[0]):
            counts[2 * a], counts[2 * a + 1] = 1 - chance[a], chance[a]


def make_additive(double[::1] counts, const int64_t[::1] patterns, const int64_t[:, ::1] items, bint monotone):
    """Fit an intercept and an effect per attribute to each of some items.

    A row of `items` is (first group, groups, attributes, link); bit k of a group's pattern says
    whether it holds the item's k-th attribute.
    """
    cdef Py_ssize_t i
    cdef Additive item
    with nogil:
        for i in range(items.shape[0]):
            item.counts, item.patterns = &counts[2 * items[i, 0]], &patterns[items[i, 0]]
            item.groups, item.terms, item.link = items[i, 1], items[i, 2] + 1, items[i, 3]
            item.monotone = monotone
            fit_additive(&item)


cdef struct Additive:
    double* counts
    const int64_t* patterns
    int groups, terms, link
    bint monotone


cdef inline double chance_of(const Additive* item, const double* beta, int group) noexcept nogil:
    cdef double total = beta[0]
    cdef int k
    for k in range(1, item.terms):
        total += beta[k] * (item.patterns[group] >> (k - 1) & 1)
    if item.link == IDENTITY:
        return total
    return exp(total) if item.link == LOG else 1 / (1 + exp(-total))


cdef double objective(const Additive* item, const double* beta, double barrier) noexcept nogil:
    cdef double value = 0, p
    cdef int g, k
    for k in range(1, item.terms if item.monotone else 0):
        if beta[k] <= 0:
            return -INFINITY
        value += barrier * log(beta[k])
    for g in range(item.groups):
        p = chance_of(item, beta, g)
        if not 0 < p < 1:
            return -INFINITY
        value += (item.counts[2 * g] + barrier) * log(1 - p) + (item.counts[2 * g + 1] + barrier) * log(p)
    return value


cdef double newton_step(const Additive* item, const double* beta, double barrier, double* step) noexcept nogil:
    """Fill `step`, and return twice the rise that it promises."""
    cdef double system[TERMS][TERMS + 1]
    cdef double gradient[TERMS]
    cdef double p, right, wrong, slope, bend, factor, promise = 0
    cdef int d = item.terms, g, k, l, m
    cdef int64_t on
    for k in range(d):
        for l in range(d + 1):
            system[k][l] = 0
        if k and item.monotone:
            system[k][d], system[k][k] = barrier / beta[k], barrier / (beta[k] * beta[k])
    for g in range(item.groups):
        p, on = chance_of(item, beta, g), item.patterns[g] << 1 | 1
        wrong, right = item.counts[2 * g] + barrier, item.counts[2 * g + 1] + barrier
        if item.link == IDENTITY:
            slope, bend = right / p - wrong / (1 - p), right / (p * p) + wrong / ((1 - p) * (1 - p))
        elif item.link == LOG:
            slope, bend = right - wrong * p / (1 - p), wrong * p / ((1 - p) * (1 - p))
        else:
            slope, bend = right - (right + wrong) * p, (right + wrong) * p * (1 - p)
        for k in range(d):
            if on >> k & 1:
                system[k][d] += slope
                for l in range(d):
                    system[k][l] += bend * (on >> l & 1)
    for k in range(d):
        gradient[k] = system[k][d]
        system[k][k] = system[k][k] * (1 + 1e-12) + 1e-12
    for k in range(d):
        for l in range(k + 1, d):
            factor = system[l][k] / system[k][k]
            for m in range(k, d + 1):
                system[l][m] -= factor * system[k][m]
    for k in range(d - 1, -1, -1):
        step[k] = system[k][d]
        for l in range(k + 1, d):
            step[k] -= system[k][l] * step[l]
        step[k] /= system[k][k]
        promise += step[k] * gradient[k]
    return promise


cdef void fit_additive(Additive* item) noexcept nogil:
    """Newton's method inside a shrinking barrier, which keeps every chance between 0 and 1."""
    cdef double beta[TERMS]
    cdef double trial[TERMS]
    cdef double step[TERMS]
    cdef double barrier = 1, value, tried, length, p
    cdef int k, g, stage, iteration, halving
    beta[0] = 0.3 if item.link == IDENTITY else -1.2
    for k in range(1, item.terms):
        beta[k] = 0.4 / item.terms
    for stage in range(6):
        value = objective(item, beta, barrier)
        for iteration in range(50):
            if newton_step(item, beta, barrier, step) < max(barrier * 0.1 * (stage < 5), 1e-9):
                break
            length = 1
            for halving in range(40):
                for k in range(item.terms):
                    trial[k] = beta[k] + length * step[k]
                tried = objective(item, trial, barrier)
                if tried > value:
                    break
                length /= 2
            else:
                break
            value = tried
            for k in range(item.terms):
                beta[k] = trial[k]
        barrier /= 10
    for g in range(item.groups):
        p = chance_of(item, beta, g)
        item.counts[2 * g], item.counts[2 * g + 1] = 1 - p, p
