"""Counts for public contexts that other programs agree on."""

import csv

import numpy as np
from shared_data import DATA, needs_data

from fca_q import Lattice
from fca_q.tables import Context, read_context

pytestmark = needs_data


def expected_counts():
    with (DATA / "contexts" / "expected.csv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table))
    assert rows
    columns = ["objects", "attributes", "concepts", "cover_edges", "canonical_basis_size"]
    return {DATA / "contexts" / row["file"]: [int(row[c]) for c in columns] for row in rows}


def edges_by_intent(lattice):
    rank = np.argsort(sorted(range(len(lattice)), key=[c.intent_mask for c in lattice].__getitem__))
    return np.sort(rank[lattice.edges.to_numpy()] @ [len(lattice), 1])


def test_every_count():
    for path, counts in expected_counts().items():
        lattice = Lattice(path)
        parts = lattice.objects, lattice.attributes, lattice, lattice.edges, lattice.implications()
        assert list(map(len, parts)) == counts, path.name


def test_adding_the_last_rows_gives_the_same_lattice():
    for path in expected_counts():
        context = read_context(path)
        objects, attributes, entries = context.objects, context.attributes, context.entries
        start = max(len(objects) - 500, 0)
        whole, grown = (
            Lattice(context),
            Lattice(Context(objects[:start], attributes, entries[:start])),
        )
        for name, row in zip(whole.objects[start:], entries[start:], strict=True):
            grown.add(name, np.compress(row, whole.attributes))
        assert grown.intents() == whole.intents(), path.name
        assert np.array_equal(edges_by_intent(grown), edges_by_intent(whole)), path.name
