"""The hierarchy that a check reports, with what each edge rests on."""

from __future__ import annotations

from dataclasses import replace

from fca_q.prerequisites.results import Basis, Edge, HierarchyResult
from fca_q.structure import Hierarchy, inseparable, unused
from fca_q.structure.hierarchies import Pair
from fca_q.tables import QMatrix
from fca_q.tagging.diagnostic.fitting import FittedModel
from fca_q.tagging.tagger import Tagging


def stated_hierarchy(q: QMatrix, given: Hierarchy | None) -> HierarchyResult:
    """The given edges and those that the rows imply, with no word from responses."""
    given = given or Hierarchy.independent(q.attributes)
    rows = {given.close(row) for row in set(q.rows)}
    closed = QMatrix.from_rows(map(str, rows), q.attributes, rows)
    order = Hierarchy.from_edges(q.attributes, [*given.edges, *Hierarchy.implied_by(closed).edges])
    return HierarchyResult(
        order, _plain(order, given), (), tuple(inseparable(closed)), unused(closed)
    )


def _plain(order: Hierarchy, given: Hierarchy) -> tuple[Edge, ...]:
    stated = set(given.edges)
    return tuple(Edge(*e, "given" if e in stated else "implied by Q") for e in order.edges)


def tested_hierarchy(tagging: Tagging, q: QMatrix, extended: QMatrix) -> HierarchyResult:
    """After tagging. An edge that `q` implies and a row of `extended` breaks is dropped."""
    bank = tagging.bank
    if tagging.model:
        found = _from_the_model(tagging.model, tagging.order)
    elif tagging.untested:
        found = stated_hierarchy(extended, bank.given)
    else:
        stated, evidence = stated_hierarchy(extended, bank.given), _plain(tagging.order, bank.order)
        found = replace(stated, structure=tagging.order, evidence=evidence)
    known, rows = {(edge.before, edge.after) for edge in found.dropped}, set(extended.rows)
    place = {name: k for k, name in enumerate(q.attributes)}
    broken = [
        Edge(before, after, "implied by Q", refuted=True)
        for before, after in Hierarchy.implied_by(q).edges
        if (before, after) not in known
        and not found.structure.reach[place[after]] >> place[before] & 1
        and any(row >> place[after] & 1 > row >> place[before] & 1 for row in rows)
    ]
    return replace(found, dropped=(*found.dropped, *broken))


def _from_the_model(model: FittedModel, used: Hierarchy) -> HierarchyResult:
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
        if pair is None:
            return Edge(*edge, basis)
        if not population.can_see(pair):
            return Edge(*edge, basis, refuted=basis == "given" and pair in model.broken)
        refuted = basis == "given" and population.refutes(pair)
        return Edge(*edge, basis, population.against(pair), population.stability(pair), refuted)

    def against(pair: Pair) -> float | None:
        return population.against(pair) if population.can_see(pair) else None

    pair_of = {edge: pair for pair in model.reported.pairs for edge in named(pair)}
    dropped = sorted((e, pair) for pair in model.broken if pair not in implied for e in named(pair))
    notes = []
    if order != used:
        notes.append("The inferred edges are reported only: no tag or answer rests on them.")
        if model.ability.one_factor_wins:
            notes.append(
                "Ability explains most of the answers, so inferred edges may reflect the order "
                "of difficulty rather than a logical need."
            )
    return HierarchyResult(
        order,
        tuple(described(edge, pair_of.get(edge)) for edge in order.edges),
        tuple(Edge(*edge, "implied by Q", against(pair), None, True) for edge, pair in dropped),
        tuple(sorted(tuple(sorted(group)) for group in skills.inseparable)),
        tuple(sorted(skills.unused)),
        tuple(notes),
    )
