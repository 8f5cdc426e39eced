"""The checkpoint directory of an output, from which an interrupted run resumes."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from corpuskit import _core
from corpuskit.errors import CorpuskitError
from corpuskit.storage.atomic import validate_output_path
from corpuskit.storage.locking import (
    KEY_NAME,
    LOCK_NAME,
    clear_directory,
    get_sibling_path,
    lock_directory,
)
from corpuskit.storage.paths import StrPath, is_device
from corpuskit.storage.temporary import create_temporary_directory

_PREVIOUS_RUN_NAME = "previous"


@contextmanager
def open_checkpoint_directory(path: StrPath, *, key: str | None) -> Iterator[Path]:
    """Yield a locked sibling directory of the output `path`, for the checkpoints of one run.

    `key` identifies the inputs and options; with `None`, the run cannot be resumed. The directory
    is removed when the block succeeds. After a failure, it contains the checkpoints of this run
    or, if there are none, those of the previous run. A run that was not resumed and raised for
    invalid input or options discards its checkpoints, because the correction will change its key.
    """
    validate_output_path(path)
    if is_device(path):
        with create_temporary_directory() as directory:
            yield directory
        return
    target_path = Path(path).resolve()
    with lock_directory(get_sibling_path(target_path, "work"), path) as directory:
        key_path, stored_key = directory / KEY_NAME, f"{_core.__version__} {key}"
        _retain_latest_checkpoints(directory)
        is_resumed = (
            key is not None and key_path.exists() and key_path.read_text("utf-8") == stored_key
        )
        try:
            if not is_resumed:
                _move_run(directory, directory / _PREVIOUS_RUN_NAME)
                key_path.write_text("" if key is None else stored_key, "utf-8")
            yield directory
        except BaseException as error:
            is_invalid = isinstance(error, CorpuskitError) and not isinstance(error, OSError)
            if is_invalid and not is_resumed:
                key_path.unlink(missing_ok=True)
            _retain_latest_checkpoints(directory)
            raise
        clear_directory(directory)


def _retain_latest_checkpoints(directory: Path) -> None:
    """Keep the current run if it has a key and a checkpoint. Otherwise restore the previous run."""
    previous_directory, key_path = directory / _PREVIOUS_RUN_NAME, directory / KEY_NAME
    if key_path.exists() and key_path.stat().st_size and _list_checkpoints(directory):
        shutil.rmtree(previous_directory, ignore_errors=True)
        return
    clear_directory(directory, retained_name=_PREVIOUS_RUN_NAME)
    _move_run(previous_directory, directory)
    shutil.rmtree(previous_directory, ignore_errors=True)


def _list_checkpoints(directory: Path) -> list[Path]:
    return [
        path
        for path in directory.iterdir()
        if path.name not in (LOCK_NAME, KEY_NAME, _PREVIOUS_RUN_NAME)
    ]


def _move_run(source_directory: Path, destination_directory: Path) -> None:
    """Move the key and the checkpoints. Neither directory has the key until all have moved."""
    if (source_directory / KEY_NAME).exists():
        key = (source_directory / KEY_NAME).read_bytes()
        (source_directory / KEY_NAME).unlink()
        destination_directory.mkdir(exist_ok=True)
        for path in _list_checkpoints(source_directory):
            path.rename(destination_directory / path.name)
        (destination_directory / KEY_NAME).write_bytes(key)
