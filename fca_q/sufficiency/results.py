"""The result of `check`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fca_q.lattices import Lattice
from fca_q.models.subscores import AttributeAdvice
from fca_q.prerequisites.results import HierarchyResult
from fca_q.progress import report
from fca_q.render.page import Page
from fca_q.results import Result
from fca_q.saving import SavedAsFolder, with_inputs
from fca_q.structure import Droppable, Repair
from fca_q.structure.merges import Merges
from fca_q.structure.saturation import Saturation
from fca_q.sufficiency import proposals
from fca_q.sufficiency.joint_needs import JointNeed, joint_needs
from fca_q.sufficiency.judgement import Judgement
from fca_q.sufficiency.pages import check_page
from fca_q.sufficiency.panel.results import FILES as PANEL_FILES
from fca_q.sufficiency.panel.results import Panel
from fca_q.sufficiency.workbook import write_round
from fca_q.tables import QMatrix, Steps, csv_bytes, json_bytes, names_in
from fca_q.tagging.diagnostic.ability import AbilityComparison
from fca_q.tagging.results import ExpertRow, LeftOut, RawItem, SelfCheck, SuspectRow
from fca_q.tagging.shuffles import Shuffles
from fca_q.thresholds import ROUND
from fca_q.writing import Files

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.render.diagram import Diagram


_ALWAYS_SAVED = "extended_q.csv", "result.json", "lattice.svg", "hierarchy.svg", "report.html"


@dataclass(frozen=True)
class Step:
    """One raw item added to the lattice: its size afterwards, and how far it moved."""

    item: str
    attributes: tuple[str, ...]
    concepts: int
    distance: float


@dataclass(frozen=True, repr=False, kw_only=True)
class CheckResult(Result, Judgement, SavedAsFolder):
    """The verdict on the expert's Q-matrix `q`, and everything that it rests on.

    `extended` judges the Q-matrix with the accepted raw items added. `start` is the expert's
    lattice (its rows closed under the hierarchy) and `lattice` the one after `steps`. `alerts`
    must be read before the verdict and `caveats` with it; `notes` are advice.
    `risk_bound` is the upper bound on the
    chance that one more item would move the lattice. `repair` makes Q complete and identifiable,
    if it is not. `accuracy` is the share of people that the expert's items classify rightly on
    each attribute, under the model; `extended_accuracy` counts the accepted items too.
    `item_steps` names the steps of partial-credit items, which are listed as items everywhere.
    `wording` is by item, and has no entry for an item without any.

    The audit gives `shuffles`, `expert_rows`, `suspect_rows`, `proposed_attributes`,
    `attribute_advice`, `merges` and `saturation`. `ask_next` orders the items for an expert, and
    `panel` is what experts handed back.
    """

    KIND = "check"
    FILES = (*_ALWAYS_SAVED, *proposals.FILES, *PANEL_FILES)

    FORMAT = "fca-q check"

    extended: Judgement
    hierarchy: HierarchyResult
    loop_lattices: tuple[Lattice, Lattice] | None = None  # before and after, if a loop ran
    people: int = 0
    converged: bool = False
    risk_bound: float | None = None
    raw_items: tuple[RawItem, ...] = ()
    steps: tuple[Step, ...] = ()
    shuffles: Shuffles | None = None
    expert_rows: tuple[ExpertRow, ...] = ()
    suspect_rows: tuple[SuspectRow, ...] = ()
    proposed_attributes: tuple[proposals.ProposedAttribute, ...] = ()
    attribute_advice: tuple[AttributeAdvice, ...]
    merges: Merges | None = None
    saturation: Saturation
    ask_next: tuple[str, ...] = ()
    panel: Panel | None = None
    left_out: tuple[LeftOut, ...] = ()
    unexplained: tuple[tuple[str, ...], ...] = ()
    repair: Repair | None = None
    droppable: Droppable
    item_steps: Steps
    wording: Mapping[str, str] = field(default_factory=dict)
    accuracy: Mapping[str, float] = field(default_factory=dict)
    extended_accuracy: Mapping[str, float] = field(default_factory=dict)
    self_check: SelfCheck | None = None
    ability: AbilityComparison | None = None
    alerts: tuple[str, ...] = ()
    reading_notes: tuple[str, ...] = ()  # those of the `caveats` that say how the files were read
    caveats: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    inputs: tuple[str, ...] = ()  # the files that `save` must not overwrite

    @cached_property
    def start(self) -> Lattice:
        """Without responses it is built at first use, since the verdict does not need it."""
        if self.loop_lattices:
            return self.loop_lattices[0]
        closed = QMatrix.from_rows(self.q.items, self.q.attributes, self._closed_rows())
        return with_inputs(Lattice(closed), self.inputs)

    @property
    def lattice(self) -> Lattice:
        return self.loop_lattices[1] if self.loop_lattices else self.start

    @cached_property
    def implications(self) -> tuple[JointNeed, ...] | None:
        """What the rows of `lattice` imply beyond the hierarchy; None if too large to list."""
        return joint_needs(self._closed_rows(), self.hierarchy.structure.over(self.q.attributes))

    def _closed_rows(self) -> list[int]:
        if self.loop_lattices:
            return [self.lattice.object_concept(item).intent_mask for item in self.lattice.objects]
        return [self.hierarchy.structure.close(row) for row in self.q.rows]

    @property
    def added_as(self) -> str:
        """How the raw items of the extended Q-matrix got their rows."""
        statuses = {raw.status for raw in self.raw_items}
        return " or ".join(s for s in ("accepted", "decided") if s in statuses) or "accepted"

    @property
    def maximal(self) -> bool | None:
        return {"yes": True, "no": False}.get(self.answers["maximal"])

    @property
    def beats_shuffled(self) -> bool | None:
        """Whether Q explains what the items share better than its rows dealt out at random."""
        return self.shuffles.beats if self.shuffles else None

    @property
    def items(self) -> pd.DataFrame:
        """A row per item, the expert's first. `attributes` is its row, or its best row if raw."""
        import pandas as pd

        suspects = {row.item for row in self.suspect_rows}
        weighed = {row.item: row for row in self.expert_rows}
        left_out = {entry.item: entry.reason for entry in self.left_out}
        lines: list[dict[str, Any]] = []
        for item, row in zip(self.q.items, self.q.rows, strict=True):
            line: dict[str, Any] = {
                "item": item,
                "status": "expert",
                "attributes": names_in(row, self.q.attributes),
            }
            if found := weighed.get(item):
                line |= {"probability": found.probability, "similar": found.similar}
                line |= {"suggested": found.suggested or None, "sources": found.sources}
            if item in suspects:
                line["status"] = "suspect"
            elif item in left_out:
                line |= {"status": "left out", "reason": left_out[item]}
            lines.append(line)
        columns = [*(each.name for each in fields(RawItem)), "suggested"]
        return pd.DataFrame([*lines, *map(vars, self.raw_items)], columns=columns).set_index("item")

    def _data(self) -> dict[str, Any]:
        """Everything but the lattices, as `fca-q check --json` prints it."""
        hierarchy, needs = self.hierarchy.to_dict(), self.implications
        return {
            **Judgement.to_dict(self),
            "extended": self.extended.to_dict(),
            "maximal": self.maximal,
            "repair": self.repair and self.repair.to_dict(),
            "merges": self.merges and self.merges.to_dict(),
            "panel": self.panel and self.panel.to_dict(),
            "saturation": self.saturation.to_dict(),
            "proposed_attributes": [each.to_dict() for each in self.proposed_attributes],
            "attribute_advice": [each.to_dict() for each in self.attribute_advice],
            "item_steps": self.item_steps.of,
            "droppable": list(self.droppable.items),
            **hierarchy,
            "implications": None if needs is None else [need._asdict() for need in needs],
            "notes": list(dict.fromkeys((*self.caveats, *self.notes, *hierarchy["notes"]))),
            **{name: getattr(self, name) for name in _PLAIN_FIELDS},
        }

    def draw(self, path: str | PathLike[str] | None = None, **options: Any) -> Diagram:
        """The Hasse diagram, with the concepts that raw items added marked.

        Parameters
        ----------
        path
            A .svg, .png, .pdf or .dot file to write, if any.
        **options
            `labels`, `highlight`, `since`, `view`, `max_nodes` and `overwrite`.

        Returns
        -------
        Diagram
            The diagram, which can be edited and shows in Jupyter.
        """
        return self.lattice.draw(path, since=self.start, **options)

    def workbook(
        self,
        path: str | PathLike[str],
        count: int | None = ROUND,
        *,
        blind: bool = False,
        overwrite: bool = False,
    ) -> Path:
        """Write an Excel workbook in which a subject expert answers the open questions.

        It asks about the first items of `ask_next`, the unconfirmed prerequisites and
        implications, and the proposed attributes. Give it back, filled in, as `check(panel=...)`.

        Parameters
        ----------
        path
            The .xlsx file.
        count
            The most items to ask about; None for all.
        blind
            Leave out suggestions, present rows, similar items and proposed attributes.
        overwrite
            Also replace a workbook that has been filled in, or any other file; never an input.

        Returns
        -------
        Path
            Where it was written.
        """
        return write_round(self, path, count, blind, overwrite)

    def _files(self) -> Files:
        from fca_q.sufficiency.report import draw_diagrams, render_report

        report("Drawing")
        diagrams = draw_diagrams(self)
        pages = (*diagrams, render_report(self, diagrams))
        tables = csv_bytes(self.extended.q.to_frame()), json_bytes(self.to_dict())
        files = dict(zip(_ALWAYS_SAVED, (*tables, *map(str.encode, pages)), strict=True))
        proposed, panel = self.proposed_attributes, self.panel
        return {
            **files,
            **(panel.files() if panel else dict.fromkeys(PANEL_FILES)),
            **(proposed[0].files() if proposed else dict.fromkeys(proposals.FILES)),
        }

    def _page(self) -> Page:
        return check_page(self)

    def _repr_html_(self) -> str:
        from fca_q.sufficiency.report import embed_report

        return embed_report(self)


_PLAIN_FIELDS = (
    "people",
    "converged",
    "risk_bound",
    "raw_items",
    "steps",
    "beats_shuffled",
    "shuffles",
    "expert_rows",
    "suspect_rows",
    "ask_next",
    "left_out",
    "unexplained",
    "accuracy",
    "extended_accuracy",
    "self_check",
    "ability",
    "alerts",
    "settings",
)
