"""All the evidence on one bank, each source built when it is first needed."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fca_q import progress, thresholds
from fca_q.irt.logistic import OneFactor
from fca_q.latent.answers import Integers
from fca_q.latent.similarity import Similarity
from fca_q.structure.masks import joined
from fca_q.tagging.bank import PreparedBank
from fca_q.tagging.sources import answers, wording
from fca_q.tagging.sources.evidence import Evidence, RowTable
from fca_q.tagging.sources.likelihood import CrossFit, Likelihood
from fca_q.tagging.sources.occurrence import Occurrence
from fca_q.tagging.sources.resemblance import Resemblance

RESIDUALS, AUDIENCE, WORDING, MEANING = "shared residuals", "audience", "wording", "sentence model"
DIFFICULTY, JOINT = "difficulty", "all together"
FROM_TEXT = (WORDING, MEANING)


@dataclass(frozen=True, eq=False)
class Sources:
    """`doubted` is the word of a diagnostic model that does not hold, if there is one."""

    bank: PreparedBank
    text_model: str | None = None
    doubted: CrossFit | None = None
    _built: dict[tuple[tuple[str, ...], bool], Resemblance] = field(default_factory=dict)

    def without(self, columns: Collection[int]) -> Self:
        """The same evidence, with the rows of some of the expert's items unknown."""
        found = replace(self, bank=self.bank.with_rows(dict.fromkeys(columns, 0)), _built={})
        shared = "similarities", "near_copies", "_labels", "_ability", "_factors"
        vars(found).update({name: vars(self)[name] for name in shared if name in vars(self)})
        return found

    @cached_property
    def table(self) -> RowTable:
        rows = {column: row for column, row in self.bank.rows.items() if row}
        return RowTable(rows, len(self.bank.items), self.bank.order)

    @cached_property
    def similarities(self) -> dict[str, Similarity]:
        """Those that have something on two of the expert's items or more."""
        bank, found = self.bank, dict[str, Similarity | None]()
        progress.report("Comparing items")
        if bank.varied.any():
            found[RESIDUALS] = answers.shared_residuals(self._ability)
            found[AUDIENCE] = answers.audience(bank.fielded or bank.answers)
        if sum(map(bool, bank.wording)) > 1:
            found[WORDING] = wording.letters(bank.wording)
            if self.text_model:
                found[MEANING] = wording.meaning(bank.wording, self.text_model)
        expert = self.table.expert
        return {n: s for n, s in found.items() if s is not None and s.present[expert].sum() > 1}

    @cached_property
    def near_copies(self) -> list[list[int]]:
        """Sets of items with all but the same wording."""
        if WORDING not in self.similarities:
            return []
        every = np.arange(len(self.bank.items))
        index, similarity = self.similarities[WORDING].nearest(every, every, 4)
        first, place = np.nonzero(similarity >= thresholds.SAME_WORDING)
        return joined(zip(first.tolist(), index[first, place].tolist(), strict=True))

    @cached_property
    def copy_of_expert(self) -> NDArray[np.bool_]:
        """The raw items that have a near copy among the expert's."""
        labels, expert = self.labels(False), self.table.expert
        copied = np.isin(labels, labels[expert]) & ~np.isin(
            self.labels(True), self.labels(True)[expert]
        )
        return copied & (self.table.of_item < 0)

    def labels(self, copies: bool) -> Integers:
        """Items with one label are no evidence for one another; near `copies` may be."""
        return self._labels[copies]

    @cached_property
    def _labels(self) -> tuple[Integers, Integers]:
        return self.bank.labels(self.near_copies), self.bank.labels()

    def resemblance(self, names: Sequence[str], copies: bool = False) -> Resemblance:
        """By one similarity, or by several together, each in proportion to its worth."""
        key = tuple(names), copies
        if key not in self._built:
            name, similarity = names[0], self.similarities[names[0]]
            if len(names) > 1:
                worth = np.array([self.resemblance([n], copies).worth for n in names]) + 0.01
                parts = [self.similarities[n] for n in names]
                name, similarity = JOINT, Similarity.mixed(parts, worth / worth.sum())
            trusted = name != AUDIENCE
            self._built[key] = Resemblance(
                name, similarity, self.table, self.labels(copies), trusted
            )
        return self._built[key]

    def evidence(self, names: Sequence[str], copies: bool) -> list[Evidence]:
        """From the similarities named, and from all else that an item which has them has."""
        table, labels = self.table, self.labels(copies)
        found: list[Evidence] = [self.resemblance([name], copies) for name in names]
        for name in names:
            if name in (AUDIENCE, WORDING):
                found.append(Occurrence(name, self.similarities[name].features, table, labels))
        if len(names) > 1:
            found.append(self.resemblance(names, copies))
        if RESIDUALS in names and self.similarities[RESIDUALS].small:
            found += [Resemblance(RESIDUALS, part, table, labels) for part in self._factors]
            found.append(
                Resemblance(DIFFICULTY, answers.difficulty(self._ability), table, labels, False)
            )
        if RESIDUALS in names and self.doubted:
            found.append(Likelihood(self.doubted, table))
        return found

    @cached_property
    def _ability(self) -> OneFactor:
        return self.bank.one_factor(np.flatnonzero(self.bank.varied).tolist())

    @cached_property
    def _factors(self) -> list[Similarity]:
        return self.similarities[RESIDUALS].common_parts()
