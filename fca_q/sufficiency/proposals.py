"""Attributes that the Q-matrix may lack, each as a new column."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import Any

from fca_q.errors import LimitError
from fca_q.lattices import Lattice
from fca_q.sentences import conjoined, counted, quoted
from fca_q.structure import Finding, Hierarchy, unused
from fca_q.sufficiency.edges import stated_hierarchy
from fca_q.sufficiency.judgement import Judgement
from fca_q.sufficiency.structural import Structure
from fca_q.sufficiency.telling_words import telling_words
from fca_q.tables import QMatrix, csv_bytes, names_in
from fca_q.tagging.groups.causes import Group
from fca_q.tagging.groups.needs import listed_needs
from fca_q.tagging.groups.splits import Split
from fca_q.tagging.tagger import Tagging
from fca_q.threads import one_blas_thread
from fca_q.writing import Files

FILES = ("proposed_q.csv", "proposed_lattice.svg")

_MOST = 10  # questions that are not sure; an expert reads no more
_NOT_ASKED = Finding("not_asked", "That needs a check of the proposed Q-matrix.")
_REASONS = {
    "attribute": "They share something that the listed attributes do not explain.",
    "passage": "They belong together, but share much of their wording, so it may be a passage.",
    "faint": "They share a little; hurrying or a difference between groups would look alike.",
    "unclear": "They have more in common than the listed attributes explain, which may be chance.",
}


@dataclass(frozen=True, kw_only=True)
class ProposedAttribute:
    """A question for the expert: do these `items` need an attribute that is not listed?

    `raw` and `expert` divide the items by whether they had a row. If it `splits` a listed
    attribute, they need it in place of that one, which the `rest` keep. `words` set their wording
    apart. Only one that is `sure` decides the verdict. `rows` has what each item would then need.
    """

    name: str
    items: tuple[str, ...]
    raw: tuple[str, ...]
    expert: tuple[str, ...]
    words: tuple[str, ...]
    splits: str | None
    rest: tuple[str, ...]
    sure: bool
    reason: str
    rows: Mapping[str, tuple[str, ...]] = field(repr=False)
    before: QMatrix = field(repr=False, compare=False)
    given: Hierarchy | None = field(repr=False, compare=False)

    @property
    def sentence(self) -> str:
        """The proposal in plain words."""
        items = conjoined(self.items)
        if self.splits:
            verb = "is" if self.sure else "may be"
            claim = f"{self.splits} {verb} two attributes: one for {items}, and one for "
            claim += f"{conjoined(self.rest)}."
        else:
            verb = "need" if self.sure else "may need"
            claim = f"{items} {verb} an attribute that is not listed."
        whose = "the first" if self.splits else "them"
        words = f" Words that set {whose} apart: {quoted(self.words)}." if self.words else ""
        return f"{claim} {self.reason}{words}"

    @cached_property
    def q(self) -> QMatrix:
        """The Q-matrix with the new column last, and with rows for the raw items that need it."""
        attributes = (*self.before.attributes, self.name)
        bit = {name: 1 << k for k, name in enumerate(attributes)}
        rows = dict(zip(self.before.items, self.before.rows, strict=True))
        rows |= {item: sum(map(bit.__getitem__, row)) for item, row in self.rows.items()}
        return replace(QMatrix.from_rows(rows, attributes, rows.values()), steps=self.before.steps)

    @cached_property
    def _given(self) -> Hierarchy | None:
        """The given edges, as `check` would read them beside the new Q-matrix."""
        return self.given and Hierarchy.from_edges(self.q.attributes, self.given.edges)

    @cached_property
    def lattice(self) -> Lattice:
        """Of `q`, with its rows closed under the given hierarchy."""
        q = self.q
        rows = map(self._given.close, q.rows) if self._given else q.rows
        return Lattice(QMatrix.from_rows(q.items, q.attributes, rows))

    @cached_property
    def concepts(self) -> int | None:
        """The size of `lattice`; None if it is too large to build."""
        try:
            return len(self.lattice)
        except LimitError:
            return None

    @cached_property
    def judgement(self) -> Judgement:
        """The verdict on the structure of `q`. The rest takes a `check` of `q`."""
        found = Structure(self.q, self._given, stated_hierarchy(self.q, self._given), False)
        return Judgement(self.q, {**found.findings, "maximal": _NOT_ASKED, "explained": _NOT_ASKED})

    @property
    def outcome(self) -> str:
        """The lattice and the verdict with it added, in plain words."""
        size = "is too large to build"
        if self.concepts is not None:
            size = f"has {counted(self.concepts, 'concept')}"
        answers = self.judgement.answers
        return (
            f"With {self.name} added, the lattice {size}, and the structure is "
            f"{self.judgement.verdict} (complete: {answers['complete']}; identifiable: "
            f"{answers['identifiable']})."
        )

    def to_dict(self) -> dict[str, Any]:
        """All but the lattice and the verdict, which are worked out only when asked for."""
        lists = ("items", "raw", "expert", "words", "rest")
        return {
            **{name: getattr(self, name) for name in ("name", "sure", "splits", "reason")},
            **{name: list(getattr(self, name)) for name in lists},
            "rows": {item: list(row) for item, row in self.rows.items()},
        }

    def files(self) -> Files:
        """The Q-matrix and, unless it is too large, its lattice with the new attribute marked."""
        svg = None if self.concepts is None else self.lattice.draw(highlight=self.name).pipe("svg")
        return {FILES[0]: csv_bytes(self.q.to_frame()), FILES[1]: svg}


@one_blas_thread()
def proposals(tagging: Tagging, q: QMatrix) -> tuple[ProposedAttribute, ...]:
    """The strongest first, each as a change to `q` by itself. Near copies are no attribute."""
    groups = [group for group in (*tagging.groups, *tagging.unclear) if group.cause != "copies"]
    named = {column for group in groups for column in group.columns}
    found: list[Group | Split] = [
        *(g for g in groups if not _is_a_half(g, tagging)),
        *tagging.splits,
        *(g for g in tagging.overlooked if named.isdisjoint(g.columns)),
    ]
    sure = [each for each in found if _is_sure(each, tagging)]
    found = [*sure, *[each for each in found if not _is_sure(each, tagging)][:_MOST]]
    names = _new_names(q.attributes)
    return tuple(_proposal(tagging, q, each, next(names)) for each in found)


def _is_a_half(group: Group, tagging: Tagging) -> bool:
    """Whether a split that is as sure accounts for the expert's items in a group."""
    expert = {column for column in group.columns if column in tagging.bank.rows}
    return any(
        2 * len(expert & {*split.columns, *split.rest}) > len(expert) > 0
        for split in tagging.splits
        if split.sure or group.cause != "attribute"
    )


