"""`fca-q neural`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import fca_q
from fca_q.cli.options import AsJson, Force, with_reading_flags
from fca_q.cli.output import print_json, print_people, say_notes, say_read, say_written
from fca_q.progress import progress_bar
from fca_q.writing import Writer

if TYPE_CHECKING:
    from fca_q.tables import Reading


@with_reading_flags
def run(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="[Q] RESPONSES",
            help="The Q-matrix, unless --fit is given, and 0/1 answers as a table or a log.",
        ),
    ],
    *,
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="id-cdm (the default), no-monotonicity, no-encoder or neuralcdm.",
        ),
    ] = None,
    saved: Annotated[
        str | None,
        typer.Option("--fit", metavar="FILE", help="Do not train: diagnose with this saved model."),
    ] = None,
    test: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Held-out answers of the same learners, to evaluate on."),
    ] = None,
    validation: Annotated[
        str | None,
        typer.Option(metavar="SHARE|FILE", help="The answers that say when to stop: 0.1 of all."),
    ] = None,
    epochs: Annotated[int | None, typer.Option(metavar="N", help="The most epochs: 100.")] = None,
    patience: Annotated[
        int | None, typer.Option(metavar="N", help="Epochs without progress before stopping: 4.")
    ] = None,
    batch_size: Annotated[int | None, typer.Option(metavar="N", help="Learners in a step.")] = None,
    learning_rate: Annotated[float | None, typer.Option(metavar="X", help="Adam's.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Of split and training: 0.")] = None,
    device: Annotated[
        str | None, typer.Option(metavar="NAME", help="The PyTorch device to train on: cpu.")
    ] = None,
    profile: Annotated[
        str | None, typer.Option(metavar="ID", help="With --out, plot this learner's skills.")
    ] = None,
    out: Annotated[
        str | None, typer.Option(metavar="DIR", help="Save the model, diagnoses and plots.")
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
    reading: "Reading",
) -> None:
    """Diagnose many skills with a neural network, or new learners with a saved one."""
    from fca_q.extras import require_extra
    from fca_q.neural.files import neural_files, neural_names, people_table
    from fca_q.neural.results import fit_page
    from fca_q.tables import read_answers

    flags = {
        "model": model,
        "validation": _share_or_file(validation),
        "epochs": epochs,
        "patience": patience,
        "batch_size": batch_size,
        "learning_rate": learning_rate,
        "seed": seed,
        "device": device,
    }
    settings: dict[str, Any] = {name: value for name, value in flags.items() if value is not None}
    if len(files) != (2 if saved is None else 1):
        raise fca_q.InputError("Give Q and RESPONSES to train, or RESPONSES alone with --fit.")
    if saved is not None and settings:
        spare = ", ".join("--" + name.replace("_", "-") for name in settings)
        raise fca_q.InputError(f"--fit diagnoses with a saved model: leave out {spare}.")
    if profile is not None and out is None:
        raise fca_q.InputError("--profile writes a plot: name a folder for it with --out.")
    writer = Writer(fca_q.neural.NeuralFit.KIND, [files, saved, test, validation, reading], force)
    writer.check_folder(out, neural_names(saved is None, test is not None, profile is not None))
    require_extra("neural")

    written: list[Path] = []
    with progress_bar():
        fit = None if saved is None else fca_q.neural.load(saved)
        q, log = read_answers(files[0] if fit is None else fit.q, files[-1], reading)
        held = None if test is None else read_answers(q, test, reading)[1]
        if fit is None:
            fit = fca_q.neural.fit(q, log, reading=reading, **settings)
        scores = None if held is None else fca_q.neural.evaluate(fit, log, held)
        if out is not None:
            written = writer.write_folder(
                out, neural_files(fit, log, saved is None, scores, profile)
            )
    if saved is not None and scores is None:
        people, sizes = people_table(fit, log), (len(fit.q.items), len(fit.q.attributes))
        if as_json or out is None:
            print_people(people, sizes, fit.model, None, as_json, writer)
        else:
            say_read(len(people), *sizes)
            say_notes(people.attrs["notes"])
    elif as_json:
        found = fit.to_dict()
        if scores is not None:
            found["evaluation"] = scores.reset_index().to_dict("records")
            found["notes"] = list(dict.fromkeys(found["notes"] + scores.attrs["notes"]))
        print_json(found)
    else:
        typer.echo(fit_page(fit, scores).text())
    if written:
        say_written(written)


def _share_or_file(text: str | None) -> float | str | None:
    try:
        return None if text is None else float(text)
    except ValueError:
        return text
