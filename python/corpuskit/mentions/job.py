"""Counts the mentions of each group: locally, in shards or on Dask."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import polars as pl

from corpuskit import _core
from corpuskit.corpus.groups import validate_groups
from corpuskit.execution.job import MergeConfig, write_merged_table
from corpuskit.execution.shard_output import ShardOutput
from corpuskit.execution.shards import count_shards, run_pending_shards
from corpuskit.io.readers.corpus import Corpus
from corpuskit.mentions.config import MentionConfig, MentionCounter
from corpuskit.mentions.counts import MentionCounts
from corpuskit.mentions.tables import create_group_table
from corpuskit.storage.paths import StrPath
from corpuskit.storage.serialization import JsonObject

#: The default shard size of a resumable run.
CHECKPOINT_BYTES = 4 << 30


@dataclass(frozen=True)
class GroupJob:
    """Counts the groups of one shard, and merges shards."""

    name: ClassVar[str] = "mentions"
    merge_parameters: ClassVar[tuple[str, ...]] = ()
    counter: MentionCounter

    def serialize_config(self) -> JsonObject:
        """Return the settings of the counter."""
        return self.counter.serialize()

    def count_shard(self, corpus: Corpus) -> MentionCounts:
        """Count `corpus`, which may be one shard, in this process."""
        job = _core.GroupMentionJob(
            self.counter.compile_fields(corpus.threads), self.counter.groups
        )
        corpus.run_task("Counting mentions", job.process_stream)
        return MentionCounts(job.get_sums())

    def map_shard(self, corpus: Corpus, output_path: Path) -> None:
        """Write the sums of one shard."""
        self.count_shard(corpus).save(output_path)

    @classmethod
    def reduce_shards(cls, shards: Sequence[ShardOutput], config: MergeConfig) -> pl.DataFrame:
        """Return the table of the complete corpus, and write it if there is an output."""
        return write_merged_table(shards, config, lambda: create_group_table(_merge_shards(shards)))


def _merge_shards(shards: Sequence[ShardOutput]) -> MentionCounts:
    counts = MentionCounts.load(*(shard.path for shard in shards))
    validate_groups(shards[0].settings["group_by"], counts.sums.list_names())
    return counts


def count_groups(
    corpus: Corpus, config: MentionConfig, output: StrPath | None = None
) -> MentionCounts:
    """Count a complete corpus. A large run stores checkpoints in the directory of `output`."""
    counter, corpus = MentionCounter.prepare_corpus(corpus, config)
    job, shard_count = GroupJob(counter), count_shards(corpus, output, CHECKPOINT_BYTES)
    if shard_count > 1 or corpus.cluster is not None:
        with run_pending_shards(job, corpus, output, shard_count) as shards:
            return _merge_shards(shards)
    counts = job.count_shard(corpus)
    validate_groups(config.group_by, counts.sums.list_names())
    return counts
