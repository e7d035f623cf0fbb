"""The list of subcommands, and how failures become exit statuses."""

import atexit
import gc
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from fca_q import __version__
from fca_q.cli.help import InSections
from fca_q.cli.options import with_threads_flag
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
INTERRUPTED = 130
_WITHOUT_THREADS = ("study", "demo")  # one has --workers, and the other is over at once


def application(*names: str) -> typer.Typer:
    """The command with these subcommands. With none, it only lists them all, which is quick."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_root)
    for name in names or COMMANDS:
        run = import_module(f"fca_q.cli.{name}").run
        if names:
            run = run if name in _WITHOUT_THREADS else with_threads_flag(run)
            app.command(name, cls=InSections, no_args_is_help=name != "demo")(run)
        else:
            app.command(name, short_help=run.__doc__.splitlines()[0])(lambda: None)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"fca-q {__version__}")
        raise typer.Exit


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
    given = sys.argv[1:] if arguments is None else arguments
    name = next((word for word in given if not word.startswith("-")), "")
    try:
        app = application(name) if name in COMMANDS else application()
        app(arguments, prog_name="fca-q")
    except KeyboardInterrupt:  # before Typer is there to catch it
        sys.exit(INTERRUPTED)
    except (FcaQError, OSError) as error:
        _fail(str(error))
    except MemoryError:
        _fail("The job ran out of memory. Use a part of the data, or a machine with more memory.")


def _fail(message: str) -> NoReturn:
    from fca_q.render.words import printable

    typer.echo("\n".join(map(printable, f"fca-q: {message}".splitlines())), err=True)
    sys.exit(BAD_INPUT)
