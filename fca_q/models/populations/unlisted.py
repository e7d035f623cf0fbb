"""The higher-order model where each item needs one attribute, which takes no list of states.

Given ability, attributes are independent and so are their items, so a likelihood is a product
over attributes at each node.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
from scipy.sparse import csr_array, vstack

from fca_q import progress
from fca_q.latent.acceleration import Climb, climb
from fca_q.latent.answers import Answers, Floats, Integers
from fca_q.models.em import FLOOR
from fca_q.models.forms import Item
from fca_q.models.populations.curves import DENSITY, NODES, MasteryCurves
from fca_q.models.search import TOLERANCE
from fca_q.threads import one_blas_thread

_BLOCK = 1024  # patterns held at once
_TIE = 1e-6  # probabilities or their logarithms this close are equal
_MOST_STEPS = 10_000


class Parts:
    """Patterns cut into a part for each attribute. Few parts are distinct, so each is met once.

    `needs` has each item's attribute, `of` is (patterns, attributes), with a last pattern of no
    answers, and `cells` is (parts, cells).
    """

    def __init__(self, answers: Answers, needs: Integers, size: int) -> None:
        self.needs, self.weights = needs, np.append(answers.weights, 0)
        shape, starts = (
            (len(answers) + 1, 2 * len(needs)),
            np.append(answers.starts, len(answers.cells)),
        )
        given = csr_array((np.ones(len(answers.cells), np.uint64), answers.cells, starts), shape)
        hashes, cells = np.random.PCG64(0).random_raw(shape[1]), list[np.ndarray]()
        self.of = np.empty((shape[0], size), np.int64)
        for k in range(size):
            own = (needs == k).repeat(2)
            _, first, of = np.unique(given @ (hashes * own), return_index=True, return_inverse=True)
            self.of[:, k] = of + sum(part.shape[0] for part in cells)
            cells.append(csr_array(given[first].multiply(own), dtype=float))
        self.cells = vstack(cells, "csr")
        self.cells.eliminate_zeros()
        self.attribute = np.repeat(np.arange(size), [part.shape[0] for part in cells])
        self.blocks = [
            (slice(at, at + _BLOCK), self._members(self.of[at : at + _BLOCK]))
            for at in range(0, shape[0], _BLOCK)
        ]

    def _members(self, of: Integers) -> csr_array:
        starts = np.arange(0, of.size + 1, of.shape[1])
        return csr_array((np.ones(of.size), of.ravel(), starts), (len(of), len(self.attribute)))


@dataclass(frozen=True, eq=False)
class Posterior:
    """The model at `success`, (items, 2) without and with the attribute, and `coefficients`."""

    parts: Parts
    curves: MasteryCurves
    success: Floats
    coefficients: Floats

    @cached_property
    def _logliks(self) -> Floats:
        """Of each part, without and with its attribute: (2, parts)."""
        chance = np.stack([1 - self.success, self.success], axis=1).reshape(-1, 2)
        return (self.parts.cells @ np.log(chance)).T

    @cached_property
    def _odds(self) -> Floats:
        """The log odds of mastery given a part and a node."""
        logits = self.curves.logits(self.coefficients)[self.parts.attribute]
        return logits + np.diff(self._logliks, axis=0).T

    @cached_property
    def held(self) -> Floats:
        """The chance of mastery: (parts, nodes)."""
        return scipy.special.expit(self._odds)

    def blocks(self) -> Iterator[tuple[slice, csr_array, Floats, Floats]]:
        """Some patterns, their parts, their posterior over the nodes, and their log-likelihoods."""
        lacks = self.curves.logs(self.coefficients)[0][self.parts.attribute]
        logs = lacks + self._logliks[0, :, None] + np.logaddexp(0, self._odds)
        for block, members in self.parts.blocks:
            joint = members @ logs + np.log(DENSITY)
            top = joint.max(axis=1, keepdims=True)
            joint = np.exp(np.maximum(joint - top, -200))
            total = joint.sum(axis=1, keepdims=True)
            yield block, members, joint / total, (top + np.log(total)).ravel()

    def expect(self) -> tuple[float, Floats]:
        """The log-likelihood, and the people without and with mastery: (2, parts, nodes)."""
        loglik, people = 0.0, np.zeros_like(self.held)
        for block, members, nodes, logliks in self.blocks():
            loglik += self.parts.weights[block] @ logliks
            people += members.T @ (nodes * self.parts.weights[block, None])
        return loglik, people * np.array([1 - self.held, self.held])

    def _mastery(self, block: slice, nodes: Floats) -> Floats:
        return np.array([(nodes * self.held[of]).sum(axis=1) for of in self.parts.of[block].T]).T

    def mastery(self) -> Floats:
        """(patterns, attributes)"""
        return np.vstack([self._mastery(at, nodes) for at, _, nodes, _ in self.blocks()]).clip(0, 1)

    def ability(self) -> Floats:
        """Each pattern's mean ability, and mean square."""
        return np.vstack([nodes @ NODES[:, None] ** [1, 2] for _, _, nodes, _ in self.blocks()])

    def scores(self) -> Iterator[tuple[slice, Floats]]:
        """Some patterns, and their log-likelihoods' derivatives by chances and coefficients."""
        parts, rates = self.parts, scipy.special.expit(self.curves.logits(self.coefficients))
        for block, members, nodes, _ in self.blocks():
            mastery, cells = self._mastery(block, nodes), (members @ parts.cells).toarray()
            slopes = cells[:, 1::2, None] / self.success - cells[:, 0::2, None] / (1 - self.success)
            slopes *= np.stack([1 - mastery, mastery], axis=2)[:, parts.needs]
            tilted = nodes * NODES
            by_curve = self.curves.by_coefficient(
                mastery - nodes @ rates.T, self._mastery(block, tilted) - tilted @ rates.T
            )
            yield block, np.hstack([slopes.reshape(len(nodes), -1), by_curve])

    def evidence(self) -> Floats:
        """The log-likelihood ratio for mastery: (patterns, attributes)."""
        return np.diff(self._logliks, axis=0)[0][self.parts.of]

    def _log_joint(self, block: slice, held: Floats) -> Floats:
        """Of some patterns with a state each."""
        lacks, holds = self.curves.logs(self.coefficients)
        without, with_ = self._logliks[:, self.parts.of[block]]
        prior = scipy.special.logsumexp(held @ holds + (1 - held) @ lacks + np.log(DENSITY), axis=1)
        return prior + np.where(held, with_, without).sum(axis=1)

    def probability(self, held: Floats) -> Floats:
        """The posterior probability of a state, in ones and zeros, for each pattern."""
        logs = [self._log_joint(at, held[at]) - logliks for at, _, _, logliks in self.blocks()]
        return np.exp(np.concatenate(logs))

    def assigned(self, method: str, mastery: Floats) -> tuple[np.ndarray, np.ndarray]:
        """The attributes that map, eap or mle gives each pattern, and whether that is a tie."""
        if method == "map":
            return self._likeliest()
        lean = mastery - 0.5 if method == "eap" else self.evidence()
        return lean > _TIE, np.abs(lean).min(axis=1) <= _TIE

    def _likeliest(self) -> tuple[np.ndarray, np.ndarray]:
        """Each pattern's likeliest state, and whether another ties with it.

        By Jensen's inequality it is the likeliest state at its own mean ability. As ability rises,
        each attribute turns once, so there are only as many candidates as attributes, and one.
        """
        logits = self.curves.logits(self.coefficients)
        intercepts, slopes = logits.mean(axis=1), logits @ NODES / (NODES @ NODES)
        base = np.log(DENSITY) + self.curves.logs(self.coefficients)[0].sum(axis=0)
        sign, states, ties = np.where(slopes < 0, -1, 1), [], []
        evidence = self.evidence() + intercepts
        for block, _ in self.parts.blocks:
            odds = evidence[block]
            order = np.argsort(-odds / (slopes + sign * 1e-12), axis=1)
            sums = [
                np.column_stack([own @ (sign < 0), np.take_along_axis(own * sign, order, 1)])
                for own in (odds, np.broadcast_to(slopes, odds.shape))
            ]
            level, tilt = np.cumsum(sums, axis=2)
            sums = [scipy.special.logsumexp(base + np.outer(t, NODES), 1) for t in tilt.T]
            logs = level + np.array(sums).T
            states.append((order.argsort(axis=1) < logs.argmax(axis=1)[:, None]) ^ (sign < 0))
            ties.append((logs > logs.max(axis=1, keepdims=True) - _TIE).sum(axis=1) > 1)
        return np.vstack(states), np.concatenate(ties)


