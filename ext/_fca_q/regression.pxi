# Bernoulli regression with an identity link and bounds on every coefficient.

from libc.math cimport fabs
from libc.stdint cimport int32_t
from libc.string cimport memcpy

cdef enum:
    TERMS = 36  # two levels, a main effect for each of 32 attributes, and ability

cdef float EDGE = 1e-3  # no chance comes closer to 0 or 1

cdef struct Regression:
    Py_ssize_t n
    const float* right  # 1 or 0
    const float* weight
    float* slope  # scratch, n each
    float* bend
    int terms
    const float* column[TERMS]
    double low[TERMS]
    double high[TERMS]
    double beta[TERMS]
    double gradient[TERMS]
    double hessian[TERMS][TERMS]
    double value
    bint outside  # some answer's chance is below EDGE


cdef inline void add_term(Regression* r, const float* column, double low, double high) noexcept nogil:
    r.column[r.terms], r.low[r.terms], r.high[r.terms] = column, low, high
    r.terms += 1


cdef inline float fast_log(float x) noexcept nogil:
    """log(x) to single precision, written so that loops over it vectorise."""
    cdef int32_t bits, exponent
    cdef float t, s
    memcpy(&bits, &x, 4)
    exponent = (bits - 0x3F3504F3) >> 23
    bits -= exponent * 0x800000
    memcpy(&x, &bits, 4)
    t = (x - <float> 1) / (x + <float> 1)
    s = t * t
    s = <float> 2 + s * (<float> (2 / 3.) + s * (<float> 0.4 + s * <float> (2 / 7.)))
    return t * s + <float> 0.69314718 * exponent


cdef wide_void moments(Regression* r, const float* slope, const float* bend) noexcept nogil:
    """gradient = X' slope and hessian = X' diag(bend) X."""
    cdef Py_ssize_t i, n = r.n
    cdef int k, l
    cdef const float* x
    cdef const float* y
    cdef float total
    for k in range(r.terms):
        x, total = r.column[k], 0
        for i in range(n):
            total += x[i] * slope[i]
        r.gradient[k] = total
        for l in range(k + 1):
            y, total = r.column[l], 0
            for i in range(n):
                total += x[i] * y[i] * bend[i]
            r.hessian[k][l] = r.hessian[l][k] = total


cdef wide_void evaluate(Regression* r) noexcept nogil:
    """The log-likelihood at `beta`, and each answer's first and second derivative."""
    cdef Py_ssize_t i, n = r.n
    cdef int k
    cdef float* slope = r.slope
    cdef float* bend = r.bend
    cdef const float* right = r.right
    cdef const float* weight = r.weight
    cdef const float* x
    cdef float beta, sign, p, inverse, short, edge = EDGE
    cdef double value = 0
    cdef float shortfall = 0
    for i in range(n):
        slope[i] = 0
    for k in range(r.terms):
        x, beta = r.column[k], r.beta[k]
        for i in range(n):
            slope[i] += beta * x[i]
    for i in range(n):
        sign = right[i] + right[i] - <float> 1
        p = <float> 1 - right[i] + sign * slope[i]
        inverse = <float> (p < <float> 1)
        short = p - edge if p < edge else <float> 0  # the log goes on as its tangent: still concave
        p = p if p > edge else edge
        p = p if p < <float> 1 else <float> 1
        inverse = inverse / p
        shortfall += short
        value += weight[i] * (fast_log(p) + short * inverse)
        slope[i] = weight[i] * inverse * sign
        bend[i] = weight[i] * inverse * inverse
    r.value, r.outside = value, shortfall < 0


cdef double bounded_step(Regression* r, double* step) noexcept nogil:
    """Maximise the local quadratic within the bounds, by active sets; return the rise."""
    cdef int d = r.terms, k, l, m, worst, attempt
    cdef double system[TERMS][TERMS + 1]
    cdef double move[TERMS]
    cdef double pull[TERMS]
    cdef int held[TERMS]  # -1 or 1 at a bound, else 0
    cdef double factor, reach, room, rise = 0
    for k in range(d):
        step[k], held[k] = 0, 0
        r.hessian[k][k] = r.hessian[k][k] * (1 + 1e-5) + 1e-4
    for attempt in range(4 * d):
        for k in range(d):
            pull[k] = r.gradient[k]
            for l in range(d):
                pull[k] -= r.hessian[k][l] * step[l]
                system[k][l] = k == l if held[k] or held[l] else r.hessian[k][l]
            system[k][d] = 0 if held[k] else pull[k]
        for k in range(d):
            for l in range(k + 1, d):
                factor = system[l][k] / system[k][k]
                for m in range(k, d + 1):
                    system[l][m] -= factor * system[k][m]
        reach, worst = 1, -1
        for k in range(d - 1, -1, -1):
            move[k] = system[k][d]
            for l in range(k + 1, d):
                move[k] -= system[k][l] * move[l]
            move[k] /= system[k][k]
            room = (r.high[k] if move[k] > 0 else r.low[k]) - r.beta[k] - step[k]
            if fabs(move[k]) * reach > fabs(room):
                reach, worst = fabs(room / move[k]), k
        for k in range(d):
            step[k] += reach * move[k]
        if worst >= 0:
            held[worst] = 1 if move[worst] > 0 else -1
            continue
        for k in range(d):
            for l in range(d):
                pull[k] -= r.hessian[k][l] * move[l]
            if held[k] * pull[k] < -1e-3:
                worst = k
        if worst < 0:
            break
        held[worst] = 0
    for k in range(d):
        rise += r.gradient[k] * step[k]
        for l in range(d):
            rise -= 0.5 * step[k] * r.hessian[k][l] * step[l]
    return rise


cdef double least_squares(Regression* r, const float* centred, double mean) noexcept nogil:
    """Start `beta` by least squares, and return the sum of squares explained, halved.

    The first two terms add up to one. `centred` is weight * (right - mean).
    """
    cdef double step[TERMS]
    cdef int k
    for k in range(r.terms):
        r.beta[k] = mean if k < 2 else 0
    moments(r, centred, r.weight)
    cdef double rise = bounded_step(r, step)
    for k in range(r.terms):
        r.beta[k] += step[k]
    return rise


cdef double maximise(Regression* r) noexcept nogil:
    """Newton's method from `beta`, with step halving; return the log-likelihood."""
    cdef double step[TERMS]
    cdef double best, rise
    cdef int k, iteration, halving
    for k in range(2):  # from inside the bounds, since Newton's steps crawl away from them
        r.beta[k] = min(max(r.beta[k], 0.02), 0.98)
    evaluate(r)
    for halving in range(20):
        if not r.outside:
            break
        for k in range(r.terms):
            r.beta[k] += 0.15 * ((0.5 if k < 2 else 0) - r.beta[k])
        evaluate(r)
    for iteration in range(30):
        best = r.value
        moments(r, r.slope, r.bend)
        rise = bounded_step(r, step)
        for k in range(r.terms):
            r.beta[k] += step[k]
        if rise < 0.02:
            return best + rise
        for halving in range(8):
            evaluate(r)
            if r.value > best:
                break
            for k in range(r.terms):
                step[k] /= 2
                r.beta[k] -= step[k]
        else:
            return best
    return r.value
