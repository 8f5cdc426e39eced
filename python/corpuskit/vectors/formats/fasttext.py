"""The `.bin` of fastText and floret: settings, a dictionary, and two matrices."""

import mmap
import struct
from typing import IO, TypeVar

import numpy as np

from corpuskit.errors import InputError
from corpuskit.vectors.data import VectorData, find_non_finite_row
from corpuskit.vectors.formats.validation import (
    create_corruption_error,
    decode_keys,
    validate_ngrams,
    validate_shape,
)
from corpuskit.vectors.limits import MAX_HASHES, MAX_KEY_BYTES
from corpuskit.vectors.subwords import Matrix, Subwords

T = TypeVar("T")

MAGIC = struct.pack("<i", 793712314)
END_OF_LINE = "</s>"
"""A non-word entry of every dictionary. It is removed on reading and inserted on writing."""

_VERSION = 12
_MODELS = {"cbow": 1, "skipgram": 2}
_SUPERVISED, _NEGATIVE_SAMPLING, _FLORET_MODE, _RATE_INTERVAL = 3, 2, 2, 100

# version, dim, window, epochs, min count, negatives, word n-grams, loss, model, buckets, minn, maxn
_SETTINGS = struct.Struct("<12i")
_FLORET = struct.Struct("<2i")  # mode, hashes
# rate interval, sample; the counts of entries, words, labels, tokens and pruned entries
_SIZES = struct.Struct("<id3i2q")
_ENTRY = struct.Struct("<xqb")  # key terminator, count, label flag
_MATRIX = struct.Struct("<?2q")  # quantized, rows, columns


def read_bin(file: IO[bytes], name: str, max_vocab: int | None, threads: int) -> VectorData:
    """Memory-map the file, and compute the first `max_vocab` vectors as fastText or floret does."""
    data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    try:
        return _parse_model(data, name, max_vocab, threads)
    except struct.error:
        raise create_corruption_error(name, "it is truncated") from None


def _parse_model(data: mmap.mmap, name: str, max_vocab: int | None, threads: int) -> VectorData:
    offset = len(MAGIC)
    version, dim, window, epochs, min_count, negatives, _, _, model, bucket_count, minn, maxn = (
        _SETTINGS.unpack_from(data, offset)
    )
    if version not in (_VERSION - 1, _VERSION):
        raise InputError(f"{name} is a .bin of version {version}; only 11 and 12 can be read")
    maxn = 0 if version < _VERSION and model == _SUPERVISED else maxn
    offset += _SETTINGS.size
    # No flag identifies floret's two extra fields, so test whether the header is valid with them.
    mode, hashes = _FLORET.unpack_from(data, offset)
    _, _, entry_count, word_count, label_count, _, _ = _SIZES.unpack_from(
        data, offset + _FLORET.size
    )
    has_floret_fields = (
        mode in (1, _FLORET_MODE)
        and 1 <= hashes <= MAX_HASHES
        and entry_count == word_count + label_count
    )
    hashes = hashes if has_floret_fields and mode == _FLORET_MODE else 0
    offset += _FLORET.size * has_floret_fields
    _, sample, entry_count, word_count, label_count, _, pruned_count = _SIZES.unpack_from(
        data, offset
    )
    validate_shape(name, entry_count, dim)
    validate_shape(name, bucket_count, dim)
    validate_ngrams(name, minn, maxn, hashes)
    if not 0 <= word_count == entry_count - label_count <= entry_count:
        raise create_corruption_error(name, "its dictionary sizes are inconsistent")

    keys, counts, offset = _read_dictionary(data, offset + _SIZES.size, entry_count, name)
    if pruned_count >= 0 or _MATRIX.unpack_from(data, offset)[0]:
        raise InputError(f"{name} is a quantized model (.ftz); use the full .bin or its .vec")
    input_matrix, offset = _map_matrix(data, offset, dim, name)
    output_matrix, offset = _map_matrix(data, offset, dim, name)
    if len(input_matrix) != (row_count := word_count + bucket_count):
        problem = f"its matrix has {len(input_matrix):,} rows, expected {row_count:,}"
        raise create_corruption_error(name, problem)

    eol_key = END_OF_LINE.encode()
    word_indices = [row for row in range(word_count) if keys[row] != eol_key][:max_vocab]
    indices = [row for row in word_indices[:1] if row == 0] if hashes else word_indices
    word_rows = _select_rows(input_matrix, indices) if indices else None
    has_output_layer = len(output_matrix) == word_count and model != _SUPERVISED
    output_layer = _select_rows(output_matrix, word_indices) if has_output_layer else None
    subwords = Subwords(input_matrix[word_count:], minn, maxn, hashes, word_rows, output_layer)
    if max_vocab is None and (row := find_non_finite_row(subwords.table)) is not None:
        raise create_corruption_error(name, f"bucket {row} contains a NaN or an infinity")
    keys = [keys[row] for row in word_indices]
    settings = {
        "trainer": "floret" if hashes else "fasttext",
        "model": next((key for key, value in _MODELS.items() if value == model), "supervised"),
        "window": window,
        "epochs": epochs,
        "min_count": min_count,
        "negatives": negatives,
        "sample": sample,
    }
    return VectorData(
        decode_keys(name, keys),
        subwords.embed(keys, is_vocabulary=True, threads=threads),
        counts=np.array(counts)[word_indices] if max(counts, default=0) > 1 else None,
        settings=settings,
        subwords=subwords,
    )


