"""The answer to one question about a Q-matrix."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, Literal

Answer = Literal["yes", "no", "undecided", "not_asked"]


@dataclass(frozen=True)
class Finding:
    """An answer, its reason in plain words, and what to do about it.

    The sentences name the first few cases only; `witness` holds them all, ready for JSON.
    `caveats` are those of the `notes` that must be read with the answer.
    """

    answer: Answer
    why: str
    remedy: str = ""
    notes: tuple[str, ...] = ()
    witness: dict[str, Any] = field(default_factory=dict, hash=False)
    caveats: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The finding as JSON-ready data."""
        return {
            "answer": self.answer,
            "why": self.why,
            "remedy": self.remedy,
            "notes": list(self.notes),
            "witness": deepcopy(self.witness),
        }
