"""`fca-q assemble`"""

from typing import TYPE_CHECKING, Annotated

import typer

import fca_q
from fca_q.cli.options import AsJson, Force, GivenHierarchy, with_reading_flags
from fca_q.cli.output import print_json, saving
from fca_q.errors import InputError
from fca_q.writing import Writer

if TYPE_CHECKING:
    from fca_q.tables import Reading


def _accuracy(texts: list[str]) -> float | dict[str, float]:
    try:
        given = {name: float(value) for name, _, value in (t.rpartition("=") for t in texts)}
    except ValueError:
        given = {}
    if not given or ("" in given and len(texts) > 1):
        raise InputError(
            "Give --accuracy once with a number, such as 0.9, or as ATTRIBUTE=0.9 for each "
            f"attribute, not {' '.join(texts)!r}."
        )
    return given.get("", given)


@with_reading_flags
def run(
    bank: Annotated[
        str,
        typer.Argument(
            metavar="BANK", help="The fit.json of fca-q fit --out, or a Q-matrix with --parameters."
        ),
    ],
    *,
    accuracy: Annotated[
        list[str] | None,
        typer.Option(
            metavar="P",
            help="The share to classify rightly: P, or ATTRIBUTE=P for each.",
            show_default="0.9",
        ),
    ] = None,
    include: Annotated[
        list[str] | None, typer.Option(metavar="ITEM", help="An item to use. Repeatable.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="ITEM", help="An item not to use. Repeatable.")
    ] = None,
    complete: Annotated[
        bool, typer.Option(help="Whether the form must tell all knowledge states apart.")
    ] = True,
    parameters: Annotated[
        str | None, typer.Option(metavar="FILE", help="For a Q-matrix: item, guess and slip.")
    ] = None,
    hierarchy: GivenHierarchy = None,
    seconds: Annotated[float, typer.Option(metavar="S", help="The longest to search.")] = 60,
    seed: Annotated[int, typer.Option(metavar="N", help="Fixes the simulated people.")] = 0,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with status 1 if the bank has no such form.")
    ] = False,
    out: Annotated[
        str | None, typer.Option(metavar="DIR", help="Save the form, its Q-matrix and accuracy.")
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
    reading: "Reading",
) -> None:
    """Choose from a calibrated bank a short, complete test that reaches a stated accuracy."""
    if parameters is None and not bank.lower().endswith(".json"):
        raise InputError(
            f"{bank} is no saved fit. Give the fit.json of fca-q fit --out, or add --parameters "
            "with a table of item, guess and slip."
        )
    writer = Writer(fca_q.Form.KIND, [bank, parameters, hierarchy, reading], force)
    writer.check_folder(out, fca_q.Form.FILES)
    form = fca_q.assemble(
        bank,
        _accuracy(accuracy or ["0.9"]),
        include=include,
        exclude=exclude,
        complete=complete,
        parameters=parameters,
        hierarchy=hierarchy,
        seconds=seconds,
        seed=seed,
        reading=reading,
    )
    with saving(out, lambda folder: form.save(folder, overwrite=force)):
        if as_json:
            print_json(form.to_dict())
        else:
            typer.echo(repr(form))
    if strict and not form.reached:
        raise typer.Exit(1)
