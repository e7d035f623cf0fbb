"""The mesa plot: how much of an item's variance its best row of each size accounts for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fca_q.errors import InputError
from fca_q.render.labels import BLUE, LINE, MUTED, ORANGE
from fca_q.render.plots import Plot, plotting
from fca_q.render.words import shortened, wrapped
from fca_q.sentences import quoted
from fca_q.tagging.validation.gdi import Expected

if TYPE_CHECKING:
    from fca_q.tagging.suggested import SuggestedQ

MOST_ITEMS = 24
USUAL_CUTOFF = 0.95


def mesa(result: SuggestedQ, items: Sequence[str] | None = None) -> Plot:
    """A panel per item. Attributes are numbered as in the key below the panels."""
    place = {result.matrix.items[at]: j for j, at in enumerate(result.places)}
    judged = {row.item: row for row in result.rows if row.item in place}
    title = "Mesa plot: the right row is usually at the edge of the plateau"
    if items is None:
        names = [name for name, row in judged.items() if row.revised] or list(judged)
        if len(names) > MOST_ITEMS:
            title += f" ({MOST_ITEMS} of {len(names):,} items)"
        names = names[:MOST_ITEMS]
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