def _read_dictionary(
    data: mmap.mmap, offset: int, entry_count: int, name: str
) -> tuple[list[bytes], list[int], int]:
    keys: list[bytes] = []
    counts = []
    for _ in range(entry_count):
        end = data.find(b"\0", offset, offset + MAX_KEY_BYTES + 1)
        if end < 0:
            raise create_corruption_error(name, f"its dictionary ends at word {len(keys) + 1:,}")
        keys.append(data[offset:end])
        counts.append(_ENTRY.unpack_from(data, end)[0])
        offset = end + _ENTRY.size
    return keys, counts, offset


def _map_matrix(data: mmap.mmap, offset: int, dim: int, name: str) -> tuple[Matrix, int]:
    _, row_count, column_count = _MATRIX.unpack_from(data, offset)
    offset += _MATRIX.size
    if column_count != dim or not 0 <= 4 * row_count * dim <= len(data) - offset:
        problem = f"it is truncated, or its matrix is not {row_count:,} by {dim:,}"
        raise create_corruption_error(name, problem)
    matrix = np.frombuffer(data, "<f4", row_count * dim, offset).reshape(row_count, dim)
    return matrix, offset + matrix.nbytes


def _select_rows(matrix: Matrix, rows: list[int]) -> Matrix:
    """Select the ascending indices `rows`, without a copy if they are contiguous."""
    if rows and rows[-1] - rows[0] == len(rows) - 1:
        return matrix[rows[0] : rows[-1] + 1]
    return matrix[rows]


def write_bin(vectors: VectorData, subwords: Subwords, file: IO[bytes]) -> None:
    """Write a model in floret's format, or in fastText's if `subwords.hashes` is 0."""
    (bucket_count, dim), word_count = subwords.table.shape, len(vectors)
    word_rows = subwords.table[:0] if subwords.word_rows is None else subwords.word_rows
    # The floret library adds the first entry's word row to its vector, so `END_OF_LINE` is the
    # first entry unless a word has a word row.
    eol_index = len(word_rows) if subwords.hashes else 0
    keys = [word.encode() for word in vectors.words]
    counts = [0] * word_count if vectors.counts is None else vectors.counts.tolist()
    keys.insert(eol_index, END_OF_LINE.encode())
    counts.insert(eol_index, max(counts, default=0))
    # The library divides by the sum of the counts when it opens a model.
    counts = [max(1, count) for count in counts]

    def get_setting(key: str, default: T) -> T:
        value = vectors.settings.get(key)
        return value if isinstance(value, type(default)) else default

    parameters = [get_setting(key, 5) for key in ("window", "epochs", "min_count", "negatives")]
    model = _MODELS.get(get_setting("model", ""), _MODELS["cbow"])
    ngrams = bucket_count, subwords.minn, subwords.maxn
    file.write(MAGIC)
    file.write(_SETTINGS.pack(_VERSION, dim, *parameters, 1, _NEGATIVE_SAMPLING, model, *ngrams))
    if subwords.hashes:
        file.write(_FLORET.pack(_FLORET_MODE, subwords.hashes))
    sizes = word_count + 1, word_count + 1, 0, sum(counts), -1
    file.write(_SIZES.pack(_RATE_INTERVAL, get_setting("sample", 1e-4), *sizes))
    entries = (key + _ENTRY.pack(count, 0) for key, count in zip(keys, counts, strict=True))
    file.write(b"".join(entries))

    def create_zeros(row_count: int) -> Matrix:
        return np.broadcast_to(np.float32(0), (row_count, dim))

    layer = create_zeros(word_count) if subwords.output_layer is None else subwords.output_layer
    eol_row, padding = create_zeros(1), create_zeros(word_count - len(word_rows))
    leading_rows = [word_rows[:eol_index], eol_row, word_rows[eol_index:]]
    _write_matrix(file, [*leading_rows, padding, subwords.table])
    _write_matrix(file, [layer[:eol_index], eol_row, layer[eol_index:]])


def _write_matrix(file: IO[bytes], blocks: list[Matrix]) -> None:
    dim = blocks[0].shape[1]
    file.write(_MATRIX.pack(False, sum(map(len, blocks)), dim))
    batch_size = max(1, (1 << 18) // dim)
    for block in blocks:
        for start in range(0, len(block), batch_size):
            rows = np.ascontiguousarray(block[start : start + batch_size], "<f4")
            file.write(rows.view(np.uint8).data)
