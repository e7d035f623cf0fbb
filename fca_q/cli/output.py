"""Results on standard output; progress and remarks on standard error."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from fca_q.progress import progress_bar
from fca_q.sentences import sizes_read
from fca_q.writing import Writer

if TYPE_CHECKING:
    import pandas as pd


def print_json(data: Mapping[str, Any]) -> None:
    """Print JSON as UTF-8, whatever the terminal's encoding, with nothing that it would obey."""
    from fca_q.tables import json_text

    text = re.sub("[\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", json_text(data))
    typer.echo(text.encode())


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


def say_read(people: int, items: int, attributes: int) -> None:
    typer.echo(sizes_read(people, items, attributes), err=True)


def say_notes(notes: Iterable[str]) -> None:
    from fca_q.render.words import printable

    for note in notes:
        typer.echo(f"Note: {printable(note)}", err=True)


def print_people(
    people: "pd.DataFrame",
    sizes: tuple[int, int],
    method: str,
    out: str | Path | None,
    as_json: bool,
    writer: Writer,
) -> None:
    """A table with a row per person: saved to `out`, printed as JSON, or else printed as CSV.

    `sizes` counts the items and the attributes.
    """
    from fca_q.render.frames import frame_records
    from fca_q.render.words import printable
    from fca_q.tables.writing import csv_bytes, csv_text

    say_read(len(people), *sizes)
    say_notes(people.attrs["notes"])
    if out is not None:
        say_written([writer.write_file(out, csv_bytes(people))])
    if as_json:
        print_json({"method": method, "people": frame_records(people)})
    elif out is None:
        shown = people.rename(index=lambda name: printable(str(name)), columns=printable)
        for name in shown.select_dtypes(exclude=["number", "bool"]):  # the user's own columns
            shown[name] = shown[name].map(lambda v: printable(v) if isinstance(v, str) else v)
        typer.echo(csv_text(shown, "\n").encode(), nl=False)


def vet_diagram_file(out: str | None) -> None:
    """Refuse, before the work starts, a diagram in an unknown format."""
    if out is not None:
        from fca_q.render.diagram import format_of

        format_of(out)
