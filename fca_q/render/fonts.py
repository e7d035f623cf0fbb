"""Which installed fonts can draw a picture's text."""

from collections.abc import Iterable, Sequence

from fca_q.errors import InputError
from fca_q.sentences import listed


def fonts_for(characters: Iterable[str], first: Sequence[str] = ()) -> tuple[list[str], list[str]]:
    """Font files that together have the visible characters, and the characters that none has."""
    from matplotlib.font_manager import findSystemFonts
    from matplotlib.ft2font import FT2Font

    wanted = {c for c in characters if c.isprintable() and not c.isspace()}
    paths = []
    for path in (*first, *sorted(findSystemFonts(), key=lambda p: ("Regular" not in p, p))):
        try:
            font = FT2Font(path)
        except (OSError, RuntimeError):  # a font that FreeType cannot open draws nothing
            continue
        if found := {c for c in wanted if font.get_char_index(ord(c))}:
            paths.append(path)
            wanted -= found
        if not wanted:
            break
    return paths, sorted(wanted)


def undrawable(characters: Iterable[str]) -> list[str]:
    """The visible characters that no installed font has."""
    return fonts_for(characters)[1]


def require_fonts(absent: Sequence[str], picture: str) -> None:
    """Refuse to make a picture in which the `absent` characters would be empty boxes."""
    if absent:
        raise InputError(
            f"No installed font has {listed(absent, 5)}, so the {picture} would show "
            "empty boxes. Install a font that does (Noto Sans CJK for Chinese), or draw an "
            "SVG, which uses the fonts of whoever views it."
        )
