"""`fca-q validate`"""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import fca_q
from fca_q.cli.options import (
    AsJson,
    Force,
    GivenHierarchy,
    QFile,
    with_reading_flags,
    with_sample_flags,
)
from fca_q.cli.output import print_json, saving
from fca_q.cli.suggesting import Folder, Full, Scores, Seed, Settings, options_in
from fca_q.errors import InputError
from fca_q.progress import progress_bar
from fca_q.tagging import validation
from fca_q.writing import Writer

if TYPE_CHECKING:
    from fca_q.tables import Reading

_METHODS = f"{', '.join(validation.METHODS)}. Repeat it, or say all, to see where they agree."


@with_reading_flags
@with_sample_flags("people", "weights", "counts")
def run(
    q: QFile,
    responses: Scores,
    *,
    method: Annotated[
        list[str] | None,
        typer.Option("--method", metavar="M", help=_METHODS, show_default=validation.METHODS[0]),
    ] = None,
    settings: Settings = None,
    hierarchy: GivenHierarchy = None,
    seed: Seed = 0,
    out: Folder = None,
    force: Force = False,
    as_json: AsJson = False,
    full: Full = False,
    sample: dict[str, Any],
    reading: "Reading",
) -> None:
    """Suggest corrections to a Q-matrix from responses, and fill in entries marked "?"."""
    from fca_q.tagging.methods import method_named
    from fca_q.tagging.pages import agreement_page, suggestion_page

    names = [name for text in method or validation.METHODS[:1] for name in text.split(",")]
    several, options = len(names) > 1 or names == ["all"], options_in(settings)
    if several and options:
        raise InputError("--set is for a single method. Name one, or leave --set out.")
    saved = fca_q.Agreement if several else fca_q.SuggestedQ
    Writer(saved.KIND, [q, responses, hierarchy, sample["people"], reading], force).check_folder(
        out, saved.FILES
    )
    result: fca_q.Agreement | fca_q.SuggestedQ
    with progress_bar():
        if several:
            result = fca_q.agreement(
                q, responses, names, hierarchy=hierarchy, seed=seed, reading=reading, **sample
            )
            page = agreement_page(result, full)
        else:
            method_named(validation, names[0], options)
            result = fca_q.validate(
                q,
                responses,
                names[0],
                hierarchy=hierarchy,
                seed=seed,
                reading=reading,
                **sample,
                **options,
            )
            page = suggestion_page(result, full)
    with saving(out, lambda folder: result.save(folder, overwrite=force)):
        if as_json:
            print_json(result.to_dict())
        else:
            typer.echo(page.text())
