"""`save`, for a result that says what its files hold; and how a result knows its input files."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import ClassVar, ParamSpec, TypeVar, cast

from fca_q.writing import FilePath, Files, Writer, input_files, recorded_inputs

P = ParamSpec("P")
R = TypeVar("R")


def knows_inputs(call: Callable[P, R]) -> Callable[P, R]:
    """Give the result of `call`, as `inputs`, the files behind its arguments."""

    @wraps(call)
    def run(*args: P.args, **kwargs: P.kwargs) -> R:
        files = input_files(*args, *kwargs.values())
        return with_inputs(call(*args, **kwargs), files)

    return run


def recalls_inputs(load: Callable[P, R]) -> Callable[P, R]:
    """Give the result that `load(path)` opens the `inputs` that it had when it was saved."""

    @wraps(load)
    def run(*args: P.args, **kwargs: P.kwargs) -> R:
        result = load(*args, **kwargs)
        return with_inputs(
            result, recorded_inputs(cast(FilePath, args[0] if args else kwargs["path"]))
        )

    return run


def with_inputs(result: R, files: tuple[str, ...]) -> R:
    """The same result, frozen or not, which will now never be saved over these files."""
    object.__setattr__(result, "inputs", files)
    return result


class _Saved:
    KIND: ClassVar[str]  # one kind of result never replaces the files of another
    inputs: tuple[str, ...] = ()  # the files that `save` never replaces


class SavedAsFile(_Saved):
    """A result that is one file. A subclass gives `KIND` and `_file`."""

    def _file(self, path: FilePath) -> bytes:
        raise NotImplementedError

    def save(self, path: FilePath, *, overwrite: bool = False) -> Path:
        """Write the result to a file, and return its path.

        An existing file is replaced only if fca-q saved the same kind of result there and nobody
        has changed it since. With `overwrite`, any file is, but never an input.

        Parameters
        ----------
        path
            The file.
        overwrite
            Also replace files that fca-q did not write, or that were changed since; never an input.

        Returns
        -------
        Path
            Where it was written.
        """
        writer = Writer(self.KIND, [self], overwrite)
        writer.check([path])
        return writer.write_file(path, self._file(path))


class SavedAsFolder(_Saved):
    """A result that is several files. A subclass gives `KIND`, their names and their contents."""

    FILES: ClassVar[tuple[str, ...]]
    PAGES: ClassVar[tuple[str, ...]] = ()  # patterns of files whose names vary: stale ones go

    def _files(self) -> Files:
        raise NotImplementedError

    def save(self, folder: FilePath, *, overwrite: bool = False) -> list[Path]:
        """Write the result's files into a folder, all or none, and return their paths.

        An existing file is replaced only if fca-q saved the same kind of result there and nobody
        has changed it since. With `overwrite`, any file is, but never an input.

        Parameters
        ----------
        folder
            The folder to write into.
        overwrite
            Also replace files that fca-q did not write, or that were changed since; never an input.

        Returns
        -------
        list[Path]
            The files written.
        """
        root, files = Path(folder).expanduser(), dict(self._files())
        present = (
            path.relative_to(root).as_posix() for own in self.PAGES for path in root.glob(own)
        )
        stale = dict.fromkeys(name for name in present if name not in files)
        return Writer(self.KIND, [self], overwrite).write_folder(folder, files | stale)
