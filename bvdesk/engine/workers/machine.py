"""The cores and the memory that this process may use: the machine's, within a container's or a job's limits.

`loky.cpu_count` sees no nested limit, such as a batch job's, and importing it replaces joblib's start method.
"""

from math import ceil
from pathlib import Path

import psutil

_GROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIPS = Path("/proc/self/cgroup")


def usable_cores() -> int:
    process = psutil.Process()
    cores = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count() or 1
    # Each is the processor time allowed and the period that it is allowed in, or less if there is no limit.
    quotas = [_numbers(group / "cpu.max") for group in _groups("")]
    quotas += [_numbers(group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us") for group in _groups("cpu")]
    return min([cores, *(ceil(quota[0] / quota[1]) for quota in quotas if len(quota) == 2)])


def usable_memory() -> int:
    """In bytes."""
    files = [group / "memory.max" for group in _groups("")]
    files += [group / "memory.limit_in_bytes" for group in _groups("memory")]
    return min([int(psutil.virtual_memory().total), *_numbers(*files)])


def _groups(controller: str) -> list[Path]:
    """The folders of this process's Linux control group and those above it. Version 2's controller is ""."""
    for line in _text(_MEMBERSHIPS).splitlines():
        _, controllers, name = line.split(":", 2)
        if controller in controllers.split(","):
            own = Path(name.lstrip("/"))
            return [_GROUPS / controller / group for group in (own, *own.parents)]
    return []


def _numbers(*files: Path) -> list[int]:
    """Without "max" and -1, which mean no limit."""
    return [int(word) for file in files for word in _text(file).split() if word.isdecimal()]


def _text(file: Path) -> str:
    try:
        return file.read_text("utf-8", "surrogateescape")
    except OSError:  # another system, or a group that has no such limit
        return ""
