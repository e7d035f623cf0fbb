"""What the responses say of the expert's Q-matrix, in words and results."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from math import ceil
from operator import or_

import numpy as np

from fca_q.models.accuracy import attribute_accuracy
from fca_q.models.em import Solution
from fca_q.models.population import mastery_table
from fca_q.models.residuals import Residuals
from fca_q.prerequisites.breaks import Pair, pairs
from fca_q.prerequisites.results import Basis, Edge, HierarchyResult
from fca_q.structure import Finding, Hierarchy, inseparable, unused
from fca_q.structure.phrases import braced
from fca_q.sufficiency.settling import Settlement
from fca_q.tables import QMatrix
from fca_q.tagging.ability import AbilityComparison
from fca_q.tagging.results import SuspectRow
from fca_q.tagging.rounds import Round
from fca_q.tagging.selfcheck import SelfCheck, self_check
from fca_q.tagging.workbench import Workbench
from fca_q.wording import conjoined, counted

_DETECTABLE = 0.25  # "explained" needs enough people to detect a residual correlation of this


@dataclass(frozen=True)
class Review:
    """`obstacle` says why the loop may not converge, if there is a reason."""

    hierarchy: HierarchyResult
    explained: Finding
    obstacle: str | None = None
    suspects: tuple[SuspectRow, ...] = ()
    unexplained: tuple[tuple[str, ...], ...] = ()
    alerts: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    self_check: SelfCheck | None = None
    ability: AbilityComparison | None = None
    accuracy: Mapping[str, float] = field(default_factory=dict)
    extended_accuracy: Mapping[str, float] = field(default_factory=dict)


def stated_hierarchy(q: QMatrix, given: Hierarchy | None) -> HierarchyResult:
    """The given edges and those that the rows imply, with no word from responses."""
    given = given or Hierarchy.independent(q.attributes)
    closed = QMatrix.from_rows(q.items, q.attributes, map(given.close, q.rows))
    implied = Hierarchy.implied_by(closed)
    order = Hierarchy.from_edges(q.attributes, [*given.edges, *implied.edges])
    evidence = [
        Edge(*edge, "given" if edge in given.edges else "implied by Q") for edge in order.edges
    ]
    return HierarchyResult(order, tuple(evidence), (), tuple(inseparable(closed)), unused(closed))


def widened(bench: Workbench, order: Hierarchy) -> Hierarchy:
    """A hierarchy over skills as one over attributes, with every given edge."""
    edges = [edge for pair in pairs(order) for edge in _named(bench, pair)]
    given = bench.stated.edges if bench.stated else []
    return Hierarchy.from_edges(bench.q.attributes, [*given, *edges])


def _named(bench: Workbench, pair: Pair) -> list[tuple[str, str]]:
    return [(a, b) for a in bench.named(1 << pair[0]) for b in bench.named(1 << pair[1])]


def item_groups(bench: Workbench, groups: Iterable[Iterable[int]]) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(bench.items[column] for column in group) for group in groups)


def accuracy_with(bench: Workbench, fit: Solution, items: Collection[str]) -> dict[str, float]:
    """How accurately some items classify each attribute that is measured."""
    others = [column for column, item in enumerate(bench.items) if item not in items]
    shares = attribute_accuracy(fit, mastery_table(fit.model.states, len(bench.skills)), others)
    found = {name: float(share) for k, share in enumerate(shares) for name in bench.named(1 << k)}
    return {name: found[name] for name in bench.q.attributes if name in found}


def review(settlement: Settlement, extended: QMatrix) -> Review:
    bench, last = settlement.bench, settlement.last
    weighing = last.weighing
    narrower = _narrower(last)
    doubted = [column for column in last.suspects if column not in narrower]
    suspects = tuple(
        SuspectRow(
            bench.items[column],
            bench.named(bench.expert[column]),
            bench.named(weighing.best(column).row),
            float(weighing.confidence[weighing.place[column]]),
        )
        for column in doubted
    )
    hierarchy = _hierarchy(settlement)
    groups = item_groups(bench, settlement.unexplained)
    score = self_check(last)
    alerts = tuple(_alerts(settlement, hierarchy))
    return Review(
        hierarchy,
        _explained(settlement, groups, suspects, hierarchy),
        obstacle(bench, groups),
        suspects,
        groups,
        alerts,
        (_self_check(score), *_whole_rows(bench, narrower)),
        tuple(_notes(settlement)),
        score,
        settlement.ability,
        *(accuracy_with(bench, last.fit, set(q.items)) for q in (bench.q, extended)),
    )


def _narrower(last: Round) -> dict[int, int]:
    """The steps that need only part of their item's one row, where the steps need it all."""
    found: dict[int, int] = {}
    for chain in last.bench.chains:
        if not last.bench.loose.issuperset(chain):
            continue
        rows = {c: last.expert[c] for c in chain if c in last.expert}
        best = {c: last.weighing.best(c).row for c in rows if c in last.suspects}
        if best and reduce(or_, (rows | best).values()) == max(rows.values()):
            found |= best
    return found


