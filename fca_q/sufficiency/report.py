"""The result of `check` as one HTML page, with no script and nothing to fetch."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from fca_q.errors import LimitError
from fca_q.lattices import MAX_CONCEPTS
from fca_q.prerequisites.pages import evidence_for
from fca_q.render import labels
from fca_q.render.words import printable
from fca_q.sentences import counted, listed, row_of
from fca_q.sufficiency import audit_words, words
from fca_q.tables import names_in

if TYPE_CHECKING:
    from jinja2 import Environment

    from fca_q.render.diagram import Diagram
    from fca_q.sufficiency.results import CheckResult

MOST_NAMES = 8
MAP_COLUMNS = 20  # a wider heat map would not fit the page, so it goes on below
MAP_ROWS = 30
# These keep the page to a few MB, which a browser or a notebook opens at once.
MOST_LINES = 500  # of a table or a list
MOST_CELLS = 60_000  # of the heat map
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
    convergence = plot_convergence(result).pipe("svg").decode() if result.steps else None
    template = _templates().get_template("report.html.j2")
    return template.render(
        result=result,
        questions=words.QUESTIONS,
        lattice=lattice,
        hierarchy=hierarchy,
        convergence=convergence,
        saturation=plot_saturation(result.saturation).pipe("svg").decode(),
        rows=list(_map_rows(result)),
        trust=result.self_check and result.self_check.items and words.trust_in(result.self_check),
    )


def embed_report(result: CheckResult) -> str:
    """The page in a sandboxed frame, so that it and a notebook cannot restyle each other."""
    return _templates().get_template("frame.html.j2").render(page=render_report(result))


def inline_svg(svg: str) -> str:
    """An SVG file as an element of a page, without its prolog or its page-wide style rule.

    >>> inline_svg('<?xml version="1.0"?><svg><style type="text/css">*{}</style></svg>')
    '<svg></svg>'
    """
    return re.sub(r"<style\b.*?</style>", "", svg[svg.index("<svg") :], flags=re.DOTALL)


@cache
def _templates() -> Environment:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("fca_q.sufficiency"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {
        "words": words,
        "audit": audit_words,
        "colour": labels,
        "MOST_NAMES": MOST_NAMES,
        "MOST_LINES": MOST_LINES,
        "MAP_COLUMNS": MAP_COLUMNS,
        "MAP_ROWS": MAP_ROWS,
    }
    templates.filters |= {
        "counted": counted,
        "evidence": evidence_for,
        "inline_svg": inline_svg,
        "percent": "{:.1%}".format,
        "in_words": words.implication_sentences,
        "row": row_of,
        "text": printable,
        "witnesses": _witnesses,
    }
    return templates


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
    """In the Q-matrix's order. Where not all fit, suspect rows are the last to be cut."""
    q, expert = result.extended.q, set(result.q.items)
    suggested = {row.item: row.suggested for row in result.suspect_rows}
    inherited = {raw.item: raw.inherited for raw in result.raw_items}
    left_out = {entry.item for entry in result.left_out}
    rows = dict(zip(q.items, q.rows, strict=True))
    shown = set(
        sorted(rows, key=lambda item: item not in suggested)[: MOST_CELLS // len(q.attributes)]
    )
    for item in filter(shown.__contains__, rows):
        row = set(names_in(rows[item], q.attributes))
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
