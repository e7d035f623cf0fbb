"""Paragraphs, tables and notes that read the same in a terminal and a notebook."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

from fca_q.render.words import paragraph, table

Table = tuple[list[str], list[list[str]]]


class Page(NamedTuple):
    """`tables` maps a title to a header and rows. One without rows is not shown."""

    headlines: Sequence[str]
    tables: Mapping[str, Table]
    notes: Sequence[str]

    def text(self) -> str:
        lines = [line for text in self.headlines for line in paragraph(text)]
        for title, (header, rows) in self.tables.items():
            if rows:
                lines += ["", *paragraph(title), *table(header, rows)]
        if self.notes:
            lines += ["", "Notes", *(line for n in self.notes for line in paragraph(n, "  - "))]
        return "\n".join(lines)

    def html(self) -> str:
        parts = [_each("p", self.headlines)]
        for title, (header, rows) in self.tables.items():
            if rows:
                body = "".join(f"<tr>{_each('td', row)}</tr>" for row in rows)
                head = f"<thead><tr>{_each('th', header)}</tr></thead>"
                parts.append(f"{_each('h4', [title])}<table>{head}{body}</table>")
        parts.append(f"<ul>{_each('li', self.notes)}</ul>")
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _each(tag: str, texts: Sequence[str]) -> str:
    return "".join(f'<{tag} style="text-align:left">{escape(text)}</{tag}>' for text in texts)
