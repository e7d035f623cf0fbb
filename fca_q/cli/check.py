"""`fca-q check`"""

import inspect
import os
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import fca_q
from fca_q.cli.options import (
    AsJson,
    Command,
    Force,
    GivenHierarchy,
    QFile,
    ResponsesFile,
    with_flags,
    with_reading_flags,
    with_sample_flags,
)
from fca_q.cli.output import print_json, saving
from fca_q.progress import progress_bar
from fca_q.sentences import uncut
from fca_q.tagging import calibration
from fca_q.thresholds import ERROR
from fca_q.writing import Writer

if TYPE_CHECKING:
    from fca_q.tables import Reading

    Job = partial[fca_q.CheckResult]  # a check that has yet to run

NOT_SUFFICIENT = 1
_ABOUT = ("people", "groups", "weights", "counts")


def _loop_option(text: str) -> Any:
    return typer.Option(help=text, rich_help_panel="Tagging raw items")


def _group_option(text: str) -> Any:
    return typer.Option(metavar="A,B,C", help=f"{text}. Repeat it for each set, or give a file.")


def _by_expert(value: str) -> str | dict[str, str]:
    name, named, path = value.partition("=")
    return {name: path} if named and not os.path.exists(value) else value


def _job(
    q: QFile,
    responses: ResponsesFile = None,
    *,
    text: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="The items' wording; by default, a column of prose in Q."
        ),
    ] = None,
    hierarchy: GivenHierarchy = None,
    testlet: Annotated[list[str] | None, _group_option("Items that share a passage")] = None,
    family: Annotated[
        list[str] | None, _group_option("Items that are clones of one another")
    ] = None,
    panel: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]FILE",
            help="An expert's filled-in workbook, or whole Q-matrix. Repeat it for each.",
        ),
    ] = None,
    error: Annotated[
        float, _loop_option("The most of the accepted tags that may be wrong.")
    ] = ERROR,
    text_model: Annotated[
        str | None, _loop_option("A sentence model's name, which downloads it, or its folder.")
    ] = None,
    method: Annotated[
        str, _loop_option(f"How a raw item's row is estimated: {', '.join(calibration.METHODS)}.")
    ] = "posterior",
    stop: Annotated[
        Literal["converged", "first"],
        _loop_option("With first, stop at the first item that leaves the lattice as it is."),
    ] = "converged",
    max_steps: Annotated[int | None, _loop_option("Add at most this many raw items.")] = None,
    tolerance: Annotated[float, _loop_option("The lattice distance that counts as no move.")] = 0.0,
    risk: Annotated[float, _loop_option("The allowed chance that one more item moves it.")] = 0.1,
    sample: dict[str, Any],
    reading: "Reading",
) -> "Job":
    return partial(
        fca_q.check,
        q,
        responses,
        text=text,
        text_model=text_model,
        error=error,
        hierarchy=hierarchy,
        families=family,
        testlets=testlet,
        panel=[_by_expert(value) for value in panel or ()],
        method=method,
        stop=stop,
        max_steps=max_steps,
        tolerance=tolerance,
        risk=risk,
        reading=reading,
        **sample,
    )


def with_check_flags(command: Command) -> Command:
    """Put the arguments and flags of a check in place of a command's `job` parameter."""
    flags = [*inspect.signature(_job).parameters.values()]
    return with_reading_flags(with_sample_flags(*_ABOUT)(with_flags("job", flags, _job)(command)))


def inputs_of(job: "Job") -> list[object]:
    """What may name a file that the check reads."""
    from fca_q.sufficiency.panel.reading import panel_files

    return [*job.args, *job.keywords.values(), panel_files(job.keywords["panel"])]


@with_check_flags
def run(
    job: "Job",
    *,
    out: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Save the report, extended Q-matrix, JSON and diagrams."),
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
    full: Annotated[bool, typer.Option("--full", help="Show every name, item and note.")] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 unless the verdict is sufficient.")
    ] = False,
) -> None:
    """Say whether an expert's Q-matrix is sufficient, and tag the raw items."""
    from fca_q.sufficiency.pages import check_page
    from fca_q.sufficiency.results import CheckResult

    Writer(CheckResult.KIND, inputs_of(job), force).check_folder(out, CheckResult.FILES)
    with progress_bar(), uncut(full):
        result = job()
    with saving(out, lambda folder: result.save(folder, overwrite=force)):
        if as_json:
            print_json(result.to_dict())
        else:
            typer.echo(check_page(result, full).text())
    if strict and result.verdict != "sufficient":
        raise typer.Exit(NOT_SUFFICIENT)
