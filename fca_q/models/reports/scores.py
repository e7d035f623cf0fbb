"""Score reports: a page for each learner and each class, and the same calls as a table."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fca_q.arguments import require_number
from fca_q.errors import InputError, LimitError
from fca_q.latent.answers import Answers
from fca_q.models.advice import UNJUDGED
from fca_q.models.people import free_name
from fca_q.models.reports import classes
from fca_q.models.reports.calls import LEARN, Skill, standings, sure_percent
from fca_q.models.reports.classes import Learner
from fca_q.models.reports.filenames import page_names
from fca_q.models.reports.skills import skills_of
from fca_q.models.rosters import Roster
from fca_q.render.document import render
from fca_q.render.page import Page
from fca_q.results import Result
from fca_q.saving import SavedAsFolder
from fca_q.sentences import counted, name_order, quoted
from fca_q.tables import Reading, Source, csv_bytes
from fca_q.tables.names import places_of
from fca_q.writing import Files

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.models.results import Fit

MOST_LEARNERS = 20_000  # all pages are held in memory, so that all or none are written
_CLASS_HEADINGS = ("class", "classroom", "class name", "class_name", "class_id", "班级")
_NAME_HEADINGS = ("name", "full name", "full_name", "student name", "student_name", "姓名")
_NO_CLASS = "(no class)"


@dataclass(frozen=True, eq=False, repr=False)
class ScoreReports(Result, SavedAsFolder):
    """What `Fit.score_reports` returns. `save(folder)` writes the pages and `learners.csv`.

    `sure` is the percentage that a call of "mastered" needs.
    """

    KIND = "score reports"
    FILES = ("index.html", "learners.csv")
    PAGES = ("learners/*.html", "classes/*.html")

    sure: int
    _skills: Sequence[Skill]
    _learners: Sequence[Learner]
    _classes: Mapping[str, list[Learner]]
    _people: pd.DataFrame
    _alerts: Sequence[str]

    @property
    def notes(self) -> list[str]:
        """What to beware of, and how the input was read."""
        doubts = [
            f"{skill.name} is {'provisional' if skill.reported else 'not reported'}. {skill.reason}"
            for skill in self._skills
            if skill.reason
        ]
        return [*self._alerts, *doubts, *self._people.attrs["notes"]]

    @cached_property
    def table(self) -> pd.DataFrame:
        """By learner: own columns, each attribute's call and percentage, what is next, the page."""
        table = self._people.copy()

        def add(name: str, values: Any) -> None:
            table[free_name(name, [table.index.name, *table.columns])] = values

        add("answered", [each.answered for each in self._learners])
        add("score", [each.score for each in self._learners])
        for k, skill in enumerate(self._skills):
            own = [each.standings[k] for each in self._learners]
            add(skill.name, [each.marked(each.call) for each in own])
            add(f"percent_{skill.name}", [each.percent for each in own])
            table.isetitem(table.shape[1] - 1, table.iloc[:, -1].astype("Int64"))
        ready = (
            [s.marked(s.skill.name) for s in each.standings if s.step == LEARN]
            for each in self._learners
        )
        add("learn_next", list(map("; ".join, ready)))
        add("page", [each.file for each in self._learners])
        return table

    def _files(self) -> Files:
        files = dict(zip(self._classes, page_names(list(self._classes)), strict=True))
        listed = [(name, f"classes/{files[name]}", own) for name, own in self._classes.items()]
        pages = {"index.html": self._class_page("All learners", self._learners, "", listed)}
        pages |= {file: self._class_page(f"Class {name}", own, "../") for name, file, own in listed}
        for learner in self._learners:
            pages[learner.file] = render(
                __package__, "learner.html.j2", learner=learner, sure=self.sure
            )
        written = {name: page.encode() for name, page in pages.items()}
        return written | {"learners.csv": csv_bytes(self.table)}

    def _class_page(
        self,
        title: str,
        learners: Sequence[Learner],
        root: str,
        listed: Sequence[tuple[str, str, list[Learner]]] = (),
    ) -> str:
        return render(
            __package__,
            "class.html.j2",
            title=title,
            root=root,
            size=len(learners),
            named=len(learners) <= classes.MOST_NAMED,
            sure=self.sure,
            skills=self._skills,
            needs=classes.needs_of(self._skills, learners),
            classes=listed and classes.classes_table(self._skills, listed),
            roster=None if listed else classes.roster(self._skills, learners, root),
            alerts=self._alerts,
            notes=() if root else self._people.attrs["notes"],
        )

    def _page(self) -> Page:
        size = counted(len(self._learners), "learner")
        size += f" in {counted(len(self._classes), 'class', 'classes')}" * bool(self._classes)
        rows = [
            [each.skill.name, *map(str, each.counts.values()), str(each.ready)]
            for each in classes.needs_of(self._skills, self._learners)
        ]
        header = ["attribute", *classes.CALLS, "ready to learn it"]
        return Page.of([f"Score reports for {size}."], {"Learners": (header, rows)}, self.notes)

    def _data(self) -> dict[str, Any]:
        rows = self.table.reset_index().astype(object)
        learners = rows.where(rows.notna(), None).to_dict("records")
        return {"sure": self.sure, "learners": learners, "notes": self.notes}


