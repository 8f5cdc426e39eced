"""The association job: counts the contexts of a corpus, locally, in shards or on Dask.

The first pass counts the vocabulary. The second counts the contexts of those words, and writes a
bounded text sample, so that training and tagging need no access to the corpus.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import polars as pl

from corpuskit import _core
from corpuskit.association.clustering import ClusteringConfig
from corpuskit.association.config import MAX_SCORED_GROUPS, MENTION_KINDS, AssociationConfig
from corpuskit.association.counts import (
    GroupCounts,
    ShardCounts,
    load_array,
    load_vocabulary,
    merge_counts,
    repeat_vocabulary,
    split_groups,
)
from corpuskit.corpus.counting import CountTask
from corpuskit.corpus.groups import UNGROUPED_NAME, GroupConfig, sort_groups, validate_groups
from corpuskit.corpus.vocab import VocabularyLimits
from corpuskit.errors import OptionError
from corpuskit.execution.shard_output import ShardOutput
from corpuskit.flipping.mentions import create_scanner
from corpuskit.io.readers.corpus import Corpus
from corpuskit.runtime.resources import format_size
from corpuskit.storage.serialization import JsonObject
from corpuskit.storage.temporary import create_temporary_directory
from corpuskit.text.language import Language
from corpuskit.text.splitter import Splitter
from corpuskit.text.tokenizer import Tokenizer

#: A pronoun refers to a person who was already counted, so it has a lower weight.
_KIND_WEIGHTS = {"pronoun": 0.3, "noun": 1.0, "name": 1.0}
#: The weight of each kind of mention at each distance in tokens, from 1.
KERNELS = {
    kind: [weight * distance**-0.75 for distance in range(1, 31)]
    for kind, weight in _KIND_WEIGHTS.items()
}

#: The serial stage joins two clusters per block, so a block should contain many.
_BLOCK_BYTES = 1 << 21
_BYTES_PER_WORD = 150
_BYTES_PER_WORD_AND_THREAD = 52
#: A hash table entry, its exported copy and its merged copy.
_BYTES_PER_BUCKET_ENTRY = 90
#: Two dense sums per bucket.
_BYTES_PER_MERGED_ROW = 16 * _core.BUCKET_COUNT


def select_vocabulary(word_counts: pl.DataFrame, config: AssociationConfig) -> pl.DataFrame:
    """Return the rows of `word count_job`, sorted by descending count, that `config` scores."""
    is_frequent = (pl.col("count") >= config.min_count) & (
        pl.int_range(pl.len()) < config.max_vocab
    )
    return word_counts.filter(is_frequent | pl.col("word").is_in(config.required_words))


def count_vocabulary(corpus: Corpus, config: AssociationConfig | None) -> pl.DataFrame:
    """Return `word count_job` for the words that `config` scores or, with `None`, for all words."""
    limits = VocabularyLimits()
    if config is not None and not config.required_words:
        limits = VocabularyLimits(config.min_count, config.max_vocab)
    with CountTask(Tokenizer(corpus.language)).open_counts(corpus) as count_job:
        word_counts = limits.create_table(count_job, corpus.memory)
    return word_counts if config is None else select_vocabulary(word_counts, config)


@dataclass(frozen=True)
class AssociationJob:
    """Counts contexts in one shard, and merges shards. Picklable.

    Attributes:
        config: The vocabulary limits and mention kinds.
        language: The language of the corpus.
        clustering: The result of `infer_clustering`.
        vocabulary: The scored words of the complete corpus. Without it, a shard counts all of its
            words, since their counts in the other shards are unknown.
        sample_rate: With `vocabulary`, the proportion of paragraphs in the text sample.
        group_names: With `config.group_by`, the groups that the counted text can contain.
    """

    name: ClassVar[str] = "gender-score"

    config: AssociationConfig
    language: Language
    clustering: ClusteringConfig
    vocabulary: pl.DataFrame | None = None
    sample_rate: float = 0.0
    group_names: Sequence[str | None] = (UNGROUPED_NAME,)

    def serialize_config(self) -> JsonObject:
        """Return the language, `config`, the kernels and `clustering`."""
        return {
            **self.language.serialize_settings(),
            **self.config.serialize(),
            "kernels": KERNELS,
            "clustering": list(self.clustering),
        }

    def count_contexts(
        self, corpus: Corpus, sample_path: Path, examples: _core.ExampleCollector | None = None
    ) -> ShardCounts:
        """Count `corpus`, which may be one shard, and write its text sample to `sample_path`."""
        # Both passes need `track_documents`, since it moves the boundaries of a shard.
        reader = corpus.replace_config(track_documents=self.clustering.has_text_documents)
        vocabulary, sample_rate = self.vocabulary, self.sample_rate
        if vocabulary is None:
            vocabulary = count_vocabulary(reader, None)
            shard_count = corpus.shard.shard_count if corpus.shard else 1
            sample_rate = (
                self.config.sample_size / shard_count / max(reader.statistics.byte_count, 1)
            )
        self._validate_memory_requirement(vocabulary, corpus)
        group_config = GroupConfig.from_corpus(corpus, self.config.group_by)
        job = _core.AssociationJob(
            create_scanner(self.language),
            Tokenizer(self.language).core,
            Splitter(self.language).core,
            vocabulary["word"].to_list(),
            [KERNELS[kind] if kind in self.config.mention_kinds else [] for kind in MENTION_KINDS],
            self.clustering,
            sample_rate,
            corpus.threads,
            corpus.memory // 4,
            (group_config, self.group_names),
            examples,
        )
        sample_path.touch(0o600)
        sink = _core.Sink.open_raw_file(sample_path)
        reader = group_config.configure_corpus(reader).replace_config(
            include_context=True, block_size=_BLOCK_BYTES
        )
        reader.run_task(
            "Counting contexts", lambda stream, progress: job.process_stream(stream, sink, progress)
        )
        corpus.statistics = reader.statistics
        sink.finish()
        (row_sums, bucket_sums), boundary_clusters = job.finish()
        return ShardCounts(vocabulary, row_sums, bucket_sums, boundary_clusters)

    def _validate_memory_requirement(self, vocabulary: pl.DataFrame, corpus: Corpus) -> None:
        group_count = len(self.group_names)
        entry_counts = vocabulary["count"].clip(upper_bound=_core.BUCKET_COUNT * group_count)
        word_bytes = _BYTES_PER_WORD + _BYTES_PER_WORD_AND_THREAD * corpus.threads
        if group_count > 1:
            word_bytes = (word_bytes + _BYTES_PER_MERGED_ROW) * group_count
        required_bytes = (
            len(vocabulary) * word_bytes + int(entry_counts.sum()) * _BYTES_PER_BUCKET_ENTRY
        )
        if required_bytes > corpus.memory:
            remedy = "use more shards" if self.vocabulary is None else "lower {1}"
            raise OptionError(
                "counting {word_count:,} words needs about {required}, and {0} is {memory}; "
                f"raise {{0}}, or {remedy}",
                parameters=("memory", "max_vocab"),
                values={
                    "word_count": len(vocabulary),
                    "required": format_size(required_bytes),
                    "memory": format_size(corpus.memory),
                },
            )

    def map_shard(self, corpus: Corpus, output_path: Path) -> list[str | None]:
        """Write the counts and the text sample of one shard, and return the names of its groups."""
        with create_temporary_directory(corpus.tmp) as directory:
            sample_path = directory / "sample.txt"
            self.count_contexts(corpus, sample_path).save(output_path, sample_path)
        return list(self.group_names)

    @staticmethod
    def merge_shards(
        config: AssociationConfig,
        shards: Sequence[ShardOutput],
        sample_path: Path,
        vocabulary: pl.DataFrame | None = None,
    ) -> GroupCounts:
        """Merge shard outputs, and concatenate their text samples into `sample_path`."""
        if vocabulary is None:
            word_counts = load_vocabulary(shards[0].path)
            for shard in shards[1:]:
                combined_counts = pl.concat([word_counts, load_vocabulary(shard.path)])
                word_counts = combined_counts.group_by("word").agg(pl.sum("count"))
            vocabulary = select_vocabulary(word_counts.sort(-pl.col("count"), "word"), config)
        sample_path.touch(0o600)
        with sample_path.open("wb") as file:
            for shard in shards:
                load_array(shard.path, "sample").tofile(file)
        return merge_groups(
            config,
            vocabulary,
            [shard.summary for shard in shards],
            (ShardCounts.load(shard.path) for shard in shards),
        )


def merge_groups(
    config: AssociationConfig,
    vocabulary: pl.DataFrame,
    shard_group_names: Sequence[Sequence[str | None]],
    shards: Iterable[ShardCounts],
) -> GroupCounts:
    """Sum the counts of `shards` for each group. Without groups, the key is `UNGROUPED_NAME`."""
    if config.group_by is None or vocabulary.is_empty():
        return {UNGROUPED_NAME: merge_counts(vocabulary, shards)}
    group_names = sort_groups({name for shard_names in shard_group_names for name in shard_names})
    validate_groups(config.group_by, group_names, MAX_SCORED_GROUPS)
    repeated_shards = (
        replace(
            shard,
            vocabulary=repeat_vocabulary(shard.vocabulary, map(group_names.index, shard_names)),
        )
        for shard, shard_names in zip(shards, shard_group_names, strict=True)
    )
    counts = merge_counts(repeat_vocabulary(vocabulary, range(len(group_names))), repeated_shards)
    return dict(zip(group_names, split_groups(counts, vocabulary), strict=True))
