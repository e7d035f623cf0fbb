"""The file inside a compressed file."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import os
import re
import zlib
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import IO, Any

from fca_q.errors import InputError
from fca_q.sentences import quoted
from fca_q.tables.formats.kinds import not_read

_STREAMS: dict[str, tuple[bytes, Callable[..., Any]]] = {
    ".gz": (rb"\x1f\x8b\x08", gzip.open),
    ".bz2": (rb"BZh\d1AY&SY", bz2.open),
    ".xz": (rb"\xfd7zXZ\0", lzma.open),
}
_DOCUMENTS = {
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "Index/Document.iwa": "an Apple Numbers or Pages document",
    "data.pkl": "a Python pickle, which can run code",
}
_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}
_CHUNK = 2**22  # bytes unpacked at a time


def unpacked(data: bytes, source: str, most: int, by_name: bool) -> bytes | None:
    """All that `data` holds, or enough to show that it is past `most`; None if it is not packed."""
    from zipfile import BadZipFile

    ending = os.path.splitext(source)[1].lower() if by_name else ""
    ending = next((end for end, (mark, _) in _STREAMS.items() if re.match(mark, data)), ending)
    try:
        file = (
            _STREAMS[ending][1](io.BytesIO(data)) if ending in _STREAMS else _zipped(data, source)
        )
        if file is None:
            return None
        with file:
            return b"".join(islice(iter(partial(file.read, _CHUNK), b""), most // _CHUNK + 1))
    except (OSError, EOFError, RuntimeError, BadZipFile, zlib.error, lzma.LZMAError) as error:
        raise InputError(
            f"{source} is damaged, or not compressed as its name says ({error}). Compress it "
            "again, or give the plain file."
        ) from None


def _zipped(data: bytes, source: str) -> IO[bytes] | None:
    """The one file in a zip archive that is no workbook."""
    import zipfile

    if not data.startswith(b"PK\x03\x04") or not zipfile.is_zipfile(io.BytesIO(data)):
        return None
    archive = zipfile.ZipFile(io.BytesIO(data))
    names = [n for n in archive.namelist() if not re.search(r"/$|^__MACOSX/|\.DS_Store$", n)]
    for part, kind in _DOCUMENTS.items():
        if any(f"/{name}".endswith(f"/{part}") for name in names):
            raise not_read(source, kind)
    if _WORKBOOK_PARTS.intersection(names):
        return None
    if len(names) != 1:
        raise InputError(
            f"{source} is a zip archive of {len(names)} files ({quoted(names)}). Unpack it, and "
            "give the one to read."
        )
    if archive.getinfo(names[0]).flag_bits & 1:
        raise InputError(f"{source} is a zip archive with a password. Unpack it first.")
    return archive.open(names[0])
