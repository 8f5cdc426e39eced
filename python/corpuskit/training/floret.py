"""Trains floret vectors: fastText's CBOW and skip-gram over a small table of hashed n-grams."""

import math
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from corpuskit import _core
from corpuskit.corpus.encode import EncodedCorpus
from corpuskit.io.readers.corpus import Source, open_corpus
from corpuskit.io.readers.options import CorpusOptions
from corpuskit.storage.paths import StrPath
from corpuskit.text.language import LanguageLike
from corpuskit.training import floret_library
from corpuskit.training.config import FloretConfig, FloretEngine, FloretModel
from corpuskit.training.memory import (
    BYTES_PER_WORD,
    allocate_aligned_array,
    compute_padded_dimension,
    fill_uniform,
    validate_memory_requirement,
)
from corpuskit.training.session import TrainingSession, encode_training_corpus, open_corpus_session
from corpuskit.vectors.formats.fasttext import END_OF_LINE
from corpuskit.vectors.subwords import Matrix, Subwords
from corpuskit.vectors.table import Vectors

_MAX_CACHED_WORDS, _MAX_SYNC_INTERVAL = 20_000, 16
# One occurrence in skip-gram is several gradient steps, so a stale copy causes a larger error.
_MIN_SYNC_COUNTS = {"cbow": 20, "skipgram": 500}
# Every thread corrects its copy for the same error, and the corrections are summed. With 240
# updates pending in other threads, skip-gram diverged.
_MAX_PENDING_UPDATES = {"cbow": 96, "skipgram": 16}
# The library initializes within 1 / dim. Larger rows converge sooner, which helps small corpora.
_INITIAL_SCALE = 0.7


def train_floret(
    source: Source,
    output: StrPath | None = None,
    *,
    lang: LanguageLike | None = None,
    model: FloretModel = FloretConfig.model,
    dim: int = FloretConfig.dim,
    epochs: int = FloretConfig.epochs,
    window: int = FloretConfig.window,
    min_count: int = FloretConfig.min_count,
    max_vocab: int | None = FloretConfig.max_vocab,
    lr: float = FloretConfig.learning_rate,
    negatives: int = FloretConfig.negative_count,
    sample: float = FloretConfig.subsampling_threshold,
    minn: int = FloretConfig.minn,
    maxn: int = FloretConfig.maxn,
    buckets: int = FloretConfig.bucket_count,
    hashes: int = FloretConfig.hash_count,
    engine: FloretEngine = FloretConfig.engine,
    keep_case: bool = FloretConfig.keep_case,
    pretokenized: bool = FloretConfig.pretokenized,
    flip: float = FloretConfig.flip_probability,
    seed: int = FloretConfig.seed,
    format: str | None = None,
    **options: Unpack[CorpusOptions],
) -> Vectors:
    """Train floret vectors, which compute a vector for any word from its character n-grams.

    Args:
        source: The corpus.
        output: The path of the vectors. If set, an interrupted run can be resumed.
        lang: A language code or directory; detected by default.
        model: Predict a word from its context (`cbow`), or its context from a word (`skipgram`).
        dim: The number of dimensions.
        epochs: The number of passes over the corpus.
        window: The maximum number of context words on each side.
        min_count: Exclude words whose count is below `min_count`.
        max_vocab: Keep only the `max_vocab` most frequent words.
        lr: The initial learning rate, which decays linearly to 0.
        negatives: The number of negative samples per prediction.
        sample: The frequency above which words are subsampled; 0 disables subsampling.
        minn: The minimum n-gram length, in characters.
        maxn: The maximum n-gram length.
        buckets: The number of rows in the n-gram table.
        hashes: The number of rows per n-gram, 1 to 4.
        engine: `library` trains with the floret library, which is slower and has no seed.
        keep_case: Do not convert words to lowercase.
        pretokenized: Split on whitespace, without normalization; each line is a sentence.
        flip: The probability of flipping a gendered word while reading.
        seed: The random seed. Training is deterministic only with one thread.
        format: The output format; by default, detected from the suffix.
        **options: The reader options; see `CorpusOptions`.
    """
    config = FloretConfig(
        model=model,
        dim=dim,
        epochs=epochs,
        window=window,
        min_count=min_count,
        max_vocab=max_vocab,
        learning_rate=lr,
        negative_count=negatives,
        subsampling_threshold=sample,
        minn=minn,
        maxn=maxn,
        bucket_count=buckets,
        hash_count=hashes,
        engine=engine,
        keep_case=keep_case,
        pretokenized=pretokenized,
        flip_probability=flip,
        seed=seed,
    )
    if uses_library := engine == "library":
        floret_library.validate_config(config)
    corpus = open_corpus(source, lang=lang, **options)
    table_bytes = 4 * config.bucket_count * compute_padded_dimension(config.dim)
    validate_memory_requirement(table_bytes, corpus.memory, "buckets", "dim")
    with open_corpus_session(corpus, config, output, format) as session:
        directory = session.temporary_directory
        encoded_corpus = encode_training_corpus(corpus, config, directory)
        model_bytes = _estimate_model_bytes(config, encoded_corpus.words)
        model_bytes += floret_library.FIXED_BYTES if uses_library else 0
        validate_memory_requirement(model_bytes, corpus.memory, "buckets", "dim", "max_vocab")
        if uses_library:
            vectors = floret_library.train_vectors(
                config, encoded_corpus, directory, corpus.threads
            )
        else:
            vectors = _train_vectors(session, config, encoded_corpus, corpus.memory - model_bytes)
        return session.save_result(vectors, config)


