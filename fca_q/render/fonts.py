"""Whether the installed fonts can draw a diagram's text."""

from collections.abc import Iterable


def undrawable(characters: Iterable[str]) -> list[str]:
    """The visible characters that no installed font has."""
    from matplotlib.font_manager import findSystemFonts
    from matplotlib.ft2font import FT2Font

    wanted = {c for c in characters if c.isprintable() and not c.isspace()}
    for path in findSystemFonts():
        try:
            font = FT2Font(path)
        except (OSError, RuntimeError):  # a font that FreeType cannot open draws nothing
            continue
        wanted = {c for c in wanted if not font.get_char_index(ord(c))}
        if not wanted:
            break
    return sorted(wanted)
