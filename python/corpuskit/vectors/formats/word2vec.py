"""Row-based formats: word2vec's text and binary, GloVe's text, and floret's table."""

import codecs
import re
from collections.abc import Sequence
from typing import IO, NamedTuple

import numpy as np

from corpuskit import _core
from corpuskit.errors import InputError
from corpuskit.runtime.progress import show_progress
from corpuskit.vectors.data import VectorData
from corpuskit.vectors.formats.validation import (
    create_corruption_error,
    decode_keys,
    validate_ngrams,
    validate_shape,
)
from corpuskit.vectors.limits import MAX_KEY_BYTES
from corpuskit.vectors.subwords import HASH_SEED, Matrix, Subwords

BLOCK_BYTES = 1 << 23
"""The size of each read, and therefore the maximum size of a row."""

_HEADER = re.compile(rb"(\d{1,30})[ \t]+(\d{1,30})")
_FLORET_HEADER = re.compile(rb"(\d{1,30}) " * 6 + rb"([^\d\s]+) ([^\d\s]+)")
_NUMERIC = re.compile(rb"[-+.,\deE\s]*")
_CONTROL_CHARACTER = re.compile(rb"[\x00-\x08\x0e-\x1f]")


class _Layout(NamedTuple):
    """The file layout, as detected from the first block. `start` is the offset of the rows."""

    start: int
    row_count: int | None
    dim: int
    is_binary: bool = False
    ngrams: tuple[int, int, int] | None = None


def read_rows(
    file: IO[bytes], name: str, size: int, max_vocab: int | None, threads: int
) -> VectorData:
    """Read any of these formats from a stream of about `size` bytes."""
    prefix = file.read(BLOCK_BYTES).removeprefix(codecs.BOM_UTF8)
    layout = _detect_layout(prefix, name)
    limit = None if layout.ngrams else max_vocab
    keys, matrix = _parse_rows(file, prefix, layout, name, size, limit, threads)
    if (expected := layout.row_count) is not None and len(keys) != min(expected, limit or expected):
        actual = f"{len(keys):,}" if len(keys) < expected else "more"
        problem = f"line 1 declares {expected:,} rows, but the file has {actual}"
        raise create_corruption_error(name, problem)
    if layout.ngrams is None:
        return VectorData(decode_keys(name, keys), matrix)
    if not keys or keys != [b"%d" % row for row in range(len(keys))]:
        raise create_corruption_error(name, "its rows are not numbered consecutively from 0")
    return VectorData([], matrix[:0], subwords=Subwords(matrix, *layout.ngrams))


def _detect_layout(prefix: bytes, name: str) -> _Layout:
    first_line = _get_line(prefix, len(prefix) - len(prefix.lstrip()))
    start = prefix.find(first_line) + len(first_line)
    if header := _FLORET_HEADER.fullmatch(first_line):
        row_count, dim, minn, maxn, hashes, seed = map(int, header.groups()[:6])
        validate_shape(name, row_count, dim)
        validate_ngrams(name, minn, maxn, hashes or -1)
        if (seed, header[7], header[8]) != (HASH_SEED, b"<", b">"):
            problem = f"line 1 does not end with floret's `{HASH_SEED} < >`"
            raise create_corruption_error(name, problem)
        return _Layout(start, row_count, dim, ngrams=(minn, maxn, hashes))
    if header := _HEADER.fullmatch(first_line):
        row_count, dim = map(int, header.groups())
        validate_shape(name, row_count, dim)
        body_offset = prefix.find(b"\n", start) + 1
        is_text = _count_trailing_numbers(_get_line(prefix, body_offset)) >= dim
        is_binary = not is_text and _is_binary(prefix[body_offset : body_offset + 4096], dim)
        return _Layout(start, row_count, dim, is_binary)
    if b"\r" in first_line and _count_trailing_numbers(first_line):
        raise InputError(f"{name} has CR line endings; save it with LF or CRLF")
    if dim := _count_trailing_numbers(first_line):
        validate_shape(name, 0, dim)
        return _Layout(0, None, dim)
    if prefix.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError(f"{name} is UTF-16 text; save it as UTF-8")
    if prefix.startswith(b"\x80"):
        raise InputError(f"{name} is a pickle, which is never loaded; use `save_word2vec_format`")
    raise InputError(
        f"{name} is not a vector file: line 1 is neither `ROWS DIM` nor a word and numbers, "
        "delimited by spaces or tabs; specify a .vec, .txt, .w2v, .bin, .floret or .npz file, "
        "or a spaCy pipeline"
    )


def _get_line(data: bytes, start: int) -> bytes:
    end = data.find(b"\n", start)
    return data[start : end if end >= 0 else None].rstrip()


