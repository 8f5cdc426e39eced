"""Saves vectors in the format that the path's suffix selects."""

import errno
import gzip
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import IO, cast

from corpuskit.errors import FileError, InputError, OptionError, validate_option
from corpuskit.runtime.resources import resolve_thread_count
from corpuskit.storage.atomic import validate_output_path, write_atomically
from corpuskit.storage.durability import sync_output
from corpuskit.storage.paths import StrPath, is_device
from corpuskit.vectors.data import VectorData
from corpuskit.vectors.formats import FORMATS, fasttext, npz, spacy_pipeline, word2vec
from corpuskit.vectors.formats.metadata import (
    get_metadata_path,
    serialize_metadata,
    validate_metadata_path,
)


def resolve_output_format(
    path: StrPath, format: str | None, *, has_subwords: bool, inputs: Iterable[StrPath] = ()
) -> str:
    """Return the output format, and validate `path` so that a long job cannot fail on saving."""
    suffix = Path(Path(path).name.lower().removesuffix(".gz")).suffix[1:]
    validate_option(
        format is not None or (suffix in FORMATS and suffix != "spacy"),
        "cannot detect the format of {path}; use the suffix .vec, .txt, .w2v, .bin, .floret or"
        " .npz, or set {0} to spacy for a pipeline directory",
        parameters=("format",),
        values={"path": path},
    )
    format = format or suffix
    validate_option(
        format in FORMATS,
        "{0} must be one of {formats}, got {value!r}",
        parameters=("format",),
        values={"formats": ", ".join(FORMATS), "value": format},
    )
    validate_option(
        has_subwords or format not in ("bin", "floret"),
        "a word table has no n-grams, so it cannot be saved as .{value};"
        " use .vec, .txt, .w2v (word2vec's binary) or .npz, or set {0} to spacy",
        parameters=("format",),
        values={"value": format},
    )
    inputs = list(inputs)
    validate_output_path(path, inputs)
    target = Path(path)
    if target.is_dir() and format != "spacy":
        raise FileError(errno.EISDIR, "Is a directory", path)
    if format == "spacy" and (target.exists() or is_device(path)):  # noqa: SIM102
        if not (target.is_dir() and spacy_pipeline.is_vectors_only(target)):
            raise InputError(
                f"output {path} exists and is not a vectors-only spaCy pipeline;"
                " choose a new directory"
            )
    if not is_device(path):
        validate_metadata_path(path, inputs)
    return format


def save_vectors(
    vectors: VectorData,
    path: StrPath,
    *,
    format: str | None = None,
    inputs: Iterable[StrPath] = (),
    threads: int | None = None,
) -> None:
    """Write `vectors` and their metadata; see `Vectors.save`."""
    subwords, threads = vectors.subwords, resolve_thread_count(threads)
    format = resolve_output_format(path, format, has_subwords=subwords is not None, inputs=inputs)
    is_table_only = subwords is not None and subwords.hashes > 0 and format in ("floret", "spacy")
    if format == "floret" and not is_table_only:
        raise OptionError(
            "fastText n-grams are incompatible with .floret; save as .bin, .vec, .w2v or .npz"
        )
    _validate_content(vectors, format, requires_words=not is_table_only and format != "bin")
    metadata = serialize_metadata(vectors, include_all_words=is_table_only)
    if is_device(path):
        with write_atomically(path) as temporary_path:
            _write_vectors(vectors, temporary_path, format, threads)
        return
    # Both files are complete before either is renamed, so that a full disk keeps the old pair.
    is_replacement = Path(path).exists()
    with ExitStack() as stack:
        if metadata is not None:
            new_metadata = stack.enter_context(write_atomically(get_metadata_path(path)))
            new_metadata.write_text(metadata, "utf-8")
            if is_replacement:
                new_metadata.chmod(Path(path).stat().st_mode & 0o666)
                sync_output(new_metadata)
        with write_atomically(path) as temporary_path:
            _write_vectors(vectors, temporary_path, format, threads)
            # Delete the old metadata before the rename, so that a crash cannot leave it stale.
            get_metadata_path(path).unlink(missing_ok=True)


def _write_vectors(vectors: VectorData, path: Path, format: str, threads: int) -> None:
    if format == "spacy":
        spacy_pipeline.write_pipeline(vectors, path)
        return
    with ExitStack() as stack:
        file: IO[bytes] = stack.enter_context(path.open("wb"))
        if path.suffix.lower() == ".gz":
            gzip_file = gzip.GzipFile(fileobj=file, mode="wb", compresslevel=1, mtime=0)
            file = cast(IO[bytes], stack.enter_context(gzip_file))
        _write_file(vectors, file, format, threads)


def _validate_content(vectors: VectorData, format: str, *, requires_words: bool) -> None:
    if requires_words and not vectors.words:
        raise InputError("this floret table has no words to write; save it as .floret or spacy")
    vectors.validate_finite()
    if format in ("vec", "txt", "w2v"):
        key = word2vec.find_unwritable_key(vectors.words, is_binary=format == "w2v")
    else:
        key = next((word for word in vectors.words if "\0" in word), None)
    if key is not None:
        remedy = "remove or rename it" if "\0" in key else "save as .npz"
        raise InputError(f"the key {key[:80]!r} cannot be represented in .{format}; {remedy}")


def _write_file(vectors: VectorData, file: IO[bytes], format: str, threads: int) -> None:
    if format == "npz":
        npz.write_npz(vectors, file)
    elif format == "bin" and vectors.subwords is not None:
        fasttext.write_bin(vectors, vectors.subwords, file)
    elif format == "floret" and vectors.subwords is not None:
        vectors.subwords.warn_of_table_limits(vectors.words)
        word2vec.write_floret(vectors.subwords, file, threads)
    else:
        header = f"{len(vectors)} {vectors.dim}"
        word2vec.write_rows(file, header, vectors.words, vectors.matrix, format == "w2v", threads)
