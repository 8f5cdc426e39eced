"""Trains GloVe vectors (Pennington, Socher and Manning 2014)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import ClassVar, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from corpuskit import _core
from corpuskit.errors import OptionError
from corpuskit.execution.job import STDOUT, MergeConfig
from corpuskit.execution.shard_output import ShardOutput
from corpuskit.execution.shards import run_single_shard
from corpuskit.io.readers.corpus import Corpus, Source, open_corpus
from corpuskit.io.readers.options import CorpusOptions, ShardLike
from corpuskit.runtime.progress import log_info, run_with_progress
from corpuskit.storage.paths import StrPath
from corpuskit.storage.serialization import JsonObject, hash_json
from corpuskit.text.language import LanguageLike
from corpuskit.training import cooccurrence
from corpuskit.training.config import GloveConfig
from corpuskit.training.memory import (
    BYTES_PER_WORD,
    allocate_aligned_array,
    compute_padded_dimension,
    fill_uniform,
    validate_memory_requirement,
)
from corpuskit.training.session import (
    TrainingSession,
    encode_training_corpus,
    open_corpus_session,
    open_session,
    resolve_language,
    serialize_language,
)
from corpuskit.vectors.saving import resolve_output_format
from corpuskit.vectors.table import Vectors

_LARGE_CORPUS_TOKENS = 500_000_000


@overload
def train_glove(
    source: Source,
    output: StrPath | None = None,
    *,
    lang: LanguageLike | None = None,
    dim: int = ...,
    epochs: int = ...,
    window: int = ...,
    min_count: int = ...,
    max_vocab: int | None = ...,
    x_max: float | None = ...,
    alpha: float = ...,
    lr: float = ...,
    keep_case: bool = ...,
    pretokenized: bool = ...,
    flip: float = ...,
    seed: int = ...,
    format: str | None = None,
    shard: None = None,
    **options: Unpack[CorpusOptions],
) -> Vectors: ...
@overload
def train_glove(
    source: Source,
    output: StrPath,
    *,
    lang: LanguageLike | None = None,
    dim: int = ...,
    epochs: int = ...,
    window: int = ...,
    min_count: int = ...,
    max_vocab: int | None = ...,
    x_max: float | None = ...,
    alpha: float = ...,
    lr: float = ...,
    keep_case: bool = ...,
    pretokenized: bool = ...,
    flip: float = ...,
    seed: int = ...,
    format: str | None = None,
    shard: ShardLike,
    **options: Unpack[CorpusOptions],
) -> None: ...
def train_glove(
    source: Source,
    output: StrPath | None = None,
    *,
    lang: LanguageLike | None = None,
    dim: int = GloveConfig.dim,
    epochs: int = GloveConfig.epochs,
    window: int = GloveConfig.window,
    min_count: int = GloveConfig.min_count,
    max_vocab: int | None = GloveConfig.max_vocab,
    x_max: float | None = GloveConfig.x_max,
    alpha: float = GloveConfig.alpha,
    lr: float = GloveConfig.learning_rate,
    keep_case: bool = GloveConfig.keep_case,
    pretokenized: bool = GloveConfig.pretokenized,
    flip: float = GloveConfig.flip_probability,
    seed: int = GloveConfig.seed,
    format: str | None = None,
    shard: ShardLike | None = None,
    **options: Unpack[CorpusOptions],
) -> Vectors | None:
    """Train GloVe vectors. A word's vector is the sum of its word and context vectors.

    Args:
        source: The corpus.
        output: The path of the vectors. If set, an interrupted run can be resumed.
        lang: A language code or directory; detected by default.
        dim: The number of dimensions.
        epochs: The number of passes over the co-occurrences.
        window: The number of context words on each side, each weighted by 1 / distance.
        min_count: Exclude words whose count is below `min_count`.
        max_vocab: Keep only the `max_vocab` most frequent words.
        x_max: The minimum count for a pair to have full weight. The default is 10, or 100 for at
            least 500 million tokens.
        alpha: The exponent of the weighting function below `x_max`.
        lr: The AdaGrad learning rate.
        keep_case: Do not convert words to lowercase.
        pretokenized: Split on whitespace, without normalization; each line is a sentence.
        flip: The probability of flipping a gendered word while reading.
        seed: The random seed. Training is deterministic only with one thread.
        format: The output format; by default, detected from the suffix.
        shard: Only count this shard, such as `"0/8"`, into `output`; `merge` then trains.
        **options: The reader options; see `CorpusOptions`.
    """
    config = GloveConfig(
        dim=dim,
        epochs=epochs,
        window=window,
        min_count=min_count,
        max_vocab=max_vocab,
        x_max=x_max,
        alpha=alpha,
        learning_rate=lr,
        keep_case=keep_case,
        pretokenized=pretokenized,
        flip_probability=flip,
        seed=seed,
    )
    if shard is not None and format is not None:
        raise OptionError("{0} has no effect with {1}", parameters=("format", "shard"))
    corpus = open_corpus(source, lang=lang, shard=shard, **options)
    if shard is not None:
        run_single_shard(GloveJob(config, resolve_language(corpus, config)), corpus, output)
        return None
    with open_corpus_session(corpus, config, output, format) as session:
        directory = session.temporary_directory
        encoded_corpus = encode_training_corpus(corpus, config, directory)
        _validate_model_size(config, len(encoded_corpus.words), corpus.memory)
        counter = cooccurrence.count_pairs(
            encoded_corpus, config.window, corpus.resources, directory
        )
        return _train_vectors(session, config, encoded_corpus.words, encoded_corpus.counts, counter)


@dataclass(frozen=True)
class GloveJob:
    """Counts co-occurrences per shard, then trains on their sum."""

    name: ClassVar[str] = "train glove"
    merge_parameters: ClassVar[tuple[str, ...]] = ()
    config: GloveConfig
    lang: str | None

    def serialize_config(self) -> JsonObject:
        """Return the hyperparameters, the language and the checksum of its files."""
        return self.config.serialize() | serialize_language(self.lang)

    def map_shard(self, corpus: Corpus, output_path: Path) -> None:
        """Write the co-occurrence counts of the shard `corpus`."""
        cooccurrence.write_shard(self.config, corpus, output_path)

    @classmethod
    def reduce_shards(cls, shards: Sequence[ShardOutput], merge_config: MergeConfig) -> None:
        """Sum the counts of `shards`, train on the total, and save the vectors."""
        output, resources = merge_config.output, merge_config.resources
        if output is None or output == STDOUT:
            template = "merging shards of train glove writes vectors; set {0} to a vector file"
            raise OptionError(template, parameters=("output",))
        settings, shard_paths = shards[0].settings, [shard.path for shard in shards]
        config, lang = GloveConfig.deserialize(settings), settings["lang"]
        resolve_output_format(output, None, has_subwords=False, inputs=shard_paths)
        checkpoint_key = hash_json([shards[0].input_hash, settings])
        with open_session(
            config, resources, lang, output, checkpoint_key=checkpoint_key
        ) as session:
            words, counts = cooccurrence.read_vocabulary(shard_paths[0])
            _validate_model_size(config, len(words), resources.memory)
            directory = session.temporary_directory
            counter = cooccurrence.sum_shards(
                shard_paths, len(words), config.window, resources, directory
            )
            _train_vectors(session, config, words, counts, counter)


def _validate_model_size(config: GloveConfig, word_count: int, memory: int) -> None:
    # Each word has five rows: two vectors, their AdaGrad accumulators, and the result.
    word_bytes = BYTES_PER_WORD + 5 * 4 * compute_padded_dimension(config.dim)
    validate_memory_requirement(word_bytes * word_count, memory, "dim", "max_vocab")


def _train_vectors(
    session: TrainingSession,
    config: GloveConfig,
    words: list[str],
    counts: NDArray[np.int64],
    counter: _core.CooccurrenceCounter,
) -> Vectors:
    """Train on the pairs of `counter`, and save the result."""
    dim, threads = config.dim, session.resources.threads
    if config.x_max is None:
        config = replace(config, x_max=10 if counts.sum() < _LARGE_CORPUS_TOKENS else 100)
    pairs_path = session.temporary_directory / "pairs"
    create_trainer = partial(_core.GloveTrainer, counter, config.serialize(), pairs_path)
    trainer = run_with_progress("Summing co-occurrences", create_trainer)
    log_info(f"Counted {trainer.pair_count:,} pairs of words")
    block_count, block_size = cooccurrence.compute_block_layout(len(words))
    # Word rows precede context rows. Each row has its weights, then their AdaGrad accumulators.
    weights = allocate_aligned_array(2 * block_count * block_size, 2, compute_padded_dimension(dim))
    biases = allocate_aligned_array(2 * block_count * block_size, 2, 1)

    def initialize_weights(rng: np.random.Generator) -> None:
        weights[:, 0, dim:], weights[:, 1], biases[:, 1] = 0, 1, 1
        fill_uniform(weights[:, 0, :dim], 0.5 / dim, rng)
        fill_uniform(biases[:, 0], 0.5 / dim, rng)

    session.run_epochs(
        config,
        [weights, biases],
        initialize_weights,
        lambda epoch, progress: trainer.train_epoch(epoch, weights, biases, threads, progress),
        step_count=2 * trainer.pair_count,
        untrained_loss=trainer.untrained_loss,
    )
    ranked_rows = weights[:, 0, :dim].reshape(2, block_count, block_size, dim).swapaxes(1, 2)
    matrix = np.add(*ranked_rows, order="C").reshape(-1, dim)[: len(words)]
    return session.save_result(Vectors(words, matrix, counts=counts), config)
