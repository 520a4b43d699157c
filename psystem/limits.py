"""The safety limits that users can lift."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

MEMORY_SHARE = 0.8
"""Of the memory available, what runs may take by default."""
DEFAULT_WORK, WORK_FOR_OBJECT = 2_000_000_000, 100
"""A step's default limit is the first, plus the second for each distinct object there is."""
STEP_LIMITS = ((20_000_000, 0), (100_000, 200_000_000), (1000, 3_000_000_000))
"""(steps, objects taken, not counting copies): a run with no step limit of its own stops past any pair."""


def _container_limits() -> Iterator[int]:
    """Those of this process's control group and the groups above it, in versions 2 and 1."""
    files = {"": ("", "memory.max"), "memory": ("memory", "memory.limit_in_bytes")}
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controller, group = line.split(":", 2)
            own = Path(group.lstrip("/"))
            for folder in (own, *own.parents) if controller in files else ():
                mount, name = files[controller]
                with suppress(OSError, ValueError):  # not visible from here, or "max"
                    yield int(Path("/sys/fs/cgroup", mount, folder, name).read_text())


def available_memory() -> int:
    """The bytes this process may still take: the least that the machine, container and process allow."""
    import psutil

    used = psutil.Process().memory_info()
    room = [psutil.virtual_memory().available]
    room += [limit - used.rss for limit in _container_limits()]
    if sys.platform == "linux":
        import resource

        for kind, taken in ((resource.RLIMIT_AS, used.vms), (resource.RLIMIT_DATA, used.data)):
            limit = resource.getrlimit(kind)[0]
            if limit != resource.RLIM_INFINITY:
                room.append(limit - taken)
    return max(min(room), 0)


def usable_cores() -> int:
    """Those that this process may run on, within its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # no control groups, or "max"
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, -(-quota // period))
    return cores


@dataclass(frozen=True)
class Limits:
    """Bounds on one model and its runs. Reaching one raises LimitError."""

    cells: int = 4_000_000
    """Cells at once (`--max-cells`)."""
    expansion: int = 20_000_000
    """Values that ranges may take while the model loads, or one range in a step (`--max-expansion`)."""
    memory: int | None = None
    """Bytes for the configuration (`--max-memory`); None is 80% of the memory available."""
    work: int | None = None
    """Candidates and values of ranges that one step may go through (`--max-work`); None is the default."""
    threads: int | None = None
    """Threads for one run (`--threads`); None is one for each usable core. They do not change its result."""
