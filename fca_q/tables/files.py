"""Files as bytes and as text."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from fca_q.errors import InputError, LimitError
from fca_q.tables.options import DEFAULT, FilePath, Reading, option

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

MAX_BYTES = 2**30
_UNICODE = ["ascii", "utf_8", "utf_16", "utf_32"]
_LEGACY = {"gb2312": "Chinese (GBK)", "gb18030": "Chinese (GBK)", "cp1252": "Windows-1252"}
_CANDIDATES = [*_UNICODE, *_LEGACY]
_SWALLOWED_ACCENT = re.compile("[a-z][\u4e00-\u9fff]|[\u4e00-\u9fff][a-z]")


def read_bytes(path: FilePath) -> bytes:
    """The whole of a file that is not empty."""
    try:
        with open(os.path.expanduser(path), "rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe
            data = b"" if size > MAX_BYTES else file.read(size or MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if max(size, len(data)) > MAX_BYTES:
        raise LimitError(f"{path} is past the limit of {MAX_BYTES:,} bytes. Use a part of it.")
    if not data:
        raise InputError(f"{path} is empty.")
    return data


def decode(data: bytes, source: str, encoding: str | None) -> tuple[str, tuple[str, ...]]:
    """The text in `data`, with a note for the user where its encoding is a guess."""
    from charset_normalizer import from_bytes

    remedy = f"Save it as CSV UTF-8, or name its encoding with {option('encoding')}."
    if encoding:
        try:
            return data.decode(encoding).lstrip("\ufeff"), ()
        except UnicodeError:
            raise InputError(f"{source} is not {encoding} text. {remedy}") from None
    # No threshold: a table of ticks looks like noise to the library, so `_doubt` does the ranking.
    matches = from_bytes(data, cp_isolation=_CANDIDATES, preemptive_behaviour=False, threshold=100)
    best = min(matches, key=_doubt, default=None)
    if best is None or "\0" in str(best) or _doubt(best) > 0.2:
        raise InputError(f"{source} is not a workbook, or text in a known encoding. {remedy}")
    text = str(best).lstrip("\ufeff")
    if best.encoding in _UNICODE:
        return text, ()
    for rival in matches:
        if rival is not best and _doubt(rival) < _doubt(best) + 0.005:
            raise InputError(f"{source} reads as gbk and as cp1252 equally well. {remedy}")
    guess = f"Read {source} as {_LEGACY[best.encoding]} text."
    return text, (f"{guess} If names look wrong, use {option('encoding')}.",)


def _doubt(match: CharsetMatch) -> float:
    """Valid Unicode is no accident. Accents can pass for rare Chinese, but seldom for GB2312."""
    if match.encoding in _UNICODE:
        return -1
    doubt = match.chaos - match.coherence / 10
    if "gb2312" in match.could_be_from_charset:
        return min(doubt - 0.03, 0.2)
    return 1 if _SWALLOWED_ACCENT.search(str(match)) else doubt


def read_text(path: FilePath, reading: Reading | None = None) -> str:
    """The text of a file, with no byte-order mark and with "\\n" to end its lines."""
    return read_noted_text(path, reading)[0]


def read_noted_text(path: FilePath, reading: Reading | None = None) -> tuple[str, tuple[str, ...]]:
    """The same, with the notes of `decode`."""
    text, notes = decode(read_bytes(path), str(path), (reading or DEFAULT).encoding)
    return (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text), notes