def _count_trailing_numbers(line: bytes) -> int:
    """Count the numeric fields at the end of `line`, excluding the first field (the key)."""
    fields = line.replace(b"\t", b" ").partition(b" ")[2].split(b" ")
    count = 0
    for field in filter(None, reversed(fields)):
        try:
            float(field)
        except ValueError:
            break
        count += 1
    return count


def _is_binary(sample: bytes, dim: int) -> bool:
    """Distinguish a binary first row from a malformed text row."""
    numbers = sample.partition(b" ")[2]
    if _CONTROL_CHARACTER.search(numbers) or not numbers[:4].isascii():
        return True
    # Bytes can be printable by chance: 0.7 is `333?`.
    return numbers[4 * dim :].startswith(b"\n") and not _NUMERIC.fullmatch(numbers[: 4 * dim])


def _parse_rows(
    file: IO[bytes],
    prefix: bytes,
    layout: _Layout,
    name: str,
    size: int,
    limit: int | None,
    threads: int,
) -> tuple[list[bytes], Matrix]:
    """Parse blocks into a matrix whose size depends on the data read, not on the header."""
    line_number = prefix.count(b"\n", 0, layout.start) + 1
    parser = _core.RowParser(
        name, layout.dim, layout.is_binary, MAX_KEY_BYTES, threads, line_number
    )
    buffer = np.empty(2 * BLOCK_BYTES, np.uint8)
    buffered_bytes = len(prefix) - layout.start
    buffer[:buffered_bytes] = np.frombuffer(prefix, np.uint8, offset=layout.start)
    # One row more than the header declares is enough to detect an incorrect header.
    max_rows = min(limit or 1 << 62, 1 << 62 if layout.row_count is None else layout.row_count + 1)
    row_bytes = 4 * layout.dim if layout.is_binary else buffered_bytes / (prefix.count(b"\n") + 1)
    estimated_rows = int(1.1 * size / max(row_bytes, 2 * layout.dim)) + 1
    matrix = np.empty((min(max_rows, estimated_rows), layout.dim), np.float32)
    keys: list[bytes] = []
    is_eof = False
    total = layout.row_count and min(max_rows, layout.row_count)
    with show_progress(f"Reading {name}", total) as update_progress:
        while len(keys) < max_rows and (buffered_bytes or not is_eof):
            if len(keys) == len(matrix):
                matrix.resize((min(max_rows, len(keys) * 3 // 2 + 1), layout.dim), refcheck=False)
            parsed_keys, consumed_bytes = parser.parse_block(
                buffer[:buffered_bytes], is_eof, matrix[len(keys) :]
            )
            keys += parsed_keys
            update_progress(len(keys))
            buffered_bytes -= consumed_bytes
            buffer[:buffered_bytes] = buffer[consumed_bytes : consumed_bytes + buffered_bytes]
            if buffered_bytes < BLOCK_BYTES:
                target = buffer[buffered_bytes : buffered_bytes + BLOCK_BYTES]
                read_bytes = file.readinto(target.data)  # type: ignore[attr-defined]
                buffered_bytes, is_eof = buffered_bytes + read_bytes, not read_bytes
            elif not consumed_bytes:
                problem = f"row {len(keys) + 1} is longer than {BLOCK_BYTES:,} bytes"
                raise create_corruption_error(name, problem)
    matrix.resize((len(keys), layout.dim), refcheck=False)
    return keys, matrix


def write_rows(
    file: IO[bytes], header: str, keys: Sequence[str], matrix: Matrix, is_binary: bool, threads: int
) -> None:
    """Write the header line and the rows. Text uses the shortest digits that round-trip."""
    file.write(f"{header}\n".encode())
    batch_size = max(1, BLOCK_BYTES // (12 * matrix.shape[1]))
    with show_progress("Writing vectors", len(keys)) as update_progress:
        for start in range(0, len(keys), batch_size):
            batch = slice(start, start + batch_size)
            rows = np.require(matrix[batch], np.float32, ["C", "A"])
            file.writelines(_core.format_rows(keys[batch], rows, is_binary, threads))
            update_progress(start)


def write_floret(subwords: Subwords, file: IO[bytes], threads: int) -> None:
    """Write the table that `spacy init vectors --mode floret` reads."""
    bucket_count, dim = subwords.table.shape
    scheme = f"{subwords.minn} {subwords.maxn} {subwords.hashes}"
    header = f"{bucket_count} {dim} {scheme} {HASH_SEED} < >"
    write_rows(file, header, list(map(str, range(bucket_count))), subwords.table, False, threads)


def find_unwritable_key(words: Sequence[str], *, is_binary: bool) -> str | None:
    """Return the first word that would not round-trip."""
    for word in words:
        if not word or "\n" in word or len(word) > MAX_KEY_BYTES // 4:
            return word
        if is_binary:
            if " " in word:
                return word
        elif (" " in word or "\t" in word) and (
            word != word.strip(" ") or _count_trailing_numbers(word.encode())
        ):
            return word
    return None