def _whole_rows(bench: Workbench, narrower: Mapping[int, int]) -> Iterator[str]:
    if narrower:
        steps = [f"{bench.items[c]} needs {braced(bench.named(r))}" for c, r in narrower.items()]
        yield (
            f"Some steps need only part of their item's row: {conjoined(steps)}. A row for each "
            "step would describe them better; validate suggests those rows."
        )


def obstacle(bench: Workbench, groups: tuple[tuple[str, ...], ...]) -> str | None:
    if bench.unused:
        return f"no usable expert item measures {conjoined(bench.unused)}, so no tag can include it"
    return "some items share a cause that no listed attribute explains" if groups else None


def shared_cause(
    bench: Workbench, shared: Residuals, groups: tuple[tuple[str, ...], ...]
) -> Finding:
    """The answer to `explained` from the residuals alone."""
    if groups and bench.mostly_loose:
        return Finding(
            "undecided",
            f"{conjoined(groups[0])} share something that the model does not explain, but that may "
            "be because the Q-matrix does not say which step needs which attribute.",
            "Give the Q-matrix a row for each step, and check again.",
            witness={"groups": [list(group) for group in groups]},
        )
    if groups:
        return Finding(
            "no",
            f"{conjoined(groups[0])} share something that their attributes do not explain"
            + (f", as do {counted(len(groups) - 1, 'more group')}." if len(groups) > 1 else "."),
            f"Read {conjoined(groups[0])} for a missing attribute or a wrong row. If they share a "
            "passage or are clones, declare them as a testlet or family.",
            witness={"groups": [list(group) for group in groups]},
        )
    needed = ceil((max(shared.critical, 3) / _DETECTABLE) ** 2 / 10) * 10
    have = int(np.median(shared.people)) if len(shared.people) else 0
    if len(shared.columns) < 3:
        return Finding(
            "undecided",
            "Fewer than three items have answers that vary, so no shared cause could show.",
            f"Collect the answers of about {needed} people to three or more items.",
            witness={"more_people": needed},
        )
    if have < needed and bench.chains and have:
        more = ceil(bench.answers.people * (needed / have - 1) / 10) * 10
        return Finding(
            "undecided",
            "No shared cause was detected, but too few people reached each pair of steps to show "
            "one.",
            f"Collect the answers of about {more:,} more people.",
            witness={"more_people": more},
        )
    if have < needed:
        return Finding(
            "undecided",
            "No shared cause was detected, but too few people answered each pair of items to "
            "show one.",
            f"Collect the answers of about {needed - have} more people to each pair of items.",
            witness={"more_people": needed - have},
        )
    return Finding("yes", "No group of items was found to share more than its attributes explain.")


def _explained(
    settlement: Settlement,
    groups: tuple[tuple[str, ...], ...],
    suspects: tuple[SuspectRow, ...],
    hierarchy: HierarchyResult,
) -> Finding:
    finding = shared_cause(settlement.bench, settlement.residuals, groups)
    if finding.answer != "yes":
        return finding
    if settlement.ability.one_factor_wins:
        return Finding(
            "undecided",
            "No missing attribute was detected, but one general ability explains the answers at "
            "least as well as the listed attributes.",
            "Add hard items for the easy attributes and easy items for the hard ones, each needing "
            "one attribute, so that attributes and ability can be told apart.",
            witness={"margin": settlement.ability.margin},
        )
    if suspects:
        names = [row.item for row in suspects]
        return Finding(
            "undecided",
            "No missing attribute was detected, but the answers contradict the row of "
            f"{conjoined(names)}.",
            "Correct or confirm the suspect rows, and check again.",
            witness={"suspect_rows": names},
        )
    if refuted := [[edge.before, edge.after] for edge in hierarchy.evidence if edge.refuted]:
        return Finding(
            "undecided",
            "No missing attribute was detected, but the answers contradict the given hierarchy.",
            f"Reconsider {conjoined([' -> '.join(edge) for edge in refuted])}, and check again.",
            witness={"refuted": refuted},
        )
    if settlement.cautious:
        return Finding(
            "undecided",
            "No missing attribute was detected, but general ability predicts many items beyond "
            "what their attributes do.",
            "Read "
            f"{conjoined([braced(group) for group in _weak_groups(settlement)]) or 'the items'} "
            "for a common step or wording, and check again.",
            witness={"pairs": [list(group) for group in _weak_groups(settlement)]},
        )
    return finding