def _estimate_model_bytes(config: FloretConfig, words: list[str]) -> int:
    """Return the size of the table, the output layer, the word vectors and the n-gram indices."""
    ngram_count = sum(map(len, words)) * (config.maxn - config.minn + 1) + len(words)
    row_count = config.bucket_count + 2 * len(words)
    value_count = row_count * compute_padded_dimension(config.dim) + ngram_count * config.hash_count
    return 4 * value_count + BYTES_PER_WORD * len(words)


def _compute_sync_intervals(
    config: FloretConfig, counts: NDArray[np.int64], threads: int, free_bytes: int
) -> bytes:
    """Return the number of updates between synchronizations of each word that threads cache.

    A cached copy becomes stale, so rarer words have shorter intervals and the rarest are uncached.
    """
    max_cached_words = free_bytes // (threads * 2 * 4 * compute_padded_dimension(config.dim))
    update_counts = counts[: min(_MAX_CACHED_WORDS, max_cached_words)] * config.epochs
    intervals = update_counts / (threads * _MIN_SYNC_COUNTS[config.model])
    max_pending = _MAX_PENDING_UPDATES[config.model] // max(1, threads - 1)
    intervals = intervals.clip(max=min(_MAX_SYNC_INTERVAL, max_pending))
    return bytes(intervals[intervals >= 2].astype(np.uint8))


def _train_vectors(
    session: TrainingSession, config: FloretConfig, encoded_corpus: EncodedCorpus, free_bytes: int
) -> Vectors:
    words, counts = encoded_corpus.words, encoded_corpus.counts
    dim, threads = config.dim, session.resources.threads
    # As in the library, frequencies are relative to all tokens plus the end-of-sentence tokens.
    subsampling_count = config.subsampling_threshold * (
        encoded_corpus.token_count + encoded_corpus.sentence_count
    )
    settings = config.serialize() | {"subsampling_count": subsampling_count}
    intervals = _compute_sync_intervals(config, counts, threads, free_bytes)
    trainer = _core.FloretTrainer(
        encoded_corpus.path, words, counts.tolist(), settings, intervals, threads
    )
    table = allocate_aligned_array(config.bucket_count, compute_padded_dimension(dim))
    output_weights = allocate_aligned_array(len(words), compute_padded_dimension(dim))

    def initialize_weights(rng: np.random.Generator) -> None:
        table[:, dim:], output_weights[:] = 0, 0
        fill_uniform(table[:, :dim], _INITIAL_SCALE / math.sqrt(dim), rng)

    session.run_epochs(
        config,
        [table, output_weights],
        initialize_weights,
        lambda epoch, progress: trainer.train_epoch(epoch, table, output_weights, progress),
        step_count=int(counts.sum()) + encoded_corpus.sentence_count,
        untrained_loss=(1 + config.negative_count) * math.log(2),
    )
    output_layer = output_weights[:, :dim]
    if END_OF_LINE in words:
        row = words.index(END_OF_LINE)
        words = words[:row] + words[row + 1 :]
        counts, output_layer = np.delete(counts, row), np.delete(output_layer, row, axis=0)
    ngram_parameters = config.minn, config.maxn, config.hash_count
    subwords = Subwords(_remove_padding(table, dim), *ngram_parameters, output_layer=output_layer)
    matrix = subwords.embed([word.encode() for word in words], threads=threads)
    return Vectors(words, matrix, counts=counts, subwords=subwords)


def _remove_padding(table: Matrix, dim: int) -> Matrix:
    """Compact the first `dim` columns in place, and return a contiguous view of them."""
    compacted_table = table.ravel()[: len(table) * dim].reshape(-1, dim)
    for start in range(0, len(table), 1024):
        compacted_table[start : start + 1024] = table[start : start + 1024, :dim]
    return compacted_table
