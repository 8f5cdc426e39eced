"""Exact word counts in bounded memory, from one pass or from shards, for `vocab` and `pmi`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from corpuskit import _core
from corpuskit.errors import emit_warning
from corpuskit.execution.shard_output import ShardOutput
from corpuskit.execution.shards import count_shards, run_pending_shards
from corpuskit.io.readers.corpus import Corpus
from corpuskit.runtime.progress import run_with_progress
from corpuskit.runtime.resources import get_temporary_directory
from corpuskit.storage.paths import StrPath
from corpuskit.storage.serialization import JsonObject
from corpuskit.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from corpuskit.flipping.flipper import Flipper

COUNT_CHECKPOINT_BYTES = 16 << 30
"""The default shard size. It is large because each shard sorts and stores its vocabulary."""


@dataclass(frozen=True)
class CountTask:
    """Counts words, after optional flipping.

    With `anchors`, a tuple `(male_words, female_words, window)`, it also counts co-occurrences.
    """

    name: ClassVar[str] = "count"
    tokenizer: Tokenizer
    flipper: "Flipper | None" = None
    anchors: tuple[list[str], list[str], int] | None = None

    def serialize_config(self) -> JsonObject:
        """Return the tokenizer, flipping and anchor settings."""
        flipping = self.flipper and self.flipper.settings
        return {
            **self.tokenizer.serialize_settings(),
            "flipping": flipping,
            "anchors": self.anchors,
        }

    def count_words(self, corpus: Corpus) -> _core.CountJob:
        """Count `corpus` in this process."""
        count_job = _core.CountJob(
            self.tokenizer.core,
            self.flipper.core if self.flipper else None,
            self.anchors,
            corpus.threads,
            corpus.memory * 3 // 4,
            get_temporary_directory(corpus.tmp),
        )
        corpus.run_task("Counting", count_job.process_stream)
        if skipped_count := run_with_progress("Sorting", count_job.finish):
            emit_warning(
                f"{skipped_count:,} word(s) over {_core.MAX_WORD_BYTES} bytes were not counted"
            )
        return count_job

    def map_shard(self, corpus: Corpus, output_path: Path) -> dict[str, int]:
        """Write all counts in byte order of the words, and return the file size as `length`."""
        sink = _core.Sink.open_raw_file(output_path)
        run_with_progress("Writing", partial(self.count_words(corpus).write_run, sink))
        sink.finish()
        return {"length": output_path.stat().st_size}

    @contextmanager
    def open_counts(
        self, corpus: Corpus, output: StrPath | None = None
    ) -> Iterator[_core.CountJob]:
        """Yield the counts. A large run stores checkpoints in the directory of `output`."""
        shard_count = count_shards(corpus, output, COUNT_CHECKPOINT_BYTES)
        if (shard_count == 1 and corpus.cluster is None) or corpus.shard is not None:
            yield self.count_words(corpus)
            return
        with run_pending_shards(self, corpus, output, shard_count) as shards:
            yield merge_counts(shards, corpus.tmp)


def merge_counts(shards: Sequence[ShardOutput], tmp: StrPath | None) -> _core.CountJob:
    """Sum the counts of `shards`."""
    runs = [(shard.path, shard.summary["length"]) for shard in shards]
    return run_with_progress(
        "Reading shards", partial(_core.CountJob.from_shards, runs, get_temporary_directory(tmp))
    )
