"""The arguments and flags that subcommands share."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer

Command = Callable[..., None]

QFile = Annotated[
    str,
    typer.Argument(
        metavar="Q", help="The Q-matrix: a row per item or step, a column per attribute."
    ),
]
ResponsesFile = Annotated[
    str | None,
    typer.Argument(
        metavar="RESPONSES",
        help="Scores, a row per person. Columns with no row in Q are the raw items.",
    ),
]
ScoresFile = Annotated[str, typer.Argument(metavar="RESPONSES", help="Scores, a row per person.")]
GivenHierarchy = Annotated[
    str | None,
    typer.Option(
        "--hierarchy", metavar="H", help='Known prerequisites: a file, or text as "a -> b -> c".'
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Force = Annotated[
    bool,
    typer.Option("--force", help="Replace files that you made or changed, though never an input."),
]
FitFolder = Annotated[
    str | None, typer.Option(metavar="DIR", help="Save the fit, items, people and plots.")
]
DiagramFile = Annotated[
    str | None,
    typer.Option("--out", metavar="FILE", help="Draw the diagram: .svg, .png, .pdf or .dot."),
]

# A flag for each field of `Reading`, which checks the values: type, placeholder and help.
READING_FLAGS: dict[str, tuple[Any, str, str]] = {
    "id_column": (str, "NAME", "The column that names the people."),
    "ignore": (list[str], "NAME", "A column to leave out, such as class. Repeatable."),
    "q_ignore": (list[str], "NAME", "A column of Q to leave out. Repeatable."),
    "raw": (list[str], "NAME", "A column that is a raw item, whatever its name. Repeatable."),
    "missing": (list[str], "CODE", "A code for no answer, besides a blank and NA. Repeatable."),
    "max_score": (list[str], "N", "The top partial-credit score: N, or ITEM=N. Repeatable."),
    "key": (str, "KEY", "The right answers to letter responses: a file, or text as ABDC."),
    "repeats": (str, "RULE", "Which repeated answer counts: first, last, best or worst."),
    "layout": (str, "LAYOUT", "Of the responses: people-in-rows, items-in-rows or log."),
    "q_layout": (str, "LAYOUT", "Of Q: items-in-rows, attributes-in-rows, pairs or lists."),
    "log_columns": (list[str], "NAME", "Three times: a log's person, item and score columns."),
    "sheet": (str, "SHEET", "The sheet of the responses: its name, or its number from 1."),
    "q_sheet": (str, "SHEET", "The sheet of the Q-matrix."),
    "encoding": (str, "NAME", "The encoding of text files, such as gbk or cp1252."),
}


def _flag(field: str) -> inspect.Parameter:
    kind, placeholder, text = READING_FLAGS[field]
    option = typer.Option(
        "--" + field.replace("_", "-"),
        metavar=placeholder,
        help=text,
        rich_help_panel="Reading files (seldom needed)",
    )
    return inspect.Parameter(
        field, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, option]
    )


def with_flags(
    name: str, flags: Sequence[inspect.Parameter], gather: Callable[..., Any]
) -> Callable[[Command], Command]:
    """Put `flags` in place of a command's parameter `name`, which gets `gather` of their values."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            gathered = gather(**{f.name: arguments.pop(f.name, f.default) for f in flags})
            command(**arguments, **{name: gathered})

        own = inspect.signature(command).parameters.values()
        return _taking(run, [each for p in own for each in (flags if p.name == name else [p])])

    return decorate


def _taking(command: Command, parameters: Sequence[inspect.Parameter]) -> Command:
    command.__annotations__ = {p.name: p.annotation for p in parameters}
    command.__dict__["__signature__"] = inspect.Signature(parameters)
    return command


def with_threads_flag(command: Command) -> Command:
    """Add `--threads`, which holds for every call that the command makes."""

    @functools.wraps(command)
    def run(threads: int | None = None, **arguments: Any) -> None:
        from fca_q.threads import using

        with using(threads):
            command(**arguments)

    option = typer.Option(metavar="N", help="By default OMP_NUM_THREADS, or every core allowed.")
    kind = Annotated[int | None, option]
    flag = inspect.Parameter(
        "threads", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind
    )
    return _taking(run, [*inspect.signature(command).parameters.values(), flag])


def _reading(**flags: Any) -> Any:
    from fca_q.tables import Reading

    return Reading(**{field: value for field, value in flags.items() if value is not None})


with_reading_flags = with_flags("reading", [*map(_flag, READING_FLAGS)], _reading)

# A flag for each per-person argument of the calls: placeholder and help.
SAMPLE_FLAGS = {
    "people": ("FILE", "A table of people, for the columns below: matched by ID, or row for row."),
    "groups": ("COLUMN", "Each person's group."),
    "weights": ("COLUMN", "Sampling weights."),
    "counts": ("COLUMN", "How many people each row stands for."),
    "jackknife": ("ZONE,HALF", "Two columns for standard errors, such as jk_zone,jk_rep."),
    "replicates": ("COLUMNS", "Replicate weights for standard errors: names, or such as 'rep*'."),
}
SAMPLE_PANEL = "People"
ReplicateFactor = Annotated[
    float | None,
    typer.Option(
        metavar="X",
        help="Multiplies the replicates' sum of squares.",
        rich_help_panel=SAMPLE_PANEL,
    ),
]


def with_sample_flags(*names: str) -> Callable[[Command], Command]:
    """Give a command these flags, or all, as `sample`: keyword arguments for its call."""

    def flag(name: str) -> inspect.Parameter:
        placeholder, text = SAMPLE_FLAGS[name]
        option = typer.Option(
            "--" + name.replace("_", "-"),
            metavar=placeholder,
            help=text,
            rich_help_panel=SAMPLE_PANEL,
        )
        kind = Annotated[str | None, option]
        return inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind
        )

    return with_flags("sample", [*map(flag, names or SAMPLE_FLAGS)], dict)
