"""Reads and writes the vectors of a spaCy pipeline."""

import importlib.util
import json
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from corpuskit.errors import InputError
from corpuskit.text.language import list_built_in_languages, load_language
from corpuskit.vectors.data import VectorData, find_non_finite_row
from corpuskit.vectors.formats.validation import (
    create_corruption_error,
    validate_ngrams,
    validate_shape,
)
from corpuskit.vectors.subwords import HASH_SEED, Subwords

if TYPE_CHECKING:
    from spacy.language import Language as Pipeline

_ANY_LANGUAGE = "xx"
_VECTORS_CONFIG = "vocab/vectors.cfg"


def find_pipeline(name: str) -> Path | None:
    """Return the data directory of a pipeline directory or package, without running its code."""
    directories = [Path(name)]
    if not Path(name).exists() and name.isidentifier():
        package = importlib.util.find_spec(name)
        directories = list(map(Path, package.submodule_search_locations or [])) if package else []
    for directory in filter(Path.is_dir, directories):
        for data_directory in (directory, *sorted(directory.glob("*-*"))):
            if (data_directory / "vocab" / "vectors").is_file():
                return data_directory
    return None


def is_vectors_only(directory: Path) -> bool:
    """Return whether `directory` is empty or contains only the output of `write_pipeline`."""
    names = {entry.name for entry in directory.iterdir()}
    expected_names = {"config.cfg", "meta.json", "tokenizer", "vocab"}
    return not names or (names == expected_names and (directory / _VECTORS_CONFIG).is_file())


def read_pipeline(directory: Path, name: str, max_vocab: int | None) -> VectorData:
    """Read the vectors. The first key of each row precedes all keys that reuse a row."""
    import srsly
    from spacy.strings import StringStore

    try:
        table = np.load(directory / "vocab/vectors", mmap_mode="r", allow_pickle=False)
        config_path = directory / _VECTORS_CONFIG
        config = json.loads(config_path.read_bytes()) if config_path.exists() else {}
        lang = json.loads((directory / "meta.json").read_bytes()).get("lang")
        strings = StringStore(json.loads((directory / "vocab/strings.json").read_bytes()))
        keys = srsly.read_msgpack(directory / "vocab/key2row")
        pairs = [(strings[key], int(row)) for key, row in keys.items() if key in strings]
        row_count, dim = table.shape
    except (ValueError, EOFError, TypeError, AttributeError) as error:
        raise create_corruption_error(name, f"unreadable vocab directory ({error!s:.80})") from None
    if not table.size:
        raise InputError(f"the pipeline {name} has no word vectors; use an md or lg pipeline")
    validate_shape(name, row_count, dim)
    lang = lang if lang in list_built_in_languages() else None
    if config.get("mode") == "floret":
        ngrams = config["minn"], config["maxn"], config["hash_count"]
        validate_ngrams(name, *ngrams)
        if (config["hash_seed"], config["bow"], config["eow"]) != (HASH_SEED, "<", ">"):
            raise InputError(f"{name} does not use floret's hash parameters; use other vectors")
        if (bucket := find_non_finite_row(table)) is not None:
            raise create_corruption_error(name, f"bucket {bucket} contains a NaN or an infinity")
        return VectorData([], table[:0], lang=lang, subwords=Subwords(table, *ngrams))
    key_rows = np.array([row for _, row in pairs], np.intp)
    if key_rows.size and not 0 <= key_rows.min() <= key_rows.max() < row_count:
        raise create_corruption_error(name, "the row index of a key is out of range")
    first_keys = np.sort(np.unique(key_rows, return_index=True)[1])
    alias_keys = np.delete(np.arange(len(key_rows)), first_keys)
    order = np.concatenate([first_keys, alias_keys])[:max_vocab]
    words = [pairs[index][0] for index in order.tolist()]
    return VectorData(words, table[key_rows[order]], lang=lang)


def attach_vectors(nlp: "Pipeline", vectors: VectorData) -> None:
    """Set the vectors of `nlp`, in floret mode if `vectors` has a floret table."""
    from spacy.vectors import Vectors as SpacyVectors

    subwords, name = vectors.subwords, f"{nlp.meta['lang']}_{nlp.meta['name']}.vectors"
    if subwords is not None and subwords.hashes:
        subwords.warn_of_table_limits(vectors.words)
        nlp.vocab.vectors = SpacyVectors(
            strings=nlp.vocab.strings,
            data=np.require(subwords.table, np.float32, ["C", "A", "W", "E"]),
            name=name,
            mode="floret",
            minn=subwords.minn,
            maxn=subwords.maxn,
            hash_count=subwords.hashes,
            hash_seed=HASH_SEED,
        )
    else:
        keys = [nlp.vocab.strings.add(word) for word in vectors.words]
        data = np.require(vectors.matrix, requirements="W")
        nlp.vocab.vectors = SpacyVectors(strings=nlp.vocab.strings, data=data, keys=keys, name=name)


def write_pipeline(vectors: VectorData, directory: Path) -> None:
    """Write a pipeline with a tokenizer and the vectors, which `spacy.load` opens."""
    import spacy

    try:
        nlp = spacy.blank(load_language(vectors.lang).code if vectors.lang else _ANY_LANGUAGE)
    except ImportError:
        nlp = spacy.blank(_ANY_LANGUAGE)
    attach_vectors(nlp, vectors)
    nlp.to_disk(directory)
