"""`fca-q irt`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import fca_q
from fca_q.cli.options import AsJson, FitFolder, Force, with_reading_flags, with_sample_flags
from fca_q.cli.output import print_json, print_people, saving
from fca_q.progress import progress_bar
from fca_q.writing import Writer

if TYPE_CHECKING:
    from fca_q.tables import Reading


@with_reading_flags
@with_sample_flags("people", "weights", "counts")
def run(
    responses: Annotated[
        str, typer.Argument(metavar="RESPONSES", help="Whole-number scores, a row per person.")
    ],
    *,
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="grm (the default), pcm, gpcm, rsm or nrm. To compare: several, with commas, "
            "or all.",
        ),
    ] = None,
    errors: Annotated[bool, typer.Option("--se", help="Add standard errors.")] = False,
    method: Annotated[
        Literal["eap", "map"],
        typer.Option(case_sensitive=False, help="People's scores: the posterior mean or mode."),
    ] = "eap",
    saved: Annotated[
        str | None,
        typer.Option("--fit", metavar="FILE", help="Only score the people, with this fit.json."),
    ] = None,
    max_iter: Annotated[int, typer.Option(metavar="N", help="The most EM iterations.")] = 2000,
    out: FitFolder = None,
    force: Force = False,
    as_json: AsJson = False,
    sample: dict[str, Any],
    reading: "Reading",
) -> None:
    """Fit item response models to items scored in steps, and score the people."""
    from fca_q.irt.designs import TITLES
    from fca_q.irt.files import FILES, MODELS, PEOPLE, irt_files
    from fca_q.irt.pages import fit_page

    writer = Writer(fca_q.irt.IrtFit.KIND, [responses, saved, sample["people"], reading], force)
    if saved is not None:
        if model is not None or errors:
            raise fca_q.InputError("--fit scores with a saved model: leave out --model and --se.")
        if any(sample.values()):
            raise fca_q.InputError(
                "--fit scores each row with a saved model, and no weight changes a score: leave "
                "out --people, --weights and --counts, and --ignore any such column."
            )
        target = None if out is None else Path(out, PEOPLE)
        writer.check([target])
        fit = fca_q.irt.load(saved)
        people = fit.scores(responses, method, reading)
        print_people(people, (len(fit.categories), 0), method, target, as_json, writer)
        return

    models = list(TITLES) if model == "all" else (model or "grm").split(",")
    several = len(models) > 1
    writer.check_folder(out, [*FILES, *[MODELS] * several])
    with progress_bar():
        ranking = fca_q.irt.compare(responses, models, max_iter=max_iter, reading=reading, **sample)
        best = ranking.best
    with saving(
        out, lambda to: writer.write_folder(to, irt_files(ranking, method, errors, several))
    ):
        if as_json:
            comparison = {"comparison": ranking.to_dict()} if several else {}
            print_json(best.to_dict(errors, item_fit=True) | comparison)
        else:
            typer.echo(f"{ranking}\n\n" * several + fit_page(best, True, errors).text())
