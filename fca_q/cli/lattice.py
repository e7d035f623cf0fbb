"""`fca-q lattice`"""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

import fca_q
from fca_q.cli.options import AsJson, DiagramFile, with_reading_flags
from fca_q.cli.output import print_json, progress_bar, say_notes, say_written, vet_diagram_file

if TYPE_CHECKING:
    from fca_q.tables import Reading


@with_reading_flags
def run(
    context: Annotated[
        str, typer.Argument(metavar="CONTEXT", help="A Q-matrix or other formal context.")
    ],
    *,
    out: DiagramFile = None,
    save: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Save the context: .cxt, .csv, .json, or .fimi."),
    ] = None,
    as_json: AsJson = False,
    full: Annotated[bool, typer.Option("--full", help="List every concept and name.")] = False,
    implications: Annotated[
        bool, typer.Option("--implications", help="Give the canonical basis too.")
    ] = False,
    view: Annotated[
        Literal["auto", "all", "labelled", "iceberg"],
        typer.Option(help="Which concepts to show: auto shows all while that is readable."),
    ] = "auto",
    max_nodes: Annotated[int, typer.Option(help="The most concepts to show.")] = 80,
    labels: Annotated[
        Literal["reduced", "full"],
        typer.Option(help="Draw each name once, or in every concept that has it."),
    ] = "reduced",
    highlight: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="An item or attribute to pick out. Repeatable."),
    ] = None,
    max_concepts: Annotated[
        int | None, typer.Option(help="Raise or lower the cap on the concepts to build.")
    ] = None,
    reading: "Reading",
) -> None:
    """Build the concept lattice, list its concepts and draw its Hasse diagram."""
    from fca_q.lattices import MAX_CONCEPTS
    from fca_q.render.lattice_diagram import draw_lattice
    from fca_q.render.lattice_text import describe_lattice, lattice_data
    from fca_q.tables import context_format, read_context, refuse_overwrite

    vet_diagram_file(out, [context])
    if save is not None:
        context_format(save)
        refuse_overwrite([save], [context])
    table = read_context(context, reading)
    say_notes(table.notes)
    with progress_bar():
        cap = MAX_CONCEPTS if max_concepts is None else max_concepts
        lattice = fca_q.Lattice(table, max_concepts=cap)
        written = []
        if out is not None:
            diagram = draw_lattice(
                lattice, view=view, max_nodes=max_nodes, labels=labels, highlight=highlight or ()
            )
            written.append(diagram.write(out))
        if save is not None:
            written.append(lattice.save(save))
        basis = lattice.implications() if implications else None
    if as_json:
        print_json(lattice_data(lattice, basis))
    else:
        typer.echo(describe_lattice(lattice, basis, full=full, view=view, max_nodes=max_nodes))
    if written:
        say_written(written)
