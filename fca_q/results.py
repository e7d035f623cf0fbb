"""What every result does: show itself, give its data in JSON's types, and open from a file."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from math import isfinite
from typing import Any, ClassVar, Protocol

from fca_q.errors import InputError, LimitError

FORMAT_VERSION = 1
_DAMAGE = (LookupError, TypeError, ValueError, AttributeError, OverflowError, RuntimeError)


class Display(Protocol):
    """Something to show, such as a `render.page.Page`."""

    def text(self) -> str: ...

    def html(self) -> str: ...


class Result:
    """A subclass gives `_page` and `_data`, and names its `FORMAT` if its data is stamped."""

    FORMAT: ClassVar[str] = ""

    def _page(self) -> Display:
        raise NotImplementedError

    def _data(self) -> Mapping[str, Any]:
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """The result in JSON's types."""
        data = self._data()
        return dict(plain(stamped(self.FORMAT, data) if self.FORMAT else data))

    def __repr__(self) -> str:
        return self._page().text()

    def _repr_html_(self) -> str:
        return self._page().html()


def plain(value: Any) -> Any:
    """The same data in JSON's own types, with null for NaN and infinity.

    >>> plain({"a": (1, float("nan"))})
    {'a': [1, None]}
    """
    if type(value) in (str, int, bool):
        return value
    if type(value) is float:
        return value if isfinite(value) else None
    if type(value).__module__ == "numpy":  # not imported, so that the command starts quickly
        value = value.tolist()
    elif hasattr(value, "__dataclass_fields__"):
        value = vars(value)
    if isinstance(value, Mapping):
        return {plain(key): plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    return None if isinstance(value, float) and not isfinite(value) else value


def stamped(kind: str, data: Mapping[str, Any]) -> dict[str, Any]:
    """`data` under its "format" and "version", unless it states its own."""
    return {"format": kind, "version": FORMAT_VERSION, **data}


@contextmanager
def opened(
    path: str | os.PathLike[str],
    text: str | bytes,
    kind: str,
    version: int = FORMAT_VERSION,
    remedy: str = "Save it again.",
) -> Iterator[dict[str, Any]]:
    """The data in the JSON `text` of a file of this `kind`, up to this `version`.

    Restore the result inside the block, so that whatever fails there is reported as damage.
    """
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({error}). {remedy}") from None
    found = data.get("format") if isinstance(data, dict) else None
    if found != kind:
        raise InputError(f"{path} is not a saved {kind!r} file: its format is {found!r}.")
    if data.get("version") not in range(1, version + 1):
        raise InputError(
            f"{path} has format version {data.get('version')!r}, and this fca-q reads up to "
            f"{version}. Upgrade fca-q, or save the file again."
        )
    try:
        yield data
    except LimitError:
        raise
    except _DAMAGE as error:
        raise damaged(path, error, remedy) from None


def damaged(path: str | os.PathLike[str], error: Exception, remedy: str) -> InputError:
    """The error for a saved file that cannot be restored."""
    cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else str(error)
    return InputError(f"{path} is damaged ({' '.join(cause.split())[:200]}). {remedy}")