def _hierarchy(settlement: Settlement) -> HierarchyResult:
    bench, population = settlement.bench, settlement.population
    order = widened(bench, settlement.reported)
    pair_of = {edge: pair for pair in pairs(settlement.reported) for edge in _named(bench, pair)}
    given, implied = bench.stated.edges if bench.stated else [], set(pairs(settlement.implied))

    def described(edge: tuple[str, str], pair: Pair | None) -> Edge:
        basis: Basis = (
            "given" if edge in given else "implied by Q" if pair in implied else "inferred"
        )
        if pair is None:
            return Edge(*edge, basis)
        broken = basis == "given" and pair in settlement.broken
        if not population.can_see(pair):
            return Edge(*edge, basis, refuted=broken)
        refuted = basis == "given" and population.refutes(pair)
        return Edge(*edge, basis, population.against(pair), population.stability(pair), refuted)

    dropped = [
        Edge(
            *edge,
            "implied by Q",
            population.against(pair) if population.can_see(pair) else None,
            None,
            True,
        )
        for pair in settlement.broken
        if pair not in implied
        for edge in _named(bench, pair)
    ]
    together = [
        bench.named(1 << k) for k, skill in enumerate(bench.skills) if skill.bit_count() > 1
    ]
    notes = []
    if settlement.reported != settlement.last.order:
        notes.append("The inferred edges are reported only: no tag or answer rests on them.")
        if settlement.ability.one_factor_wins:
            notes.append(
                "Ability explains most of the answers, so inferred edges may reflect the order "
                "of difficulty rather than a logical need."
            )
    return HierarchyResult(
        order,
        tuple(described(edge, pair_of.get(edge)) for edge in order.edges),
        tuple(dropped),
        tuple(sorted(tuple(sorted(group)) for group in together)),
        tuple(sorted(bench.unused)),
        tuple(notes),
    )


def _alerts(settlement: Settlement, hierarchy: HierarchyResult) -> Iterator[str]:
    if settlement.ability.one_factor_wins:
        yield (
            "One general ability explains these answers at least as well as the attributes do. "
            "Rows count only for what they add to it."
        )
    if hierarchy.unused:
        yield (
            f"No usable expert item needs {conjoined(hierarchy.unused)}, so no raw item can be "
            "tagged with it."
        )
    for group in hierarchy.inseparable:
        yield f"{conjoined(group)} cannot be told apart here, and are treated as one attribute."
    if refuted := [f"{e.before} -> {e.after}" for e in hierarchy.evidence if e.refuted]:
        yield (
            f"The responses contradict the given {conjoined(refuted)}. "
            "The hierarchy is kept as given."
        )


def _weak_groups(settlement: Settlement) -> list[tuple[str, ...]]:
    shared = settlement.residuals
    strong = {column for group in settlement.unexplained for column in group}
    groups = (group for group in shared.groups(shared.significant, 2) if strong.isdisjoint(group))
    return list(item_groups(settlement.bench, groups))


def _self_check(score: SelfCheck) -> str:
    text = (
        f"Self-check: tagged as if raw, {score.recovered} of the expert's {score.items} rows "
        "came back."
    )
    if score.temperature > 1:
        text += f" So the evidence for each tag is divided by {score.temperature:g}."
    return text


def _notes(settlement: Settlement) -> Iterator[str]:
    bench = settlement.bench
    if weak := _weak_groups(settlement):
        yield (
            "These items share a little more than the model allows: "
            f"{conjoined([braced(g) for g in weak], 3)}."
        )
    if bench.copy_of:
        copies = [
            f"{bench.items[twin]} of {bench.items[first]}" for twin, first in bench.copy_of.items()
        ]
        yield f"Exact copies count once: {conjoined(copies)}."
