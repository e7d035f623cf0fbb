"""File names from IDs and names of classes, which are safe on every system and all differ."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Sequence

_LONGEST = 40
_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)  # Windows keeps these


def page_names(names: Sequence[str]) -> list[str]:
    """A plain name is kept. Any other gains a digest of itself, after a dot that no plain one has.

    >>> page_names(["P01", "../Zoë", "ann", "Ann", "NUL"])
    ['P01.html', 'Zo.8840d1f4.html', 'ann.49915e0d.html', 'Ann.17239b6e.html', 'NUL_.ae6de182.html']
    """
    spellings = Counter(name.lower() for name in names)
    taken: Counter[str] = Counter()
    found = []
    for name in names:
        stem = "-".join(re.findall(r"[A-Za-z0-9_]+", name))[:_LONGEST]
        if not stem or _DEVICES.fullmatch(stem):
            stem += "_"
        if stem != name or spellings[name.lower()] > 1:
            stem += "." + hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
        taken[stem.lower()] += 1
        copy = taken[stem.lower()]
        found.append(f"{stem}.html" if copy == 1 else f"{stem}.{copy}.html")
    return found
