"""`fca-q hierarchy`"""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import fca_q
from fca_q.cli.options import (
    AsJson,
    DiagramFile,
    Force,
    GivenHierarchy,
    QFile,
    ResponsesFile,
    with_reading_flags,
)
from fca_q.cli.output import print_json, say_written, vet_diagram_file
from fca_q.errors import InputError
from fca_q.progress import progress_bar
from fca_q.writing import Writer

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.prerequisites.results import HierarchyResult
    from fca_q.tables import Reading


class Matrix(StrEnum):
    adjacency = "adjacency"
    reachability = "reachability"
    reduced_q = "reduced-q"
    permitted_states = "permitted-states"

    def of(self, result: "HierarchyResult") -> "pd.DataFrame":
        return getattr(result, self.name)()


def _testing(flag: str, placeholder: str, text: str) -> Any:
    return typer.Option(flag, metavar=placeholder, help=text, rich_help_panel="With --test")


@with_reading_flags
def run(
    q: QFile,
    responses: ResponsesFile = None,
    *,
    given: GivenHierarchy = None,
    out: DiagramFile = None,
    show: Annotated[
        list[Matrix] | None, typer.Option("--show", help="Print this matrix too. Repeatable.")
    ] = None,
    matrices: Annotated[
        str | None,
        typer.Option("--matrices", metavar="DIR", help="Save all four matrices as CSV files."),
    ] = None,
    test: Annotated[
        bool, typer.Option("--test", help="Test the given hierarchy against the responses.")
    ] = False,
    model: Annotated[str | None, _testing("--model", "MODEL", "gdina (default) or dina.")] = None,
    replications: Annotated[
        int | None, _testing("--replications", "N", "Bootstrap samples; 500 by default.")
    ] = None,
    seed: Annotated[int | None, _testing("--seed", "N", "Of the bootstrap; 0 by default.")] = None,
    force: Force = False,
    as_json: AsJson = False,
    reading: "Reading",
) -> None:
    """Find which attributes are prerequisites of which, or test a proposed hierarchy."""
    from fca_q.prerequisites.pages import matrix_page
    from fca_q.tables import csv_bytes

    flags: dict[str, Any] = {"model": model, "replications": replications, "seed": seed}
    settings = {name: value for name, value in flags.items() if value is not None}
    if settings and not test:
        raise InputError(f"--{next(iter(settings))} is a setting of the test. Add --test.")
    writer = Writer("hierarchy", [q, responses, given, reading], force)
    files = {} if matrices is None else {m: Path(matrices, f"{m.name}.csv") for m in Matrix}
    vet_diagram_file(out)
    writer.check([out, *files.values()])
    with progress_bar():
        tested = None
        if test:
            if responses is None or given is None:
                raise InputError('--test needs RESPONSES and --hierarchy, such as "a -> b -> c".')
            tested = fca_q.test_hierarchy(q, responses, given, reading=reading, **settings)
        result = fca_q.hierarchy(q, None if test else responses, hierarchy=given, reading=reading)
        shown = {matrix: matrix.of(result) for matrix in show or ()}
        drawn = {} if out is None else {Path(out): result.draw().file(out)}
        written = writer.write(drawn | {path: csv_bytes(m.of(result)) for m, path in files.items()})
    if as_json:
        tables = {matrix.name: frame.to_dict("split") for matrix, frame in shown.items()}
        print_json((tested or result).to_dict() | tables)
    else:
        typer.echo(tested or result)
        for matrix, frame in shown.items():
            typer.echo("\n" + matrix_page(matrix.name, frame).text())
    if written:
        say_written(written)
