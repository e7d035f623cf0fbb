"""The result of `check` as one HTML page, for the owner of the test."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from fca_q.errors import LimitError
from fca_q.lattices import MAX_CONCEPTS
from fca_q.render import document
from fca_q.sentences import listed
from fca_q.sufficiency import audit_words, overview, report_tables, words
from fca_q.sufficiency.actions import to_do
from fca_q.sufficiency.panel import pages as panel_pages
from fca_q.tables import names_in

if TYPE_CHECKING:
    from fca_q.render.diagram import Diagram
    from fca_q.sufficiency.results import CheckResult

FIRST_TASKS = 3  # on the first screen
FIRST_NAMES = 2  # in a list there
MOST_NAMES = 8  # in a list further down
# The heat map is drawn in blocks of a page's width and half its height, on up to about two pages.
MAP_COLUMNS = 30
MAP_ROWS = 30
MOST_MAPS = 8
MOST_WITNESSES = 40
# Witnesses by their keys in the JSON. The rest repeat a sentence or another section.
WITNESSES = {
    "confused": "States that are confused",
    "missing": "Attributes without an item of their own",
    "write": "Rows that would make Q complete",
    "items": "Items",
    "groups": "Groups of items",
    "pairs": "Items that share more than expected",
    "suspect_rows": "Suspect rows",
    "refuted": "Refuted edges",
    "more_items": "More raw items needed, about",
    "more_people": "More people needed, about",
}
_TOO_LARGE = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="560" height="30" viewBox="0 0 560 30">'
    '<text y="20" font-family="sans-serif" font-size="14">'
    f"The lattice is not drawn: it has more than {MAX_CONCEPTS:,} concepts.</text></svg>"
)


class MapRow(NamedTuple):
    """An item in the heat map: its kind, and the kind of each attribute's cell."""

    item: str
    kind: str
    cells: list[str]


def draw_diagrams(result: CheckResult) -> tuple[str, str]:
    """The lattice and the hierarchy as SVG, with ids that can share a page."""
    try:
        lattice = _svg(result.draw())
    except LimitError:
        lattice = _TOO_LARGE
    return lattice, _svg(result.hierarchy.draw())


def _svg(diagram: Diagram) -> str:
    diagram.graph_attr["id"] = diagram.name
    return diagram.pipe("svg", encoding="utf-8")


def render_report(result: CheckResult, diagrams: tuple[str, str] | None = None) -> str:
    """The whole page. `diagrams` saves drawing them again."""
    from fca_q.sufficiency.plots import plot_convergence, plot_saturation

    lattice, hierarchy = diagrams or draw_diagrams(result)
    return document.render(
        "fca_q.sufficiency",
        "check.html.j2",
        result=result,
        words=words,
        overview=overview,
        audit=audit_words,
        panel=panel_pages,
        tables=report_tables,
        witnesses=_witnesses,
        MOST_NAMES=MOST_NAMES,
        MAP_ROWS=MAP_ROWS,
        first_tasks=to_do(result, FIRST_NAMES)[:FIRST_TASKS],
        tasks=to_do(result, MOST_NAMES),
        lattice=lattice,
        hierarchy=hierarchy,
        convergence=plot_convergence(result).pipe("svg").decode() if result.steps else None,
        saturation=plot_saturation(result.saturation).pipe("svg").decode(),
        map_rows=list(_map_rows(result)),
        picks=report_tables.picks(result, document.node_names(lattice)),
    )


def embed_report(result: CheckResult) -> str:
    """The page as a notebook shows it."""
    return document.framed(render_report(result), "Q-matrix report")


def _witnesses(witness: Mapping[str, Any]) -> dict[str, str]:
    """
    >>> _witnesses({"confused": [[], ["a", "b"]], "ding": False})
    {'States that are confused': '{}, {a, b}'}
    """

    def shown(value: Any, outer: str = "{{{}}}") -> str:
        if isinstance(value, list | tuple):
            return outer.format(listed(map(shown, value), MOST_WITNESSES))
        return str(value)

    return {name: shown(witness[key], "{}") for key, name in WITNESSES.items() if witness.get(key)}


def _map_rows(result: CheckResult) -> Iterator[MapRow]:
    """In the Q-matrix's order; none if the picture would be too large to take in."""
    q, expert = result.extended.q, set(result.q.items)
    suggested = {row.item: row.suggested for row in result.suspect_rows}
    inherited = {raw.item: raw.inherited for raw in result.raw_items}
    left_out = {entry.item for entry in result.left_out}
    if len(q.attributes) > MAP_COLUMNS or len(q.items) > MAP_ROWS * MOST_MAPS:
        return
    for item, mask in zip(q.items, q.rows, strict=True):
        row = set(names_in(mask, q.attributes))
        kind = "expert" if item in expert else "added"
        kind = "suspect" if item in suggested else "left-out" if item in left_out else kind
        cells = []
        for name in q.attributes:
            needed = name in row
            if item in suggested and needed != (name in suggested[item]):
                cells.append("doubted" if needed else "suggested")
            elif needed:
                cells.append("inherited" if name in inherited.get(item, ()) else "needed")
            else:
                cells.append("")
        yield MapRow(item, kind, cells)