def _is_sure(found: Group | Split, tagging: Tagging) -> bool:
    sure = found.sure if isinstance(found, Split) else found.cause == "attribute"
    return sure and not tagging.bank.mostly_whole_items


def _new_names(taken: Sequence[str]) -> Iterator[str]:
    used = {name.casefold() for name in taken}
    return (name for number in count(1) if (name := f"new_{number}") not in used)


def _proposal(tagging: Tagging, q: QMatrix, found: Group | Split, name: str) -> ProposedAttribute:
    bank, members = tagging.bank, set(found.columns)
    rest: Sequence[int] = ()
    if isinstance(found, Split):
        splits, rest, gone = q.attributes[found.attribute], found.rest, 1 << found.attribute
        reason = (
            f"Two items correlate more by {found.gap:.2f} if they are in the same half than if not."
        )
    else:
        splits, gone, reason = None, 0, _REASONS[found.cause]
        if idle := unused(q):
            reason += f" It could also be what no expert item needs: {conjoined(idle)}."
    others = rest or [column for column in range(len(bank.items)) if column not in members]
    needs = {
        bank.items[column]: (*names_in(row & ~gone, q.attributes), name)
        for column, row in _rows(tagging, found.columns).items()
    }
    items, expert = bank.names(members), set(q.items)
    return ProposedAttribute(
        name=name,
        items=items,
        raw=tuple(item for item in items if item not in expert),
        expert=tuple(item for item in items if item in expert),
        words=telling_words(*([bank.wording[c] for c in each] for each in (found.columns, others))),
        splits=splits,
        rest=bank.names(rest),
        sure=_is_sure(found, tagging),
        reason=reason,
        rows={item: needs[item] for item in items},
        before=replace(q, steps=bank.responses.steps),
        given=bank.given,
    )


def _rows(tagging: Tagging, columns: Sequence[int]) -> dict[int, int]:
    """Over the listed attributes: the expert's row, or the model's, or one by resemblance."""
    unlisted = tagging.model.unlisted if tagging.model else None
    known = {**(unlisted.rows if unlisted else {}), **tagging.bank.rows}
    known |= listed_needs(tagging.sources, [column for column in columns if column not in known])
    return {column: known[column] for column in columns}
