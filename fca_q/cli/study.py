"""`fca-q study`"""

from typing import Annotated

import typer

import fca_q
from fca_q.cli.options import AsJson, Force
from fca_q.cli.output import print_json, say_written


def run(
    design: Annotated[str, typer.Argument(metavar="FILE", help="The design, in TOML.")],
    *,
    out: Annotated[
        str, typer.Option(metavar="DIR", help="Where to save. Name it again to resume.")
    ],
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Processes. By default, one per core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's cluster.")
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Compare methods on simulated banks, over a grid of conditions and replications."""
    result = fca_q.study(design, out, workers=workers, scheduler=scheduler, overwrite=force)
    if as_json:
        print_json(result.to_dict())
    else:
        typer.echo(repr(result))
    say_written(result.files)
