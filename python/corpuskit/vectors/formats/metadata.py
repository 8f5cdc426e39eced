"""`NAME.meta.json`: the language, settings and word counts that vector formats cannot store."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from corpuskit.errors import InputError, OptionError, emit_warning
from corpuskit.storage.atomic import validate_output_path
from corpuskit.storage.paths import StrPath
from corpuskit.text.language import load_language
from corpuskit.vectors.data import VectorData

VERSION = 1

_FINGERPRINT_WORD_COUNT = 100
_KEYS = {"version", "lang", "settings", "rows", "dim", "words", "counts"}


def get_metadata_path(path: StrPath) -> Path:
    """Return the path of the metadata file of the vectors at `path`."""
    return Path(f"{Path(path).absolute()}.meta.json")


def validate_metadata_path(path: StrPath, inputs: Iterable[StrPath]) -> None:
    """Reject an output whose metadata cannot be written, or would replace an unrelated file."""
    metadata_path = get_metadata_path(path)
    validate_output_path(metadata_path, inputs)
    if not metadata_path.exists():
        return
    with suppress(ValueError, AttributeError, IsADirectoryError, RecursionError):
        keys = json.loads(metadata_path.read_bytes()).keys()
        if "version" in keys and (keys <= _KEYS or keys >= _KEYS):
            return
    raise InputError(
        f"{metadata_path} is not corpuskit's vector metadata and would be replaced; move it, or "
        "choose another output"
    )


def serialize_metadata(vectors: VectorData, *, include_all_words: bool) -> str | None:
    """Return the JSON text, or `None` if empty. A floret table requires `include_all_words`."""
    if not (include_all_words or vectors.lang or vectors.settings or vectors.counts is not None):
        return None
    metadata = {
        "version": VERSION,
        "lang": vectors.lang,
        "settings": vectors.settings,
        "rows": len(vectors),
        "dim": vectors.dim,
        "words": vectors.words if include_all_words else vectors.words[:_FINGERPRINT_WORD_COUNT],
        "counts": None if vectors.counts is None else vectors.counts.tolist(),
    }
    return json.dumps(metadata, default=str) + "\n"


def apply_metadata(path: StrPath, vectors: VectorData, max_vocab: int | None) -> None:
    """Update `vectors` in place from the metadata file of `path`, if it exists and matches."""
    metadata_path = get_metadata_path(path)
    if not metadata_path.is_file():
        return
    try:
        metadata = json.loads(metadata_path.read_bytes())
        version = metadata["version"]
        if version == VERSION:
            words, settings = [str(word) for word in metadata["words"]], dict(metadata["settings"])
            row_count, dim, lang = int(metadata["rows"]), int(metadata["dim"]), metadata["lang"]
            counts = None if metadata["counts"] is None else np.array(metadata["counts"], np.int64)
            counts = None if counts is None else counts.reshape(row_count)[:max_vocab]
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        raise InputError(f"{metadata_path} is corrupt; delete it to load the vectors") from None
    if version != VERSION:
        raise InputError(
            f"{metadata_path} has version {version}; upgrade corpuskit, or delete that file"
        )

    words, row_count = words[:max_vocab], min(row_count, max_vocab or row_count)
    if not vectors.words and vectors.subwords is not None and len(words) == row_count:
        matrix = vectors.subwords.embed([word.encode(errors="replace") for word in words])
        if dim == vectors.dim:
            vectors.words, vectors.matrix = words, matrix
            vectors.validate_finite()
    if (row_count, dim, words) != (len(vectors), vectors.dim, vectors.words[: len(words)]):
        emit_warning(f"{metadata_path} describes other vectors, and is ignored")
        return
    vectors.settings = settings
    if counts is not None:
        vectors.counts = counts
    try:
        vectors.lang = load_language(str(lang)).spec if lang else None
    except OptionError:
        emit_warning(
            "{path} specifies the language {lang}, which is not available; set {0}",
            parameters=("lang",),
            values={"path": metadata_path, "lang": lang},
        )
