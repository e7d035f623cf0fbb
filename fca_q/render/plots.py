"""What all matplotlib plots share: one style, names that stay text, and saving."""

from __future__ import annotations

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib import rc_context, rcParamsDefault, rcsetup
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.text import Text

from fca_q.errors import InputError
from fca_q.render.fonts import fonts_for, require_fonts
from fca_q.render.labels import BLUE, GREEN, INK, LINE, MUTED, ORANGE, RED
from fca_q.render.words import printable
from fca_q.tables import FilePath
from fca_q.writing import Writer

FORMATS = ("svg", "png", "pdf")
FONT = "DejaVu Sans"  # comes with matplotlib

STYLE: dict[Any, Any] = {
    **{key: rcParamsDefault[key] for key in rcParamsDefault if key.startswith(("font.", "text."))},
    "axes.edgecolor": LINE,
    "axes.facecolor": "white",
    "axes.formatter.use_mathtext": False,
    "axes.labelcolor": INK,
    "axes.prop_cycle": rcsetup.cycler(color=[BLUE, ORANGE, GREEN, RED, MUTED]),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.facecolor": "white",
    "font.family": [FONT, "sans-serif"],
    "font.size": 9,
    "legend.frameon": False,
    "savefig.dpi": 144,
    "svg.fonttype": "none",  # text stays text, in the fonts of whoever views it
    "svg.hashsalt": "fca-q",  # the same plot gives the same file
    "text.color": INK,
    "text.parse_math": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
}

_one_at_a_time = threading.RLock()  # matplotlib's settings are global


class Plot(Figure):
    """A matplotlib figure that pyplot does not know of. Edit it, then `write` it."""

    inputs: tuple[str, ...] = ()  # the files that `write` never replaces

    def write(self, path: FilePath, *, overwrite: bool = False) -> Path:
        """Save as SVG, PNG or PDF, by the extension; over a file of yours if `overwrite`."""
        kind = Path(path).suffix.lower().lstrip(".")
        if kind not in FORMATS:
            raise InputError(f"Cannot plot into {path}: end the name in .svg, .png or .pdf.")
        return Writer("plot", [self], overwrite).write_file(path, self.pipe(kind))

    def pipe(self, kind: str) -> bytes:
        """The picture in one of `FORMATS`."""
        picture = io.BytesIO()
        with _one_at_a_time, rc_context(STYLE), warnings.catch_warnings():
            self._fit_fonts(embedded=kind != "svg")
            if kind == "svg":
                warnings.filterwarnings("ignore", "Glyph .* missing from")
            blank = dict.fromkeys(("Creator", "Date", "Format", "Type")) if kind == "svg" else None
            self.savefig(picture, format=kind, metadata=blank)
        if kind != "svg":
            return picture.getvalue()
        lines = picture.getvalue().decode().split("\n")
        return "\n".join(map(printable, lines)).encode()  # XML refuses control characters

    def _fit_fonts(self, embedded: bool) -> None:
        """Give each text the installed fonts that it needs, such as one for Chinese."""
        for axes in self.axes:  # tick labels get their text only when asked for
            axes.get_xticklabels(which="both")
            axes.get_yticklabels(which="both")
        texts = self.findobj(Text)
        foreign = {c for text in texts for c in text.get_text() if not c.isascii()}
        if not foreign:
            return
        own = str(fontManager.findfont(FONT))
        paths, absent = fonts_for(foreign, first=[own])
        if embedded:
            require_fonts(absent, "plot")
        for path in set(paths) - {font.fname for font in fontManager.ttflist}:
            fontManager.addfont(path)
        names = {font.fname: font.name for font in reversed(fontManager.ttflist)}
        for text in texts:
            text.set_fontfamily([FONT, *(names[p] for p in paths if p != own), "sans-serif"])

    def _repr_svg_(self) -> str:
        return self.pipe("svg").decode()


@contextmanager
def plotting(width: float = 7.0, height: float = 3.0) -> Iterator[Plot]:
    """A new plot, sized in inches. What is drawn inside the block takes the house style.

    >>> with plotting() as plot:
    ...     _ = plot.subplots().set_title("from $5 to $6")
    >>> b"from $5 to $6" in plot.pipe("svg")
    True
    """
    with _one_at_a_time, rc_context(STYLE):
        yield Plot(figsize=(width, height), layout="constrained")
