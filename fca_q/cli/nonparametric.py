"""`fca-q nonparametric`"""

from typing import TYPE_CHECKING, Annotated

import typer

import fca_q
from fca_q.cli.options import AsJson, Force, GivenHierarchy, QFile, ScoresFile, with_reading_flags
from fca_q.cli.output import print_people
from fca_q.writing import Writer

if TYPE_CHECKING:
    from fca_q.tables import Reading


@with_reading_flags
def run(
    q: QFile,
    responses: ScoresFile,
    *,
    model: Annotated[
        str,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="dina, dino, or gdina for the general method, GNPC; or one per row of Q, with "
            "commas.",
        ),
    ] = "dina",
    hierarchy: GivenHierarchy = None,
    unweighted: Annotated[
        bool, typer.Option("--unweighted", help="Count a mismatch on every item alike.")
    ] = False,
    out: Annotated[
        str | None, typer.Option(metavar="FILE", help="Save the CSV table, and do not print it.")
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
    reading: "Reading",
) -> None:
    """Classify a class too small for a fit, by each person's nearest ideal answers."""
    writer = Writer("classification", [q, responses, hierarchy, reading], force)
    writer.check([out])
    people = fca_q.classify_nonparametric(
        q,
        responses,
        model.split(",") if "," in model else model,
        weighted=not unweighted,
        hierarchy=hierarchy,
        reading=reading,
    )
    print_people(people, people.attrs["sizes"], "nonparametric", out, as_json, writer)
