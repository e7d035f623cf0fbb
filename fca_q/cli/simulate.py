"""`fca-q simulate`"""

from collections.abc import Callable
from typing import Annotated, Any

import typer

import fca_q
from fca_q.cli.options import Force
from fca_q.cli.output import say_written
from fca_q.errors import InputError
from fca_q.writing import Writer


def _flag(placeholder: str, text: str, panel: str | None = None) -> Any:
    return typer.Option(metavar=placeholder, help=text, rich_help_panel=panel)


def _numbers(flag: str, text: str, kind: Callable[[str], Any], example: str) -> list[Any]:
    try:
        return [kind(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"Write --{flag} like {example}, not {text!r}.") from None


ROWS = "Generated rows"


def run(
    q: Annotated[
        str | None, typer.Argument(metavar="Q", help="A Q-matrix; without one, it is generated.")
    ] = None,
    *,
    out: Annotated[str, _flag("DIR", "Save q.csv, responses.csv and the truth here.")],
    people: Annotated[int, _flag("N", "How many people answer.")] = 1000,
    model: Annotated[
        str, _flag("NAME", "dina, dino, acdm, llm, rrum, gdina or mixed; or one per item.")
    ] = "dina",
    hierarchy: Annotated[
        str | None,
        _flag("H", 'linear, convergent, divergent, unstructured, a file, or text as "A1 -> A2".'),
    ] = None,
    population: Annotated[str, _flag("NAME", "uniform, higher-order or normal.")] = "uniform",
    guess: Annotated[str, _flag("LOW,HIGH", "A range of guesses, or one.")] = "0.05,0.25",
    slip: Annotated[str, _flag("LOW,HIGH", "A range of slips, or one.")] = "0.05,0.25",
    raw: Annotated[int, _flag("N", "Further items, with answers and no row in q.csv.")] = 0,
    steps: Annotated[
        str | None, _flag("LOW,HIGH", "Partial credit: a range of top scores, or one.")
    ] = None,
    missing: Annotated[float, _flag("SHARE", "Of the answers, left blank.")] = 0.0,
    wrong: Annotated[float, _flag("SHARE", "Of the entries of q.csv, flipped.")] = 0.0,
    seed: Annotated[int, _flag("N", "The same seed gives the same files.")] = 0,
    items: Annotated[int | None, _flag("N", "Tagged items; 30 by default.", ROWS)] = None,
    attributes: Annotated[int | None, _flag("N", "5 by default.", ROWS)] = None,
    singles: Annotated[
        int | None, _flag("N", "Items that each attribute has to itself; 2 by default.", ROWS)
    ] = None,
    sizes: Annotated[str, _flag("N,N", "How many attributes a row needs.", ROWS)] = "1,2,3",
    even: Annotated[
        bool, typer.Option("--even", help="Spread the rows evenly.", rich_help_panel=ROWS)
    ] = False,
    force: Force = False,
) -> None:
    """Simulate a Q-matrix and responses, and save them with the truth behind them."""
    from fca_q.simulation.results import Simulation

    Writer(Simulation.KIND, [q, hierarchy], force).check_folder(out, Simulation.FILES)
    counts = {"items": items, "attributes": attributes, "singles": singles}
    given: dict[str, Any] = {name: value for name, value in counts.items() if value is not None}
    result = fca_q.simulate(
        q,
        people=people,
        model=model.split(",") if "," in model else model,
        hierarchy=hierarchy,
        population=population,
        guess=_numbers("guess", guess, float, "0.05,0.25"),
        slip=_numbers("slip", slip, float, "0.05,0.25"),
        raw=raw,
        steps=None if steps is None else _numbers("steps", steps, int, "1,3"),
        missing=missing,
        wrong=wrong,
        seed=seed,
        sizes=_numbers("sizes", sizes, int, "1,2,3"),
        even=even,
        **given,
    )
    written = result.save(out, overwrite=force)
    typer.echo(repr(result))
    say_written(written)
