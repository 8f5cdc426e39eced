"""Saves a model's state between epochs, so that an interrupted run can resume."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from corpuskit.storage.durability import sync_entry
from corpuskit.vectors.subwords import Matrix

VERSION = 1

WRITE_BYTES_PER_SECOND = 50e6
"""Bytes written per second of training; this limits checkpoints to a few percent of the time."""


class Checkpoint:
    """Saves and restores `arrays` in `directory`.

    The file contains the version, the completed epoch count and a checksum of each array as 64-bit
    integers, followed by the arrays. A file with an incorrect checksum is ignored.
    """

    def __init__(self, directory: Path, arrays: Sequence[Matrix]) -> None:
        self._path = directory / "checkpoint"
        self._arrays = arrays
        self._byte_count = sum(array.nbytes for array in arrays)
        self._last_save_time = time.monotonic()

    def restore_arrays(self) -> int:
        """Fill the arrays and return the completed epoch count. If it is 0, they are undefined."""
        header = np.zeros(2 + len(self._arrays), np.uint64)
        if not self._path.exists() or self._path.stat().st_size != header.nbytes + self._byte_count:
            return 0
        with self._path.open("rb") as file:
            for buffer in (header.data, *(array.data for array in self._arrays)):
                file.readinto(buffer)
        return int(header[1]) if header.tobytes() == self._encode_header(int(header[1])) else 0

    def save_if_due(self, epoch_count: int) -> None:
        """Save the state, unless too little time has passed since the last save for its size."""
        if (time.monotonic() - self._last_save_time) * WRITE_BYTES_PER_SECOND < self._byte_count:
            return
        temporary_path = self._path.with_suffix(".new")
        with temporary_path.open("wb") as file:
            file.writelines(
                [self._encode_header(epoch_count), *(array.data for array in self._arrays)]
            )
        sync_entry(temporary_path)
        temporary_path.replace(self._path)
        self._last_save_time = time.monotonic()

    def _encode_header(self, epoch_count: int) -> bytes:
        checksums = [array.ravel().view(np.uint64).sum() for array in self._arrays]
        return np.array([VERSION, epoch_count, *checksums], np.uint64).tobytes()