def score_reports(
    fit: Fit,
    responses: Source,
    by: str | None,
    name: str | None,
    people: Source | None,
    error: float,
    reading: Reading | None,
) -> ScoreReports:
    """See `Fit.score_reports`."""
    sure = sure_percent(require_number("error", error, 0.02, 0.5))
    for option, column in (("by", by), ("name", name)):
        if not isinstance(column, str | None):
            raise InputError(f"{option}= takes the name of a column, not {type(column).__name__}.")
    roster = Roster.read(fit.q, responses, people, reading, (by, name))
    if (size := roster.scored.responses.n_people) > MOST_LEARNERS:
        raise LimitError(
            f"There are {size:,} learners, and score reports take {MOST_LEARNERS:,} at a time. "
            "Split the responses, by school say, and write each part to a folder of its own."
        )
    answers, skills = fit._answers(roster.scored, reading)[0], skills_of(fit)
    found = fit.diagnose(roster.scored, reading)
    needed, answered, scores = _evidence(fit, answers)
    calls = standings(skills, found.to_numpy(float), needed, sure)

    given = roster.scored.responses.people or [""] * size
    ids = [person or f"row-{row + 1}" for row, person in enumerate(given)]
    names = _column(roster, "name", name, _NAME_HEADINGS) or [""] * size
    labels = _column(roster, "by", by, _CLASS_HEADINGS)
    learners, members = [], defaultdict(list)
    for row, file in enumerate(page_names(ids)):
        title = f"{names[row]} ({ids[row]})" if names[row] else ids[row]
        details = (("Class", labels[row]),) if labels and labels[row] else ()
        learner = Learner(
            title, details, calls[row], answered[row], scores[row], f"learners/{file}"
        )
        learners.append(learner)
        if labels:
            members[labels[row] or _NO_CLASS].append(learner)
    return ScoreReports(
        sure,
        skills,
        learners,
        {label: members[label] for label in sorted(members, key=name_order)},
        roster.joined(found.iloc[:, :0]),
        [UNJUDGED] * (fit.attribute_advice is None),
    )


def _evidence(fit: Fit, answers: Answers) -> tuple[np.ndarray, list[int], list[int]]:
    """By person: the attributes that the items answered need, their number, and the points."""
    curves, steps, at = fit.estimates.curves, fit.q.steps, answers.pattern_of

    def over(join: np.ufunc, by_cell: np.ndarray) -> np.ndarray:
        found = join.reduceat(by_cell[answers.cells], answers.starts[:-1])
        return np.append(found, 0).astype(np.int64)[at]

    needs = over(np.bitwise_or, np.repeat([curve.row for curve in curves.values()], 2))
    answered = over(np.add, np.repeat([int(not steps.before(name)) for name in curves], 2))
    points = over(np.add, np.tile([0, 1], len(curves)))
    return (
        (needs[:, None] >> fit.estimates.bits & 1).astype(bool),
        answered.tolist(),
        points.tolist(),
    )


def _column(roster: Roster, option: str, given: str | None, usual: Sequence[str]) -> Sequence[str]:
    """The column that is `given`, or else the first with a `usual` heading, if any."""
    known = list(roster.own)
    for at in places_of(usual if given is None else [given], known):
        if at is not None:
            return roster.own[known[at]]
    if given is None:
        return ()
    raise InputError(
        f"{option}= (--{option}) names {given!r}, which is no column about the people. "
        + (f"Choose among {quoted(known, 12)}. " if known else "")
        + "If it is in another table, give that as people= (--people)."
    )
