"""The questions of one round, as a workbook for a subject expert."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fca_q.arguments import require_flag, require_whole
from fca_q.errors import InputError
from fca_q.render.workbook import Column, Cover, Sheet, workbook_bytes
from fca_q.sentences import counted, listed, name_order, row_of
from fca_q.sufficiency.panel.exploration import question
from fca_q.tables import names_in
from fca_q.tables.formats import panel_form as form
from fca_q.tables.formats.panel_form import cell_of
from fca_q.writing import FilePath, Writer

if TYPE_CHECKING:
    from fca_q.sufficiency.results import CheckResult

Rows = Mapping[str, tuple[str, ...]]

KIND = "panel"

_WORDING, _CHANCES, _SIMILAR = "Wording", "Chances", "Similar tagged items"
_QUESTION, _SO_FAR, _EXAMPLE = "Question", "So far", "An item that needs it"
_YES_OR_NO = Column(form.ANSWER, 16, True, (form.YES, form.NO))
_COMMENT = Column(form.COMMENT, 28, True)
_SLOTS = 6  # drop-downs for an item's attributes; more can be typed into one
_EXCERPT = 120  # characters of another item's wording: a row of a sheet cannot be scrolled
_SHOWN = 8  # items with their wording in one cell, for the same reason


def vet_round(path: FilePath, count: int | None, writer: Writer) -> None:
    """Refuse, before the work starts, a round that could not be written."""
    if count is not None:
        require_whole("count", count)
    if Path(path).suffix.lower() != ".xlsx":
        raise InputError(f"A panel's workbook is an Excel file. End {path} with .xlsx.")
    writer.check([path])


def write_round(
    result: CheckResult, path: FilePath, count: int | None, blind: bool, overwrite: bool
) -> Path:
    """See `CheckResult.workbook`."""
    writer, blind, q = Writer(KIND, [result], overwrite), require_flag("blind", blind), result.q
    vet_round(path, count, writer)
    rows = {item: names_in(row, q.attributes) for item, row in zip(q.items, q.rows, strict=True)}
    asking = [_items(result, rows, result.ask_next[:count], blind), _prerequisites(result, blind)]
    if not blind:
        asking.append(_proposals(result))
    if not (sheets := [sheet for sheet in asking if sheet.lines]):
        raise InputError(
            "There is nothing to ask: no raw item, doubted row or unconfirmed prerequisite. Raw "
            "items are those with answers or wording and no row in the Q-matrix."
        )
    data = workbook_bytes(_cover(sheets, blind), [*sheets, _attributes(result, rows)])
    return writer.write_file(path, data)


def _cover(sheets: Sequence[Sheet], blind: bool) -> Cover:
    sizes = {sheet.name: len(sheet.lines) for sheet in sheets}
    choose = f"choose all that it needs under '{form.CHOICE}', one to a cell or joined by +"
    items = f"For each item, {choose}."
    if not blind:
        items = f"If the suggestion is right, choose '{form.CONFIRM}'. If not, choose "
        items += f"'{form.CHANGE}', and {choose}."
        if any(column.heading == form.NOW for column in sheets[0].columns):
            items += f" If it is right as it is tagged now, choose '{form.KEEP}'."
    tasks = {
        form.ITEMS: f"Which attributes (skills) does a person need to answer the item? {items} If "
        f"one is not in the list, add it at the end of the sheet '{form.LIST}'.",
        form.PREREQUISITES: f"Think of any item that could be written. '{form.YES}' means that you "
        f"could write such an item, and '{form.NO}' that nobody could.",
        form.PROPOSALS: "Do these items need a skill that is not listed? If so, answer "
        f"'{form.YES}' and give it a name.",
    }
    return Cover(
        "Which attributes do these items need?",
        form.EXPERT,
        {
            "How": "Fill in the yellow cells on the other sheets. The most useful questions come "
            "first, so you can stop at any point. Leave blank what you are unsure of. You may "
            "sort and filter. Then save the whole workbook and send it back.",
            **{name: f"{counted(size, 'question')}. {tasks[name]}" for name, size in sizes.items()},
        },
        {
            form.FORM: form.BLIND if blind else form.OPEN,
            form.FORMAT: form.KIND,
            form.VERSION: str(form.KIND_VERSION),
        },
    )


def _items(result: CheckResult, rows: Rows, asked: Sequence[str], blind: bool) -> Sheet:
    """A blind form is built from the names and wording alone."""
    advice = {} if blind else dict(_advice(result, rows, set(asked)))
    lines = [
        {form.ITEM: cell_of([item]), _WORDING: result.wording.get(item, ""), **advice.get(item, {})}
        for item in asked
    ]
    widest = max(map(len, rows.values()))
    slots = range(1, min(max(widest + 1, 3), _SLOTS, len(result.q.attributes)) + 1)
    width = _width(result.q.attributes)
    columns = [
        Column(form.ITEM, _width(asked, 8)),
        Column(_WORDING, 80 if blind else 44),
        Column(form.NOW, width),
        Column(form.SUGGESTED, width),
        Column(_CHANCES, width + 5),
        Column(_SIMILAR, 55 if result.wording else 40),
    ]
    if not blind:
        kept = (form.KEEP,) * any(item in rows for item in asked)
        columns.append(Column(form.DECISION, 16, True, (form.CONFIRM, form.CHANGE, *kept)))
    columns += [Column(f"{form.CHOICE} {slot}", max(width, 19), True, form.LIST) for slot in slots]
    columns += [_COMMENT]
    return _sheet(form.ITEMS, columns, lines, 1 + any(line[_WORDING] for line in lines))


def _advice(
    result: CheckResult, rows: Rows, asked: set[str]
) -> Iterator[tuple[str, dict[str, str]]]:
    def similar(items: Sequence[str]) -> str:
        return "\n".join(
            _with_wording(result, item, f"• {item} [{row_of(rows[item])}]")
            for item in items
            if item in rows
        )

    for raw in (raw for raw in result.raw_items if raw.item in asked):
        cells = {
            form.SUGGESTED: cell_of(raw.attributes),
            _CHANCES: "\n".join(f"{name}: {_percent(p)}" for name, p in raw.needs.items()),
            _SIMILAR: similar(raw.similar),
        }
        yield raw.item, cells
    for row in (row for row in result.expert_rows if row.item in asked):
        chances = {"as tagged now": row.probability, "as suggested": row.suggested_probability}
        cells = {
            form.NOW: cell_of(row.attributes),
            form.SUGGESTED: cell_of(row.suggested),
            _CHANCES: "\n".join(f"{name}: {_percent(p)}" for name, p in chances.items() if p),
            _SIMILAR: similar(row.similar),
        }
        yield row.item, cells


def _prerequisites(result: CheckResult, blind: bool) -> Sheet:
    """Edges, then implications; of each, those that the most items bear out first."""
    edges = [edge for edge in result.hierarchy.evidence if edge.unconfirmed]
    edges.sort(key=lambda edge: -len(edge.items))
    support: dict[tuple[tuple[str, ...], str], int] = {
        ((edge.after,), edge.before): len(edge.items) for edge in edges
    }
    refuted = {((edge.after,), edge.before) for edge in result.hierarchy.dropped}
    for need in result.implications or ():
        for conclusion in need.conclusion:
            if need.premise and (need.premise, conclusion) not in refuted:
                support.setdefault((need.premise, conclusion), need.items)
    lines = [
        {
            _QUESTION: question(premise, conclusion),
            _SO_FAR: "" if blind or not items else f"No, in {counted(items, 'tagged item')}.",
            form.PREMISE: cell_of(premise),
            form.CONCLUSION: cell_of([conclusion]),
        }
        for (premise, conclusion), items in support.items()
        if not (result.panel and result.panel.has_answered(premise, conclusion))
    ]
    width = _width(result.q.attributes)
    columns = [Column(_QUESTION, 70), _YES_OR_NO, Column(_SO_FAR, 24)]
    columns += [Column(form.PREMISE, width), Column(form.CONCLUSION, width)]
    return _sheet(form.PREREQUISITES, columns, lines)


def _proposals(result: CheckResult) -> Sheet:
    lines = [
        {
            form.PROPOSAL: proposed.name,
            _QUESTION: proposed.sentence,
            form.ITEMS: "\n".join(
                [
                    *(_with_wording(result, item, item) for item in proposed.items[:_SHOWN]),
                    listed(proposed.items[_SHOWN:]),
                ]
            ).strip()
            if result.wording
            else listed(proposed.items),
            form.SPLITS: cell_of([proposed.splits or ""]),
            form.MEMBERS: cell_of(proposed.items),
        }
        for proposed in result.proposed_attributes
        if not (result.panel and result.panel.has_weighed(proposed.items, proposed.splits))
    ]
    columns = [Column(form.PROPOSAL, 11), Column(_QUESTION, 45), Column(form.ITEMS, 80), _YES_OR_NO]
    columns += [Column(form.NAME, 24, True), Column(form.SPLITS, 0), Column(form.MEMBERS, 0)]
    return _sheet(form.PROPOSALS, columns, lines)


def _attributes(result: CheckResult, rows: Rows) -> Sheet:
    """The list behind the drop-downs, with the plainest item of each that is not in doubt."""
    doubted, examples = set(result.ask_next), dict[str, str]()
    for item in sorted(rows.keys() - doubted, key=lambda i: (len(rows[i]), name_order(i))):
        for name in rows[item]:
            examples.setdefault(name, _with_wording(result, item, item))
    lines = [
        {form.LISTED: cell_of([name]), _EXAMPLE: examples.get(name, "")}
        for name in sorted(result.q.attributes, key=lambda name: name_order(name.casefold()))
    ]
    return _sheet(form.LIST, [Column(form.LISTED, 45), Column(_EXAMPLE, 100)], lines)


def _sheet(
    name: str, columns: Sequence[Column], lines: Sequence[Mapping[str, str]], frozen: int = 1
) -> Sheet:
    """Without the columns that have nothing to show."""
    used = [c for c in columns if c.asked or any(line.get(c.heading) for line in lines)]
    return Sheet(name, used, lines, frozen)


def _with_wording(result: CheckResult, item: str, label: str) -> str:
    text = " ".join(result.wording.get(item, "").split())
    return f"{label}: {text[:_EXCERPT]}{'…' * (len(text) > _EXCERPT)}" if text else label


def _width(names: Sequence[str], least: int = 14) -> int:
    """Longer names wrap."""
    return min(max([least, *(len(name) + 2 for name in names)]), 34)


def _percent(probability: float) -> str:
    """Never a certainty."""
    return f"{min(max(probability, 0.01), 0.99):.0%}"
