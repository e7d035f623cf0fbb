"""`fca-q fit`"""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import fca_q
from fca_q.cli.options import (
    SAMPLE_PANEL,
    AsJson,
    FitFolder,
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
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="dina, dino, acdm, llm, rrum, gdina or auto; or one per row of Q, with commas. "
            "By default dina, with other forms allowed for when people are classified.",
        ),
    ] = None,
    hierarchy: GivenHierarchy = None,
    population: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="saturated, loglinear, higher-order, higher-order-1pl or higher-order-rasch.",
        ),
    ] = "saturated",
    monotone: Annotated[
        bool, typer.Option("--monotone", help="Let no attribute lower a chance of success.")
    ] = False,
    anchors: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Items to hold fixed: a fit.json, or item, guess, slip."),
    ] = None,
    plug_in: Annotated[
        bool, typer.Option("--plug-in", help="Classify as if the estimates were the truth.")
    ] = False,
    starts: Annotated[int | None, typer.Option(metavar="N", help="Starting values to try.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Of the starting values.")] = 0,
    out: FitFolder = None,
    force: Force = False,
    as_json: AsJson = False,
    sample: dict[str, Any],
    replicate_factor: ReplicateFactor = None,
    dif: Annotated[
        bool,
        typer.Option(
            "--dif",
            help="Test whether items differ between the groups.",
            rich_help_panel=SAMPLE_PANEL,
        ),
    ] = False,
    dif_anchors: Annotated[
        str | None,
        typer.Option(
            metavar="ITEMS",
            help="Items without DIF, with commas; or all.",
            rich_help_panel=SAMPLE_PANEL,
        ),
    ] = None,
    reading: "Reading",
) -> None:
    """Fit a diagnostic model, such as DINA or G-DINA, and judge how well it fits."""
    from fca_q.models.files import DIF_FILES, FILES, GROUP_FILES, fit_files
    from fca_q.models.pages import fit_page

    writer = Writer(
        fca_q.Fit.KIND, [q, responses, hierarchy, anchors, sample["people"], reading], force
    )
    dif = dif or dif_anchors is not None
    if dif and sample["groups"] is None:
        raise fca_q.InputError("--dif compares groups. Name their column with --groups.")
    writer.check_folder(out, [*FILES, *GROUP_FILES * bool(sample["groups"]), *DIF_FILES * dif])
    with progress_bar():
        result = fca_q.fit(
            q,
            responses,
            model.split(",") if model and "," in model else model,
            hierarchy=hierarchy,
            population=population,
            monotone=monotone,
            anchors=anchors,
            plug_in=plug_in,
            starts=starts,
            seed=seed,
            reading=reading,
            replicate_factor=replicate_factor,
            **sample,
        )
        held = dif_anchors.split(",") if dif_anchors and "," in dif_anchors else dif_anchors
        tests = result.dif(held) if dif else None
    with saving(out, lambda folder: writer.write_folder(folder, fit_files(result, tests))):
        if as_json:
            print_json(
                result.to_dict(statistics=True) | ({"dif": tests.to_dict()} if tests else {})
            )
        else:
            typer.echo(fit_page(result, full=True).text() + (f"\n\n{tests!r}" if tests else ""))
