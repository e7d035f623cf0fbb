"""`fca-q classify`"""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

import fca_q
from fca_q.cli.options import AsJson, Force, with_reading_flags
from fca_q.cli.output import print_people
from fca_q.writing import Writer

if TYPE_CHECKING:
    from fca_q.tables import Reading


@with_reading_flags
def run(
    fit: Annotated[str, typer.Argument(metavar="FIT", help="The fit.json of fca-q fit --out.")],
    responses: Annotated[
        str, typer.Argument(metavar="RESPONSES", help="Scores, a row per person.")
    ],
    *,
    method: Annotated[
        Literal["map", "eap", "mle"],
        typer.Option(
            case_sensitive=False,
            help="The likeliest state, each attribute by itself, or the answers alone.",
        ),
    ] = "map",
    out: Annotated[
        str | None, typer.Option(metavar="FILE", help="Save the CSV table, and do not print it.")
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
    reading: "Reading",
) -> None:
    """Classify people with a saved fit: a row each, with states and mastery probabilities."""
    model = fca_q.load_fit(fit)
    writer = Writer("classification", [fit, model, responses, reading], force)
    writer.check([out])
    people = model.classify(responses, method, reading)
    q = model.estimates.q
    print_people(people, (len(q.items), len(q.attributes)), method, out, as_json, writer)
