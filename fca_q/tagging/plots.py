"""Heat maps of a suggestion's changes, and of where methods agree."""

from __future__ import annotations

from collections.abc import Sequence
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any, NamedTuple

from matplotlib.colors import to_rgb
from matplotlib.patches import Patch
from rich.cells import cell_len

from fca_q.render.labels import BLUE, INK, LINE, ORANGE, PALE_BLUE, PALE_ORANGE, PAPER
from fca_q.render.plots import Plot, plotting
from fca_q.render.words import shortened

if TYPE_CHECKING:
    from fca_q.tagging.consensus import Agreement, Votes
    from fca_q.tagging.suggested import ItemRows, SuggestedQ

MOST_ITEMS = 100


class Kind(NamedTuple):
    """A kind of cell. The mark carries the meaning where colour does not."""

    label: str
    colour: str
    mark: str = ""
    ink: str = INK


UNUSED, NEEDED = Kind("not needed", PAPER), Kind("needed", LINE)
ADDED, REMOVED = Kind("added", BLUE, "+", "white"), Kind("removed", ORANGE, "\u2212", "white")
FILLED_1, FILLED_0 = Kind("? set to 1", PALE_BLUE, "1"), Kind("? set to 0", PALE_ORANGE, "0")
UNJUDGED, KEPT = Kind("not judged", "white", "\u00b7"), Kind("keeps the row", PAPER)
LEADING = Kind("A: the most backed change", BLUE, "A", "white")
RIVAL = Kind("B, C\u2026: other changes", PALE_ORANGE)


def _grid(
    title: str,
    items: Sequence[str],
    columns: Sequence[str],
    cells: list[list[Kind]],
    busy: list[bool],
) -> Plot:
    """Items by columns. Of too many items, the `busy` ones are shown first."""
    shown = sorted(sorted(range(len(items)), key=lambda at: not busy[at])[:MOST_ITEMS])
    if len(shown) < len(items):
        title += f" ({len(shown)} of {len(items):,} items, changed ones first)"
    names, heads = [shortened(items[at], 30) for at in shown], [shortened(c, 24) for c in columns]
    longest = max(map(cell_len, heads))
    width = max(5.5, 1 + 0.08 * max(map(cell_len, names)) + 0.55 * len(heads))
    slanted = 0.08 * longest > (width - 1.5) / len(heads)
    with plotting(width, 1.4 + 0.2 * len(shown) + 0.05 * longest * slanted) as plot:
        axes = plot.subplots()
        colours = [[to_rgb(kind.colour) for kind in cells[at]] for at in shown]
        axes.pcolormesh(colours, edgecolors="white", linewidth=1)
        for y, at in enumerate(shown):
            for x, kind in enumerate(cells[at]):
                if kind.mark:
                    axes.text(
                        x + 0.5, y + 0.5, kind.mark, c=kind.ink, ha="center", va="center_baseline"
                    )
        axes.xaxis.tick_top()
        slant: Any = {"rotation": 40, "ha": "left", "rotation_mode": "anchor"} if slanted else {}
        axes.set_xticks([x + 0.5 for x in range(len(heads))], heads, **slant)
        axes.set_yticks([y + 0.5 for y in range(len(names))], names)
        axes.invert_yaxis()
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        kinds = sorted({(kind.label, kind.colour) for at in shown for kind in cells[at]})
        keys = [Patch(fc=colour, ec=LINE, lw=0.5, label=label) for label, colour in kinds]
        plot.legend(handles=keys, loc="outside lower center", ncols=3, handlelength=1)
        plot.suptitle(title)
    return plot


def _entry(row: ItemRows, attribute: str) -> Kind:
    if row.status == "not judged":
        return NEEDED if attribute in row.suggested else UNJUDGED
    if attribute in row.unknown:
        return FILLED_1 if attribute in row.suggested else FILLED_0
    if attribute in row.added or attribute in row.removed:
        return ADDED if attribute in row.added else REMOVED
    return NEEDED if attribute in row.suggested else UNUSED


def change_map(result: SuggestedQ) -> Plot:
    """A cell per entry of the Q-matrix."""
    cells = [[_entry(row, name) for name in result.attributes] for row in result.rows]
    title = f"The Q-matrix that {result.method} suggests"
    title += ", against the reference" * bool(result.estimated and result.original)
    busy = [row.revised for row in result.rows]
    return _grid(title, result.matrix.items, result.attributes, cells, busy)


def _ballots(votes: Votes) -> list[Kind]:
    changes = [row for row, by in votes.backers.items() if votes.by_method[by[0]].revised]
    kinds = [LEADING, *(RIVAL._replace(mark=letter) for letter in ascii_uppercase[1:])]
    return [
        kinds[changes.index(row.suggested)]
        if row.revised
        else KEPT
        if row.status == "kept"
        else UNJUDGED
        for row in votes.by_method.values()
    ]


def agreement_map(found: Agreement) -> Plot:
    """A cell per item and method."""
    items, busy = [v.item for v in found.votes], [v.changing > 0 for v in found.votes]
    cells = [*map(_ballots, found.votes)]
    return _grid("Where the methods agree", items, list(found.results), cells, busy)
