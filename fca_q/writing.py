"""The one way to write files: all or none, and never over an input or a user's own work.

A hidden record in each folder holds the hash and the kind of every file that fca-q put there. A
file that the record does not vouch for is the user's, so a lost record costs only a refusal.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from fca_q.errors import InputError
from fca_q.sentences import listed

FilePath = str | os.PathLike[str]
Files = Mapping[str, bytes | None]  # by name; None for a file that this result happens to lack

RECORD = ".fca-q-written.json"
SHEET = ", sheet "  # between a workbook and its sheet, in the name of a source
_MOST_NAMED = 20  # files in a refusal
_STAMP = {"format": "fca-q written files", "version": 1}


class Writer:
    """Writes the files of one `kind` of result, such as "fit".

    It replaces only unchanged files of that kind; with `overwrite`, any file but the `inputs`.
    """

    def __init__(self, kind: str, inputs: Iterable[object] = (), overwrite: bool = False) -> None:
        if overwrite not in (True, False):
            raise InputError(f"overwrite must be True or False, not {overwrite!r}.")
        self.kind, self.inputs, self.overwrite = kind, input_files(*inputs), overwrite
        self._entries = cache(_record)  # a folder's record is read once a pass, not once a file

    def check(self, paths: Iterable[FilePath | None]) -> None:
        """Raise unless all these files may be written. Call it before the work starts."""
        targets: dict[Path, FilePath] = {}
        kept, require_room = [], cache(_require_room)
        self._entries.cache_clear()
        for path in (path for path in paths if path is not None):
            with _explained(path):
                target = _real(path)
                if target in targets:
                    raise InputError(f"{path} and {targets[target]} are one file. Remove the link.")
                targets[target] = path
                if self._is_input(target):
                    raise InputError(
                        f"{path} is an input, and would be overwritten. Write elsewhere."
                    )
                _require_plain(path, target)
                require_room(target.parent)
                if target.exists() and not self.overwrite and (why := self._why_kept(target)):
                    kept.append(f"{path} {why}.")
        if kept:
            named = listed(kept, _MOST_NAMED, "\n")
            raise InputError(
                f"{named}\nNothing was written. Write elsewhere, or replace "
                f"{'it' if len(kept) == 1 else 'them'} with --force (overwrite=True in Python)."
            )

    def check_folder(self, folder: FilePath | None, names: Iterable[str]) -> None:
        """`check` for these files of a folder, if there is one."""
        if folder is not None:
            self.check(Path(folder, name) for name in names)

    def write_file(self, path: FilePath, data: bytes) -> Path:
        """Write one file."""
        return self.write({Path(path): data})[0]

    def write_folder(self, folder: FilePath, files: Files) -> list[Path]:
        """Write these files into a folder, and touch no other."""
        return self.write({Path(folder, name): data for name, data in files.items()})

    def write(self, files: Mapping[Path, bytes | None]) -> list[Path]:
        """Write all the files or none. Where the content is None, remove a stale file of ours."""
        written = [path for path, data in files.items() if data is not None]
        self.check(written)
        folders = sorted({_real(path).parent for path in written})
        with ExitStack() as stack:
            for folder in folders:
                stack.enter_context(_held(folder))
            self._entries.cache_clear()
            changes = {
                _real(path): data
                for path, data in files.items()
                if data is not None or self._is_stale(path)
            }
            records = {folder / RECORD: self._record_after(changes, folder) for folder in folders}
            replace_files(changes | records)
        return written

    def _is_input(self, target: Path) -> bool:
        return target.exists() and any(map(target.samefile, filter(os.path.exists, self.inputs)))

    def _is_stale(self, path: Path) -> bool:
        target = _real(path)
        with _explained(path):
            plain = target.is_file() and not path.expanduser().is_symlink()
            return plain and not self._is_input(target) and not self._why_kept(target)

    def _why_kept(self, target: Path) -> str | None:
        entry = self._entries(target.parent).get(target.name)
        if entry is None:
            return "exists, and fca-q has no record of writing it"
        if not (target.stat().st_mode & stat.S_IWUSR and os.access(target, os.W_OK)):
            return "is read-only"
        with target.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != entry["sha256"]:
                return "has been changed since fca-q wrote it"
        if entry["kind"] != self.kind:
            return f"belongs to another kind of result ({entry['kind']})"
        return None

    def _record_after(self, changes: Mapping[Path, bytes | None], folder: Path) -> bytes:
        entries = {name: e for name, e in _record(folder).items() if os.path.exists(folder / name)}
        inputs = [_relative(path, folder) for path in self.inputs]
        for target, data in changes.items():
            if target.parent == folder:
                entries.pop(target.name, None)
                if data is not None:
                    digest = hashlib.sha256(data).hexdigest()
                    entries[target.name] = {"kind": self.kind, "sha256": digest, "inputs": inputs}
        return json.dumps({**_STAMP, "files": entries}, indent=1, sort_keys=True).encode()


def input_files(*sources: object) -> tuple[str, ...]:
    """The files behind a call's arguments, by paths that outlast a change of directory or link.

    A source is a path, a list or mapping of paths, a table or result that was read from files, or a
    `Reading`. Anything else is skipped.
    """
    names: list[object] = []
    for source in sources:
        known = (getattr(source, field, None) for field in ("inputs", "source", "key"))
        for part in (source, *known):
            listed = list(part.values()) if isinstance(part, Mapping) else part
            names += listed if isinstance(listed, list | tuple) else [listed]
    distinct = dict.fromkeys(name for name in names if isinstance(name, str | os.PathLike))
    paths = [os.path.expanduser(name) for name in distinct]
    paths += [path.rpartition(SHEET)[0] for path in paths if SHEET in path]
    return tuple(dict.fromkeys(map(os.path.realpath, filter(os.path.isfile, paths))))


def recorded_inputs(path: FilePath) -> tuple[str, ...]:
    """The input files of the result that was saved at `path`, for it to know when it is loaded."""
    target = _real(path)
    entry = _record(target.parent).get(target.name, {"inputs": ()})
    return input_files([target.parent / name for name in entry["inputs"]])


def replace_files(changes: Mapping[Path, bytes | None]) -> None:
    """Put all the files in place, or remove those with None; on failure, restore every one.

    It asks nobody's leave: a file that could be a user's goes through `Writer`.
    """
    with ExitStack() as spares, ExitStack() as undo:

        def spare(target: Path) -> Path:
            path = target.with_name(f".{os.urandom(8).hex()}.part")
            spares.callback(_discard, path)
            return path

        drafts, backups = {}, {}
        for target, data in changes.items():
            with _explained(target):
                if target.exists():
                    backups[target] = spare(target)
                    try:
                        os.link(target, backups[target])
                    except OSError:  # a file system without hard links
                        shutil.copy2(target, backups[target])
                if data is not None:
                    target.parent.mkdir(parents=True, exist_ok=True)
                    drafts[target] = spare(target)
                    drafts[target].write_bytes(data)
                    if target in backups:
                        shutil.copymode(target, drafts[target])
        for target in changes:
            with _explained(target):
                if target in drafts:
                    os.replace(drafts[target], target)
                else:
                    target.unlink()
            if target in backups:
                undo.callback(os.replace, backups[target], target)
            else:
                undo.callback(_discard, target)
        undo.pop_all()


def _real(path: FilePath) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def _relative(path: str, folder: Path) -> str:
    try:
        return os.path.relpath(path, folder)
    except ValueError:  # on another drive
        return path


def _discard(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _record(folder: Path) -> dict[str, dict[str, Any]]:
    """The entries by file name; none if the record is absent, damaged or of another version."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        data = json.loads((folder / RECORD).read_bytes())
        if _STAMP.items() <= data.items():
            return {
                name: {"kind": e["kind"], "sha256": e["sha256"], "inputs": [*map(str, e["inputs"])]}
                for name, e in data["files"].items()
            }
    return {}


def _require_plain(path: FilePath, target: Path) -> None:
    if target.name == RECORD or (target.exists() and not target.is_file()):
        what = "a folder" if target.is_dir() else "not an ordinary file"
        raise InputError(f"Cannot write {path}: it is {what}. Choose another name.")


def _require_room(folder: Path) -> None:
    nearest = next(each for each in (folder, *folder.parents) if each.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file. Name a folder to save the results in.")
    tempfile.TemporaryFile(dir=nearest).close()  # permissions alone miss a read-only disk


@contextmanager
def _explained(path: FilePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Choose another place, or close the "
            "file if another program has it open."
        ) from error


@contextmanager
def _held(folder: Path) -> Iterator[None]:
    """Make the folder, and where the system can, keep other writers off its record meanwhile."""
    with ExitStack() as stack:
        with _explained(folder):
            folder.mkdir(parents=True, exist_ok=True)
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                handle = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, handle)
                fcntl.flock(handle, fcntl.LOCK_EX)
        yield
