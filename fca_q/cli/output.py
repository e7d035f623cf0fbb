"""Results on standard output; progress and remarks on standard error."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

if TYPE_CHECKING:
    import pandas as pd


def print_json(data: Mapping[str, Any]) -> None:
    """Print JSON as UTF-8, whatever the terminal's encoding."""
    from fca_q.tables import json_text

    typer.echo(json_text(data).encode())


def say_written(paths: Iterable[Path]) -> None:
    typer.echo(f"Wrote {', '.join(map(str, paths))}", err=True)


def say_notes(notes: Iterable[str]) -> None:
    for note in notes:
        typer.echo(f"Note: {note}", err=True)


def print_people(
    people: "pd.DataFrame", method: str, out: str | Path | None, as_json: bool
) -> None:
    """A table with a row per person: saved to `out`, printed as JSON, or else printed as CSV."""
    from fca_q.tables.writing import csv_text, write_csv

    say_notes(people.attrs["notes"])
    if out is not None:
        say_written([write_csv(out, people)])
    if as_json:
        rows = people.reset_index().astype(object)
        print_json({"method": method, "people": rows.where(rows.notna(), None).to_dict("records")})
    elif out is None:
        typer.echo(csv_text(people, "\n").encode(), nl=False)


def vet_diagram_file(out: str | None, inputs: Iterable[object]) -> None:
    """Refuse, before the work starts, a diagram that could not be saved."""
    if out is not None:
        from fca_q.render.diagram import format_of
        from fca_q.tables import refuse_overwrite

        refuse_overwrite([out], inputs)
        format_of(out)
