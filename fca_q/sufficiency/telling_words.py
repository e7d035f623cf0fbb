"""The words that set some items apart from others."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import groupby, pairwise

import numpy as np

_MOST = 6
_OTHERS = 2000  # texts that are enough to tell how common a word is
_TELLING = 6.6  # chi-squared at 0.01
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")


def telling_words(texts: Sequence[str], others: Sequence[str]) -> tuple[str, ...]:
    """Those that two or more of `texts` have and `others` seldom do, the most telling first.

    >>> telling_words(["Halve 3.", "Halve 8."], ["Add 3 and 8."] * 9)
    ('halve',)
    """
    texts, others = ([text for text in each if text] for each in (texts, others))
    if not others or not any(map(_words, texts)):
        return ()
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.feature_selection import chi2

    every = [*texts, *others[:: len(others) // _OTHERS + 1]]
    inside = np.arange(len(every)) < len(texts)
    counter = CountVectorizer(analyzer=_words, binary=True).fit(texts)
    counts, words = counter.transform(every), counter.get_feature_names_out()
    own, other = (np.asarray(counts[rows].mean(axis=0))[0] for rows in (inside, ~inside))
    telling = (chi2(counts, inside)[0] >= _TELLING) & (own * len(texts) > 1.5) & (own > 2 * other)
    ranked = np.argsort(other - own, kind="stable")
    return tuple(words[ranked[telling[ranked]][:_MOST]])


def _words(text: str) -> list[str]:
    """Runs of letters; in a script that has no spaces, pairs of them.

    >>> _words("Add 3 分数の和")
    ['add', '分数', '数の', 'の和']
    """
    return [word for token in text.split() for word in _pieces(token)]


@lru_cache(maxsize=1 << 14)
def _pieces(token: str) -> list[str]:
    found: list[str] = []
    for kind, letters in groupby(unicodedata.normalize("NFKC", token).lower(), _kind):
        run = "".join(letters)
        if kind == "unspaced":
            found += map("".join, pairwise(run))
        elif kind and len(run) > 1:
            found.append(run)
    return found


@cache
def _kind(letter: str) -> str:
    if unicodedata.category(letter)[0] not in "LM":
        return ""
    return "unspaced" if unicodedata.name(letter, "").startswith(_UNSPACED) else "spaced"
