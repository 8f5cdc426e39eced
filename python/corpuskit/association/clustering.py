"""The clusters of a corpus: runs of consecutive documents that count as independent samples."""

from typing import NamedTuple

from corpuskit.io.readers.corpus import Corpus

_CLUSTER_BYTES = 1 << 16
_MAX_DOCUMENT_BYTES = 1 << 20
#: With this many text files, each file is a document even if none has a blank line.
_MIN_DOCUMENT_FILES = 30


class ClusteringConfig(NamedTuple):
    """How documents form clusters; see `ClusteringConfig` in Rust."""

    cluster_bytes: int
    cluster_rows: int
    max_document_bytes: int
    has_text_documents: bool


def infer_clustering(corpus: Corpus) -> ClusteringConfig:
    """Choose the clustering from the start of the complete corpus, so that all shards agree.

    No input is consumed, so `corpus` may be single-pass.
    """
    prefix = corpus.read_prefix(_MAX_DOCUMENT_BYTES)
    cluster_rows = _CLUSTER_BYTES * prefix.record_count // max(len(prefix.text), 1)
    file_count, corpus_size = len(corpus.inputs), corpus.size or 0
    has_small_files = (
        file_count >= _MIN_DOCUMENT_FILES and corpus_size < file_count * _MAX_DOCUMENT_BYTES
    )
    return ClusteringConfig(
        _CLUSTER_BYTES,
        max(cluster_rows, 1),
        _MAX_DOCUMENT_BYTES,
        has_text_documents=has_small_files or prefix.has_blank_line,
    )
