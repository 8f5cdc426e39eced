"""The steps common to both trainers: encoding the corpus, running epochs, resuming and saving."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from corpuskit import _core
from corpuskit.corpus.encode import EncodedCorpus, encode_corpus
from corpuskit.errors import InputError, OptionError
from corpuskit.io.readers.corpus import Corpus
from corpuskit.runtime.progress import log_info, run_with_progress
from corpuskit.runtime.resources import ResourceConfig
from corpuskit.storage.checkpoints import open_checkpoint_directory
from corpuskit.storage.paths import StrPath
from corpuskit.storage.serialization import JsonObject, hash_json
from corpuskit.storage.temporary import create_temporary_directory
from corpuskit.text.language import load_language
from corpuskit.training.checkpoint import Checkpoint
from corpuskit.training.config import FloretConfig, GloveConfig, TrainingConfig
from corpuskit.vectors.data import NonFiniteError
from corpuskit.vectors.saving import resolve_output_format, save_vectors
from corpuskit.vectors.subwords import Matrix
from corpuskit.vectors.table import Vectors

_MAX_WEIGHT = 1e6


def create_divergence_error(config: TrainingConfig) -> OptionError:
    """Return the error for a loss or a weight that exceeds its divergence threshold."""
    template = "training diverged; set {0} lower than {value:g}"
    return OptionError(template, parameters=("lr",), values={"value": config.learning_rate})


def resolve_language(corpus: Corpus, config: TrainingConfig) -> str | None:
    """Return the language to store. Only pre-tokenized text can have an unknown language."""
    try:
        return corpus.language.spec
    except InputError:
        if config.pretokenized and not config.flip_probability and not corpus.is_single_pass:
            return None
        raise


def serialize_language(lang: str | None) -> JsonObject:
    """Return the language and a checksum of its files, which tokenizing and flipping depend on."""
    return {"lang": None} if lang is None else load_language(lang).serialize_settings()


def encode_training_corpus(
    corpus: Corpus, config: TrainingConfig, directory: Path
) -> EncodedCorpus:
    """Encode the corpus as word ids. Raise `InputError` if it has no word pair to train on."""
    encoded_corpus = encode_corpus(
        corpus,
        directory,
        min_count=config.min_count,
        max_vocab=config.max_vocab,
        keep_case=config.keep_case,
        pretokenized=config.pretokenized,
        flip_probability=config.flip_probability,
        seed=config.seed,
    )
    if len(encoded_corpus.words) < 2:
        raise InputError(
            "fewer than two words occur at least {count} times; use more text, or lower {0}",
            parameters=("min_count",),
            values={"count": config.min_count},
        )
    token_count = int(encoded_corpus.counts.sum())
    if token_count <= encoded_corpus.sentence_count:
        raise InputError("no sentence has two vocabulary words; the input must be continuous text")
    log_info(f"Vocabulary: {len(encoded_corpus.words):,} words, {token_count:,} tokens")
    return encoded_corpus


@dataclass(frozen=True, kw_only=True)
class TrainingSession:
    """The resources, directories and output of one training run.

    Attributes:
        resources: The thread and memory limits.
        lang: The language to store with the vectors.
        temporary_directory: A directory that is deleted after this run.
        checkpoint_directory: A directory that persists after an interruption, if resumable.
        output: The path of the vectors, if they are saved.
        output_format: The format, or `None` to detect it from the suffix.
    """

    resources: ResourceConfig
    lang: str | None
    temporary_directory: Path
    checkpoint_directory: Path | None
    output: StrPath | None
    output_format: str | None

    def run_epochs(
        self,
        config: TrainingConfig,
        arrays: Sequence[Matrix],
        initialize_weights: Callable[[np.random.Generator], None],
        run_epoch: Callable[[int, _core.ProgressHandle], float],
        *,
        step_count: int,
        untrained_loss: float,
    ) -> None:
        """Run the remaining epochs.

        Args:
            config: The epoch count and the seed.
            arrays: The model's complete state.
            initialize_weights: Sets every element of `arrays` before the first epoch.
            run_epoch: Trains one epoch, and returns its mean loss.
            step_count: The total progress that one epoch reports.
            untrained_loss: The loss of an all-zero model; determines the divergence threshold.
        """
        directory = self.checkpoint_directory
        checkpoint = None if directory is None else Checkpoint(directory, arrays)
        completed_epochs = 0 if checkpoint is None else checkpoint.restore_arrays()
        if completed_epochs:
            log_info(f"Resuming after epoch {completed_epochs}")
        else:
            initialize_weights(np.random.default_rng(config.seed))
        for epoch in range(completed_epochs + 1, config.epochs + 1):
            label = f"Epoch {epoch}/{config.epochs}"
            loss = run_with_progress(label, partial(run_epoch, epoch - 1), total=step_count)
            if not loss <= 2 * untrained_loss + 0.1:
                raise create_divergence_error(config)
            if checkpoint is not None and epoch < config.epochs:
                checkpoint.save_if_due(epoch)
            log_info(f"{label}: loss {loss:.4f}")

    def save_result(self, vectors: Vectors, config: FloretConfig | GloveConfig) -> Vectors:
        """Check `vectors` for divergence, set their metadata, and save them."""
        if not max(vectors.matrix.max(), -vectors.matrix.min()) < _MAX_WEIGHT:
            raise create_divergence_error(config)
        vectors.lang, vectors.settings = self.lang, config.serialize()
        if (output := self.output) is not None:
            save_vectors(vectors, output, format=self.output_format, threads=self.resources.threads)
            log_info(f"Wrote {len(vectors):,} words of {vectors.dim} dimensions to {output}")
        return vectors


@contextmanager
def open_session(
    config: TrainingConfig,
    resources: ResourceConfig,
    lang: str | None,
    output: StrPath | None,
    *,
    checkpoint_key: str | None,
    output_format: str | None = None,
) -> Iterator[TrainingSession]:
    """Lock `output` and create the directories. Resuming requires a `checkpoint_key`."""
    with ExitStack() as stack:
        checkpoint_directory = None
        if output is not None:
            checkpoint_directory = stack.enter_context(
                open_checkpoint_directory(output, key=checkpoint_key)
            )
        try:
            yield TrainingSession(
                resources=resources,
                lang=lang,
                temporary_directory=stack.enter_context(create_temporary_directory(resources.tmp)),
                checkpoint_directory=checkpoint_directory if checkpoint_key else None,
                output=output,
                output_format=output_format,
            )
        except NonFiniteError:
            raise create_divergence_error(config) from None


def open_corpus_session(
    corpus: Corpus,
    config: FloretConfig | GloveConfig,
    output: StrPath | None,
    output_format: str | None,
) -> AbstractContextManager[TrainingSession]:
    """Validate `output`, and open a session whose checkpoint key includes the corpus's hash."""
    if output is not None:
        has_subwords = isinstance(config, FloretConfig)
        resolve_output_format(output, output_format, has_subwords=has_subwords, inputs=corpus.paths)
    lang, checkpoint_key = resolve_language(corpus, config), None
    if output is not None and (corpus_hash := corpus.compute_fingerprint()):
        checkpoint_key = hash_json([corpus_hash, serialize_language(lang), config.serialize()])
    return open_session(
        config,
        corpus.resources,
        lang,
        output,
        checkpoint_key=checkpoint_key,
        output_format=output_format,
    )
