"""Encodes a corpus as a file of word IDs, which the trainers read in every epoch."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpuskit import _core
from corpuskit.corpus.counting import CountTask
from corpuskit.corpus.vocab import VocabularyLimits
from corpuskit.flipping.flipper import Flipper
from corpuskit.io.readers.corpus import Corpus
from corpuskit.text.splitter import Splitter
from corpuskit.text.tokenizer import Tokenizer


class EncodedCorpus(NamedTuple):
    """A corpus encoded as word IDs.

    Attributes:
        words: The vocabulary, by descending count. It is empty if no word reaches `min_count`.
        counts: The count of each word.
        path: A file of little-endian u32 IDs, with the maximum u32 value after each sentence.
            Out-of-vocabulary words are omitted.
        sentence_count: The number of sentences in the file.
        token_count: The number of tokens read, including out-of-vocabulary tokens.
    """

    words: list[str]
    counts: NDArray[np.int64]
    path: Path
    sentence_count: int
    token_count: int


def encode_corpus(
    corpus: Corpus,
    directory: Path,
    *,
    min_count: int,
    max_vocab: int | None,
    keep_case: bool,
    pretokenized: bool,
    flip_probability: float = 0.0,
    seed: int = 0,
) -> EncodedCorpus:
    """Count the vocabulary, then write the word IDs of `corpus` to a file in `directory`.

    Two passes keep memory bounded. Both flip the text as they read it, with the same decisions.
    If `corpus` is a shard, the vocabulary is that of the complete corpus, so all shards share it.
    """
    limits = VocabularyLimits(min_count, max_vocab)
    tokenizer = Tokenizer(None if pretokenized else corpus.language, keep_case, pretokenized)
    splitter = None if pretokenized else Splitter(corpus.language).core
    flipper = (
        Flipper(corpus.language, p=flip_probability, seed=seed, scope="word")
        if flip_probability
        else None
    )
    path = directory / "ids.u32"
    path.unlink(missing_ok=True)
    with corpus.open_rereadable() as reader:
        reader = reader.replace_config(include_context=True) if flip_probability else reader
        with CountTask(tokenizer, flipper).open_counts(
            reader.replace_config(shard=None)
        ) as count_job:
            words, counts, token_count = limits.list_words(count_job, reader.memory)
        encoder = _core.EncodeJob(
            tokenizer.core,
            words,
            splitter,
            flipper.core if flipper else None,
            reader.threads,
            reader.memory // 2,
        )
        sink = _core.Sink.open_raw_file(path)
        reader.run_task(
            "Encoding", lambda stream, progress: encoder.process_stream(stream, sink, progress)
        )
        sink.finish()
    return EncodedCorpus(
        words, np.array(counts, np.int64), path, encoder.get_sentence_count(), token_count
    )
