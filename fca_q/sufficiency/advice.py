"""Which attributes to report, and which merges would make the Q-matrix complete."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from fca_q import thresholds
from fca_q.models.subscores import AttributeAdvice, Subscores, advise, subscores
from fca_q.sentences import braced, conjoined, counted
from fca_q.structure import Hierarchy
from fca_q.structure.merges import Merges, fewest_merges
from fca_q.tables import QMatrix
from fca_q.tagging.tagger import Tagging


@dataclass(frozen=True, eq=False)
class Adviser:
    """A Q-matrix with what the answers, if any, say of its attributes."""

    q: QMatrix
    scores: Subscores

    @classmethod
    def of(cls, q: QMatrix, tagging: Tagging | None = None) -> Self:
        """`q` holds items of the tagging's bank: the expert's, with or without accepted ones."""
        if tagging is None:
            return cls(q, subscores(None, dict(enumerate(q.rows)), len(q.attributes)))
        bank = tagging.bank
        rows = {bank.column[item]: row for item, row in zip(q.items, q.rows, strict=True)}
        once = [*bank.related, *bank.chains, *(tagging.model.clones if tagging.model else ())]
        return cls(q, subscores(bank.answers, rows, len(q.attributes), once))

    def advice(self, accuracy: Mapping[str, float] | None = None) -> tuple[AttributeAdvice, ...]:
        """For each attribute. `accuracy` is the diagnostic model's, where it was fitted."""
        return advise(self.scores, self.q.attributes, accuracy)

    def merges(self, hierarchy: Hierarchy | None = None) -> Merges | None:
        """Those that make Q complete under the given hierarchy, if enough attributes remain."""
        found = fewest_merges(self.q, hierarchy, self.scores.alike)
        least = max(thresholds.KEPT_BY_MERGES * len(self.q.attributes), 2)
        return found if found and len(found.q.attributes) >= least else None


def merges_offer(merges: Merges) -> str:
    """The sentence that goes beside the items to write."""
    left, groups = len(merges.q.attributes), [braced(group) for group in merges.groups]
    proof = "the fewest that do" if merges.fewest else "not proven the fewest"
    return (
        f"Or write nothing, and merge {conjoined(groups)}{', each' * (len(groups) > 1)} into one "
        f"attribute: Q is then complete with {left:,} of its {left + merges.count:,} attributes "
        f"({counted(merges.count, 'merge')}, {proof})."
    )
