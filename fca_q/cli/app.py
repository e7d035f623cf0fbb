"""The list of subcommands, and how failures become exit statuses."""

import atexit
import gc
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from fca_q import __version__
from fca_q.errors import FcaQError

# Each is a module here with a `run` function, which imports the library only when it is called.
COMMANDS = (
    "check",
    "panel",
    "lattice",
    "hierarchy",
    "fit",
    "classify",
    "nonparametric",
    "figures",
    "compare",
    "occasions",
    "calibrate",
    "validate",
    "estimate",
    "irt",
    "neural",
    "assemble",
    "simulate",
    "study",
    "demo",
)
BAD_INPUT = 2

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for name in COMMANDS:
    app.command(name, no_args_is_help=name != "demo")(import_module(f"fca_q.cli.{name}").run)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"fca-q {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Check, extend and draw Q-matrices for cognitive diagnosis with concept lattices."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command, and exit with its status."""
    if arguments is None:  # the process is ours: spare it collections during imports and at exit
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="fca-q")
    except (FcaQError, OSError) as error:
        from fca_q.render.words import printable

        typer.echo("\n".join(map(printable, f"fca-q: {error}".splitlines())), err=True)
        sys.exit(BAD_INPUT)
