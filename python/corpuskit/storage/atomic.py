"""Atomic writes: a failure, a signal or a concurrent run preserves the existing output."""

import errno
import os
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from corpuskit.errors import FileError
from corpuskit.storage.durability import sync_entry, sync_tree
from corpuskit.storage.locking import (
    clear_directory,
    get_sibling_path,
    lock_directory,
    remove_stale_directory,
)
from corpuskit.storage.paths import (
    StrPath,
    create_output_error,
    get_descriptor,
    is_device,
)
from corpuskit.storage.temporary import create_temporary_directory


def validate_output_path(path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Reject an output that cannot be written, or that equals, contains or is inside an input."""
    target_path = Path(os.path.realpath(path))
    with _convert_os_errors(path):
        _validate_writable(path, target_path)
    if not (target_path.is_file() or target_path.is_dir()):
        return
    for input_path in map(Path, inputs):
        if not input_path.exists():
            continue
        if input_path.samefile(target_path) or target_path in input_path.resolve().parents:
            raise create_output_error(path, f"would replace the input {input_path}")
        if (
            input_path.is_dir()
            and target_path.is_file()
            and input_path.resolve() in target_path.parents
        ):
            raise create_output_error(path, f"is a file of the input {input_path}")


def _validate_writable(path: StrPath, target_path: Path) -> None:
    """Raise `OSError` unless `path`, resolved as `target_path`, can be created or replaced."""
    import tempfile

    if (descriptor := get_descriptor(path)) is not None:
        os.write(descriptor, b"")
        return
    with suppress(FileNotFoundError, NotADirectoryError):
        # The mode is checked too, because `access` grants the superuser everything.
        if not (os.stat(path).st_mode & 0o222 and os.access(path, os.W_OK)):
            raise FileError(errno.EACCES, "The output is read-only", path)
    if is_device(path):
        return
    if not target_path.parent.is_dir():
        raise FileError(errno.ENOENT, "No such directory", Path(path).parent)
    try:
        tempfile.TemporaryFile(
            dir=target_path if target_path.is_dir() else target_path.parent
        ).close()
    except OSError as error:
        raise FileError(error.errno, error.strerror, path) from None


@contextmanager
def _convert_os_errors(output: StrPath, temporary_directory: Path | None = None) -> Iterator[None]:
    """Convert an `OSError` that names `output`, its temporary copy or no file to `FileError`."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        filename = None if error.filename is None else str(error.filename)
        is_temporary = (
            filename and temporary_directory and filename.startswith(str(temporary_directory))
        )
        is_unnamed = filename is None and type(error) is OSError
        if not (is_unnamed or is_temporary or filename == os.fspath(output)):
            raise
        raise FileError(error.errno, error.strerror or str(error), os.fspath(output)) from None


@contextmanager
def write_atomically(path: StrPath, *, inputs: Iterable[StrPath] = ()) -> Iterator[Path]:
    """Yield a temporary path with the name of `path`, and rename it to `path` on success.

    The block creates a file or a directory at the temporary path. A directory replaces an existing
    one with all its content, so the caller must first verify that the old one is its own output.
    """
    validate_output_path(path, inputs)
    if (descriptor := get_descriptor(path)) is not None and os.path.isfile(path):
        with _write_to_descriptor(path, descriptor) as temporary_path:
            yield temporary_path
        return
    if is_device(path):
        with _convert_os_errors(path):
            yield Path(path)
        return
    target_path = Path(path).resolve()
    with (
        lock_directory(get_sibling_path(target_path, "new"), path) as directory,
        _convert_os_errors(path, directory),
    ):
        try:
            clear_directory(directory)
            temporary_path = directory / "new" / Path(path).absolute().name
            temporary_path.parent.mkdir()
            yield temporary_path
            has_old_data = target_path.is_dir() or (
                target_path.exists() and target_path.stat().st_size > 0
            )
            if has_old_data:
                sync_tree(temporary_path)
            if target_path.exists():
                if target_path.is_dir() != temporary_path.is_dir():
                    file_type = "directory" if target_path.is_dir() else "file"
                    raise create_output_error(path, f"is a {file_type}")
                shutil.copymode(target_path, temporary_path)
                if target_path.is_dir():
                    target_path.rename(directory / "old")
            temporary_path.replace(target_path)
            if has_old_data:
                sync_entry(target_path.parent)
            remove_stale_directory(get_sibling_path(target_path, "work"))
        finally:
            if (directory / "old").exists() and not target_path.exists():
                (directory / "old").rename(target_path)
            clear_directory(directory)


@contextmanager
def _write_to_descriptor(path: StrPath, descriptor: int) -> Iterator[Path]:
    """Yield a temporary path, and copy its content to `descriptor` on success.

    Opening `path` again would truncate the file, or ignore the offset that the shell shares.
    """
    with create_temporary_directory() as directory, _convert_os_errors(path, directory):
        temporary_path = directory / "new" / Path(path).name
        temporary_path.parent.mkdir()
        yield temporary_path
        sys.stdout.flush()
        with (
            temporary_path.open("rb") as source,
            open(descriptor, "wb", closefd=False) as destination,
        ):
            shutil.copyfileobj(source, destination)


def remove_output(path: Path) -> None:
    """Delete the file `path`, and the temporary files that interrupted runs left for it."""
    path.unlink(missing_ok=True)
    for purpose in ("new", "work"):
        remove_stale_directory(get_sibling_path(path, purpose))


def create_file_with_source_mode(source: StrPath, path: Path) -> None:
    """If `source` is a file, create the empty file `path` with at most its permissions."""
    if os.path.isfile(source):
        path.touch(stat.S_IMODE(os.stat(source).st_mode) | 0o600)
