"""The frame of every HTML report: one offline file, in which users' text stays text.

A report's template extends `base.html.j2` and takes its tables and figures from `parts.html.j2`.
The page is complete without its script, which adds searching, sorting, zooming and picking.
"""

from __future__ import annotations

import base64
import hashlib
import math
import re
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from fca_q.render import labels
from fca_q.render.words import printable
from fca_q.sentences import counted

if TYPE_CHECKING:
    from jinja2 import Environment

MOST_LINES = 200  # of a table at a time: quick to lay out, and a few pages in print
STRIP = 1000  # points of a diagram across a printed page, which halves its labels to about 5 pt
OVERLAP = 150  # points that two strips share, so that a box cut in one is whole in the other


class Cell(NamedTuple):
    """A table cell that is more than a string.

    `notes` are lines in small print, and `kind` is a CSS class. `share` draws a bar, `pick` is the
    key of a `Pick`, and `link` a page's path; a table with any must be given whole (`most=none`).
    """

    text: str
    notes: tuple[str, ...] = ()
    kind: str = ""
    share: float | None = None
    pick: str = ""
    link: str = ""


Listing = tuple[Sequence[str], Sequence[Sequence[str | Cell]]]  # headings, rows


class Pick(NamedTuple):
    """What opens when a cell or a diagram's node is picked: some rows of one table.

    Rows are given by the `gaps` between their places, which are shorter to write than the places.
    """

    title: str
    lead: str
    gaps: list[int]

    @classmethod
    def of(cls, title: str, lead: str, places: Iterable[int]) -> Pick:
        """
        >>> Pick.of("add", "Its items.", [7, 2, 3]).gaps
        [2, 1, 4]
        """
        gaps = [after - before for before, after in pairwise([0, *sorted(places)])]
        return cls(printable(title), printable(lead), gaps)


def render(package: str, template: str, /, **values: Any) -> str:
    """Fill in a template from the `templates` folder of `package`."""
    return _environment(package).get_template(template).render(values)


def framed(page: str, title: str) -> str:
    """A page in a sandboxed frame, so that it and a notebook cannot restyle or read each other."""
    return render("fca_q.render", "frame.html.j2", page=page, title=title)


def node_names(svg: str) -> list[str]:
    """The nodes of a Graphviz picture. One whose name is the key of a `Pick` can be picked.

    >>> node_names('<g id="n1" class="node"> <title>c7</title></g>')
    ['c7']
    """
    return re.findall(r'class="node[^"]*">\s*<title>(\w+)</title>', svg)


def _inline_svg(svg: str) -> str:
    """An SVG file as an element of a page, without its prolog or its page-wide style rule.

    >>> _inline_svg('<?xml version="1.0"?><svg><style type="text/css">*{}</style></svg>')
    '<svg></svg>'
    """
    return re.sub(r"<style\b.*?</style>", "", svg[svg.index("<svg") :], flags=re.DOTALL)


def _own_ids(svg: str, prefix: str) -> str:
    """Matplotlib gives every plot the same ids, so each plot on a page needs a prefix.

    >>> _own_ids('<g id="a" clip-path="url(#b)"> id="text"</g>', "p")
    '<g id="p-a" clip-path="url(#p-b)"> id="text"</g>'
    """
    return re.sub(r'( id="|href="#|url\(#)(?=[^<>]*>)', rf"\1{prefix}-", svg)


def _strips(svg: str) -> list[tuple[str, str]]:
    """The id and view box of each strip in which a long, low diagram is printed; else none.

    >>> _strips('<svg viewBox="0.00 0.00 1800.00 300.00"><g id="lattice" class="graph">')
    [('lattice', '0 0 1000 300'), ('lattice', '800 0 1000 300')]
    """
    found = re.search(r'viewBox="\S+ \S+ (\S+) (\S+)".*?<g id="([^"]+)"', svg, flags=re.DOTALL)
    if not found:
        return []
    width, height = float(found[1]), float(found[2])
    if width < 1.5 * STRIP or height > STRIP:
        return []
    steps = math.ceil((width - STRIP) / (STRIP - OVERLAP))
    lefts = (step * (width - STRIP) / steps for step in range(steps + 1))
    return [(found[3], f"{left:.0f} 0 {STRIP} {height:.0f}") for left in lefts]


def _packed(rows: Sequence[Sequence[str | Cell]]) -> dict[str, Any]:
    """Rows for the script, with each distinct cell written once.

    >>> _packed([["a", Cell("x", ("y",))], ["b", Cell("x", ("y",))]])
    {'cells': ['a', ['x', '', 'y'], 'b'], 'rows': [[0, 1], [2, 1]]}
    """
    places: dict[str | Cell, int] = {}
    numbered = [[places.setdefault(cell, len(places)) for cell in row] for row in rows]
    cells = [
        printable(cell)
        if isinstance(cell, str)
        else [*map(printable, (cell.text, cell.kind, *cell.notes))]
        for cell in places
    ]
    return {"cells": cells, "rows": numbered}


@cache
def _environment(package: str) -> Environment:
    from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

    def shown(value: Any) -> Any:
        is_text = isinstance(value, str) and not hasattr(value, "__html__")
        return printable(value) if is_text else value

    templates = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("fca_q.render")]),
        autoescape=True,
        finalize=shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script = files("fca_q.render").joinpath("templates/page.js").read_text("utf-8")
    templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    templates.globals |= {
        "colour": labels,
        "MOST_LINES": MOST_LINES,
        "SCRIPT": script,
        "SCRIPT_HASH": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    templates.filters |= {
        "counted": counted,
        "inline_svg": _inline_svg,
        "own_ids": _own_ids,
        "strips": _strips,
        "packed": _packed,
    }
    return templates
