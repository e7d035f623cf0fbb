"""The example banks that come with the package."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from fca_q.arguments import one_of
from fca_q.tables import FilePath
from fca_q.writing import Writer

_INSTALLED = Path(__file__).parent  # setup.py puts them there
_IN_A_CLONE = Path(__file__).parents[2] / "examples"
_FILES = {"fractions": ("q.csv", "responses.csv"), "word_problems": ("q.csv",)}


class ExampleBank(NamedTuple):
    """The paths of a Q-matrix and its responses, if it has any."""

    q: Path
    responses: Path | None = None


def example_bank(
    folder: FilePath | None = None, *, name: str = "fractions", overwrite: bool = False
) -> ExampleBank:
    """A simulated fractions test: 15 tagged items, 72 raw items, 5 skills and 1,000 people.

    Parameters
    ----------
    folder
        Where to copy the files, though never over different ones.
    name
        "fractions", or "word_problems": 60 tagged and 20 raw items on 5 skills, with wording,
        model-labelled rows and no responses.
    overwrite
        Also replace files that fca-q did not write, or that were changed since; never an input.

    Returns
    -------
    ExampleBank
        The paths of the Q-matrix and the responses.

    Examples
    --------
    >>> [path.name for path in example_bank()]
    ['q.csv', 'responses.csv']
    """
    name = one_of("example bank", name, _FILES)
    home = _INSTALLED if (_INSTALLED / name).is_dir() else _IN_A_CLONE
    paths = [home / name / file for file in _FILES[name]]
    if folder is None:
        return ExampleBank(*paths)
    copies = {Path(folder, path.name).expanduser(): path.read_bytes() for path in paths}
    new = {c: data for c, data in copies.items() if not c.is_file() or c.read_bytes() != data}
    Writer(f"example {name}", paths, overwrite).write(new)
    return ExampleBank(*copies)
