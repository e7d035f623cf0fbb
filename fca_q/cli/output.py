"""Results on standard output; progress and remarks on standard error."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from fca_q.progress import progress_bar
from fca_q.writing import Writer

if TYPE_CHECKING:
    import pandas as pd


def print_json(data: Mapping[str, Any]) -> None:
    """Print JSON as UTF-8, whatever the terminal's encoding."""
    from fca_q.tables import json_text

    typer.echo(json_text(data).encode())


def say_written(paths: Iterable[Path]) -> None:
    typer.echo(f"Wrote {', '.join(map(str, paths))}", err=True)


@contextmanager
def saving(out: str | None, save: Callable[[str], list[Path]]) -> Iterator[None]:
    """Save, then let the block print the result: it does so even if saving fails."""
    try:
        with progress_bar():
            written = [] if out is None else save(out)
    finally:
        yield
    if written:
        say_written(written)


def say_notes(notes: Iterable[str]) -> None:
    for note in notes:
        typer.echo(f"Note: {note}", err=True)


def print_people(
    people: "pd.DataFrame", method: str, out: str | Path | None, as_json: bool, writer: Writer
) -> None:
    """A table with a row per person: saved to `out`, printed as JSON, or else printed as CSV."""
    from fca_q.tables.writing import csv_bytes, csv_text

    say_notes(people.attrs["notes"])
    if out is not None:
        say_written([writer.write_file(out, csv_bytes(people))])
    if as_json:
        rows = people.reset_index().astype(object)
        print_json({"method": method, "people": rows.where(rows.notna(), None).to_dict("records")})
    elif out is None:
        typer.echo(csv_text(people, "\n").encode(), nl=False)


def vet_diagram_file(out: str | None) -> None:
    """Refuse, before the work starts, a diagram in an unknown format."""
    if out is not None:
        from fca_q.render.diagram import format_of

        format_of(out)
