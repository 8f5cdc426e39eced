"""The thread, memory and temporary storage limits of a job."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from corpuskit import _core
from corpuskit.errors import InputError, OptionError, validate_integer

MAX_THREADS = 1024

_SIZE_PATTERN = re.compile(r"\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])(i)?)?b?\s*", re.IGNORECASE)
_SIZE_PREFIXES = "kmgt"
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "POLARS_MAX_THREADS",
)
_thread_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)


@dataclass(frozen=True, kw_only=True)
class ResourceConfig:
    """The thread count, memory budget in bytes and parent of temporary directories of a job."""

    threads: int
    memory: int
    tmp: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        """Validate the limits. `get_temporary_directory` validates `tmp` when it is used."""
        validate_integer("threads", self.threads, minimum=1)
        validate_integer("memory", self.memory, minimum=0)

    @classmethod
    def from_options(
        cls,
        threads: int | None = None,
        memory: int | str | None = None,
        tmp: str | os.PathLike[str] | None = None,
    ) -> Self:
        """Parse the public keywords. `None` selects the default."""
        return cls(
            threads=resolve_thread_count(threads), memory=resolve_memory_budget(memory), tmp=tmp
        )


def get_temporary_directory(tmp: str | os.PathLike[str] | None) -> Path:
    """Return `tmp`, or by default the system's temporary directory. It must exist."""
    import tempfile

    directory = Path(tempfile.gettempdir() if tmp is None else tmp)
    if not directory.is_dir():
        raise InputError(
            "{0} must be an existing directory, got {path}",
            parameters=("tmp",),
            values={"path": directory},
        )
    return directory


def create_thread_environment(thread_count: int) -> dict[str, str]:
    """Return environment variables that limit numerical libraries to `thread_count` threads."""
    return dict.fromkeys(_THREAD_VARIABLES, str(thread_count))


def resolve_thread_count(threads: int | None) -> int:
    """Validate `threads`. The default is set by `limit_threads`, or else is the core count."""
    if threads is None:
        return _thread_limit.get() or _core.get_available_cores()
    validate_integer("threads", threads, minimum=1, maximum=MAX_THREADS)
    return int(threads)


@contextmanager
def limit_threads(threads: int | None) -> Iterator[None]:
    """Set the default thread count to `threads` within the block."""
    token = _thread_limit.set(resolve_thread_count(threads))
    try:
        yield
    finally:
        _thread_limit.reset(token)


def parse_size(size: int | str, parameter: str) -> int:
    """Parse a byte count such as `500MB` (powers of 1000) or `2GiB` (powers of 1024)."""
    match = _SIZE_PATTERN.fullmatch(str(size))
    if match:
        power = _SIZE_PREFIXES.index(match[2].lower()) + 1 if match[2] else 0
        byte_count = int(float(match[1]) * (1024 if match[3] else 1000) ** power)
        if 0 < byte_count < 1 << 63:
            return byte_count
    raise OptionError(
        "{0} must be a size such as 500MB or 4GB, got {value!r}",
        parameters=(parameter,),
        values={"value": size},
    )


def format_size(size: float) -> str:
    """Format a byte count with a decimal unit, such as `1.5 GB`."""
    for power in range(len(_SIZE_PREFIXES), 0, -1):
        if size >= 1000**power:
            return f"{size / 1000**power:.1f} {_SIZE_PREFIXES[power - 1].upper()}B"
    return f"{size:.0f} bytes"


def resolve_memory_budget(memory: int | str | None) -> int:
    """Parse `memory`. The default is half of the physical memory or of the container limit."""
    if memory is not None:
        return parse_size(memory, "memory")
    return min(_core.get_physical_memory(), *read_container_limits(), 1 << 62) // 2


def read_container_limits(root: Path = Path("/")) -> list[int]:
    """Read the memory limits of this process's control groups and their parents (Linux only)."""
    cgroup_file, mount_point = root / "proc/self/cgroup", root / "sys/fs/cgroup"
    limits = []
    for line in cgroup_file.read_text().splitlines() if cgroup_file.exists() else []:
        _, controllers, cgroup_name = line.split(":", 2)
        cgroup_path = Path(cgroup_name.lstrip("/"))
        for directory in (cgroup_path, *cgroup_path.parents):
            limit_path = mount_point / controllers / directory
            limit_path /= "memory.limit_in_bytes" if controllers else "memory.max"
            if limit_path.exists() and (text := limit_path.read_text().strip()).isdigit():
                limits.append(int(text))
    return limits
