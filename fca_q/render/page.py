"""Paragraphs, tables and notes that read the same in a terminal and a notebook."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Self

from fca_q.render.words import paragraph, table

Table = tuple[Sequence[str], Sequence[Sequence[str]]]  # a header, and rows


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Indented:
    """A paragraph that hangs from its `lead`, such as a dash or a number.

    What is `verbatim` follows on one line, however long, so that it can be pasted.
    """

    text: str
    lead: str = "  "
    verbatim: str = ""


Block = str | Heading | Indented | Table  # a string is a paragraph


def bullets(texts: Iterable[str]) -> list[Indented]:
    return [Indented(text, "  - ") for text in texts]


def titled(title: str, *blocks: Block) -> list[Block]:
    """A section under a heading; nothing if it has no blocks."""
    return [Heading(title), *blocks] if blocks else []


class Page:
    """Sections of blocks, a blank line apart. An empty section is not shown.

    >>> print(Page(["Done."], [], titled("Notes", *bullets(["One."]))).text())
    Done.
    <BLANKLINE>
    Notes
      - One.
    """

    def __init__(self, *sections: Sequence[Block]) -> None:
        self.sections = [section for section in sections if section]

    @classmethod
    def of(
        cls, headlines: Sequence[str], tables: Mapping[str, Table], notes: Iterable[str]
    ) -> Self:
        """The usual layout. `tables` are by title, and one without rows is not shown."""
        shown = (titled(title, cells) for title, cells in tables.items() if cells[1])
        return cls(headlines, *shown, titled("Notes", *bullets(notes)))

    def text(self) -> str:
        return "\n\n".join(
            "\n".join(line for block in section for line in _lines(block))
            for section in self.sections
        )

    def html(self) -> str:
        body = "".join(_html(block) for section in self.sections for block in section)
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def _lines(block: Block) -> list[str]:
    if isinstance(block, tuple):
        return table(*block)
    if isinstance(block, Indented):
        pasted = [" " * len(block.lead) + block.verbatim] if block.verbatim else []
        return [*paragraph(block.text, block.lead), *pasted]
    return paragraph(block if isinstance(block, str) else block.text)


def _html(block: Block) -> str:
    if isinstance(block, tuple):
        body = "".join(f"<tr>{_each('td', row)}</tr>" for row in block[1])
        return f"<table><thead><tr>{_each('th', block[0])}</tr></thead>{body}</table>"
    if isinstance(block, Heading):
        return _each("h4", [block.text])
    if isinstance(block, str):
        return _each("p", [block])
    pasted = _each("pre", [block.verbatim]) if block.verbatim else ""
    return _each("p", [(block.lead + block.text).strip()]) + pasted


def _each(tag: str, texts: Sequence[str]) -> str:
    return "".join(f'<{tag} style="text-align:left">{escape(text)}</{tag}>' for text in texts)
