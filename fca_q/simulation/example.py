"""The simulated example bank that comes with the package."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from fca_q.errors import InputError
from fca_q.tables import FilePath, write_bytes

_INSTALLED = Path(__file__).with_name("fractions")  # setup.py puts it there
_IN_A_CLONE = Path(__file__).parents[2] / "examples" / "fractions"


class ExampleBank(NamedTuple):
    """The paths of a Q-matrix and its responses."""

    q: Path
    responses: Path


def example_bank(folder: FilePath | None = None) -> ExampleBank:
    """A simulated fractions test: 15 tagged items, 72 raw items, 5 skills and 1,000 people.

    With `folder`, the files are copied there, though never over different ones.

    >>> [path.name for path in example_bank()]
    ['q.csv', 'responses.csv']
    """
    home = _INSTALLED if _INSTALLED.is_dir() else _IN_A_CLONE
    bank = ExampleBank(home / "q.csv", home / "responses.csv")
    if folder is None:
        return bank
    copies = {Path(folder, path.name).expanduser(): path.read_bytes() for path in bank}
    for copy, data in copies.items():
        if copy.exists() and copy.read_bytes() != data:
            raise InputError(f"{copy} exists, and is not the example's. Name another folder.")
    for copy, data in copies.items():
        write_bytes(copy, data)
    return ExampleBank(*copies)
