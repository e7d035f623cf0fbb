"""What `fca-q validate` and `fca-q estimate` share."""

import json
from typing import Annotated, Any

import typer

from fca_q.errors import InputError

Scores = Annotated[str, typer.Argument(metavar="RESPONSES", help="Scores, a row per person.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="An option of the method. Repeatable."),
]
Seed = Annotated[int, typer.Option(metavar="N", help="For the methods that draw at random.")]
Folder = Annotated[
    str | None, typer.Option("--out", metavar="DIR", help="Save the tables, JSON and plots.")
]
Full = Annotated[bool, typer.Option("--full", help="List every item.")]


def options_in(settings: list[str] | None) -> dict[str, Any]:
    """
    >>> options_in(["cutoff=predicted", "max-passes=3", "weighted=False"])
    {'cutoff': 'predicted', 'max_passes': 3, 'weighted': False}
    """
    options = {}
    for setting in settings or ():
        name, equals, text = setting.partition("=")
        if not equals:
            raise InputError(f"--set takes NAME=VALUE, such as cutoff=0.9, not {setting!r}.")
        try:
            value = json.loads("0" * text.startswith(".") + text.lower())
        except ValueError:
            value = text
        options[name.strip().replace("-", "_")] = value
    return options
