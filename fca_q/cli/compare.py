"""`fca-q compare`"""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from fca_q.cli.options import (
    AsJson,
    Force,
    GivenHierarchy,
    QFile,
    ScoresFile,
    with_reading_flags,
    with_sample_flags,
)
from fca_q.cli.output import print_json, saving
from fca_q.progress import progress_bar
from fca_q.writing import Writer

if TYPE_CHECKING:
    from fca_q.tables import Reading


@with_reading_flags
@with_sample_flags("people", "groups", "weights", "counts")
def run(
    q: QFile,
    responses: ScoresFile,
    *,
    model: Annotated[
        str,
        typer.Option(
            "--model",
            metavar="MODELS",
            help="Two or more, with commas, of dina, dino, acdm, llm, rrum, gdina and auto, and "
            "the IRT models grm, pcm, gpcm, rsm and nrm. Name a population as in "
            "dina:higher-order.",
        ),
    ] = "dina,rrum,gdina,pcm,gpcm",
    hierarchy: GivenHierarchy = None,
    out: Annotated[str | None, typer.Option(metavar="FILE", help="Save the CSV table.")] = None,
    force: Force = False,
    as_json: AsJson = False,
    sample: dict[str, Any],
    reading: "Reading",
) -> None:
    """Fit diagnostic and IRT models to the same answers, and compare them."""
    from fca_q.models.statistics.rivals import compare_models
    from fca_q.tables.writing import csv_bytes

    writer = Writer("comparison", [q, responses, hierarchy, sample["people"], reading], force)
    writer.check([out])
    with progress_bar():
        found = compare_models(q, responses, model.split(","), hierarchy, reading, **sample)
    with saving(out, lambda to: [writer.write_file(to, csv_bytes(found.table))]):
        if as_json:
            print_json(found.to_dict())
        else:
            typer.echo(found)
