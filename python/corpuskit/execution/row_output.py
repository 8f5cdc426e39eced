"""Writes flipped rows of Arrow tables as Parquet or JSON Lines."""

import io
import json
import os
from collections.abc import Container, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from corpuskit import _core
from corpuskit.errors import FileError, InputError
from corpuskit.execution.shard_output import ShardOutput
from corpuskit.execution.text_output import Destination, open_sink
from corpuskit.io.readers.arrow_fields import (
    TextLayout,
    replace_leaves,
    resolve_text_paths,
)
from corpuskit.io.readers.corpus import UNLIMITED_BYTES, Corpus
from corpuskit.io.readers.parquet import ParquetSource, select_int96_unit
from corpuskit.io.readers.record_fields import locate_texts
from corpuskit.storage.serialization import JsonObject
from corpuskit.text.arrow_arrays import cast_like, combine_chunks, view_as_text

_CODEC_NAMES = {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4"}


class _WriterOptions(TypedDict, total=False):
    compression: str
    use_deprecated_int96_timestamps: bool


def write_flipped_rows(
    job: _core.FlipJob,
    corpus: Corpus,
    destination: Destination,
    marker_field: str | None,
    *,
    is_parquet: bool,
) -> None:
    """Flip the requested columns of each batch of `corpus`, and write the complete rows."""
    flipped_segments = corpus.iterate_steps(
        "Flipping", lambda stream, progress: job.read_texts(stream, UNLIMITED_BYTES, progress)
    )
    tables = (
        (
            segment.input_index,
            replace_texts(segment.batch.table, corpus.reader_config.fields, texts, marker_field),
        )
        for segment, texts in flipped_segments
        if segment.batch is not None
    )
    (write_parquet if is_parquet else write_json_lines)(tables, corpus, destination)


def _repeat_rows(table: Any, indices: NDArray[np.int64]) -> Any:
    """Return the rows at the nondecreasing `indices`."""
    try:
        return table.take(indices)
    except pa.ArrowNotImplementedError:
        # `take` does not support view types at any depth; concatenating slices does.
        runs = np.split(indices, np.flatnonzero(np.diff(indices) != 1) + 1)
        return pa.concat_tables(table.slice(run[0], len(run)) for run in runs).combine_chunks()


def _cast_texts(texts: Any, old_values: Any) -> Any:
    return cast_like(view_as_text(texts, old_values.type), old_values)


def _validate_new_field(marker_field: str, field_names: Container[str]) -> None:
    if marker_field in field_names:
        raise InputError(
            "the records already have a field '{name}'; set {0} to another name",
            parameters=("mark",),
            values={"name": marker_field},
        )


def _list_output_rows(texts: _core.TextColumn) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Return the input row index of each row of `texts`, and whether the row changed."""
    flag_bytes, record_id_bytes = texts.get_record_buffers()
    flags, record_ids = (
        np.frombuffer(flag_bytes, np.bool_),
        np.frombuffer(record_id_bytes, np.int64),
    )
    # An augmented copy has the ID of its original, and the opposite flag.
    starts_row = np.ones_like(flags)
    starts_row[1:] = (record_ids[1:] != record_ids[:-1]) | (flags[1:] != flags[:-1])
    return record_ids[starts_row] - record_ids[:1], flags[starts_row]


def _replace_json_texts(
    records: list[JsonObject], fields: list[str], texts: _core.TextColumn, marker_field: str | None
) -> list[JsonObject]:
    strings, output = iter(texts.to_strings()), []
    for row_index, is_changed in zip(*_list_output_rows(texts), strict=True):
        record = deepcopy(records[row_index]) if is_changed else dict(records[row_index])
        for container, key in locate_texts(record, "the input", fields):
            text = next(strings)
            if is_changed:
                # Restore the lone surrogates that `create_record_batch` encoded.
                container[key] = text.encode(errors="surrogateescape").decode(
                    errors="surrogatepass"
                )
        if marker_field is not None:
            _validate_new_field(marker_field, record)
            record[marker_field] = bool(is_changed)
        output.append(record)
    return output


def replace_texts(
    table: Any, fields: list[str], texts: _core.TextColumn, marker_field: str | None
) -> Any:
    """Return `table` with `texts` at the paths `fields`, and a row for each augmented copy."""
    if isinstance(table, list):
        return _replace_json_texts(table, fields, texts, marker_field)
    rows, is_changed = _list_output_rows(texts)
    has_copies = len(rows) and rows[-1] + 1 < len(rows)
    table = _repeat_rows(table, rows) if has_copies else table.slice(0, len(rows))
    offsets, data = map(pa.py_buffer, texts.get_text_buffers())
    paths = resolve_text_paths(table.schema, "the input", fields)
    layout = TextLayout(table, paths)
    all_texts = pa.Array.from_buffers(
        pa.large_binary(), layout.text_indices[-1], [None, offsets, data]
    )
    for path_index, path_components in enumerate(paths):
        cast_texts = partial(_cast_texts, layout.scatter_texts(path_index, all_texts))
        column = replace_leaves(
            combine_chunks(table.column(path_components[0])), path_components[1:], cast_texts
        )
        field = table.field(path_components[0]).with_type(column.type)
        # Flipping adds categories, which would violate a Polars enum.
        if any(key.startswith(b"_PL_ENUM") for key in field.metadata or ()):
            field = field.remove_metadata()
        table = table.set_column(path_components[0], field, column)
    if marker_field is None:
        return table
    _validate_new_field(marker_field, table.column_names)
    return table.append_column(marker_field, pa.array(is_changed))


def write_json_lines(
    tables: Iterable[tuple[int, Any]], corpus: Corpus, destination: Destination
) -> None:
    """Write `(input_index, table)` pairs as JSON Lines."""
    import polars as pl

    with open_sink(destination, corpus.threads) as sink:
        encode_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
        for input_index, table in tables:
            if isinstance(table, list):
                text = "".join(f"{encode_json(record)}\n" for record in table)
                # A lone surrogate becomes its JSON escape.
                sink.write_bytes(text.encode(errors="backslashreplace"), input_index)
                continue
            if binary_fields := [
                field.name for field in table.schema if "binary" in str(field.type)
            ]:
                raise InputError(
                    f"JSON cannot store the binary column '{binary_fields[0]}'; use Parquet"
                )
            pl.DataFrame(table).write_ndjson(lines := io.BytesIO())
            sink.write_bytes(lines.getvalue(), input_index)


def write_parquet(
    tables: Iterable[tuple[int, Any]], corpus: Corpus, destination: Destination
) -> None:
    """Write `(input_index, table)` pairs with the codec and timestamp type of each input."""

    def save_tables(input_index: int, group: Iterable[tuple[int, Any]], path: Path | None) -> None:
        input_source = corpus.inputs[input_index]
        options = _get_writer_options(
            [input_source.open_file()] if isinstance(input_source, ParquetSource) else []
        )
        save_parquet_tables(_convert_json_records(table for _, table in group), path, options)

    if isinstance(destination, list):
        for input_index, group in groupby(tables, lambda input_source: input_source[0]):
            save_tables(input_index, group, destination[input_index])
    else:
        save_tables(0, tables, destination)


def concatenate_parquet(shards: Sequence[ShardOutput], output_path: Path | None) -> None:
    """Write the row groups of all shards to one file. A shard with no input has an empty file."""
    paths = [shard.path for shard in shards if shard.byte_count]
    unit = select_int96_unit([partial(pq.ParquetFile, path) for path in paths], "the input")

    open_file = partial(pq.ParquetFile, coerce_int96_timestamp_unit=unit)

    def read_row_groups() -> Iterator[Any]:
        empty_tables = [open_file(path).schema_arrow.empty_table() for path in paths]
        # The files of a dataset can differ in their columns. the writer reports a conflict.
        common_tables = []
        with suppress(pa.ArrowException):
            common_tables = [pa.concat_tables(empty_tables, promote_options="permissive")]
        yield from common_tables or empty_tables
        for path in paths:
            with open_file(path) as file:
                for table in map(file.read_row_group, range(file.num_row_groups)):
                    yield pa.concat_tables([*common_tables, table], promote_options="permissive")

    save_parquet_tables(
        read_row_groups(), output_path, _get_writer_options(map(pq.ParquetFile, paths))
    )


def _convert_json_records(tables: Iterable[Any]) -> Iterator[Any]:
    """Convert lists of JSON objects to Arrow tables. The first list determines the columns."""
    schema = None
    for table in tables:
        if not isinstance(table, list):
            yield table
        elif table:
            try:
                inferred_schema = pa.schema(pa.array(table).type)
                schema = schema or pa.schema(
                    input_source.with_type(pa.string())
                    if pa.types.is_null(input_source.type)
                    else input_source
                    for input_source in inferred_schema
                )
                if (
                    pa.unify_schemas([schema, inferred_schema], promote_options="permissive")
                    != schema
                ):
                    raise ValueError("later records have other fields or types than the first")
                yield pa.Table.from_pylist(table, schema)
            except (ValueError, OverflowError, pa.ArrowException) as error:
                raise InputError(
                    f"the JSON records do not fit one Parquet schema ({error}); write JSON Lines"
                ) from None


def _get_writer_options(files: Iterable[Any]) -> _WriterOptions:
    """Return the `ParquetWriter` options that match the first of `files` that has rows."""
    file = next((file for file in files if file.num_row_groups), None)
    if file is None:
        return {}
    codec = str(file.metadata.row_group(0).column(0).compression)
    timestamp_types = {
        column.physical_type
        for column in file.schema
        if column.physical_type == "INT96" or column.logical_type.type == "TIMESTAMP"
    }
    return {
        "compression": _CODEC_NAMES.get(codec, codec),
        # This option applies to all timestamp columns.
        "use_deprecated_int96_timestamps": timestamp_types == {"INT96"},
    }


def save_parquet_tables(tables: Iterator[Any], path: Path | None, options: _WriterOptions) -> None:
    """Write Arrow tables with equal columns as one Parquet file."""
    if path is None:
        raise InputError("Parquet cannot be written to stdout; write a .parquet file")
    if (first_table := next(tables, None)) is None:
        path.touch()
        return
    # Compressing is the slowest step, so it runs in parallel with reading and flipping.
    with (
        _open_writer(path, first_table.schema, options) as writer,
        ThreadPoolExecutor(1) as executor,
    ):
        pending_write: Future[None] = executor.submit(lambda: None)
        for table in filter(len, chain([first_table], tables)):
            try:
                table = (
                    table if table.schema == first_table.schema else table.cast(first_table.schema)
                )
            except (ValueError, pa.ArrowException):
                raise InputError(
                    "the tables differ in their columns; write to a directory"
                ) from None
            pending_write.result()
            pending_write = executor.submit(writer.write_table, table)
        pending_write.result()


@contextmanager
def _open_writer(path: Path, schema: Any, options: _WriterOptions) -> Iterator[Any]:
    """Yield a `ParquetWriter`. Its failures become `FileError`, and closing masks no error."""
    try:
        writer = pq.ParquetWriter(path, schema, **options)
        try:
            yield writer
            writer.close()
        finally:
            with suppress(OSError, pa.ArrowException):
                writer.close()
            # Otherwise the destructor retries a failed `close` and prints its traceback.
            writer.is_open = False
    except OSError as error:
        if error.filename is not None or error.errno is None:
            raise
        raise FileError(error.errno, os.strerror(error.errno), path) from None
