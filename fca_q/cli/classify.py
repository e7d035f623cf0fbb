"""`fca-q classify`"""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import fca_q
from fca_q.cli.options import AsJson, Force, ScoresFile, with_reading_flags, with_sample_flags
from fca_q.cli.output import print_people
from fca_q.errors import InputError
from fca_q.saving import with_inputs
from fca_q.thresholds import ERROR
from fca_q.writing import Writer

if TYPE_CHECKING:
    from fca_q.tables import Reading


@with_reading_flags
@with_sample_flags("people", "groups")
def run(
    fit: Annotated[str, typer.Argument(metavar="FIT", help="The fit.json of fca-q fit --out.")],
    responses: ScoresFile,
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
    reports: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Write a page for each learner and each class."),
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="The reports' classes; by default, 'class'."),
    ] = None,
    name: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="The reports' names of learners; by default, 'name'."),
    ] = None,
    error: Annotated[
        float, typer.Option(metavar="E", help="The most of the reports' calls that may be wrong.")
    ] = ERROR,
    force: Force = False,
    as_json: AsJson = False,
    sample: dict[str, Any],
    reading: "Reading",
) -> None:
    """Classify people with a saved fit: a row each, with states and mastery probabilities."""
    from fca_q.models.rosters import Roster

    if reports is None and (by or name or error != ERROR):
        raise InputError("--by, --name and --error are for the pages: give --reports DIR as well.")
    if (groups := sample["groups"]) and reports is not None:
        raise InputError(
            "A learner's page does not depend on their group: leave out --groups or --reports."
        )
    model, table = fca_q.load_fit(fit), sample["people"]
    writer = Writer("classification", [fit, model, responses, table, reading], force)
    writer.check([out])
    roster = Roster.read(model.q, responses, table, reading, (by, name), groups)
    if reports is not None:
        pages = model.score_reports(
            roster.scored, by=by, name=name, people=table, error=error, reading=reading
        )
        written = with_inputs(pages, writer.inputs).save(reports, overwrite=force)
        typer.echo(repr(pages), err=as_json)
        typer.echo(f"Wrote {len(written):,} files. Start at {written[0]}", err=True)
        if out is None and not as_json:
            return
    people = roster.joined(model.classify(roster.scored, method, reading, groups=roster.groups))
    q = model.estimates.q
    print_people(people, (len(q.items), len(q.attributes)), method, out, as_json, writer)
