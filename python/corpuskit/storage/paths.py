"""Normalizing paths and classifying special files."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from corpuskit.errors import InputError

StrPath = str | os.PathLike[str]

_STDIN = Path("/dev/stdin")
_MAX_SYMLINKS = 40


def list_paths(paths: StrPath | Iterable[StrPath]) -> list[StrPath]:
    """Convert one path, or an iterable of paths, to a list."""
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def list_existing_paths(*values: object) -> list[Path]:
    """Return the `values` that are existing paths, and their metadata files."""
    path_values = [value for value in values if isinstance(value, str | os.PathLike) and value]
    paths = (Path(f"{path}{suffix}") for path in path_values for suffix in ("", ".meta.json"))
    return [path for path in paths if path.exists()]


def list_stdin_files() -> list[Path]:
    """Return the path of stdin if it is redirected from a regular file, which is then an input."""
    return [_STDIN] if _STDIN.is_file() else []


def decode_path(path: StrPath) -> str:
    """Return a path or argument as text. Bytes that the locale cannot decode are read as UTF-8."""
    return os.fspath(path).encode(errors="surrogateescape").decode(errors="replace")


def is_device(path: StrPath) -> bool:
    """Whether `path` is a device, a pipe or an open descriptor, which is never replaced."""
    if get_descriptor(path) is not None:
        return True
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def get_descriptor(path: StrPath) -> int | None:
    """Return the file descriptor of this process that `path` names, such as 1 for `/dev/stdout`."""
    pattern = rf"(?:/dev|/proc/{os.getpid()}(?:/task/\d+)?)/fd/(\d{{1,9}})"
    link = Path(path)
    for _ in range(_MAX_SYMLINKS):
        link = Path(os.path.realpath(link.parent), link.name)
        if match := re.fullmatch(pattern, str(link)):
            return int(match[1])
        if not os.path.islink(link):
            break
        link = link.parent / link.readlink()
    return None


def create_output_error(path: StrPath, problem: str) -> InputError:
    """Return the error for an output path that cannot be used."""
    return InputError(
        "the output {path} {problem}; set {0} to another path",
        parameters=("output",),
        values={"path": path, "problem": problem},
    )
