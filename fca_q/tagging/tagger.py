"""The one tagger: every source of evidence, believed as far as the expert's rows bear it out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from fca_q import progress, thresholds
from fca_q.models.residuals import Residuals
from fca_q.structure import Hierarchy
from fca_q.tables import QMatrix
from fca_q.tagging.bank import Columns, PreparedBank
from fca_q.tagging.diagnostic.ability import AbilityComparison
from fca_q.tagging.diagnostic.fitting import FittedModel, fit_and_test
from fca_q.tagging.diagnostic.item_prior import with_item_prior
from fca_q.tagging.diagnostic.skills import Skills
from fca_q.tagging.diagnostic.tags import KEYED_BACKWARDS, ModelTags, rounded
from fca_q.tagging.groups.causes import Group, merged, outside_the_model
from fca_q.tagging.groups.overlooked import overlooked
from fca_q.tagging.groups.splits import Split, splits
from fca_q.tagging.groups.strangers import strangers
from fca_q.tagging.pooling.tags import PooledTags, similar_items
from fca_q.tagging.results import DIAGNOSTIC_MODEL, SelfCheck, Tag
from fca_q.tagging.sources.gathering import AUDIENCE, FROM_TEXT, Sources
from fca_q.tagging.sources.likelihood import cross_fit
from fca_q.threads import one_blas_thread

IN_DOUBT = (
    "The diagnostic model is in doubt or out of reach, so the evidence counts only as far as the "
    "expert's other rows bear it out."
)


@dataclass(frozen=True, eq=False)
class Tagging:
    """The raw items' `tags`, by column, and what they rest on.

    The expert's rows are closed under `order` before they meet the accepted ones. `model` is the
    diagnostic model where it was fitted, and `residuals` what it leaves over where it holds.
    `groups` share something that the attributes do not cover, and `near_copies` their wording.
    The `unclear` groups may be chance.
    `untested` names the published method that took every best row, if one did.
    """

    sources: Sources
    order: Hierarchy
    tags: Mapping[int, Tag]
    groups: Sequence[Group] = ()
    left_out: Mapping[int, str] = field(default_factory=dict)
    self_check: SelfCheck | None = None
    model: FittedModel | None = None
    ability: AbilityComparison | None = None
    residuals: Residuals | None = None
    pooled: PooledTags | None = None
    near_copies: Columns = ()
    untested: str | None = None
    unclear: Sequence[Group] = ()

    tags_ahead = True  # an item's tag does not depend on which were asked for before it

    @property
    def bank(self) -> PreparedBank:
        return self.sources.bank

    @cached_property
    def splits(self) -> Sequence[Split]:
        """The attributes that may each be two, the clearest first."""
        with one_blas_thread():
            return splits(self.sources)

    @cached_property
    def overlooked(self) -> Sequence[Group]:
        """Groups of the expert's items, where no model that holds could have shown them."""
        with one_blas_thread():
            return () if self.residuals else overlooked(self.sources)

    @property
    def model_holds(self) -> bool:
        return bool(self.model and self.model.holds)

    def tag(self, item: str) -> Tag:
        return self.tags[self.bank.column[item]]

    def finished(self) -> Self:
        return self


@one_blas_thread()
def tag_items(
    bank: PreparedBank, error: float, text_model: str | None = None, *, rows_only: bool = False
) -> Tagging:
    """Tag the raw items so that at most a share `error` of the accepted tags is wrong.

    With `rows_only`, just the expert's rows are wanted, so no attribute is added to the model.
    """
    progress.report("Fitting the model")
    tried = fit_and_test(Skills(bank))
    if isinstance(tried, FittedModel):
        tried = tried.searched(not rows_only)
        if tried.holds:
            return _under_the_model(tried, error, text_model)
        return _pooled(
            Sources(bank, text_model, cross_fit(tried.last)), error, tried, tried.ability
        )
    return _pooled(Sources(bank, text_model), error, None, tried)


