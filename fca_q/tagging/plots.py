"""Heat maps of a suggestion's changes, and of where methods agree."""

from __future__ import annotations

from collections.abc import Sequence
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch
from rich.cells import cell_len

from fca_q.errors import InputError
from fca_q.render.labels import BLUE, INK, LINE, MUTED, ORANGE, PALE_BLUE, PALE_ORANGE, PAPER
from fca_q.render.plots import Plot, plotting
from fca_q.render.words import shortened, wrapped
from fca_q.sentences import quoted
from fca_q.tagging.validation.gdi import Expected

if TYPE_CHECKING:
    from fca_q.tagging.suggested import ItemRows, SuggestedQ
    from fca_q.tagging.validation.agreement import Agreement, Votes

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


MOST_PANELS = 24
USUAL_CUTOFF = 0.95


def mesa(result: SuggestedQ, items: Sequence[str] | None = None) -> Plot:
    """A panel per item. Attributes are numbered as in the key below the panels."""
    place = {result.matrix.items[at]: j for j, at in enumerate(result.places)}
    judged = {row.item: row for row in result.rows if row.item in place}
    title = "Mesa plot: the right row is usually at the edge of the plateau"
    if items is None:
        names = [name for name, row in judged.items() if row.revised] or list(judged)
        if len(names) > MOST_PANELS:
            title += f" ({MOST_PANELS} of {len(names):,} items)"
        names = names[:MOST_PANELS]
    else:
        names = [items] if isinstance(items, str) else list(map(str, items))
    if not names or not set(names) <= set(judged):
        unknown = [name for name in names if name not in judged]
        raise InputError(f"Cannot plot [{quoted(unknown)}]: choose among {quoted(list(judged))}.")

    order, expected = result.problem.order, Expected.of(result.problem)
    best, pvaf = expected.best_by_size()
    number = {name: k for k, name in enumerate(result.matrix.attributes, 1)}
    marked = {}
    for side in ("original", "suggested"):
        masks = list(result.problem.rows)
        for name in names:
            row = getattr(judged[name], side) or ()
            if row and set(row) <= set(number):
                masks[place[name]] = order.close(sum(1 << order.attributes.index(a) for a in row))
                marked[name, side] = masks[place[name]], 0.0
        shares = expected.pvaf_of(masks)
        marked |= {k: (m, shares[place[k[0]]]) for k, (m, _) in marked.items() if k[1] == side}

    across = min(len(names), 3 if len(number) < 7 else 2)
    down = -(-len(names) // across)
    key = wrapped(", ".join(f"{k} = {shortened(name, 40)}" for name, k in number.items()), 90)
    with plotting(max(7, 3 * across), 0.9 + 2.2 * down + 0.15 * len(key)) as plot:
        legend: dict[str, Any] = {}
        for at, name in enumerate(names):
            axes, j = plot.add_subplot(down, across, at + 1), place[name]
            path = {
                int(m): float(v) for m, v in zip(best[j], pvaf[j], strict=True) if np.isfinite(v)
            }
            points = dict(marked[name, s] for s in ("original", "suggested") if (name, s) in marked)
            points |= path
            rows = sorted(points, key=lambda mask: (mask.bit_count(), points[mask]))
            axes.axhline(USUAL_CUTOFF, c=LINE, ls=":", label=f"{USUAL_CUTOFF}")
            xs = [*map(rows.index, path)]
            axes.plot(xs, list(path.values()), ".-", c=MUTED, label="best of each size")
            for side, shape, colour, size in (
                ("original", "s", ORANGE, 11),
                ("suggested", "o", BLUE, 7),
            ):
                if (name, side) in marked:
                    mask, share = marked[name, side]
                    fill = colour if side == "suggested" else "none"
                    label = "reference" if result.estimated and side == "original" else side
                    axes.plot(
                        rows.index(mask), share, shape, c=colour, mfc=fill, ms=size, label=label
                    )
            labels = [",".join(map(str, sorted(number[a] for a in order.named(m)))) for m in rows]
            axes.set_xticks(
                range(len(rows)), labels, rotation=35, ha="right", rotation_mode="anchor"
            )
            axes.set(ylim=(0, 1.08), xlim=(-0.4, len(rows) - 0.6), title=shortened(name, 28))
            axes.set_ylabel("" if at % across else "PVAF")
            legend |= {str(line.get_label()): line for line in axes.lines}
        plot.legend(
            handles=legend.values(), loc="outside lower center", ncols=4, title="\n".join(key)
        )
        plot.suptitle(title)
    return plot