@one_blas_thread()
def maximise_unlisted(
    answers: Answers,
    items: Sequence[Item],
    curves: MasteryCurves,
    monotone: bool,
    starts: int,
    seed: int,
) -> tuple[Posterior, Climb]:
    """The EM's best end. Starts after the first have their curves shaken."""
    parts = Parts(answers, np.array([item.row.bit_length() - 1 for item in items]), curves.size)
    begin = np.array(
        [i.fixed(np.array([0, i.row])) if i.fixed else (i.guess, i.top) for i in items]
    ).clip(FLOOR, 1 - FLOOR)
    anchored = np.array([[item.fixed is not None] for item in items])
    firsts = np.searchsorted(parts.attribute, np.arange(curves.size))

    def unpack(point: Floats) -> Posterior:
        success = scipy.special.expit(point[: begin.size]).reshape(-1, 2).clip(FLOOR, 1 - FLOOR)
        return Posterior(parts, curves, success, point[begin.size :])

    def step(point: Floats) -> tuple[Floats, float]:
        now = unpack(point)
        loglik, people = now.expect()
        counts = (parts.cells.T @ people.sum(axis=2).T).reshape(-1, 2, 2)
        right, seen = counts[:, 1] + 1e-12 * now.success, counts.sum(axis=1) + 1e-12
        success = right / seen
        if monotone:
            pooled = right.sum(axis=1, keepdims=True) / seen.sum(axis=1, keepdims=True)
            success = np.where(np.diff(success) < 0, pooled, success)
        success = np.where(anchored, begin, success).clip(FLOOR, 1 - FLOOR)
        better = curves.improve(now.coefficients, *np.add.reduceat(people, firsts, axis=1))
        return np.append(scipy.special.logit(success), better), loglik

    rng, ends = np.random.default_rng(seed), []
    for start in range(starts):
        progress.report("Fitting the model", start, starts)
        shaken = curves.start + rng.normal(0, start > 0, len(curves.start))
        ends.append(
            climb(step, np.append(scipy.special.logit(begin), shaken), TOLERANCE, _MOST_STEPS)
        )
    end = max(ends, key=lambda end: end.trace[-1])
    return unpack(end.point), end
