"""Files as bytes and as text."""

from __future__ import annotations

import bz2
import gzip
import lzma
import os
import zlib
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any, BinaryIO

from fca_q.errors import InputError, LimitError
from fca_q.tables.options import DEFAULT, FilePath, Reading, option

MAX_BYTES = 2**30
_UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_CHUNK = 2**22  # bytes unpacked at a time
_EXAMINED = 2**22  # bytes that the encoding is told from
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_LEGACY = {"gb18030": "Chinese (GBK)", "cp1252": "Windows-1252"}


def read_bytes(path: FilePath) -> bytes:
    """The whole of a file that is not empty, unpacked if it ends in .gz, .bz2 or .xz."""
    unpack = _UNPACKERS.get(os.path.splitext(path)[1].lower())
    try:
        with open(os.path.expanduser(path), "rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe
            if unpack:
                size, data = 0, _unpacked(unpack(file), path)
            else:
                data = b"" if size > MAX_BYTES else file.read(size or MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if max(size, len(data)) > MAX_BYTES:
        what = f"{path}, unpacked," if unpack else path
        raise LimitError(f"{what} is past the limit of {MAX_BYTES:,} bytes. Use a part of it.")
    if not data:
        raise InputError(f"{path} is empty.")
    return data


def _unpacked(file: BinaryIO, path: FilePath) -> bytes:
    """All that a compressed file holds, or enough to show that it is past the limit."""
    try:
        with file:
            return b"".join(islice(iter(partial(file.read, _CHUNK), b""), MAX_BYTES // _CHUNK + 1))
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(
            f"{path} is damaged, or not compressed as its name says ({error}). Compress it again, "
            "or give the plain file."
        ) from None


def as_utf8(data: bytes, source: str, encoding: str | None) -> tuple[bytes, tuple[str, ...]]:
    """The text in `data` as UTF-8, with a note for the user where its encoding is a guess."""
    import chardet

    remedy = f"Save it as CSV UTF-8, or name its encoding with {option('encoding')}."
    found = (
        encoding
        or chardet.detect(
            data,
            max_bytes=_EXAMINED,
            include_encodings=(*_UNICODE, *_LEGACY),
            no_match_encoding=None,
            prefer_superset=False,
            compat_names=False,
        )["encoding"]
    )
    if found is None:
        raise InputError(f"{source} is not a workbook, or text in a known encoding. {remedy}")
    codec = "utf-8" if found == "ascii" else found  # only the start was examined
    try:
        text = data.decode(codec)
    except UnicodeError:
        raise InputError(f"{source} is not {codec} text. {remedy}") from None
    if codec != "utf-8" or text.startswith("\ufeff"):
        data = text.lstrip("\ufeff").encode()
    if encoding or found in _UNICODE:
        return data, ()
    guess = f"Read {source} as {_LEGACY[found]} text."
    return data, (f"{guess} If names look wrong, use {option('encoding')}.",)


def read_text(path: FilePath, reading: Reading | None = None) -> str:
    """The text of a file, with no byte-order mark and with "\\n" to end its lines."""
    return read_noted_text(path, reading)[0]


def read_noted_text(path: FilePath, reading: Reading | None = None) -> tuple[str, tuple[str, ...]]:
    """The same, with the notes of `as_utf8`."""
    data, notes = as_utf8(read_bytes(path), str(path), (reading or DEFAULT).encoding)
    text = data.decode()
    return (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text), notes
