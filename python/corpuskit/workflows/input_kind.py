"""Detects whether the input of `gender_score` is a corpus or vectors, and locates vectors."""

import os
import re
from pathlib import Path
from typing import Literal, NamedTuple

from corpuskit.io.readers.corpus import open_corpus
from corpuskit.io.readers.inputs import get_archive_suffix, get_compression_suffix, infer_format
from corpuskit.runtime.progress import suppress_info_logs
from corpuskit.storage.paths import list_existing_paths
from corpuskit.vectors.archives import find_archive
from corpuskit.vectors.files import KeyedVectors, VectorsLike
from corpuskit.vectors.formats import fasttext, npz
from corpuskit.vectors.formats.metadata import get_metadata_path
from corpuskit.vectors.formats.spacy_pipeline import find_pipeline
from corpuskit.vectors.table import Vectors
from corpuskit.workflows.audit.directory import read_manifest
from corpuskit.workflows.audit.finished import FinishedAudit

_VECTOR_SUFFIXES = (".vec", ".w2v", ".bin", ".floret", ".npz")
_PREFIX_BYTES = 1 << 16
_PREFIX_LINES = 20
# These patterns also accept malformed rows, so that the vector loader reports them.
_NUMBER = re.compile(rb"[-+]?(?:\d[\d.,]*|\.\d+)(?:e[-+]?\d+)?|[-+]?(?:nan|inf)", re.IGNORECASE)
_HEADER = re.compile(rb"\d+\s+\d+(?:(?:\s+\d+){4}\s+\S\s+\S)?")
_BINARY_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")


class VectorsLocation(NamedTuple):
    """Vectors, the tags stored with them by an audit, and the files that no output may replace."""

    vectors: VectorsLike
    tags: Path | None
    files: list[Path]
    audit: FinishedAudit | None = None


def locate_vectors(source: VectorsLike) -> VectorsLocation:
    """Resolve `source`, which may be an audit directory."""
    if isinstance(source, str | os.PathLike) and Path(source).is_dir() and read_manifest(source):
        audit = FinishedAudit(source)
        return VectorsLocation(audit.vectors_path, audit.tags_path, audit.list_files(), audit)
    return VectorsLocation(source, None, list_existing_paths(source))


def detect_input_kind(source: object) -> Literal["corpus", "vectors"]:
    """Return the kind of `source`. Only a `Vectors` object or a single path can be vectors."""
    if isinstance(source, Vectors | KeyedVectors):
        return "vectors"
    if not isinstance(source, str | os.PathLike) or source == "-":
        return "corpus"
    name = os.fspath(source)
    if "\n" in name or "://" in name or len(name) > 4096:
        return "corpus"
    path = Path(name)
    if path.is_dir() and read_manifest(path) is not None:
        return "vectors"
    if not os.path.isfile(path):
        # A pipe cannot be inspected without consuming it; `-` reads a corpus from a pipe.
        is_pipe = os.path.exists(path) and not path.is_dir()
        return "vectors" if is_pipe or find_pipeline(name) or find_archive(name) else "corpus"
    suffix = Path(path.name.lower().removesuffix(get_compression_suffix(path))).suffix
    if suffix in _VECTOR_SUFFIXES or get_metadata_path(path).exists():
        return "vectors"
    # Listing a tar file decompresses all of it.
    is_tar = get_archive_suffix(name) not in ("", ".zip")
    if is_tar or infer_format(name) not in ("", "text", "tsv", "csv"):
        return "corpus"
    return "vectors" if _has_vector_content(path) else "corpus"


def _has_vector_content(path: Path) -> bool:
    with path.open("rb") as file:
        if file.read(4) in (fasttext.MAGIC, npz.MAGIC) and not get_archive_suffix(path.name):
            return True
    with suppress_info_logs():
        corpus = open_corpus(path, input_format="text", encoding="utf-8", limit=_PREFIX_BYTES)
    prefix = corpus.read_prefix(_PREFIX_BYTES).text
    if prefix.startswith(fasttext.MAGIC):
        return True
    lines = [line for line in map(bytes.strip, prefix.splitlines()) if line][:_PREFIX_LINES]
    if lines and _HEADER.fullmatch(lines[0]):
        return len(lines) == 1 or bool(_BINARY_BYTE.search(prefix)) or any(map(_is_row, lines[1:]))
    return 2 * sum(map(_is_row, lines)) >= max(len(lines), 1)


def _is_row(line: bytes) -> bool:
    """Whether `line` is a key and numbers. Up to a fifth of the fields may be malformed."""
    fields = line.split()[1:]
    number_count = sum(_NUMBER.fullmatch(field) is not None for field in fields)
    return number_count >= max(0.8 * len(fields), 2)
