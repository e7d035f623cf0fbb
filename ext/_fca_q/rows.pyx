"""Weigh candidate Q-matrix rows for an item, under each person's whole posterior.

Under every item form the chance of a right answer is linear in a few posterior probabilities,
such as that of holding all of the row's attributes. So each (row, form) is a small concave
regression. Rows are visited best first, from a row to its neighbours; least squares screens
them, and only the contenders are fitted exactly.
"""

from libc.math cimport INFINITY, log, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memset

import numpy as np

include "dispatch.pxi"
include "regression.pxi"

cdef enum:
    ALL, EACH, ANY, FREE, FORMS

cdef enum:
    GAIN, PENALTY, GUESS, TOP, EFFECT

cdef enum:
    PEOPLE, LEAN, ABILITY_GAIN, WITH_ABILITY, ABILITY_HELP

cdef enum:
    LANES = 32  # people whose posteriors lie side by side, in one tile
    SURE_SEEDS = 2  # in a narrowed search, later seeds are screened like any other row

cdef enum:  # rows of the scratch table
    RIGHT, WEIGHT, SCALE, CENTRED, SLOPE, BEND, ABILITY, HELD, SOME, LEVEL, REST, MARGINALS

cdef double[4] FORM_COST = [0, 1, 5, 1]  # minus the log prior of each form
cdef double PER_PARAMETER = 0.35  # times log(people), for each parameter past two
PARAMETER_COST = PER_PARAMETER
cdef double CLEAR_EFFECT = 0.15  # an attribute that moves the chance less is penalised
cdef double MARGIN = 12  # rows this far below the best, in log-probability, are not fitted


cdef wide_void gather(
    const uint32_t* states, const float* shares, const int64_t* depths, Py_ssize_t tiles,
    uint32_t every, uint32_t some, const float* scale, float* with_every, float* with_some,
) noexcept nogil:
    """Each person's chance of holding `every` attribute of one mask, and `some` of another."""
    cdef Py_ssize_t tile, slot, i
    cdef float[LANES] first, second
    for tile in range(tiles):
        for i in range(LANES):
            first[i] = second[i] = 0
        for slot in range(depths[tile]):
            for i in range(LANES):
                first[i] += shares[i] * <float> ((states[i] & every) == every)
                second[i] += shares[i] * <float> ((states[i] & some) != 0)
            states += LANES
            shares += LANES
        for i in range(LANES):
            with_every[tile * LANES + i] = first[i] * scale[tile * LANES + i]
        for i in range(LANES):
            with_some[tile * LANES + i] = second[i] * scale[tile * LANES + i]