def _under_the_model(model: FittedModel, error: float, text_model: str | None) -> Tagging:
    """A model that holds has full weight. Wording settles what its answers leave open."""
    bank = model.skills.bank
    sources = Sources(bank, text_model)
    groups = outside_the_model(model, sources)
    reader = ModelTags(
        replace(model, last=with_item_prior(model.last)), _held_back(groups, model), error
    )
    tags = {column: reader.of(column) for column in bank.raw}
    if bank.raw and (names := [name for name in sources.similarities if name != AUDIENCE]):
        joint = sources.resemblance(names)
        tags = {
            c: t.with_report(similar=similar_items(joint, c, bank.items)) for c, t in tags.items()
        }
        worded = PooledTags(sources, [n for n in FROM_TEXT if n in sources.similarities], error)
        short = [column for column, tag in tags.items() if tag.report.more_people]
        held = _held_back(strangers(sources), None) if short and worded.names else ()
        for column, tag in worded.of(short, held).items():
            tags[column] = _with_wording(tags[column], tag, reader.order)
    fair = [column not in bank.asked for column in model.last.expert]
    same, confidence = model.last.self_check
    same, confidence = same[fair], confidence[fair]
    score = SelfCheck.of(same, confidence >= thresholds.sure_chance(error), [DIAGNOSTIC_MODEL])
    left_out, shared = model.skills.left_out, model.last.residuals
    return Tagging(
        sources,
        reader.order,
        tags,
        groups,
        left_out,
        score,
        model,
        model.ability,
        shared,
        None,
        sources.near_copies,
    )


def _held_back(groups: Sequence[Group], model: FittedModel | None) -> set[int]:
    doubtful = model.unlisted.doubtful if model and model.unlisted else ()
    return {*doubtful, *(column for group in groups if group.held for column in group.columns)}


def _with_wording(modelled: Tag, worded: Tag, order: Hierarchy) -> Tag:
    """The wording's tag where the answers say nothing, or where it is sure of their best row."""
    known = modelled.report
    if modelled.rows and not (worded.accepted and order.close(worded.row) == modelled.row):
        return modelled
    rows: dict[int, float] = {}
    for row, chance in (worded.rows or {worded.row: worded.report.probability or 0}).items():
        rows[order.close(row)] = rows.get(order.close(row), 0) + chance
    closed = Tag.of_rows(worded.report, list(rows.items()), order).with_report(
        sources=(*worded.report.sources, *known.sources * bool(modelled.rows)),
        more_people=None if worded.accepted else known.more_people,
    )
    return closed if worded.rows else Tag(closed.report, closed.row)


def _pooled(
    sources: Sources, error: float, model: FittedModel | None, ability: AbilityComparison | None
) -> Tagging:
    bank, pooled = sources.bank, PooledTags(sources, list(sources.similarities), error)
    groups = merged([*strangers(sources), *(outside_the_model(model, sources) if model else ())])
    backwards = model.last.backwards if model else set()
    sound = [column for column in bank.raw if column not in backwards]
    found = pooled.of(sound, _held_back(groups, model))
    tags = {column: found.get(column) or _untagged(bank, column, backwards) for column in bank.raw}
    accepted = {tag.row for tag in tags.values() if tag.accepted}
    left_out = (
        model.skills.left_out
        if model
        else {c: why for c, why in bank.uninformative.items() if not bank.rows[c]}
    )
    unclear = [
        group
        for group in groups
        if group.cause == "unclear"
        and not any(tags[column].accepted for column in group.columns if column in tags)
    ]
    groups = [group for group in groups if group.cause != "unclear"]
    order, score = _unbroken(bank, accepted), pooled.self_check(sound)
    return Tagging(
        sources,
        order,
        tags,
        groups,
        left_out,
        score,
        model,
        ability,
        None,
        pooled,
        sources.near_copies,
        unclear=unclear,
    )


def _untagged(bank: PreparedBank, column: int, backwards: set[int]) -> Tag:
    item, people = bank.items[column], round(bank.answers.counts[column].sum())
    if column in backwards:
        return Tag.blank(item, KEYED_BACKWARDS, "rejected", answers=people)
    reason = "Nothing links it to the expert's items, by who answered it or by wording."
    if not (bank.varied[column] or bank.wording[column]):
        reason = f"It has no wording, and {bank.constant(column)}."
    more = rounded(max(people, 10 * thresholds.PAIR_PEOPLE))
    return Tag.blank(item, reason, answers=people, more_people=more)


def _unbroken(bank: PreparedBank, accepted: set[int]) -> Hierarchy:
    """The given edges, and those that the expert's rows imply and no accepted row breaks."""
    written, attributes = set(map(bank.order.close, set(bank.rows.values()))), bank.q.attributes
    before, after = (
        Hierarchy.implied_by(QMatrix.from_rows(map(str, rows), attributes, rows)).reach
        for rows in (written, written | accepted | set(bank.unwritten))
    )
    kept = Hierarchy(attributes, tuple(a & b for a, b in zip(before, after, strict=True)))
    return bank.order.with_pairs(kept.pairs) if bank.given else kept
