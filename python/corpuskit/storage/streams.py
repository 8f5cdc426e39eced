"""Binary streams: decompression, random access, and the detection of excessive expansion."""

import io
import os
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, Protocol

from corpuskit import _core
from corpuskit.errors import FileError, InputError

CHUNK_BYTES = 1 << 20
MAX_EXPANSION_RATIO = 200
MIN_EXPANSION_LIMIT = 100 * 10**6

ReadRange = Callable[[int, int], bytes]
"""Returns the bytes at `(offset, size)`; fewer than `size` only at the end of the file."""


class Readable(Protocol):
    """A sequential binary stream. It raises `EOFError` if its data is truncated or corrupt."""

    def read(self, size: int, /) -> bytes:
        """Return at most `size` bytes, and no bytes only at the end."""


class RangeReader(io.RawIOBase):
    """A seekable, unbuffered file of the `size` bytes at `start` in a source of byte ranges."""

    def __init__(self, read_range: ReadRange, size: int, start: int = 0) -> None:
        self._read_range, self._start, self._position = read_range, start, 0
        self.size = size

    def readable(self) -> bool:
        """Return `True`."""
        return True

    def seekable(self) -> bool:
        """Return `True`."""
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        """Set and return the position, which is never negative."""
        self._position = max(offset + (0, self._position, self.size)[whence], 0)
        return self._position

    def read_range(self, offset: int, size: int) -> bytes:
        """Return the bytes at `offset`, without changing the position."""
        size = min(size, self.size - offset)
        return self._read_range(self._start + offset, size) if size > 0 else b""

    def read(self, size: int = -1) -> bytes:
        """Read `size` bytes, or all remaining bytes if `size` is negative."""
        chunk = self.read_range(self._position, self.size if size < 0 else size)
        self._position += len(chunk)
        return chunk

    def readinto(self, buffer: Any) -> int:
        """Fill `buffer`, and return the byte count."""
        return _copy_chunk(self.read(len(buffer)), buffer)


class _RawStream(io.RawIOBase):
    def __init__(self, stream: Readable) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return _copy_chunk(self._stream.read(len(buffer)), buffer)


def _copy_chunk(chunk: bytes, buffer: Any) -> int:
    buffer[: len(chunk)] = chunk
    return len(chunk)


def open_buffered(stream: Readable) -> io.BufferedReader:
    """Wrap `stream` in a file object whose reads are complete."""
    return io.BufferedReader(_RawStream(stream), CHUNK_BYTES)


def read_decompressed_text(path: Path) -> str:
    """Read a text file that may be compressed with gzip, Zstandard, bzip2 or xz."""
    try:
        with path.open("rb") as file:
            return _core.decode_text(open_buffered(_core.Decompressor(file)).read(), path)
    except EOFError as error:
        raise create_archive_error(str(path), error) from None
    except OSError as error:
        raise FileError(error.errno, error.strerror, path) from None


def create_archive_error(archive_name: str, reason: object) -> InputError:
    """Return the error for a truncated or corrupt archive."""
    return InputError(
        f"the archive {archive_name} is truncated or corrupt ({reason}); download it again"
    )


def validate_expansion(archive_name: str, stored_size: int, expanded_size: int) -> None:
    """Reject an archive of `stored_size` bytes that expands past the limit."""
    size_limit = max(MIN_EXPANSION_LIMIT, MAX_EXPANSION_RATIO * stored_size)
    if expanded_size > size_limit:
        raise InputError(
            f"the archive {archive_name} expands past the limit of {size_limit:,} bytes "
            f"(the larger of {MIN_EXPANSION_LIMIT // 10**6} MB and {MAX_EXPANSION_RATIO} times "
            "its size); if you trust it, extract it and pass the extracted files"
        )


class LocalFile:
    """Thread-safe byte ranges of an open file, which is closed when this object is deleted."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def __del__(self) -> None:
        """Close the file."""
        self._file.close()

    def read_range(self, offset: int, size: int) -> bytes:
        """Return the bytes at `offset`."""
        return os.pread(self._file.fileno(), size, offset)


class SpooledStream(LocalFile):
    """Byte ranges of a sequential stream, which is copied on demand to an anonymous file."""

    def __init__(
        self, stream: Readable, directory: Path, validate_size: Callable[[int], None]
    ) -> None:
        super().__init__(tempfile.TemporaryFile(dir=directory))  # noqa: SIM115
        self._stream, self._directory, self._validate_size = stream, directory, validate_size
        self._size, self._lock = 0, threading.Lock()

    def read_range(self, offset: int, size: int) -> bytes:
        """Return the bytes at `offset`."""
        with self._lock:
            while self._size < offset + size and (chunk := self._stream.read(CHUNK_BYTES)):
                self._validate_size(self._size + len(chunk))
                try:
                    self._file.write(chunk)
                    self._file.flush()
                except OSError as error:
                    raise FileError(error.errno, error.strerror, self._directory) from None
                self._size += len(chunk)
        size = min(size, self._size - offset)
        return super().read_range(offset, size) if size > 0 else b""
