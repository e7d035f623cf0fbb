"""`fca-q demo`"""

import shlex
from typing import Annotated

import typer

import fca_q
from fca_q.cli import check
from fca_q.cli.options import READING_FLAGS


def run(
    out: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Save the bank's files, the report and the diagrams."),
    ] = None,
) -> None:
    """Check a simulated example bank. It needs no files."""
    q, responses = map(str, fca_q.example_bank(out))
    command = shlex.join(["fca-q", "check", q, responses])
    typer.echo(f"A simulated test on fractions: {command}\n", err=True)
    check.run(q=q, responses=responses, out=out, **dict.fromkeys(READING_FLAGS))
