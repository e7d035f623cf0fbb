"""Bring a diagram that would be one long strip to the shape of a page."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from math import ceil, sqrt

from rich.cells import cell_len

from fca_q.render import labels
from fca_q.render.diagram import Diagram

PAGE = 800  # points of width that still read well when scaled to a page
_ROW = 50  # points from one rank to the next
Link = tuple[str, str]


def box_width(names: Collection[str]) -> int:
    """About how many points a box of these names takes, with the gap beside it."""
    return 45 + 8 * min(max(map(cell_len, names)), labels.LABEL_COLUMNS)


def _rows(widths: Collection[int]) -> int:
    """Rows for boxes to fill a page's width; or, if that would be long, a square."""
    total = sum(widths)
    return ceil(total / max(PAGE, sqrt(total * _ROW)))


def staggered(widths: Mapping[str, int], links: Collection[Link]) -> dict[Link, int]:
    """How many ranks each link should span, so that a wide fan wraps.

    A fan is the nodes that hang from one node alone, or the roots that lead to one node alone.

    >>> list(staggered(dict.fromkeys("abcd", 300), ["ab", "ac", "ad"]).values())
    [1, 2, 1]
    """
    degree = Counter(node for link in links for node in link)
    above = Counter(lower for _, lower in links)
    fans: defaultdict[tuple[str, int], list[Link]] = defaultdict(list)
    for link in links:
        if above[link[1]] == 1:
            fans[link[0], 1].append(link)
        elif degree[link[0]] == 1:
            fans[link[1], 0].append(link)
    spans = dict.fromkeys(links, 1)
    for (_, end), fan in fans.items():
        rows = _rows([widths[link[end]] for link in fan])
        spans |= {link: 1 + at % rows for at, link in enumerate(fan)}
    return spans


def pack(diagram: Diagram, widths: Mapping[str, int], links: Collection[Link], lone: str) -> None:
    """Set the unconnected parts close together, and nodes with no link in a grid called `lone`."""
    if sum(widths.values()) <= PAGE:
        return
    diagram.graph_attr.update(pack="10", packmode="clust", nodesep="0.15", ranksep="0.35")
    linked = {node for link in links for node in link}
    alone = [node for node in widths if node not in linked]
    rows = _rows([widths[node] for node in alone])
    if rows < 2:
        return
    columns = ceil(len(alone) / rows)
    grid = Diagram("cluster_alone")
    title = labels.stacked([labels.cell(lone, labels.MUTED, columns=60)])
    grid.attr(label=title, color=labels.LINE, style="rounded")
    for node in alone:
        grid.node(node)
    for above, below in zip(alone, alone[columns:], strict=False):
        grid.edge(above, below, style="invis")
    diagram.subgraph(grid)
