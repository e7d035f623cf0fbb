"""`fca-q estimate`"""

from typing import TYPE_CHECKING, Annotated

import typer

import fca_q
from fca_q.cli.options import AsJson, Force, GivenHierarchy, with_reading_flags
from fca_q.cli.output import print_json, saving
from fca_q.cli.suggesting import Folder, Full, Scores, Seed, Settings, options_in
from fca_q.progress import progress_bar
from fca_q.tagging import estimation
from fca_q.writing import Writer

if TYPE_CHECKING:
    from fca_q.tables import Reading


@with_reading_flags
def run(
    responses: Scores,
    *,
    n_attributes: Annotated[
        int | None,
        typer.Option("--n-attributes", "-k", metavar="K", help="How many. By default, chosen."),
    ] = None,
    method: Annotated[
        str, typer.Option("--method", metavar="M", help=f"{', '.join(estimation.METHODS)}.")
    ] = estimation.METHODS[0],
    settings: Settings = None,
    reference: Annotated[
        str | None,
        typer.Option(metavar="Q", help="A Q-matrix to name the columns after and compare with."),
    ] = None,
    hierarchy: GivenHierarchy = None,
    seed: Seed = 0,
    out: Folder = None,
    force: Force = False,
    as_json: AsJson = False,
    full: Full = False,
    reading: "Reading",
) -> None:
    """Estimate a Q-matrix, and its number of attributes, from responses alone."""
    from fca_q.tagging.methods import method_named
    from fca_q.tagging.pages import suggestion_page
    from fca_q.tagging.suggested import SuggestedQ

    options = options_in(settings)
    method_named(estimation, method, options)
    inputs = [responses, reference, hierarchy, reading.key]
    Writer(SuggestedQ.KIND, inputs, force).check_folder(out, SuggestedQ.FILES)
    with progress_bar():
        result = fca_q.estimate(
            responses,
            n_attributes,
            method,
            reference=reference,
            hierarchy=hierarchy,
            seed=seed,
            reading=reading,
            **options,
        )
    with saving(out, lambda folder: result.save(folder, overwrite=force)):
        if as_json:
            print_json(result.to_dict())
        else:
            typer.echo(suggestion_page(result, full).text())
