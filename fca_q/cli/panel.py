"""`fca-q panel`"""

from typing import TYPE_CHECKING, Annotated

import typer

from fca_q.cli.check import inputs_of, with_check_flags
from fca_q.cli.options import Force
from fca_q.cli.output import say_notes, say_written
from fca_q.progress import progress_bar
from fca_q.thresholds import ROUND
from fca_q.writing import Writer

if TYPE_CHECKING:
    from fca_q.cli.check import Job


@with_check_flags
def run(
    job: "Job",
    *,
    out: Annotated[str, typer.Option(metavar="FILE", help="The workbook to write, an .xlsx file.")],
    count: Annotated[int, typer.Option(metavar="N", help="The most items to ask about.")] = ROUND,
    blind: Annotated[bool, typer.Option("--blind", help="Hide the suggestions.")] = False,
    force: Force = False,
) -> None:
    """Write a workbook in which a subject expert decides what is still open."""
    from fca_q.sufficiency.workbook import KIND, vet_round

    vet_round(out, count, Writer(KIND, inputs_of(job), force))
    with progress_bar():
        result = job()
    say_notes((*result.alerts, *result.caveats))
    say_written([result.workbook(out, count, blind=blind, overwrite=force)])
    asked, open_ = len(result.ask_next[:count]), len(result.ask_next)
    typer.echo(f"Items asked about: {asked:,} of {open_:,}. Read the answers with check --panel.")
