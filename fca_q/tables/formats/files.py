"""Files as bytes and as text."""

from __future__ import annotations

import os

from fca_q.errors import InputError, LimitError
from fca_q.memory import require_memory
from fca_q.tables.formats.archives import unpacked
from fca_q.tables.formats.kinds import kind_of
from fca_q.tables.options import DEFAULT, FilePath, Reading, option

MAX_BYTES = 2**30
_EXAMINED = 2**22  # bytes that the encoding is told from
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_LEGACY = {
    "gb18030": "Chinese (GBK)",
    "cp1252": "Windows-1252",
    "big5hkscs": "Chinese (Big5)",
    "cp932": "Japanese (Shift JIS)",
}


def read_bytes(path: FilePath) -> bytes:
    """The whole of a file that is not empty, unpacked if it is compressed."""
    try:
        with open(os.path.expanduser(path), "rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe
            require_memory(size * (size <= MAX_BYTES), f"Reading {path}")
            data = b"" if size > MAX_BYTES else file.read(size or MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    what = os.fspath(path)
    for outermost in (True, False):  # R's files are compressed, and may be zipped as well
        if not 0 < len(data) <= MAX_BYTES:
            break
        if (inside := unpacked(data, os.fspath(path), MAX_BYTES, outermost)) is not None:
            size, data, what = 0, inside, f"{path}, unpacked,"
    if max(size, len(data)) > MAX_BYTES:
        raise LimitError(f"{what} is past the limit of {MAX_BYTES:,} bytes. Use a part of it.")
    if not data:
        raise InputError(f"{path} is empty.")
    return data


def kind_of_file(path: FilePath) -> str:
    """`kind_of` a file. A pipe, which can be read only once, counts as text."""
    is_file = os.path.isfile(os.path.expanduser(path))
    return kind_of(read_bytes(path), os.fspath(path)) if is_file else "text"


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
