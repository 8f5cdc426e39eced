"""Temporary directories that the next run deletes if their process was killed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from corpuskit.runtime.resources import get_temporary_directory
from corpuskit.storage.locking import (
    KEY_NAME,
    clear_directory,
    lock_directory,
    remove_stale_directory,
)
from corpuskit.storage.paths import StrPath

_NAME_PREFIX = "corpuskit-scratch-"


@contextmanager
def create_temporary_directory(tmp: StrPath | None = None) -> Iterator[Path]:
    """Yield a private directory under `tmp` and delete it on exit. Also delete stale ones."""
    import tempfile

    parent_directory = get_temporary_directory(tmp)
    for key_file in parent_directory.glob(f"{_NAME_PREFIX}*/{KEY_NAME}"):
        remove_stale_directory(key_file.parent)
    with lock_directory(
        Path(tempfile.mkdtemp(prefix=_NAME_PREFIX, dir=parent_directory)), parent_directory
    ) as directory:
        # Only a directory with a key file can be stale, so none is deleted before it is locked.
        (directory / KEY_NAME).touch()
        try:
            yield directory
        finally:
            clear_directory(directory)
