"""A bank in the one form that tagging works on, whatever the order and names in its tables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fca_q import thresholds
from fca_q.errors import InputError
from fca_q.irt.logistic import OneFactor, fit_one_factor
from fca_q.latent.answers import Answers, Floats, Integers
from fca_q.latent.similarity import by_item
from fca_q.models.forms import Item
from fca_q.models.sequential import chains_of
from fca_q.sentences import name_order, quoted
from fca_q.structure import Hierarchy
from fca_q.structure.masks import joined
from fca_q.tables import Bank, QMatrix, Responses
from fca_q.tables.samples import PLAIN, Sample
from fca_q.tables.values import check_shape
from fca_q.tagging.diagnostic.chains import earlier_steps

Columns = Sequence[Sequence[int]]


@dataclass(frozen=True, eq=False)
class PreparedBank:
    """Items are the columns of `answers`, in an order that follows from their data alone.

    Each step of a partial-credit item is an item here, and `chains` lists them. `wording` is empty
    for an item that has none. `families` are clones, exact copies among them, and `testlets` share
    a passage. `order` is the given hierarchy, if any. `anchors` are the expert's items whose
    chances are known, over masks of the attributes. The rows of the `asked` items were decided
    because they were hard, so they are no fair sample of the bank. `unwritten` has the rows of
    items that an expert says can exist, which break edges that `q` implies. Sampling weights in
    `answers` add up to the effective sample size, so that none inflates the evidence.
    Some groups' answers to the `differing` items are set aside, and are only in `fielded`.
    """

    q: QMatrix
    given: Hierarchy | None
    responses: Responses
    answers: Answers
    wording: tuple[str, ...]
    chains: Columns = ()
    families: Columns = ()
    testlets: Columns = ()
    anchors: Mapping[int, Item] = field(default_factory=dict)
    asked: frozenset[int] = frozenset()
    unwritten: tuple[int, ...] = ()
    sample: Sample = PLAIN
    weighting_notes: Sequence[str] = ()
    differing: tuple[int, ...] = ()
    fielded: Answers | None = None

    @classmethod
    def of(
        cls,
        bank: Bank,
        given: Hierarchy | None = None,
        families: Iterable[Sequence[str]] = (),
        testlets: Iterable[Sequence[str]] = (),
    ) -> Self:
        bank = _without_the_weightless(bank)
        order = _by_content(bank)
        responses = bank.responses.take(order)
        items = responses.items
        answers = Answers.from_responses(responses, range(len(items))).weighted(bank.sample)
        found = cls(
            bank.q,
            given,
            responses,
            answers.effective,
            tuple(bank.wording.get(item, "") for item in items),
            chains_of(bank.responses.steps, items),
            sample=bank.sample,
            weighting_notes=answers.weighting_notes(),
        )
        clones, passages = (
            [[found.column[name] for name in group] for group in groups]
            for groups in (families, testlets)
        )
        return replace(found, testlets=passages).with_families([*found.copies, *clones])

    def scores(self, columns: Sequence[int]) -> tuple[NDArray[np.int8], Floats | None]:
        """(people, columns): of those who answered any of some items, in order of their answers.

        Their sampling weights come second, if they differ.
        """
        table = self.responses.take(list(columns)).scores
        pattern = Answers.from_scores(table).pattern_of
        rows, counts = np.argsort(pattern)[np.count_nonzero(pattern < 0) :], self.sample.counts
        if counts is not None:
            check_shape(int(counts[rows].sum()), len(columns), self.responses.source)
            rows = rows.repeat(counts[rows])
        weights = None if self.answers.heads is None else self.sample.weights
        return table[rows], None if weights is None else weights[rows]

    def varying(self, columns: Collection[int], fate: str) -> tuple[list[int], list[str]]:
        """Those of some items whose answers vary, and notes that give the `fate` of the others."""
        kept = sorted(column for column in columns if self.varied[column])
        if len(kept) < 2:
            raise InputError(
                f"Fewer than two items have both right and wrong answers in {self.responses.source}"
                ", so nothing can be learnt about their rows. Check the scoring, or add people."
            )
        seen, notes = self.answers.counts.sum(axis=1) > 0, []
        causes = "Nobody answered these items", "Everyone scored the same on these items"
        for answered, cause in enumerate(causes):
            if names := self.names(
                c for c in columns if seen[c] == answered and not self.varied[c]
            ):
                notes.append(f"{cause}, so {fate}: {quoted(names, len(names))}.")
        return kept, notes

    def with_families(self, families: Iterable[Sequence[int]]) -> Self:
        return replace(self, families=joined([*self.families, *families]))

    def with_rows(self, rows: Mapping[int, int]) -> Self:
        """With other rows for some of the expert's items."""
        q, every = self.q, self.rows | dict(rows)
        masks = [every[self.column[item]] for item in q.items]
        new = replace(QMatrix.from_rows(q.items, q.attributes, masks), steps=q.steps)
        return replace(self, q=new)

    @property
    def items(self) -> tuple[str, ...]:
        return self.responses.items

    @cached_property
    def column(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.items)}

    def names(self, columns: Iterable[int]) -> tuple[str, ...]:
        """Of some items, sorted."""
        return tuple(sorted((self.items[column] for column in columns), key=name_order))

    @cached_property
    def order(self) -> Hierarchy:
        """The given hierarchy, or one with no edges."""
        return self.given or Hierarchy.independent(self.q.attributes)

    @cached_property
    def rows(self) -> dict[int, int]:
        """The expert's rows as written, by column."""
        return dict(
            sorted(zip(map(self.column.__getitem__, self.q.items), self.q.rows, strict=True))
        )

    @cached_property
    def raw(self) -> list[int]:
        return [column for column in range(len(self.items)) if column not in self.rows]

    @cached_property
    def varied(self) -> NDArray[np.bool_]:
        """Which items have both right and wrong answers."""
        return self.answers.counts.min(axis=1) > 0

    @cached_property
    def audiences(self) -> sparse.csr_array:
        """(items, patterns): the people who answered each item."""
        return by_item(self.answers, self.answers.spread(self.answers.weights))

    def one_factor(self, columns: Sequence[int]) -> OneFactor:
        """General ability, measured once on any set of items."""
        if (key := tuple(columns)) not in self._abilities:
            self._abilities[key] = fit_one_factor(self.answers, columns)
        return self._abilities[key]

    @cached_property
    def _abilities(self) -> dict[tuple[int, ...], OneFactor]:
        return {}

    @cached_property
    def earlier(self) -> dict[int, Sequence[int]]:
        """The steps before each later step."""
        return earlier_steps(self.chains)

    @cached_property
    def whole_item_rows(self) -> set[int]:
        """Steps that share one row of several attributes, which says what they need together."""
        return {
            column
            for chain in self.chains
            if len({self.rows.get(column) for column in chain}) == 1
            for column in chain
            if self.rows.get(column, 0).bit_count() > 1
        }

    @property
    def mostly_whole_items(self) -> bool:
        """Whether so few rows are exact that a fit may settle on the wrong attributes."""
        return 2 * len(self.whole_item_rows) > len(self.rows)

    @cached_property
    def uninformative(self) -> dict[int, str]:
        """The expert's items whose answers say nothing of their row, and why."""
        return {
            column: self.constant(column) if row else "its row needs no attribute"
            for column, row in self.rows.items()
            if not (row and self.varied[column])
        }

    def constant(self, column: int) -> str:
        """In words, how the answers to an item fail to vary."""
        wrong, right = self.answers.counts[column]
        if column in self.earlier:
            if right:
                return "everybody who reached it passed it"
            return f"nobody {'passed' if wrong else 'reached'} it"
        if right:
            return "everybody got it right"
        return f"nobody {'got it right' if wrong else 'answered it'}"

    @cached_property
    def copies(self) -> list[list[int]]:
        """Sets of items with the very same answers, an expert's item first."""
        answers = self.answers
        salt = answers.spread(np.random.default_rng(0).random(len(answers)))
        sums = np.bincount(answers.cells, salt, 2 * answers.n_items).reshape(-1, 2).tolist()
        telling = answers.counts.min(axis=1) >= thresholds.COPY_EVIDENCE
        same = defaultdict(list)
        for column in [*self.rows, *self.raw]:
            if telling[column] and column not in self.uninformative:
                same[tuple(sums[column])].append(column)
        return [group for group in same.values() if len(group) > 1]

    @cached_property
    def stand_ins(self) -> Mapping[int, int]:
        """A family is evidence once: for each other member, the one that stands in for it."""
        ranked = (
            sorted(family, key=lambda c: (c in self.uninformative, c not in self.rows))
            for family in self.families
        )
        return {column: family[0] for family in ranked for column in family[1:]}

    @cached_property
    def related(self) -> list[list[int]]:
        """Sets of items that are no evidence for one another, with all their steps."""
        groups = [*self.families, *self.testlets]
        grouped = {column for group in groups for column in group}
        return joined([*groups, *(chain for chain in self.chains if not grouped.isdisjoint(chain))])

    def labels(self, more: Columns = ()) -> Integers:
        """A label for each item, shared by related items, an item's steps and `more` sets."""
        labels = np.arange(len(self.items))
        for group in joined([*self.related, *self.chains, *more]):
            labels[group] = group[0]
        return labels


def _without_the_weightless(bank: Bank) -> Bank:
    """The bank less the answers in rows whose count or weight is 0."""
    if (mass := bank.sample.mass) is None or mass.all():
        return bank
    log = bank.responses.log
    return replace(bank, responses=replace(bank.responses, held=log.take(mass[log.person] > 0)))


def _by_content(bank: Bank) -> list[int]:
    """The items in order of their answers, then of their wording, and only then of their names."""
    log, names = bank.responses.log, bank.responses.items
    size, totals = len(names), np.bincount(log.person, log.score)[log.person]
    mass = None if bank.sample.mass is None else bank.sample.mass[log.person]
    right = log.score if mass is None else log.score * mass
    keys = [np.bincount(log.item, each, size) for each in (right, mass, totals * right)]
    rows = np.column_stack(keys).round(6).tolist()
    return sorted(
        range(size),
        key=lambda at: (rows[at], bank.wording.get(names[at], ""), name_order(names[at])),
    )
