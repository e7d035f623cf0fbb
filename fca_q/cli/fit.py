"""`fca-q fit`"""

from typing import TYPE_CHECKING, Annotated

import typer

import fca_q
from fca_q.cli.options import AsJson, FitFolder, GivenHierarchy, QFile, with_reading_flags
from fca_q.cli.output import print_json, say_written
from fca_q.progress import progress_bar

if TYPE_CHECKING:
    from fca_q.tables import Reading


@with_reading_flags
def run(
    q: QFile,
    responses: Annotated[
        str, typer.Argument(metavar="RESPONSES", help="Scores, a row per person.")
    ],
    *,
    model: Annotated[
        str,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="dina, dino, acdm, llm, rrum, gdina or auto; or one per row of Q, with commas.",
        ),
    ] = "dina",
    hierarchy: GivenHierarchy = None,
    monotone: Annotated[
        bool, typer.Option("--monotone", help="Let no attribute lower a chance of success.")
    ] = False,
    anchors: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Items to hold fixed: a fit.json, or item, guess, slip."),
    ] = None,
    starts: Annotated[int | None, typer.Option(metavar="N", help="Starting values to try.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Of the starting values.")] = 0,
    out: FitFolder = None,
    as_json: AsJson = False,
    reading: "Reading",
) -> None:
    """Fit a diagnostic model, such as DINA or G-DINA, and judge how well it fits."""
    from fca_q.models.pages import fit_page
    from fca_q.render.fit_folder import fit_files, save_fit
    from fca_q.tables import refuse_overwrite

    if out is not None:
        refuse_overwrite(fit_files(out), [q, responses, hierarchy, anchors, reading.key])
    with progress_bar():
        result = fca_q.fit(
            q,
            responses,
            model.split(",") if "," in model else model,
            hierarchy=hierarchy,
            monotone=monotone,
            anchors=anchors,
            starts=starts,
            seed=seed,
            reading=reading,
        )
        written = [] if out is None else save_fit(result, out)
    if as_json:
        print_json(result.to_dict(statistics=True))
    else:
        typer.echo(fit_page(result, full=True).text())
    if written:
        say_written(written)
