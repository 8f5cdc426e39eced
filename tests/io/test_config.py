"""The typed configuration of a corpus."""

from dataclasses import FrozenInstanceError

import pytest

import corpuskit as ck
from corpuskit.io.readers.corpus import open_corpus
from corpuskit.io.readers.options import DEFAULT_OPTIONS


def test_replace_config_returns_modified_copy(text_path):
    corpus = open_corpus(text_path, threads=1, memory="1GB")
    copy = corpus.replace_config(threads=2, memory=10**6, limit=5)
    assert (copy.threads, copy.reader_config.threads, copy.memory, copy.reader_config.limit) == (
        2,
        2,
        10**6,
        5,
    )
    assert (corpus.threads, corpus.memory, corpus.reader_config.limit) == (1, 10**9, None)
    with pytest.raises(FrozenInstanceError):
        corpus.resources.threads = 2
    with pytest.raises(TypeError, match="thread_count"):
        corpus.replace_config(thread_count=2)


@pytest.mark.parametrize(
    ("changes", "is_hashed"),
    [
        ({"threads": 3}, False),
        ({"block_size": 9}, False),
        ({"include_context": True}, False),
        ({"limit": 9}, True),
        ({"track_documents": True}, True),
        ({"read_whole_records": True}, True),
    ],
)
def test_fingerprint_includes_only_stored_reader_options(text_path, changes, is_hashed):
    corpus = open_corpus(text_path)
    assert (
        corpus.replace_config(**changes).compute_fingerprint() != corpus.compute_fingerprint()
    ) == is_hashed


def test_every_corpus_option_has_default():
    assert DEFAULT_OPTIONS.keys() == ck.CorpusOptions.__annotations__.keys()
