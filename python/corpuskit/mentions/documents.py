"""Counts the mentions of each document, as a stream of tables."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import polars as pl
import pyarrow as pa

from corpuskit import _core
from corpuskit.errors import InputError
from corpuskit.execution.job import MergeConfig
from corpuskit.execution.shard_output import ShardOutput, list_shard_files
from corpuskit.execution.shards import count_shards, run_pending_shards
from corpuskit.execution.table_output import write_table_batches
from corpuskit.io.readers.corpus import Corpus
from corpuskit.mentions.config import KIND_COLUMNS, MentionConfig, MentionCounter
from corpuskit.mentions.job import CHECKPOINT_BYTES
from corpuskit.storage.paths import StrPath
from corpuskit.storage.serialization import JsonObject

#: The version of a shard output, which is an Arrow IPC stream with the columns of `_get_schema`.
_FORMAT_VERSION = 1
_BATCH_BYTES = 16 << 20
#: The values that `DocumentMentionJob.read_batch` returns for each document.
_COUNT_COLUMNS = ("input", "tokens", *KIND_COLUMNS, "male", "female")


def _get_schema(config: MentionConfig) -> pl.Schema:
    """Return the columns of a batch. `group_by` and `id_field` contain those fields' values."""
    text_columns = {"group_by": config.group_by, "id_field": config.id_field}
    return pl.Schema(
        {name: pl.String() for name, path in text_columns.items() if path is not None}
        | dict.fromkeys(_COUNT_COLUMNS[1:], pl.Int64())
    )


@dataclass(frozen=True)
class DocumentJob:
    """Counts the documents of one shard, and concatenates shards."""

    name: ClassVar[str] = "mentions per document"
    merge_parameters: ClassVar[tuple[str, ...]] = ()
    counter: MentionCounter

    def serialize_config(self) -> JsonObject:
        """Return the format version and the settings of the counter."""
        return {"version": _FORMAT_VERSION, **self.counter.serialize()}

    def count_batches(self, corpus: Corpus) -> Generator[pl.DataFrame]:
        """Yield the counts of consecutive documents of `corpus`, which may be one shard."""
        config, input_names = self.counter.config, self.counter.groups.input_names
        job = _core.DocumentMentionJob(self.counter.compile_fields(corpus.threads))
        input_groups = pl.Series("group_by", input_names, pl.String)
        for _, (values, metadata_columns) in corpus.iterate_steps(
            "Counting mentions",
            lambda stream, progress: job.read_batch(stream, _BATCH_BYTES, progress),
        ):
            rows = values.view("int64").reshape(-1, len(_COUNT_COLUMNS))
            batch = pl.from_numpy(rows, _COUNT_COLUMNS, orient="row").with_columns(
                pl.Series(field.parameter, column, pl.String)
                for field, column in zip(config.metadata_fields, metadata_columns, strict=True)
            )
            if input_names is not None:
                batch = batch.with_columns(input_groups.gather(batch["input"]))
            yield batch.select(_get_schema(config).names())

    def map_shard(self, corpus: Corpus, output_path: Path) -> None:
        """Write the rows of one shard."""
        schema = _get_schema(self.counter.config).to_frame().to_arrow().schema
        options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
        with (
            output_path.open("wb") as file,
            pa.ipc.new_stream(file, schema, options=options) as writer,
            closing(self.count_batches(corpus)) as batches,
        ):
            for batch in batches:
                writer.write_table(batch.to_arrow())

    @classmethod
    def reduce_shards(
        cls, shards: Sequence[ShardOutput], config: MergeConfig
    ) -> pl.DataFrame | None:
        """Write the rows of all shards or, with no output, return them."""
        settings = shards[0].settings
        if settings["version"] != _FORMAT_VERSION:
            raise InputError(
                f"{shards[0].path} has format version {settings['version']}; upgrade corpuskit"
            )
        tables = _create_tables(_read_batches(shards), MentionConfig.deserialize(settings))
        return write_table_batches(tables, config.output, list_shard_files(shards))


def _read_batches(shards: Sequence[ShardOutput]) -> Iterator[pl.DataFrame]:
    for shard in shards:
        with shard.path.open("rb") as file:
            try:
                for batch in pa.ipc.open_stream(file):
                    batch.validate(full=True)
                    yield pl.DataFrame(batch)
            except (pa.ArrowException, OSError) as error:
                raise InputError(f"cannot read {shard.path} ({error}); rerun that shard") from None


def _create_tables(
    batches: Iterable[pl.DataFrame], config: MentionConfig
) -> Iterator[pl.DataFrame]:
    """Yield the public columns of an empty batch, then of all batches of a complete corpus."""
    male, female = pl.col("male"), pl.col("female")

    def select_columns(batch: pl.DataFrame, first_index: int) -> pl.DataFrame:
        indices = pl.int_range(first_index, first_index + len(batch), dtype=pl.Int64)
        return batch.select(
            (indices if config.id_field is None else pl.col("id_field")).alias("id"),
            *([] if config.group_by is None else [pl.col("group_by").alias("group")]),
            "tokens",
            male,
            female,
            (male / (male + female)).fill_nan(None).alias("male_proportion"),
            *KIND_COLUMNS,
        )

    yield select_columns(_get_schema(config).to_frame(), 0)
    row_count, absent_fields = 0, list(config.metadata_fields)
    for batch in batches:
        yield select_columns(batch, row_count)
        row_count += len(batch)
        absent_fields = [it for it in absent_fields if batch[it.parameter].is_null().all()]
    if row_count and absent_fields:
        raise absent_fields[0].create_absent_error()


def count_documents(
    corpus: Corpus, config: MentionConfig, output: StrPath | None
) -> pl.DataFrame | None:
    """Write a row per document of a complete corpus or, with no `output`, return the rows."""
    counter, corpus = MentionCounter.prepare_corpus(corpus, config)
    job, shard_count = DocumentJob(counter), count_shards(corpus, output, CHECKPOINT_BYTES)
    if shard_count > 1 or corpus.cluster is not None:
        with run_pending_shards(job, corpus, output, shard_count) as shards:
            tables = _create_tables(_read_batches(shards), config)
            return write_table_batches(tables, output, corpus.paths)
    with closing(job.count_batches(corpus)) as batches:
        return write_table_batches(_create_tables(batches, config), output, corpus.paths)
