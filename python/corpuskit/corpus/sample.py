"""Samples sentences for each word, so that tagging time depends only on the vocabulary size."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar, NamedTuple

from corpuskit import _core
from corpuskit.corpus.counting import CountTask, merge_counts
from corpuskit.corpus.vocab import VocabularyLimits
from corpuskit.errors import OptionError
from corpuskit.execution.shard_output import ShardOutput
from corpuskit.execution.shards import run_pending_shards
from corpuskit.io.readers.batch_sources import texts
from corpuskit.io.readers.corpus import Corpus, open_corpus
from corpuskit.runtime.progress import run_with_progress
from corpuskit.runtime.resources import format_size
from corpuskit.storage.serialization import JsonObject
from corpuskit.text.splitter import Splitter
from corpuskit.text.tokenizer import Tokenizer

_BYTES_PER_WORD = 200
_BYTES_PER_SENTENCE = 160


class SentenceSample(NamedTuple):
    """Words by descending count, their counts, and sentences that contain each word."""

    words: list[str]
    counts: list[int]
    sentences: list[str]


@dataclass(frozen=True)
class SamplingTask:
    """The map step of `tag`. A shard output contains all counts, then sentences for all words."""

    name: ClassVar[str] = "tag"
    tokenizer: Tokenizer
    per_word: int
    limits: VocabularyLimits

    def serialize_config(self) -> JsonObject:
        """Return the tokenizer settings, the sample size and the limits."""
        count_config = CountTask(self.tokenizer).serialize_config()
        return count_config | {"per_word": self.per_word} | self.limits.serialize()

    def map_shard(self, corpus: Corpus, output_path: Path) -> dict[str, int]:
        """Write the counts and sentences of one shard, and return the size of the counts."""
        with corpus.open_rereadable() as reader:
            summary = CountTask(self.tokenizer).map_shard(reader, output_path)
            with output_path.open("rb") as file:
                words = [line.rpartition(b"\t")[0].decode() for line in file]
            sentences = _select_sentences(
                reader, self.tokenizer, words, self.per_word, should_prune=False
            )
        with output_path.open("ab") as file:
            file.writelines(f"{sentence}\n".encode() for sentence in sentences)
        return summary


def sample_sentences(
    corpus: Corpus,
    *,
    per_word: int,
    min_count: int = VocabularyLimits.min_count,
    top: int | None = None,
    keep_case: bool = False,
) -> SentenceSample:
    """Select `per_word` sentences for each word, or all of its sentences if there are fewer."""
    limits, tokenizer = VocabularyLimits(min_count, top), Tokenizer(corpus.language, keep_case)
    if corpus.cluster is not None:
        with run_pending_shards(
            SamplingTask(tokenizer, per_word, limits), corpus, None, 1
        ) as shards:
            return merge_samples(shards, corpus, limits)
    with corpus.open_rereadable() as reader:
        words, counts, _ = limits.list_words(
            CountTask(tokenizer).count_words(reader), reader.memory
        )
        return SentenceSample(words, counts, _select_sentences(reader, tokenizer, words, per_word))


def merge_samples(
    shards: Sequence[ShardOutput], corpus: Corpus, limits: VocabularyLimits
) -> SentenceSample:
    """Return the sample of an unsharded run, using the language and resources of `corpus`.

    The top-ranked sentences of a word are a subset of its top-ranked sentences in each shard, so
    sampling again from the samples of the shards is sufficient.
    """
    words, counts, _ = limits.list_words(merge_counts(shards, corpus.tmp), corpus.memory)
    settings = shards[0].settings
    candidates = texts(line for shard in shards for line in _read_sentences(shard))
    reader = open_corpus(
        candidates, lang=corpus.language, threads=corpus.threads, memory=corpus.memory
    )
    tokenizer = Tokenizer(corpus.language, settings["keep_case"])
    sentences = _select_sentences(reader, tokenizer, words, settings["per_word"], is_presplit=True)
    return SentenceSample(words, counts, sentences)


def _read_sentences(shard: ShardOutput) -> list[str]:
    with shard.path.open("rb") as file:
        file.seek(shard.summary["length"])
        return [line[:-1].decode(errors="replace") for line in file]


def _select_sentences(
    corpus: Corpus,
    tokenizer: Tokenizer,
    words: list[str],
    sentences_per_word: int,
    *,
    is_presplit: bool = False,
    should_prune: bool = True,
) -> list[str]:
    required_bytes = len(words) * (_BYTES_PER_WORD + sentences_per_word * _BYTES_PER_SENTENCE)
    if required_bytes > corpus.memory:
        remedy = "raise {0}" if should_prune else "use more shards"
        raise OptionError(
            "sentences for {word_count:,} words need about {size}; " + remedy + ", or raise {1}",
            parameters=("min_count", "memory"),
            values={"word_count": len(words), "size": format_size(required_bytes)},
        )
    sampler = _core.SampleJob(
        tokenizer.core,
        words,
        Splitter(corpus.language).core,
        sentences_per_word,
        corpus.threads,
        corpus.memory // 4,
    )
    corpus.run_task(
        "Sampling sentences",
        lambda stream, progress: sampler.process_stream(stream, is_presplit, progress),
    )
    return run_with_progress("Choosing sentences", partial(sampler.finish, should_prune))
