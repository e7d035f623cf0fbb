"""The hierarchy that a check reports, with what each edge rests on."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from fca_q import thresholds
from fca_q.models.forms import DISJUNCTIVE
from fca_q.prerequisites.results import Basis, Edge, HierarchyResult
from fca_q.sentences import name_order
from fca_q.structure import Hierarchy, inseparable, unused
from fca_q.structure.hierarchies import Pair
from fca_q.structure.masks import bits, transpose
from fca_q.tables import QMatrix
from fca_q.tagging.diagnostic.fitting import FittedModel
from fca_q.tagging.results import Tag
from fca_q.tagging.tagger import Tagging


def stated_hierarchy(
    q: QMatrix, given: Hierarchy | None, unwritten: Collection[int] = ()
) -> HierarchyResult:
    """The given edges and those that the rows imply, with no word from responses.

    The rows of `unwritten` items break edges too.
    """
    given = given or Hierarchy.independent(q.attributes)
    rows = {given.close(row) for row in set(q.rows)}
    closed = QMatrix.from_rows(map(str, rows), q.attributes, rows)
    rows.update(unwritten)
    implied = Hierarchy.implied_by(QMatrix.from_rows(map(str, rows), q.attributes, rows))
    order = Hierarchy.from_edges(q.attributes, [*given.edges, *implied.edges])
    evidence = _with_items(_plain(order, given), q, given)
    dropped = _with_items(tuple(_broken(q, order, unwritten)) if unwritten else (), q, given)
    return HierarchyResult(order, evidence, dropped, tuple(inseparable(closed)), unused(closed))


def _broken(q: QMatrix, order: Hierarchy, rows: Collection[int]) -> list[Edge]:
    """The edges that `q` implies and one of `rows` breaks, unless `order` keeps them."""
    place = {name: k for k, name in enumerate(q.attributes)}
    return [
        Edge(before, after, "implied by Q", refuted=True)
        for before, after in Hierarchy.implied_by(q).edges
        if not order.reach[place[after]] >> place[before] & 1
        and any(row >> place[after] & 1 > row >> place[before] & 1 for row in rows)
    ]


def _with_items(edges: tuple[Edge, ...], q: QMatrix, given: Hierarchy) -> tuple[Edge, ...]:
    """Each implied edge with the items of `q` that need both of its attributes."""
    if not edges:
        return ()
    closed = {row: given.close(row) for row in set(q.rows)}
    columns = transpose([closed[row] for row in q.rows], len(q.attributes))
    users = dict(zip(q.attributes, columns, strict=True))

    def items(edge: Edge) -> tuple[str, ...]:
        both = users[edge.before] & users[edge.after]
        return tuple(sorted((q.items[j] for j in bits(both)), key=name_order))

    return tuple(replace(e, items=items(e)) if e.basis == "implied by Q" else e for e in edges)


def _plain(order: Hierarchy, given: Hierarchy) -> tuple[Edge, ...]:
    stated = set(given.edges)
    return tuple(
        Edge(*e, "given", confirmed=True) if e in stated else Edge(*e, "implied by Q")
        for e in order.edges
    )


def tested_hierarchy(
    tagging: Tagging, q: QMatrix, extended: QMatrix, accepted: list[Tag]
) -> HierarchyResult:
    """After tagging. An edge that `q` implies and a row of `extended` breaks is dropped."""
    bank = tagging.bank
    if tagging.model:
        found = _from_the_model(tagging.model, tagging.order, accepted)
    elif tagging.untested:
        found = stated_hierarchy(extended, bank.given, bank.unwritten)
    else:
        stated, evidence = stated_hierarchy(extended, bank.given), _plain(tagging.order, bank.order)
        found = replace(stated, structure=tagging.order, evidence=evidence)
    known = {(edge.before, edge.after) for edge in found.dropped}
    rows = {*extended.rows, *bank.unwritten}
    broken = [e for e in _broken(q, found.structure, rows) if (e.before, e.after) not in known]
    return replace(
        found,
        evidence=_with_items(found.evidence, extended if tagging.untested else q, bank.order),
        dropped=_with_items((*found.dropped, *broken), q, bank.order),
    )


def _tried_on(model: FittedModel, pair: Pair, accepted: list[Tag]) -> tuple[str, ...]:
    """The raw items that would have broken an implied edge, had they not needed its first skill.

    The expert's items are no trials, as the edge was read from them. A raw item is one if it
    needs the later skill for its own sake, was weighed without the edge, and was answered by
    enough people to show some against it.
    """
    skills, bank = model.skills, model.skills.bank
    if not model.holds or pair in model.contested or pair in (skills.widest or model.implied).pairs:
        return ()
    share = model.population.expected(pair)
    trials = (
        tag.report.item
        for tag in accepted
        if tag.report.form != DISJUNCTIVE
        and model.implied.own(skills.narrow(tag.row)) >> pair[1] & 1
        and share * tag.report.answers >= thresholds.FEWEST_EXPECTED
        and bank.column[tag.report.item] not in bank.stand_ins
    )
    return tuple(sorted(trials, key=name_order))


def _from_the_model(model: FittedModel, used: Hierarchy, accepted: list[Tag]) -> HierarchyResult:
    skills, population, names = model.skills, model.population, used.attributes
    implied, given = set(model.implied.pairs), set(skills.bank.order.edges)
    inferred = [pair for pair in model.reported.pairs if pair not in implied]
    order = used.with_pairs(each for pair in inferred for each in skills.between(pair))

    def named(pair: Pair) -> list[tuple[str, str]]:
        return [(names[a], names[b]) for a, b in skills.between(pair)]

    def described(edge: tuple[str, str], pair: Pair | None) -> Edge:
        basis: Basis = (
            "given" if edge in given else "inferred" if pair in inferred else "implied by Q"
        )
        found = Edge(*edge, basis, confirmed=basis == "given")
        if pair is None:
            return found
        if population.can_see(pair):
            found = replace(
                found, against=population.against(pair), stability=population.stability(pair)
            )
        if basis == "given":
            refuted = population.refutes(pair) if population.can_see(pair) else pair in model.broken
            return replace(found, refuted=refuted, confirmed=not refuted)
        if basis == "inferred":
            return replace(found, confirmed=model.holds)
        trials = _tried_on(model, pair, accepted)
        return replace(found, tried_on=trials, confirmed=len(trials) >= thresholds.CONFIRMING_ITEMS)

    def against(pair: Pair) -> float | None:
        return population.against(pair) if population.can_see(pair) else None

    pair_of = {edge: pair for pair in model.reported.pairs for edge in named(pair)}
    dropped = sorted((e, pair) for pair in model.broken if pair not in implied for e in named(pair))
    notes = []
    if order != used:
        cause = (
            "Ability explains most of the answers"
            if model.ability.one_factor_wins
            else "The model is in doubt"
        )
        notes += [
            "The inferred edges are reported only: no tag or answer rests on them.",
            f"{cause}, so inferred edges may reflect the order of difficulty rather than a "
            "logical need.",
        ]
    return HierarchyResult(
        order,
        tuple(described(edge, pair_of.get(edge)) for edge in order.edges),
        tuple(Edge(*edge, "implied by Q", against(pair), None, True) for edge, pair in dropped),
        tuple(sorted(tuple(sorted(group)) for group in skills.inseparable)),
        tuple(sorted(skills.unused)),
        tuple(notes),
    )
