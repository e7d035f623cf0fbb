"""`fca-q demo`"""

import shlex
from typing import Annotated

import typer

import fca_q
from fca_q.cli import check
from fca_q.cli.options import Force
from fca_q.writing import Writer


def run(
    out: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Save the bank's files, the report and the diagrams."),
    ] = None,
    force: Force = False,
) -> None:
    """Check a simulated example bank. It needs no files."""
    from fca_q.sufficiency.results import CheckResult

    Writer(CheckResult.KIND, (), force).check_folder(out, CheckResult.FILES)
    q, responses = map(str, fca_q.example_bank(out, overwrite=force))
    command = shlex.join(["fca-q", "check", q, responses])
    typer.echo(f"A simulated test on fractions: {command}\n", err=True)
    check.run(q=q, responses=responses, out=out, force=force)
