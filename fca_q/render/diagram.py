"""An editable graph that is drawn by the Graphviz inside the pygraphviz wheel."""

import os
import tempfile
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import graphviz

from fca_q.errors import InputError
from fca_q.render.fonts import require_fonts, undrawable
from fca_q.render.labels import FONT, LINE, PAPER
from fca_q.tables import FilePath
from fca_q.writing import Writer

FORMATS = {".svg": "svg", ".png": "png", ".pdf": "pdf", ".dot": "dot", ".gv": "dot"}
PNG_DPI = 144

_one_at_a_time = threading.Lock()  # Graphviz keeps global state


def format_of(path: FilePath) -> str:
    """The format that a file's extension asks for."""
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise InputError(f"Cannot draw into {path}: end the name in .svg, .png, .pdf or .dot.")
    return FORMATS[suffix]


@contextmanager
def _without_font_warnings() -> Iterator[None]:
    """Drop what the bundled Fontconfig prints about system settings that are absent or too new."""
    with tempfile.TemporaryFile() as held, open(os.dup(2), "wb") as stderr:
        os.dup2(held.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr.fileno(), 2)
            held.seek(0)
            stderr.writelines(line for line in held if not line.startswith(b"Fontconfig "))


class Diagram(graphviz.Digraph):
    """A `graphviz.Digraph` that needs no `dot` program. Edit it, then `write` it."""

    inputs: tuple[str, ...] = ()  # the files that `write` never replaces

    @classmethod
    def styled(cls, name: str, legend: str) -> "Diagram":
        """An empty diagram in the house style, with a legend at its foot."""
        return cls(
            name,
            graph_attr={
                "fontname": FONT,
                "label": legend,
                "labeljust": "l",
                "nodesep": "0.22",
                "pad": "0.2",
                "ranksep": "0.5",
                "tooltip": " ",
            },
            node_attr={
                "color": LINE,
                "fillcolor": PAPER,
                "fontname": FONT,
                "height": "0.25",
                "margin": "0.07,0.04",
                "shape": "box",
                "style": "rounded,filled",
                "width": "0.3",
            },
            edge_attr={"color": LINE, "fontname": FONT, "tooltip": " "},
        )

    def write(self, path: FilePath, *, overwrite: bool = False) -> Path:
        """Save as SVG, PNG, PDF or DOT, by the extension; over a file of yours if `overwrite`."""
        return Writer(self.name or "diagram", [self], overwrite).write_file(path, self.file(path))

    def file(self, path: FilePath) -> bytes:
        """What `write` would put at `path`."""
        kind = format_of(path)
        return self.source.encode() if kind == "dot" else self.pipe(kind)

    def pipe(
        self,
        format: str | None = None,
        renderer: str | None = None,
        formatter: str | None = None,
        neato_no_op: bool | int | None = None,
        quiet: bool = False,
        *,
        engine: str | None = None,
        encoding: str | None = None,
    ) -> Any:
        """The picture as bytes, or as text if an encoding is given. As in `graphviz`."""
        import pygraphviz

        kind = format or self.format
        if kind in ("png", "pdf"):
            require_fonts(undrawable(self.source), kind.upper())
        with _one_at_a_time, _without_font_warnings(), warnings.catch_warnings():
            if quiet:
                warnings.simplefilter("ignore")
            graph = pygraphviz.AGraph(string=self.source)
            if kind == "png" and not graph.graph_attr.get("dpi"):
                graph.graph_attr["dpi"] = PNG_DPI
            output = ":".join(filter(None, (kind, renderer, formatter)))
            flags = f"-n{neato_no_op:d}" if neato_no_op else ""
            picture = graph.draw(format=output, prog=engine or self.engine, args=flags)
        return picture.decode(encoding) if encoding else picture

    def render(
        self,
        filename: FilePath | None = None,
        directory: FilePath | None = None,
        view: bool = False,
        *,
        format: str | None = None,
        outfile: FilePath | None = None,
        overwrite: bool = False,
        **_: Any,
    ) -> str:
        """Save the picture under the name that `graphviz` would give it, with no source file."""
        name = outfile or f"{filename or self.filename}.{format or self.format}"
        path = str(self.write(Path(directory or self.directory, name), overwrite=overwrite))
        if view:
            graphviz.view(path)
        return path

    def _repr_svg_(self) -> str:
        return self.pipe("svg", encoding="utf-8")
