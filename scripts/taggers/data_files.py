"""Reads the Zstandard-compressed files of the data directory."""

from pathlib import Path

import pyarrow as pa

from corpuskit.tagging.conllu import Word, parse_treebank


def read_compressed_text(path: Path) -> str:
    """Return the decompressed content of a UTF-8 `.zst` file."""
    with pa.input_stream(path) as stream:
        return stream.read().decode()


def read_compressed_treebank(path: Path) -> list[list[Word]]:
    """Return the sentences of a `.conllu.zst` file."""
    return parse_treebank(read_compressed_text(path), path)
