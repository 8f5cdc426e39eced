"""Flushing files to the disk, so that a power failure leaves either the old or the new data."""

import errno
import os
from pathlib import Path

# Some network and FUSE file systems do not implement fsync, or not for directories.
_UNSUPPORTED_ERRORS = (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS)


def sync_entry(path: Path) -> None:
    """Call `fsync` on one file, or on the entry list of one directory."""
    # Windows cannot open a directory, and flushes only a file that is open for writing.
    if os.name == "nt" and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in _UNSUPPORTED_ERRORS:
            raise
    finally:
        os.close(descriptor)


def sync_tree(path: Path) -> None:
    """Call `fsync` on a file, or on a directory and all its entries, recursively."""
    for entry in [*path.rglob("*"), path] if path.is_dir() else [path]:
        sync_entry(entry)


def sync_output(path: Path) -> None:
    """Flush the content and the name of `path`. Call this before recording it as complete."""
    sync_tree(path)
    sync_entry(path.resolve().parent)
