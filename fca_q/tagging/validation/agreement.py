"""Where the validation methods agree."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from fca_q.arguments import Seed
from fca_q.errors import FcaQError, InputError
from fca_q.progress import report
from fca_q.render.page import Page
from fca_q.results import Result
from fca_q.saving import SavedAsFolder, knows_inputs, with_inputs
from fca_q.structure import HierarchySource
from fca_q.tables import Design, PerPerson, Reading, Source, csv_bytes, json_bytes
from fca_q.tagging import validation
from fca_q.tagging.methods import method_named
from fca_q.tagging.pages import agreement_page
from fca_q.tagging.suggested import ItemRows, SuggestedQ
from fca_q.tagging.validation.validate import Validation
from fca_q.threads import threaded
from fca_q.writing import Files, input_files

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.render.plots import Plot


class Votes(NamedTuple):
    """One item: each method's answer, and each distinct row's backers, the most backed first."""

    item: str
    original: tuple[str, ...]
    by_method: dict[str, ItemRows]
    backers: dict[tuple[str, ...], list[str]]

    @property
    def changing(self) -> int:
        """How many methods change the row or fill it in."""
        return sum(row.revised for row in self.by_method.values())


@dataclass(frozen=True, eq=False, repr=False)
class Agreement(Result, SavedAsFolder):
    """The `results` of several methods, and why any others `refused` the job."""

    KIND = "agreement"
    FILES = ("agreement.csv", "agreement.json", "agreement.svg")

    results: dict[str, SuggestedQ]
    refused: dict[str, str]
    notes: list[str]

    @cached_property
    def votes(self) -> list[Votes]:
        found = []
        for rows in zip(*(result.rows for result in self.results.values()), strict=True):
            answers = dict(zip(self.results, rows, strict=True))
            backers = {
                row: [name for name, answer in answers.items() if answer.suggested == row]
                for row, _ in Counter(row.suggested for row in rows).most_common()
            }
            found.append(Votes(rows[0].item, rows[0].original or (), answers, backers))
        return found

    @property
    def items(self) -> pd.DataFrame:
        """Per item: the original row, each method's, how many change it, and the most who agree."""
        import pandas as pd

        records = [
            {"item": v.item, "original": v.original}
            | {name: row.suggested for name, row in v.by_method.items()}
            | {"changing": v.changing, "agreeing": max(map(len, v.backers.values()))}
            for v in self.votes
        ]
        return pd.DataFrame(records).set_index("item")

    def _data(self) -> dict[str, Any]:
        items = [
            {
                "item": v.item,
                "original": list(v.original),
                "changing": v.changing,
                "rows": [{"attributes": list(row), "methods": by} for row, by in v.backers.items()],
            }
            for v in self.votes
        ]
        results = {name: result.to_dict() for name, result in self.results.items()}
        return {"items": items, "results": results, "refused": self.refused, "notes": self.notes}

    @knows_inputs
    def plot(self) -> Plot:
        """A grid of items by methods, in which equal suggestions share a letter."""
        from fca_q.tagging.plots import agreement_map

        return agreement_map(self)

    def _files(self) -> Files:
        record = json_bytes(self.to_dict(), "fca-q agreement")
        contents = csv_bytes(self.items), record, self.plot().pipe("svg")
        return dict(zip(self.FILES, contents, strict=True))

    def _page(self) -> Page:
        return agreement_page(self)


@threaded
@knows_inputs
def agreement(
    q: Source,
    responses: Source,
    methods: str | Sequence[str] = "all",
    *,
    hierarchy: HierarchySource | None = None,
    seed: Seed = 0,
    people: Source | None = None,
    weights: PerPerson | None = None,
    counts: PerPerson | None = None,
    reading: Reading | None = None,
    threads: int | None = None,
) -> Agreement:
    """Validate `q` by several methods, each with its default options, and set them side by side.

    Parameters
    ----------
    q
        The Q-matrix, a table with a row per item and a column per attribute.
    responses
        The answers, a table with a column per item or a log.
    methods
        Names of methods of `validate`, or "all".
    hierarchy
        Prerequisites, such as "a -> b -> c". Without any, every state is permitted.
    seed
        Fixes the random draws.
        A whole number, a NumPy Generator, or None to draw afresh.
    people
        A table of people that holds the columns named below: matched by ID, or row for row.
    weights
        Sampling weights: a column's name, or a value per row. They are rescaled to the people.
    counts
        How many people each row stands for, in the same forms.
    reading
        How to read the tables, where they are ambiguous.
    threads
        How many threads to use; by default `OMP_NUM_THREADS`, or else every core allowed.

    Returns
    -------
    Agreement
        Each method's row for each item, and how many agree.
    """
    asked = [methods] if isinstance(methods, str) else list(methods)
    asked = [name for one in asked for name in (validation.METHODS if one == "all" else [one])]
    names = list(dict.fromkeys(method_named(validation, name)[0] for name in asked))
    if not names:
        raise InputError(f"No method was named. Choose among {', '.join(validation.METHODS)}.")
    design = Design(people, weights=weights, counts=counts)
    provisional = Validation(q, responses, hierarchy, seed, reading, design)
    results, errors, inputs = {}, {}, input_files(q, responses, hierarchy, people, reading)
    for done, name in enumerate(names):
        report("Validating", done, len(names))
        try:
            results[name] = with_inputs(provisional.revised(name), inputs)
        except FcaQError as error:
            errors[name] = error
    if not results:
        raise errors[names[0]]
    notes = list(provisional.notes)
    if "bayes" in results and provisional.q.unknown_entries.any():
        notes.append("bayes weighs only the unknown entries, so it keeps all others untested.")
    return Agreement(results, {name: str(e) for name, e in errors.items()}, notes)
