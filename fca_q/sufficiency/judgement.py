"""The verdict on one Q-matrix, from its four findings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from fca_q.structure import Finding
from fca_q.tables import QMatrix

Verdict = Literal["sufficient", "insufficient", "undecided"]


@dataclass(frozen=True)
class Judgement:
    """The four findings about one Q-matrix, keyed as `words.QUESTIONS` is."""

    q: QMatrix
    findings: Mapping[str, Finding]

    @property
    def answers(self) -> dict[str, str]:
        return {question: finding.answer for question, finding in self.findings.items()}

    @property
    def verdict(self) -> Verdict:
        answers = self.answers.values()
        if "no" in answers:
            return "insufficient"
        return "undecided" if "undecided" in answers else "sufficient"

    @property
    def scope(self) -> str:
        """What the verdict was tried against."""
        tried = self.answers["maximal"] != "not_asked"
        if self.answers["explained"] == "not_asked":
            return "tried on the wording of raw items" if tried else "structure only"
        return "tried on raw items" if tried else "not tried on raw items"

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "scope": self.scope,
            "answers": self.answers,
            "findings": {key: finding.to_dict() for key, finding in self.findings.items()},
        }
