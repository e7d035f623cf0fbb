"""From linear predictors to the chances of an item's categories.

Arrays are (items, categories, points). Category 0 has a predictor of 0, and the categories that
an item lacks have minus infinity.
"""

from abc import ABC, abstractmethod

import numpy as np

from fca_q.latent.answers import Floats


class Link(ABC):
    @abstractmethod
    def chances(self, predictors: Floats) -> Floats: ...

    @abstractmethod
    def derivatives(self, predictors: Floats, chance: Floats, moves: Floats) -> Floats:
        """Of the log chances, along `moves` of the predictors: (items, moves, categories, points).

        `moves` has that shape too, or lacks the first axis.
        """

    def scoring(
        self, predictors: Floats, chance: Floats, moves: Floats, counts: Floats
    ) -> tuple[Floats, Floats]:
        """Each item's gradient and Fisher information along `moves`, given its `counts`."""
        items, size = len(chance), len(moves)
        scores = self.derivatives(predictors, chance, moves).reshape(items, size, -1)
        expected = (chance * counts.sum(axis=1, keepdims=True)).reshape(items, 1, -1)
        gradient = (scores @ counts.reshape(items, -1, 1))[..., 0]
        return gradient, (scores * expected) @ scores.transpose(0, 2, 1)


class DivideByTotal(Link):
    """Chances in proportion to the exponentials of the predictors."""

    def chances(self, predictors: Floats) -> Floats:
        odds = np.exp(predictors - predictors.max(axis=1, keepdims=True))
        odds /= odds.sum(axis=1, keepdims=True)
        return odds

    def derivatives(self, predictors: Floats, chance: Floats, moves: Floats) -> Floats:
        return moves - np.einsum("...cq,...pcq->...pq", chance, moves)[:, :, None]


class Cumulative(Link):
    """Predictor k is the logit of reaching category k or a higher one."""

    def chances(self, predictors: Floats) -> Floats:
        reach, miss, apart = _boundaries(predictors)
        return reach[:, :-1] * miss[:, 1:] * apart

    def derivatives(self, predictors: Floats, chance: Floats, moves: Floats) -> Floats:
        reach, miss, apart = _boundaries(predictors)
        squeeze = 1 / apart - 1
        found = (miss[:, :-1] + squeeze)[:, None] * moves
        found[:, :, :-1] -= (reach[:, 1:] + squeeze)[:, None, :-1] * moves[..., 1:, :]
        return found


class Logit(DivideByTotal):
    """What both links come to when every item has two categories, in its quick closed form."""

    def chances(self, predictors: Floats) -> Floats:
        odds = np.exp(np.minimum(predictors, 690))
        odds /= 1 + odds[:, 1:]
        return odds

    def scoring(
        self, predictors: Floats, chance: Floats, moves: Floats, counts: Floats
    ) -> tuple[Floats, Floats]:
        due, rise = (counts[:, 0] + counts[:, 1]) * chance[:, 1], moves[:, 1]
        information = (due * chance[:, 0]) @ (rise[:, None] * rise).reshape(-1, rise.shape[1]).T
        return (counts[:, 1] - due) @ rise.T, information.reshape(len(due), len(moves), -1)


def _boundaries(predictors: Floats) -> tuple[Floats, Floats, Floats]:
    """The chances of passing and missing each boundary, and 1 - the odds ratio of neighbours.

    A category's chance is a product of these, which unlike a difference is exact in the tails.
    """
    items, width, points = predictors.shape
    odds = np.full((items, width + 1, points), 1e-300)
    odds[:, 0] = 1e300
    odds[:, 1:-1] = np.exp(predictors[:, 1:].clip(-690, 690))
    miss = 1 / (1 + odds)
    with np.errstate(under="ignore"):
        apart = np.maximum(1 - odds[:, 1:] / odds[:, :-1], 1e-12)
    return odds * miss, miss, apart
