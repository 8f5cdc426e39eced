"""Working directories that one run locks, and that a later run deletes if they are stale."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from zlib import crc32

from corpuskit import _core
from corpuskit.errors import FileError, InputError
from corpuskit.storage.paths import (
    StrPath,
    create_output_error,
)

LOCK_NAME = "lock"
KEY_NAME = "key"
_MAX_NAME_BYTES = 200


def get_sibling_path(target_path: Path, purpose: str) -> Path:
    """Return a hidden sibling of `target_path`, within any file system's name limit."""
    name = target_path.name
    if len(encoded_name := os.fsencode(name)) > _MAX_NAME_BYTES:
        name = f"{name[: _MAX_NAME_BYTES // 5]}-{crc32(encoded_name):08x}"
    return target_path.with_name(f".{name}.corpuskit-{purpose}")


def remove_stale_directory(directory: Path) -> None:
    """Delete `directory` and its content, unless a running process holds its lock."""
    if directory.is_dir() and not directory.is_symlink():
        with suppress(InputError, OSError), lock_directory(directory, directory):
            clear_directory(directory)


@contextmanager
def lock_directory(directory: Path, output: StrPath) -> Iterator[Path]:
    """Create and lock `directory`. On exit, remove it if it contains only the lock file."""
    try:
        directory.mkdir(0o700, exist_ok=True)
    except OSError as error:
        raise FileError(error.errno, error.strerror, output) from None
    lock = _core.try_lock_file(directory / LOCK_NAME)
    # If the lock file is missing, a run that has just finished removed it.
    if lock is None or not (directory / LOCK_NAME).exists():
        raise create_output_error(output, "is locked, because another run is writing it")
    try:
        yield directory
    finally:
        with suppress(OSError):
            if os.listdir(directory) == [LOCK_NAME]:
                (directory / LOCK_NAME).unlink()
        lock.release()
        with suppress(OSError):
            directory.rmdir()


def clear_directory(directory: Path, *, retained_name: str = LOCK_NAME) -> None:
    """Delete all entries except the lock file and `retained_name`."""
    # Delete the key file first, so that a partially cleared directory is never resumed.
    (directory / KEY_NAME).unlink(missing_ok=True)
    for entry in directory.iterdir():
        if entry.name in (LOCK_NAME, retained_name):
            continue
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry, ignore_errors=True)
        else:
            entry.unlink(missing_ok=True)
