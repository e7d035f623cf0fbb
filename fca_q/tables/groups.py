"""Sets of items that belong together, such as testlets."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from fca_q.errors import InputError
from fca_q.tables.guessing.groups import groups_in_file
from fca_q.tables.names import folded, nearest
from fca_q.tables.options import FilePath, Reading

Groups = Iterable[Sequence[str] | FilePath] | Mapping[str, Sequence[str] | str] | FilePath


def read_groups(
    groups: Groups | None, items: Sequence[str], option: str, reading: Reading | None = None
) -> list[list[str]]:
    """Lists of item names, from lists, "a, b" texts, {group: items}, {item: group} or files.

    >>> read_groups({"a": "x", "c": "x"}, "abc", "testlets")
    [['a', 'c']]
    >>> read_groups(["a, b"], "abc", "testlets")
    [['a', 'b']]
    """
    known = {folded(item): item for item in items} | {item: item for item in items}

    def item_named(name: object) -> str:
        text = str(name).strip()
        if item := known.get(text) or known.get(folded(text)):
            return item
        hint = "".join(f" Did you mean {near!r}?" for near in nearest(text, items)[:1])
        raise InputError(
            f"The {option} name {text!r}, which is not an item of the responses.{hint}"
        )

    listed: Iterable = (
        () if groups is None else [groups] if isinstance(groups, str | os.PathLike) else groups
    )
    if hasattr(groups, "items"):
        labelled: dict[object, list] = defaultdict(list)
        for key, value in groups.items():  # type: ignore[union-attr]
            if isinstance(value, Iterable) and not isinstance(value, str):
                labelled[key].extend(value)
            elif value is not None and value == value:  # a blank cell is NaN
                labelled[value].append(key)
        return [list(map(item_named, group)) for group in labelled.values()]
    found = []
    for group in listed:
        if isinstance(group, os.PathLike) or (isinstance(group, str) and os.path.isfile(group)):
            found += read_groups(groups_in_file(group, option, reading), items, option)
            continue
        text = isinstance(group, str) or not isinstance(group, Iterable)
        found.append(list(map(item_named, str(group).split(",") if text else group)))
        if len(found[-1]) < 2:
            raise InputError(
                f"Each of the {option} needs two items or more, but one is just {found[-1]}. "
                'Give a list of lists, such as [["i1", "i2"], ["i3", "i4"]], or "i1,i2" for each.'
            )
    return found
