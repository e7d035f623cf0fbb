"""`fca-q lattice`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import fca_q
from fca_q.cli.options import AsJson, DiagramFile, Force, GivenHierarchy, with_reading_flags
from fca_q.cli.output import print_json, say_notes, say_written, vet_diagram_file
from fca_q.errors import InputError
from fca_q.progress import progress_bar
from fca_q.writing import Writer

if TYPE_CHECKING:
    from fca_q.tables import Reading


def _switch(name: str, text: str) -> Any:
    return typer.Option(name, help=text)


def _share(text: str) -> Any:
    return typer.Option(metavar="SHARE", min=0, max=1, help=text)


@with_reading_flags
def run(
    context: Annotated[
        str, typer.Argument(metavar="CONTEXT", help="A Q-matrix or other formal context.")
    ],
    *,
    out: DiagramFile = None,
    save: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Save the context: .cxt, .csv, .json or .fimi."),
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
    full: Annotated[bool, _switch("--full", "List every concept and name.")] = False,
    implications: Annotated[bool, _switch("--implications", "Give the canonical basis.")] = False,
    rules: Annotated[bool, _switch("--rules", "Give the association rules.")] = False,
    min_support: Annotated[float | None, _share("Only rules with this support or more.")] = None,
    min_confidence: Annotated[
        float | None, _share("Only rules with this confidence or more.")
    ] = None,
    iceberg: Annotated[
        float | None, _share("Show the concepts with this share of the items or more.")
    ] = None,
    stability: Annotated[bool, _switch("--stability", "Give each concept's stability.")] = False,
    diff: Annotated[
        str | None, typer.Option(metavar="EARLIER", help="Say what changed since this context.")
    ] = None,
    clarify: Annotated[bool, _switch("--clarify", "Keep one of equal rows or columns.")] = False,
    reduce: Annotated[
        bool, _switch("--reduce", "Keep the fewest rows and columns that give the same shape.")
    ] = False,
    states: Annotated[
        bool, _switch("--states", "Show the knowledge states that the items tell apart.")
    ] = False,
    hierarchy: GivenHierarchy = None,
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
    from fca_q.structure.lattice_page import Extras, lattice_data, lattice_page, stability_of
    from fca_q.tables import context_format, read_context

    rules = rules or min_support is not None or min_confidence is not None
    if hierarchy is not None and not states:
        raise InputError("--hierarchy says which knowledge states are permitted. Add --states.")
    if iceberg is not None and view not in ("auto", "iceberg"):
        raise InputError(f"--iceberg and --view {view} both choose the concepts. Give one.")
    of_q = (implications, rules, stability, clarify, reduce, save, diff, iceberg is not None)
    if states and any(of_q):
        raise InputError(
            "--states cannot go with --implications, --rules, --stability, --iceberg, --diff, "
            "--clarify, --reduce or --save, which are about the context. Run them apart."
        )
    vet_diagram_file(out)
    if save is not None:
        context_format(save)
    writer = Writer(fca_q.Lattice.KIND, [context, diff, hierarchy], force)
    writer.check([out, save])
    cap = MAX_CONCEPTS if max_concepts is None else max_concepts
    notes: list[str] = []

    def build(path: str) -> "fca_q.Lattice":
        table = read_context(path, reading)
        notes.extend(table.notes)
        whole = fca_q.Lattice(table, max_concepts=cap)
        part = whole.reduce() if reduce else whole.clarify() if clarify else whole
        if part is not whole:
            notes.append(
                f"Kept {len(part.objects):,} of {len(whole.objects):,} items and "
                f"{len(part.attributes):,} of {len(whole.attributes):,} attributes of {path}."
            )
        return part

    files = {}
    try:
        with progress_bar():
            lattice = _states(context, hierarchy, reading, cap, notes) if states else build(context)
            earlier = None if diff is None else build(diff)
            extras = Extras(
                rules=lattice.association_rules(min_support or 0, min_confidence or 0)
                if rules
                else None,
                iceberg=None if iceberg is None else lattice.iceberg(iceberg),
                stability=stability_of(lattice) if stability else None,
                diff=None if earlier is None else earlier.diff(lattice),
            )
            basis = lattice.implications() if implications else None
            if extras.iceberg is not None:
                view, max_nodes = "iceberg", min(max_nodes, len(extras.iceberg))
            if out is not None:
                diagram = lattice.draw(
                    since=earlier,
                    view=view,
                    max_nodes=max_nodes,
                    labels=labels,
                    highlight=highlight or (),
                )
                files[Path(out)] = diagram.file(out)
            if save is not None:
                files[Path(save)] = lattice._file(save)
                if context_format(save) in (".fimi", ".dat"):
                    notes.append(f"{save} holds numbers only: FIMI has no names.")
            written = writer.write(files)
    finally:
        say_notes(notes)
    if as_json:
        print_json(lattice_data(lattice, basis, extras))
    else:
        typer.echo(
            lattice_page(lattice, basis, extras, full=full, view=view, max_nodes=max_nodes).text()
        )
    if written:
        say_written(written)


def _states(
    path: str, hierarchy: str | None, reading: "Reading", cap: int, notes: list[str]
) -> "fca_q.Lattice":
    from fca_q.tables import QMatrix, read_context_file, read_q

    if found := read_context_file(path, reading):
        q = QMatrix(found.objects, found.attributes, found.entries, path, notes=found.notes)
    else:
        q = read_q(path, reading)
    notes.extend(q.notes)
    return fca_q.knowledge_states(q, hierarchy, max_concepts=cap)