cdef wide_void combine(
    float* out, float constant, float a, const float* x, float b, const float* y, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        out[i] = constant + a * x[i] + b * y[i]


cdef class Scorer:
    """One thread's scorer. Its groups of arguments are described where `score_rows` builds them."""

    cdef const int64_t[::1] starts
    cdef const uint32_t[::1] classes, states, candidates, reach
    cdef const float[::1] shares
    cdef const double[::1] weights, prior
    cdef double temperature
    cdef int attributes, forms
    cdef bint exhaustive

    # The item in hand. Slot s of a tile holds the s-th state of each of its people.
    cdef Py_ssize_t n, tiles, count, most
    cdef int64_t[::1] depths
    cdef uint32_t[::1] slot_states
    cdef float[::1] slot_shares
    cdef float[:, ::1] scratch, inverse
    cdef double people, mean, flat, best, best_gain
    cdef uint32_t best_row
    cdef bint with_ability
    cdef Regression model

    # The search.
    cdef uint8_t[::1] seen, expanded
    cdef double[::1] promise
    cdef int32_t[::1] found
    cdef float[:, :, ::1] fits

    def __init__(self, posteriors, search, Py_ssize_t most):
        self.starts, self.classes, self.shares = posteriors.starts, posteriors.classes, posteriors.shares
        self.weights, self.states = posteriors.weights, posteriors.states
        self.candidates, self.prior, self.reach = search.candidates, search.prior, search.reach
        self.forms, self.temperature = search.forms, search.temperature
        self.exhaustive, self.most = search.exhaustive, most
        states, classes, weights = posteriors.states, posteriors.classes, posteriors.weights
        reach, candidates = search.reach, search.candidates
        self.attributes = len(reach)
        self.depths = np.empty(len(weights) // LANES + 1, np.int64)
        self.slot_states = np.empty(len(classes) + LANES * len(states), np.uint32)
        self.slot_shares = np.empty(len(classes) + LANES * len(states), np.float32)
        self.scratch = np.zeros((MARGINALS + 2 * len(reach), LANES * len(self.depths)), np.float32)
        self.seen = np.zeros(len(candidates), np.uint8)
        self.expanded, self.promise = np.empty(most, np.uint8), np.empty(most)

    def score(self, items, answers, const int64_t[::1] chosen, out):
        """Score the `items` at the places `chosen`, into the same places of `out`."""
        cdef const int64_t[::1] columns = items.columns, offsets = answers.offsets
        cdef const int64_t[:, ::1] own = items.own
        cdef const double[:, ::1] success = items.success
        cdef const uint32_t[:, ::1] seeds = items.seeds
        cdef const uint8_t[::1] narrowed = items.narrowed
        cdef const int32_t[::1] patterns = answers.patterns
        cdef const uint8_t[::1] passed = answers.passed
        cdef const float[::1] ability = answers.ability
        cdef int32_t[:, ::1] found = out.found
        cdef float[:, :, :, ::1] fits = out.fits
        cdef double[:, ::1] summary = out.summary
        cdef Py_ssize_t c, t, first
        self.inverse = np.empty((own.shape[1] + 1, self.states.shape[0]), np.float32)
        with nogil:
            for c in range(chosen.shape[0]):
                t = chosen[c]
                first = offsets[columns[t]]
                self.n = offsets[columns[t] + 1] - first
                if self.n == 0:
                    continue
                self.found, self.fits = found[t], fits[t]
                self.invert(&own[t, 0], own.shape[1], success)
                self.load(&patterns[first], &passed[first])
                summary[t, PEOPLE] = self.people
                if not 1e-9 < self.mean < 1 - 1e-9:
                    continue
                summary[t, LEAN] = self.lean()
                if ability.shape[0]:
                    summary[t, ABILITY_GAIN] = self.load_ability(&ability[first])
                self.with_ability = False
                self.search(seeds[t], narrowed[t])
                if ability.shape[0]:
                    summary[t, ABILITY_HELP] = self.ability_help()
                    self.with_ability = summary[t, ABILITY_HELP] > 0.5 * log(self.people + 1) + 1
                    if self.with_ability:
                        self.search(seeds[t], narrowed[t])
                summary[t, WITH_ABILITY] = self.with_ability

    cdef inline float* line(self, int which) noexcept nogil:
        return &self.scratch[which, 0]

    cdef inline void holding(self, uint32_t every, uint32_t some, int first, int second) noexcept nogil:
        gather(
            &self.slot_states[0], &self.slot_shares[0], &self.depths[0], self.tiles,
            every, some, self.line(SCALE), self.line(first), self.line(second),
        )

    cdef void invert(
        self, const int64_t* own, Py_ssize_t steps, const double[:, ::1] success
    ) noexcept nogil:
        """One over the chance, in each state, of passing just so many steps."""
        cdef Py_ssize_t c, step
        cdef double reached, chance
        for c in range(self.states.shape[0]):
            reached = 1
            for step in range(steps):
                if own[step] < 0:
                    self.inverse[step, c] = 1 / reached
                else:
                    chance = success[own[step], c]
                    self.inverse[step, c] = 1 / (reached * (1 - chance))
                    reached = max(reached * chance, 1e-20)
            self.inverse[steps, c] = 1 / reached

    cdef void load(self, const int32_t* patterns, const uint8_t* passed) noexcept nogil:
        """Lay out the posteriors of those who answered, with the item's own evidence removed.

        The patterns come in order of falling posterior size.
        """
        cdef Py_ssize_t i, slot, size, at, lane, depth = 0
        cdef int k
        cdef const uint32_t* classes
        cdef const float* shares
        cdef const float* inverse
        cdef const uint32_t* states = &self.states[0]
        cdef uint32_t* slot_states = &self.slot_states[0]
        cdef float* slot_shares = &self.slot_shares[0]
        cdef float total, share
        cdef double correct = 0
        self.people, self.tiles = 0, 0
        for i in range(self.n):
            at, lane = self.starts[patterns[i]], i % LANES
            size = self.starts[patterns[i] + 1] - at
            if lane == 0:
                slot_states += depth * LANES
                slot_shares += depth * LANES
                self.depths[self.tiles] = depth = size
                self.tiles += 1
                memset(slot_shares, 0, depth * LANES * sizeof(float))
            classes, shares = &self.classes[0] + at, &self.shares[0] + at
            inverse, total = &self.inverse[passed[i], 0], 1e-30
            for slot in range(size):
                share = shares[slot] * inverse[classes[slot]]
                slot_states[slot * LANES + lane] = states[classes[slot]]
                slot_shares[slot * LANES + lane] = share
                total += share
            self.scratch[SCALE, i] = 1 / total
            self.scratch[RIGHT, i], self.scratch[WEIGHT, i] = passed[i] > 0, self.weights[patterns[i]]
            self.people += self.weights[patterns[i]]
            correct += self.weights[patterns[i]] * (passed[i] > 0)
        self.mean = correct / max(self.people, 1e-300)
        for i in range(self.n):
            self.scratch[CENTRED, i] = self.scratch[WEIGHT, i] * ((passed[i] > 0) - self.mean)
        self.flat = correct * log(self.mean) + (self.people - correct) * log(1 - self.mean)
        for k in range(0, self.attributes, 2):  # an odd last one spills into a line not yet in use
            self.holding(1u << k, 2u << k, MARGINALS + k, MARGINALS + k + 1)
        self.model.n, self.model.right, self.model.weight = self.n, self.line(RIGHT), self.line(WEIGHT)
        self.model.slope, self.model.bend = self.line(SLOPE), self.line(BEND)

    cdef void two_levels(self, const float* level) noexcept nogil:
        """Start a model: one chance where `level` is 0 and another where it is 1."""
        combine(self.line(REST), 1, -1, level, 0, level, self.n)
        self.model.terms = 0
        add_term(&self.model, self.line(REST), EDGE, 1 - EDGE)
        add_term(&self.model, level, EDGE, 1 - EDGE)

    cdef inline double screen(self) noexcept nogil:
        """The model's gain in log-likelihood over a constant, roughly."""
        return least_squares(&self.model, self.line(CENTRED), self.mean) / (self.mean * (1 - self.mean))

    cdef double lean(self) noexcept nogil:
        """The z-score of the attribute that goes most with a wrong answer, or 0."""
        cdef double gain, worst = 0
        cdef int k
        for k in range(self.attributes):
            self.two_levels(self.line(MARGINALS + k))
            gain = self.screen()
            if self.model.beta[1] < self.model.beta[0]:
                worst = max(worst, gain)
        return -sqrt(2 * worst)

    cdef double load_ability(self, const float* ability) noexcept nogil:
        """Centre the covariate, and return the gain that it makes by itself."""
        cdef double mean = 0
        cdef Py_ssize_t i
        for i in range(self.n):
            mean += self.scratch[WEIGHT, i] * ability[i]
        combine(self.line(ABILITY), -mean / self.people, 1, ability, 0, ability, self.n)
        self.two_levels(ability)
        self.screen()
        return maximise(&self.model) - self.flat if self.model.beta[1] > self.model.beta[0] else 0

    cdef uint32_t own_part(self, uint32_t row) noexcept nogil:
        """The row without the prerequisites of its other attributes."""
        cdef uint32_t kept = row
        cdef int k
        for k in range(self.attributes):
            if row >> k & 1:
                kept &= ~self.reach[k] | 1u << k
        return kept

    cdef bint build(self, uint32_t row, int form) noexcept nogil:
        """Set up one form of a row whose HELD and SOME are filled; false if it restates another."""
        cdef uint32_t own = self.own_part(row)
        cdef float* level = self.line(LEVEL)
        cdef float* extra
        cdef int k, size = 0
        for k in range(self.attributes):
            size += row >> k & 1
        if form != ALL and (size == 1 or form == ANY and own & (own - 1) == 0):
            return False
        if form == ANY:
            level = self.line(SOME)
        elif form == EACH:
            combine(level, 0, 0, self.line(HELD), 0, self.line(HELD), self.n)
            for k in range(self.attributes):
                if row >> k & 1:
                    combine(level, 0, 1, level, 1.0 / size, self.line(MARGINALS + k), self.n)
        else:
            level = self.line(HELD)
        self.two_levels(level)
        for k in range(self.attributes if form == FREE else 0):
            if row >> k & 1 and own != 1u << k:
                extra = self.line(MARGINALS + self.attributes + k)
                combine(extra, 0, 1, self.line(MARGINALS + k), -1, level, self.n)
                add_term(&self.model, extra, 0, 1)
        if self.with_ability:
            add_term(&self.model, self.line(ABILITY), 0, 1.5)
        return True

    cdef double effect(self, uint32_t row, int form) noexcept nogil:
        """The fitted gap in the chance; in the free form, what the weakest attribute adds."""
        cdef uint32_t own = self.own_part(row)
        cdef double effect = self.model.beta[1] - self.model.beta[0], least = 1
        cdef int k, term = 2
        if form == FREE:  # what the least useful of its own attributes adds to all the others
            for k in range(self.attributes):
                if row >> k & 1 and own != 1u << k:
                    effect -= self.model.beta[term]
                    if own >> k & 1:
                        least = min(least, self.model.beta[term])
                    term += 1
            effect += least if own & (own - 1) else 0
        return effect

    cdef double penalty(self, double effect, int form) noexcept nogil:
        """Minus the log prior of the fitted form; infinite if an attribute does not help."""
        if effect <= 0:
            return INFINITY
        return self.size_cost(form) - 2 * log(min(effect / CLEAR_EFFECT, 1))

    cdef inline double size_cost(self, int form) noexcept nogil:
        cdef int extra = self.model.terms - 2 - self.with_ability
        return FORM_COST[form] + PER_PARAMETER * extra * log(self.people + 1)

    cdef inline double slack(self) noexcept nogil:
        """How far least squares may misjudge one model against another that it does not contain."""
        return 0.1 * self.best_gain / self.temperature

    cdef inline double margin(self) noexcept nogil:
        return MARGIN + self.slack()

    cdef void visit(self, uint32_t row, bint exact) noexcept nogil:
        """Screen every form of a row, unless it is no candidate or was seen; fit the contenders."""
        cdef Py_ssize_t low = 0, high = self.candidates.shape[0] - 1, middle, at = self.count
        cdef int form
        cdef double gain, promise, rank
        while low < high:
            middle = (low + high) // 2
            if self.candidates[middle] < row:
                low = middle + 1
            else:
                high = middle
        if self.candidates[low] != row or self.seen[low] or at == self.most:
            return
        self.seen[low], self.found[at], self.expanded[at], self.promise[at] = 1, low, 0, -INFINITY
        self.count += 1
        self.holding(row, self.own_part(row), HELD, SOME)
        for form in range(FORMS):
            self.fits[at, form, GAIN], self.fits[at, form, PENALTY] = 0, INFINITY
            if not (self.forms >> form & 1 and self.build(row, form)):
                continue
            gain = self.screen()
            if self.model.beta[1] <= self.model.beta[0] and not self.exhaustive:
                gain = 0
            promise = gain / self.temperature - self.size_cost(form) + self.prior[low]
            rank = promise
            if form == FREE and row != self.best_row and row & self.best_row == self.best_row:
                rank -= self.slack()
            self.promise[at] = max(self.promise[at], rank)
            if exact or rank > self.best - self.margin():
                self.fits[at, form, GAIN] = maximise(&self.model) - self.flat
                self.fits[at, form, EFFECT] = self.effect(row, form)
                self.fits[at, form, PENALTY] = self.penalty(self.fits[at, form, EFFECT], form)
                self.fits[at, form, GUESS] = self.model.beta[0]
                self.fits[at, form, TOP] = self.model.beta[1]
                promise += self.size_cost(form) - self.fits[at, form, PENALTY]
                if promise > self.best:
                    self.best, self.best_gain, self.best_row = promise, gain, row

    cdef void search(self, const uint32_t[::1] seeds, bint narrowed) noexcept nogil:
        """Fit the seeds and, unless the search is `narrowed` to them, go on to other rows."""
        cdef Py_ssize_t at, top, expansions = 0
        cdef uint32_t row, smaller
        cdef int k, l
        self.count, self.best, self.best_gain, self.best_row = 0, -INFINITY, 0, 0
        self.found[:] = -1
        for at in range(self.candidates.shape[0] if self.exhaustive else 0):
            self.visit(self.candidates[at], True)
        for at in range(seeds.shape[0]):
            self.visit(seeds[at], at < SURE_SEEDS or not narrowed)
        for k in range(0 if narrowed else self.attributes):
            self.visit(self.reach[k], False)
        while self.count < self.most and not narrowed:
            top = -1
            for at in range(self.count):
                if not self.expanded[at] and (top < 0 or self.promise[at] > self.promise[top]):
                    top = at
            if top < 0 or expansions >= 2 and self.promise[top] < self.best - self.margin():
                break
            self.expanded[top], row = 1, self.candidates[self.found[top]]
            expansions += 1
            for k in range(self.attributes):
                smaller = row
                for l in range(self.attributes):
                    if self.reach[l] >> k & 1:
                        smaller &= ~(1u << l)
                self.visit(smaller if row >> k & 1 else row | self.reach[k], False)
        for at in range(self.count):
            self.seen[self.found[at]] = 0

    cdef double ability_help(self) noexcept nogil:
        """What the covariate adds to the best fit so far."""
        cdef Py_ssize_t at, top = -1
        cdef int form, top_form = 0
        cdef double score, best = -INFINITY
        for at in range(self.count):
            for form in range(FORMS):
                score = self.fits[at, form, GAIN] - self.fits[at, form, PENALTY]
                if score > best:
                    best, top, top_form = score, at, form
        if top < 0:
            return 0
        cdef uint32_t row = self.candidates[self.found[top]]
        self.with_ability = True
        self.holding(row, self.own_part(row), HELD, SOME)
        self.build(row, top_form)
        self.screen()
        return max(maximise(&self.model) - self.flat - self.fits[top, top_form, GAIN], 0)
