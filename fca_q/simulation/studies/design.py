"""A study's design, read from TOML or a mapping and vetted before any work starts."""

from __future__ import annotations

import hashlib
import json
import tomllib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import product
from math import prod
from typing import Any, NamedTuple

from fca_q.arguments import one_of, require_whole
from fca_q.errors import FcaQError, InputError, LimitError
from fca_q.results import plain
from fca_q.simulation.studies.tasks import TASKS, Task
from fca_q.simulation.studies.trials import Condition, vet_condition
from fca_q.tables import FilePath, read_text

KEYS = ("task", "methods", "replications", "seed", "fixed", "grid")
MOST_RUNS = 1_000_000  # conditions x replications


class Method(NamedTuple):
    label: str
    name: str
    options: dict[str, Any]


@dataclass(frozen=True)
class Design:
    task: str
    methods: tuple[Method, ...]
    replications: int
    seed: int
    fixed: Condition
    grid: dict[str, list[Any]]

    def conditions(self) -> list[Condition]:
        """Every combination of the grid's values, with the fixed ones."""
        cells = product(*self.grid.values())
        return [self.fixed | dict(zip(self.grid, cell, strict=True)) for cell in cells]

    def seed_of(self, condition: Condition, replication: int) -> int:
        """It follows from the values alone, not from their order or from the other conditions."""
        return int(digest([self.seed, condition, replication])[:12], 16)

    def identity(self) -> dict[str, Any]:
        """What must stay the same for saved replications to be used again."""
        return {
            "task": self.task,
            "seed": self.seed,
            "methods": {label: [name, options] for label, name, options in self.methods},
            **{f"fixed.{key}": value for key, value in self.fixed.items()},
            **{f"grid.{key}": sorted(values, key=digest) for key, values in self.grid.items()},
        }


def digest(value: Any) -> str:
    """A fingerprint of plain data.

    >>> digest({"a": 1, "b": [0.0]}) == digest({"b": [0], "a": 1.0})
    True
    """
    text = json.dumps(json.loads(json.dumps(value), parse_int=float), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def read_design(source: FilePath | Mapping[str, Any]) -> Design:
    if isinstance(source, Mapping):
        return _design(source)
    text = read_text(source)
    try:
        return _design(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{source} is not valid TOML: {error}.") from None
    except FcaQError as error:
        raise type(error)(f"{source}: {error}") from None


def _design(given: Mapping[str, Any]) -> Design:
    try:
        data = json.loads(json.dumps(plain(given)))
    except TypeError as error:
        raise InputError(f"A design holds only numbers, text, lists and tables: {error}.") from None
    _require_among(data, KEYS, "key", " Settings of the bank go under [fixed] or [grid].")
    for key in ("task", "replications"):
        if key not in data:
            raise InputError(f"The key {key!r} is missing. Put it above [fixed] and [grid].")
    task = TASKS[name := one_of("task", data["task"], TASKS)]
    fixed, grid = (_settings(data, part, task) for part in ("fixed", "grid"))
    for key, values in grid.items():
        if key in fixed:
            raise InputError(f"{key} is in both [fixed] and [grid]. Keep one.")
        if not isinstance(values, list) or not values:
            raise InputError(f"grid.{key} must be a list of values. Put a single one in [fixed].")
        if len(set(map(digest, values))) < len(values):
            raise InputError(f"grid.{key} lists a value twice. Remove one.")
    replications = require_whole("replications", data.get("replications", 1), 1)
    seed = require_whole("seed", data.get("seed", 0))
    if replications * prod(map(len, grid.values())) > MOST_RUNS:
        raise LimitError(f"Conditions x replications is past {MOST_RUNS:,}. Split the study.")
    design = Design(name, _methods(data, task), replications, seed, fixed, grid)
    for condition in design.conditions():
        try:
            vet_condition(condition, needs_raw=design.task == "calibration")
        except (FcaQError, TypeError, ValueError) as error:
            where = ", ".join(f"{key} = {value!r}" for key, value in condition.items())
            kind = LimitError if isinstance(error, LimitError) else InputError
            raise kind(f"Cannot simulate the condition {where}. {error}") from None
    return design


def _settings(data: Mapping[str, Any], part: str, task: Task) -> dict[str, Any]:
    table = data.get(part, {})
    if not isinstance(table, dict):
        raise InputError(f"{part} must be a table, headed [{part}].")
    for key in table.keys() & set(KEYS):
        raise InputError(f"The key {key!r} is under [{part}]. Move it to the top of the file.")
    _require_among(table, task.settings, f"[{part}] key")
    return table


def _methods(data: Mapping[str, Any], task: Task) -> tuple[Method, ...]:
    entries = data.get("methods", list(task.methods))
    if not isinstance(entries, list) or not entries:
        raise InputError('methods must be a list, such as ["posterior"]. Leave it out for all.')
    found: dict[str, Method] = {}
    for entry in entries:
        options = dict(entry) if isinstance(entry, dict) else {"method": entry}
        if "method" not in options:
            raise InputError(f"The entry {entry} of methods needs the key 'method'.")
        name = one_of("method", options.pop("method"), task.methods)
        label = str(options.pop("label", name))
        _require_among(options, ["label", *task.options(name)], f"{name} option")
        if label in found:
            raise InputError(f"methods has {label!r} twice. Remove one, or give it a label.")
        found[label] = Method(label, name, options)
    return tuple(found.values())


def _require_among(names: Iterable[Any], valid: Collection[str], what: str, tip: str = "") -> None:
    for name in names:
        if not isinstance(name, str) or name not in valid:
            (near,) = get_close_matches(str(name).lower(), list(valid), 1, cutoff=0)
            raise InputError(
                f"There is no {what} {name!r}. The nearest is {near!r}; "
                f"the choices are {', '.join(valid)}.{tip}"
            )
