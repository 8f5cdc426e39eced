"""NumPy's `.npz`, with the arrays `words` and `vectors`. Nothing in it is ever unpickled."""

import zipfile
import zlib
from collections.abc import Iterator
from tokenize import TokenError
from types import SimpleNamespace
from typing import IO, Any, cast

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from corpuskit.errors import InputError
from corpuskit.vectors.data import VectorData
from corpuskit.vectors.formats.validation import (
    create_corruption_error,
    decode_keys,
    validate_shape,
)
from corpuskit.vectors.limits import MAX_KEY_BYTES

MAGIC = b"PK\x03\x04"

_BLOCK_BYTES = 1 << 22


class _ArrayReader:
    """Reads one array of the archive, after validating its header against its size."""

    def __init__(self, archive: zipfile.ZipFile, key: str, name: str, kinds: str) -> None:
        if f"{key}.npy" not in archive.namelist():
            raise InputError(f"{name} has no array `{key}`; save it with `words` and `vectors`")
        self.file = archive.open(f"{key}.npy")
        is_version_1 = npy.read_magic(self.file) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_version_1 else npy.read_array_header_2_0
        self.shape, self.is_column_major, self.dtype = read_header(self.file)
        if self.dtype.kind not in kinds:
            remedy = "np.array(words, dtype=str)" if key == "words" else "float32"
            raise InputError(f"{name}: `{key}` has dtype {self.dtype}; save it as {remedy}")
        if len(self.shape) != (1 if key == "words" else 2):
            raise create_corruption_error(name, f"`{key}` has the shape {self.shape}")
        self.width = 1 if key == "words" else self.shape[1]
        validate_shape(name, self.shape[0], self.width)
        size = self.shape[0] * self.width * self.dtype.itemsize
        is_size_valid = size <= archive.getinfo(f"{key}.npy").file_size
        if not (is_size_valid and 0 < self.dtype.itemsize <= 4 * MAX_KEY_BYTES):
            raise create_corruption_error(name, f"`{key}` is not the size that its header declares")

    def read_blocks(self, row_count: int) -> Iterator[NDArray[Any]]:
        """Yield the first `row_count` rows in blocks."""
        if self.is_column_major:
            array = np.frombuffer(self.file.read(), self.dtype)
            yield array.reshape(self.width, self.shape[0]).T[:row_count]
            return
        row_bytes = self.width * self.dtype.itemsize
        batch_size = max(1, _BLOCK_BYTES // row_bytes)
        for start in range(0, row_count, batch_size):
            block_rows = min(batch_size, row_count - start)
            data = self.file.read(block_rows * row_bytes)
            yield np.frombuffer(data, self.dtype).reshape(block_rows, self.width)


def read_npz(file: IO[bytes], name: str, max_vocab: int | None) -> VectorData:
    """Read the first `max_vocab` rows."""
    try:
        with zipfile.ZipFile(file) as archive:
            keys = _ArrayReader(archive, "words", name, "US")
            values = _ArrayReader(archive, "vectors", name, "fiu")
            if keys.shape[0] != values.shape[0]:
                problem = f"it has {keys.shape[0]} words but {values.shape[0]} vectors"
                raise create_corruption_error(name, problem)
            row_count = min(keys.shape[0], max_vocab or keys.shape[0])
            words = [word for block in keys.read_blocks(row_count) for word in _extract_keys(block)]
            matrix, start = np.empty((row_count, values.width), np.float32), 0
            for block in values.read_blocks(row_count):
                with np.errstate(over="ignore"):
                    matrix[start : start + len(block)] = block
                start += len(block)
    except InputError:
        raise
    except ARCHIVE_ERRORS as error:
        raise create_corruption_error(name, f"invalid .npz archive ({error!s:.80})") from None
    return VectorData(decode_keys(name, words) if keys.dtype.kind == "S" else words, matrix)


ARCHIVE_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    ValueError,
    EOFError,
    RuntimeError,
    OSError,
    SyntaxError,
    TokenError,
)


def _extract_keys(block: NDArray[Any]) -> list[Any]:
    if block.dtype.kind == "U" and block.view(f"{block.dtype.byteorder}u4").max() > 0x10FFFF:
        raise ValueError("a word is not Unicode")
    keys: list[Any] = block.ravel().tolist()
    return keys


def write_npz(vectors: VectorData, file: IO[bytes]) -> None:
    """Write the archive. Only the words are compressed, since they are padded to equal length."""
    dtype = np.dtype(f"<U{max(1, *map(len, vectors.words))}")
    # Without a `seek` method, zipfile writes sequentially, as a gzip stream requires.
    stream = cast(IO[bytes], SimpleNamespace(write=file.write, flush=file.flush))
    with zipfile.ZipFile(stream, "w") as archive:
        entry = zipfile.ZipInfo("words.npy")
        entry.compress_type = zipfile.ZIP_DEFLATED
        with archive.open(entry, "w", force_zip64=True) as member:
            header = {"descr": dtype.str, "fortran_order": False, "shape": (len(vectors),)}
            npy.write_array_header_1_0(member, header)
            batch_size = max(1, _BLOCK_BYTES // dtype.itemsize)
            for start in range(0, len(vectors), batch_size):
                member.write(np.array(vectors.words[start : start + batch_size], dtype).tobytes())
        with archive.open(zipfile.ZipInfo("vectors.npy"), "w", force_zip64=True) as member:
            npy.write_array(member, vectors.matrix, allow_pickle=False)
