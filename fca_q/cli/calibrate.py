"""`fca-q calibrate`"""

from typing import TYPE_CHECKING, Annotated

import typer

import fca_q
from fca_q.cli.options import AsJson, Force, GivenHierarchy, QFile, with_reading_flags
from fca_q.cli.output import print_json, saving
from fca_q.cli.suggesting import Full, Scores, Settings, options_in
from fca_q.progress import progress_bar
from fca_q.tagging import calibration
from fca_q.writing import Writer

if TYPE_CHECKING:
    from fca_q.tables import Reading


@with_reading_flags
def run(
    q: QFile,
    responses: Scores,
    *,
    method: Annotated[
        str, typer.Option("--method", metavar="M", help=f"{', '.join(calibration.METHODS)}.")
    ] = calibration.METHODS[0],
    parameters: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Of the bank: a fit.json, or item, guess, slip."),
    ] = None,
    settings: Settings = None,
    hierarchy: GivenHierarchy = None,
    out: Annotated[
        str | None, typer.Option("--out", metavar="DIR", help="Save the tables and JSON.")
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
    full: Full = False,
    reading: "Reading",
) -> None:
    """Estimate the row, slip and guess of new items: the response columns with no row in Q."""
    from fca_q.tagging.calibration.results import CalibratedItems
    from fca_q.tagging.methods import method_named
    from fca_q.tagging.pages import calibration_page

    options = options_in(settings)
    method_named(calibration, method, options)
    inputs = [q, responses, parameters, hierarchy, reading.key]
    Writer(CalibratedItems.KIND, inputs, force).check_folder(out, CalibratedItems.FILES)
    with progress_bar():
        result = fca_q.calibrate(
            q,
            responses,
            method,
            parameters=parameters,
            hierarchy=hierarchy,
            reading=reading,
            **options,
        )
    with saving(out, lambda folder: result.save(folder, overwrite=force)):
        if as_json:
            print_json(result.to_dict())
        else:
            typer.echo(calibration_page(result, full).text())
