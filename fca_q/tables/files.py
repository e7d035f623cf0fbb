"""Files as text."""

from pathlib import Path

from fca_q.errors import InputError
from fca_q.tables.options import FilePath, Reading


def read_text(path: FilePath, reading: Reading | None = None) -> str:
    """The text of a file."""
    try:
        return Path(path).read_text(encoding=(reading and reading.encoding) or "utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read {path}: {error}.") from None
