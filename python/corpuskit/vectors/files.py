"""Loads vectors, detecting the file format from the content."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from io import BufferedReader
from pathlib import Path
from typing import IO, Protocol, runtime_checkable

from numpy.typing import ArrayLike

from corpuskit import _core
from corpuskit.errors import FileError, InputError, emit_warning, validate_integer
from corpuskit.runtime.resources import resolve_thread_count
from corpuskit.storage.paths import StrPath, decode_path
from corpuskit.storage.streams import open_buffered
from corpuskit.vectors.archives import find_archive, select_member
from corpuskit.vectors.data import NonFiniteError, VectorData
from corpuskit.vectors.formats import fasttext, npz, spacy_pipeline, word2vec
from corpuskit.vectors.formats.metadata import apply_metadata
from corpuskit.vectors.formats.validation import create_corruption_error
from corpuskit.vectors.table import Vectors

_ESTIMATED_COMPRESSION_RATIO = 3


@runtime_checkable
class KeyedVectors(Protocol):
    """The attributes that are read from gensim's `KeyedVectors`."""

    index_to_key: Sequence[object]
    vectors: ArrayLike


VectorsLike = StrPath | Vectors | KeyedVectors


def load_vectors(
    vectors: VectorsLike, *, max_vocab: int | None = None, threads: int | None = None
) -> Vectors:
    """Load word vectors.

    Args:
        vectors: A file (word2vec text or binary, GloVe text, a fastText or floret `.bin`, a floret
            table or `.npz`; any of them compressed or in an archive), a spaCy pipeline's
            directory or package name, gensim's `KeyedVectors`, or a `Vectors` object, which is
            returned without copying.
        max_vocab: Load only the first `max_vocab` words.
        threads: The number of threads; by default, one per core.
    """
    if max_vocab is not None:
        validate_integer("max_vocab", max_vocab, minimum=1)
    if isinstance(vectors, KeyedVectors):
        vectors = Vectors.from_gensim(vectors)
    if isinstance(vectors, Vectors):
        return vectors if max_vocab is None else _truncate_vocabulary(vectors, max_vocab)
    name, threads = os.fspath(vectors), resolve_thread_count(threads)
    try:
        if directory := spacy_pipeline.find_pipeline(name):
            data = spacy_pipeline.read_pipeline(directory, name, max_vocab)
        elif Path(name).is_dir():
            raise InputError(f"directory {name} is not a spaCy pipeline; specify a vector file")
        else:
            data = _read_file(name, max_vocab, threads)
        vectors = Vectors(
            data.words,
            data.matrix,
            lang=data.lang,
            counts=data.counts,
            settings=data.settings,
            subwords=data.subwords,
        )
    except NonFiniteError as error:
        raise create_corruption_error(name, str(error)) from None
    except EOFError as error:
        raise create_corruption_error(name, f"decompression failed ({error})") from None
    except FileError:
        raise
    except OSError as error:
        raise FileError(error.errno, error.strerror, error.filename or name) from None
    if vectors.words:
        vectors = _remove_duplicate_keys(name, vectors)
    elif vectors.subwords is None:
        raise InputError(f"{name} contains no vectors; specify another file")
    apply_metadata(name, vectors, max_vocab)
    return vectors


def _remove_duplicate_keys(name: str, vectors: Vectors) -> Vectors:
    """Keep only the first row of each key."""
    if len(vectors.index) == len(vectors):
        return vectors
    keys = [word for row, word in enumerate(vectors.words) if vectors.index[word] != row]
    emit_warning(f"{name}: {len(keys):,} rows repeat a key, such as {keys[0]!r}; the first is kept")
    rows = sorted(vectors.index.values())
    counts = None if vectors.counts is None else vectors.counts[rows]
    words = [vectors.words[row] for row in rows]
    return Vectors(words, vectors.matrix[rows], counts=counts, settings=vectors.settings)


def _truncate_vocabulary(vectors: Vectors, word_count: int) -> Vectors:
    if word_count >= len(vectors):
        return vectors
    return Vectors(
        vectors.words[:word_count],
        vectors.matrix[:word_count],
        lang=vectors.lang,
        counts=None if vectors.counts is None else vectors.counts[:word_count],
        settings=vectors.settings,
        subwords=None
        if vectors.subwords is None
        else vectors.subwords.truncate_vocabulary(word_count),
    )


def _open_file(name: str, stack: ExitStack) -> tuple[BufferedReader, int]:
    """Return the decompressed content of a file or archive member, and its estimated size."""
    member = (archive := find_archive(name)) and select_member(archive, name)
    if member and member.virtual_file:
        return open_buffered(member.virtual_file.open_stream()), member.size or 0
    file = stack.enter_context(open(name, "rb"))  # noqa: SIM115
    size, stream = os.fstat(file.fileno()).st_size, _core.Decompressor(file)
    if stream.is_compressed or not file.seekable():
        return open_buffered(stream), size * _ESTIMATED_COMPRESSION_RATIO
    file.seek(0)
    return file, size


def _read_file(name: str, max_vocab: int | None, threads: int) -> VectorData:
    with ExitStack() as stack:
        stream, size = _open_file(name, stack)
        file: IO[bytes] = stream
        if (magic := stream.peek(4)[:4]) not in (fasttext.MAGIC, npz.MAGIC):
            return word2vec.read_rows(file, decode_path(name), size, max_vocab, threads)
        if not stream.seekable():
            file = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stream, file)
            file.seek(0)
        if magic == npz.MAGIC:
            return npz.read_npz(file, name, max_vocab)
        return fasttext.read_bin(file, name, max_vocab, threads)
