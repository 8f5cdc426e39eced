"""Splits a corpus into sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Unpack, overload

from corpuskit import _core
from corpuskit.execution.job import MergeConfig
from corpuskit.execution.shard_output import ShardOutput
from corpuskit.execution.shards import run_single_shard
from corpuskit.execution.text_output import (
    Destination,
    is_directory_output,
    merge_text_shards,
    open_sink,
    replace_format_suffix,
    write_directory,
    write_file,
)
from corpuskit.io.readers.batch_sources import BATCH_BYTES
from corpuskit.io.readers.corpus import UNLIMITED_BYTES, Corpus, Source, open_corpus
from corpuskit.io.readers.options import CorpusOptions, ShardLike
from corpuskit.runtime.progress import log_info
from corpuskit.storage.paths import StrPath
from corpuskit.storage.serialization import JsonObject
from corpuskit.text.language import LanguageLike
from corpuskit.text.splitter import Splitter


@dataclass(frozen=True)
class SplitJob:
    """Writes one sentence per line."""

    name: ClassVar[str] = "split"
    merge_parameters: ClassVar[tuple[str, ...]] = ()
    splitter: Splitter

    def serialize_config(self) -> JsonObject:
        """Return the code and checksum of the language."""
        return self.splitter.language.serialize_settings()

    def map_shard(self, corpus: Corpus, destination: Destination) -> int:
        """Write the sentences of `corpus`, and return their count."""
        splitter = self.splitter.core
        with open_sink(destination, corpus.threads) as sink:
            steps = corpus.iterate_steps(
                "Splitting",
                lambda stream, progress: _core.write_text(
                    splitter, stream, sink, UNLIMITED_BYTES, progress
                ),
            )
            return sum(sentence_count for _, sentence_count in steps)

    @classmethod
    def reduce_shards(cls, shards: Sequence[ShardOutput], config: MergeConfig) -> None:
        """Concatenate the shard outputs."""
        merge_text_shards(shards, config)
        log_info(f"{sum(shard.summary for shard in shards):,} sentences")


@overload
def split_sentences(
    source: Source,
    output: None = None,
    *,
    lang: LanguageLike | None = None,
    **options: Unpack[CorpusOptions],
) -> Iterator[str]: ...
@overload
def split_sentences(
    source: Source,
    output: StrPath,
    *,
    lang: LanguageLike | None = None,
    shard: ShardLike | None = None,
    **options: Unpack[CorpusOptions],
) -> int: ...
def split_sentences(
    source: Source,
    output: StrPath | None = None,
    *,
    lang: LanguageLike | None = None,
    shard: ShardLike | None = None,
    **options: Unpack[CorpusOptions],
) -> Iterator[str] | int:
    """Split a corpus into sentences. A line break always ends a sentence, unless `wrapped` is set.

    Args:
        source: The corpus.
        output: A file (one sentence per line), a directory (one file per input) or `"-"` (stdout).
        lang: A language code or directory; detected by default.
        shard: Process only this shard, such as `"0/8"`, for `merge`.
        **options: See `CorpusOptions`.

    Returns:
        The number of sentences written or, with no `output`, an iterator over them.
    """
    corpus = open_corpus(source, lang=lang, shard=shard, **options)
    if output is None and shard is None:
        corpus = corpus.replace_config(read_whole_records=True)
        return _iterate_sentences(corpus, Splitter(corpus.language))
    job = SplitJob(Splitter(corpus.language))
    if shard is not None or output is None:
        sentence_counts = [run_single_shard(job, corpus, output).summary]
    elif is_directory_output(output, corpus):
        output_names = [
            corpus_input.name
            if corpus_input.format in ("", "text")
            else replace_format_suffix(corpus_input.name, ".txt")
            for corpus_input in corpus.inputs
        ]
        sentence_counts = write_directory(job, corpus, output, output_names)
    else:
        sentence_counts = write_file(job, corpus, output)
    log_info(f"{sum(sentence_counts):,} sentences")
    return int(sum(sentence_counts))


def _iterate_sentences(corpus: Corpus, splitter: Splitter) -> Iterator[str]:
    sink = _core.Sink.open_memory()

    def read_batch(stream: _core.Stream, progress: _core.ProgressHandle) -> tuple[bytes, bool]:
        _, has_more = _core.write_text(splitter.core, stream, sink, BATCH_BYTES, progress)
        return sink.take_bytes(), has_more

    for _, lines in corpus.iterate_steps("Splitting", read_batch):
        yield from [line.decode(errors="surrogateescape") for line in lines.split(b"\n")[:-1]]
