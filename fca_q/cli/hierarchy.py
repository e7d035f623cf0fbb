"""`fca-q hierarchy`"""

from typing import TYPE_CHECKING

import typer

import fca_q
from fca_q.cli.options import (
    AsJson,
    DiagramFile,
    GivenHierarchy,
    QFile,
    ResponsesFile,
    with_reading_flags,
)
from fca_q.cli.output import print_json, progress_bar, say_written, vet_diagram_file

if TYPE_CHECKING:
    from fca_q.tables import Reading


@with_reading_flags
def run(
    q: QFile,
    responses: ResponsesFile = None,
    *,
    given: GivenHierarchy = None,
    out: DiagramFile = None,
    as_json: AsJson = False,
    reading: "Reading",
) -> None:
    """Find which attributes are prerequisites of which, and on what evidence."""
    vet_diagram_file(out, [q, responses, given, reading.key])
    with progress_bar():
        result = fca_q.hierarchy(q, responses, given=given, reading=reading)
        written = [] if out is None else [result.draw().write(out)]
    if as_json:
        print_json(result.to_dict())
    else:
        typer.echo(result)
    if written:
        say_written(written)
