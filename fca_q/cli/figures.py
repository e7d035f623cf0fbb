"""`fca-q figures`"""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import fca_q
from fca_q.cli.options import (
    AsJson,
    Force,
    GivenHierarchy,
    QFile,
    ReplicateFactor,
    ScoresFile,
    with_reading_flags,
    with_sample_flags,
)
from fca_q.cli.output import print_json, saving
from fca_q.progress import progress_bar
from fca_q.writing import Writer

if TYPE_CHECKING:
    from fca_q.tables import Reading


@with_reading_flags
@with_sample_flags("people", "groups", "weights", "counts", "jackknife", "replicates")
def run(
    q: QFile,
    responses: ScoresFile,
    *,
    figure: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="coefficients, lcdm, rrum, wald, mastery, correlations, reliability, "
            "discrimination, attribute-discrimination, item-fit or person-fit. Repeatable; by "
            "default all that the model has.",
        ),
    ] = None,
    model: Annotated[
        str, typer.Option("--model", metavar="MODEL", help="As in fca-q fit.")
    ] = "gdina",
    hierarchy: GivenHierarchy = None,
    population: Annotated[str, typer.Option(metavar="NAME", help="As in fca-q fit.")] = "saturated",
    monotone: Annotated[
        bool, typer.Option("--monotone", help="Let no attribute lower a chance of success.")
    ] = False,
    plug_in: Annotated[
        bool, typer.Option("--plug-in", help="Classify as if the estimates were the truth.")
    ] = False,
    out: Annotated[
        str | None, typer.Option(metavar="DIR", help="Save a CSV table for each figure.")
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
    sample: dict[str, Any],
    replicate_factor: ReplicateFactor = None,
    reading: "Reading",
) -> None:
    """Fit a diagnostic model, and give the tables that a paper reports."""
    from fca_q.models.statistics.figures import FIGURES, figure_names, figures
    from fca_q.tables.writing import csv_bytes

    names = figure_names(figure or ())
    writer = Writer("figures", [q, responses, hierarchy, sample["people"], reading], force)
    files: dict[str, bytes | None] = {f"{name}.csv": None for name in names or FIGURES}
    writer.check_folder(out, list(files))
    with progress_bar():
        fit = fca_q.fit(
            q,
            responses,
            model.split(",") if "," in model else model,
            hierarchy=hierarchy,
            population=population,
            monotone=monotone,
            plug_in=plug_in,
            reading=reading,
            replicate_factor=replicate_factor,
            **sample,
        )
        found = figures(fit, names)
    files |= {f"{name}.csv": csv_bytes(table) for name, table in found.tables.items()}
    with saving(out, lambda folder: writer.write_folder(folder, files)):
        if as_json:
            print_json(found.to_dict())
        else:
            typer.echo(found)
