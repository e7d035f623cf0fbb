"""`fca-q occasions`"""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import fca_q
from fca_q.cli.options import AsJson, FitFolder, Force, QFile, with_reading_flags, with_sample_flags
from fca_q.cli.output import print_json, saving
from fca_q.progress import progress_bar
from fca_q.writing import Writer

if TYPE_CHECKING:
    from fca_q.tables import Reading


@with_reading_flags
@with_sample_flags("people", "weights")
def run(
    q: QFile,
    responses: Annotated[
        list[str],
        typer.Argument(
            metavar="RESPONSES...",
            help="A file per occasion, in order of time; or one, with --occasion or --schedule.",
        ),
    ],
    *,
    occasion: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column with each row's occasion.")
    ] = None,
    schedule: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The occasion of each answer, laid out as the scores."),
    ] = None,
    order: Annotated[
        str | None, typer.Option(metavar="A,B", help="The occasions in order of time.")
    ] = None,
    model: Annotated[
        str,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="dina, dino, acdm, llm, rrum or gdina; or one per row of Q, with commas.",
        ),
    ] = "dina",
    loss: Annotated[bool, typer.Option(help="Whether an attribute can be lost.")] = True,
    steady: Annotated[
        bool, typer.Option("--steady", help="The same gains and losses in every interval.")
    ] = False,
    monotone: Annotated[
        bool, typer.Option(help="Let no attribute lower a chance of success.")
    ] = True,
    anchors: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Items to hold fixed: a fit.json, or item, guess, slip."),
    ] = None,
    starts: Annotated[int, typer.Option(metavar="N", help="Starting values to try.")] = 4,
    seed: Annotated[int, typer.Option(metavar="N", help="Of the starting values.")] = 0,
    out: FitFolder = None,
    force: Force = False,
    as_json: AsJson = False,
    sample: dict[str, Any],
    reading: "Reading",
) -> None:
    """Follow the same people over occasions: mastery at each, and what is gained and lost."""
    writer = Writer(
        fca_q.OccasionsFit.KIND, [q, responses, schedule, anchors, sample, reading], force
    )
    writer.check_folder(out, fca_q.OccasionsFit.FILES)
    with progress_bar():
        result = fca_q.fit_occasions(
            q,
            responses if len(responses) > 1 else responses[0],
            model.split(",") if "," in model else model,
            occasion=occasion,
            schedule=schedule,
            order=None if order is None else order.split(","),
            loss=loss,
            steady=steady,
            monotone=monotone,
            anchors=anchors,
            starts=starts,
            seed=seed,
            reading=reading,
            **sample,
        )
    with saving(out, lambda folder: result.save(folder, overwrite=force)):
        if as_json:
            print_json(result.to_dict())
        else:
            typer.echo(repr(result))
