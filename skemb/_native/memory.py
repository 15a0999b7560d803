"""How much memory this process may hope to use."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

_MEMBERSHIPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def memory_limit() -> int:
    limits = [psutil.virtual_memory().total]
    with suppress(OSError):  # not Linux
        for path in _limit_files():
            with suppress(OSError, ValueError):  # no such file, or "max"
                limits.append(int(path.read_text()))
    return min(limits)


def _limit_files() -> Iterator[Path]:
    """Of this process's control groups and all above them, where Slurm and systemd set limits."""
    for line in _MEMBERSHIPS.read_text().splitlines():
        _, controllers, name = line.split(":", 2)
        group = PurePosixPath(name.lstrip("/"))
        for level in (group, *group.parents):
            if not controllers:  # version 2
                yield _GROUPS / level / "memory.max"
            elif "memory" in controllers.split(","):
                yield _GROUPS / "memory" / level / "memory.limit_in_bytes"
