"""What is reported about one item's row."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["accepted", "undecided", "rejected"]


@dataclass(frozen=True)
class Rival:
    """Another row that the answers leave open."""

    attributes: tuple[str, ...]
    probability: float


@dataclass(frozen=True)
class RawItem:
    """The tag of a raw item. Probabilities hold under the model.

    `attributes` is the best row with its prerequisites, of which `inherited` are there only as
    prerequisites of the others. `answers` counts the people who link the item to the bank, and
    `more_people` estimates how many more would settle an undecided tag.
    """

    item: str
    status: Status
    attributes: tuple[str, ...]
    form: str | None
    probability: float | None
    reason: str
    inherited: tuple[str, ...] = ()
    rivals: tuple[Rival, ...] = ()
    answers: int = 0
    guess: float | None = None
    slip: float | None = None
    more_people: int | None = None


@dataclass(frozen=True)
class SuspectRow:
    """An expert's row that the responses contradict, and the row that they suggest."""

    item: str
    attributes: tuple[str, ...]
    suggested: tuple[str, ...]
    probability: float


@dataclass(frozen=True)
class LeftOut:
    """An expert's item that gave no evidence, and why."""

    item: str
    reason: str
