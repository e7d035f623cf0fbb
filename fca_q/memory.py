"""Refuse a job whose arrays would not fit in the memory that the process can still have."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from fca_q.errors import LimitError

_SMALL = 1 << 25  # bytes: a fraction of what the imports take, so not worth asking about
_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def require_memory(size: float, job: str, remedy: str = "Use a part of the data.") -> None:
    """`size` is the fewest bytes that `job` adds, so that nothing is refused which would fit."""
    if size > _SMALL and size > (room := available_memory()):
        raise LimitError(
            f"{job} needs at least {size / 1e6:,.0f} MB of memory, and {room / 1e6:,.0f} MB are "
            f"available. {remedy}"
        )


def available_memory() -> int:
    """The bytes left on the machine, in the container and under `ulimit -v`: the least of them."""
    import psutil

    process = psutil.Process()
    held = process.memory_info()
    rooms = [psutil.virtual_memory().available + psutil.swap_memory().free]
    rooms += [limit - held.rss for limit in _container_limits()]
    if hasattr(psutil, "RLIMIT_AS") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) >= 0:
        rooms.append(limit - held.vms)
    return int(max(min(rooms), 0))


def _container_limits() -> Iterator[int]:
    """Those of the process's control group and its ancestors, which psutil does not read."""
    for line in _text(_OWN_GROUPS).splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers in ("", "memory"):  # versions 2 and 1
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            own = Path(group.lstrip("/"))
            for folder in (own, *own.parents):
                if (limit := _text(_GROUPS / controllers / folder / name)).isdecimal():
                    yield int(limit)


def _text(path: Path) -> str:
    with suppress(OSError):
        return path.read_text().strip()
    return ""
