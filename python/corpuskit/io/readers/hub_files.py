"""Reading the Parquet, JSON and CSV files of a hub dataset without the loaders of `datasets`.

Its Parquet loader reads on Arrow's threads, which block or abort the interpreter's exit when a
stream is stopped early (apache/arrow#45214). Its JSON and CSV loaders infer column types, which
reformats timestamps and numbers, and fails if the types differ between files.
"""

import json
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from io import BufferedReader
from typing import Any

from corpuskit import _core
from corpuskit.io.readers import batch_sources
from corpuskit.io.readers.field_paths import select_columns
from corpuskit.io.readers.inputs import Batch, InputFile, get_archive_suffix
from corpuskit.io.readers.options import ReaderConfig
from corpuskit.io.readers.parquet import select_int96_unit
from corpuskit.io.readers.remote_files import RemoteFile
from corpuskit.runtime.resources import get_temporary_directory
from corpuskit.storage.serialization import JsonObject
from corpuskit.storage.streams import open_buffered


def read_parquet_batches(
    remote_file: RemoteFile, config: ReaderConfig, read_all_columns: bool, first_row: int
) -> Iterator[Batch]:
    """Read one Parquet file on the calling thread."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    name = remote_file.name

    def read_tables() -> Iterator[Any]:
        with remote_file.open_seekable() as stream:
            open_file = partial(pq.ParquetFile, stream, pre_buffer=False)
            unit = select_int96_unit([open_file], name) if read_all_columns else None
            file = open_file(coerce_int96_timestamp_unit=unit)
            requested_columns = select_columns(name, config, file.schema_arrow.names)
            columns = None if read_all_columns else requested_columns
            # The reader buffers a column chunk for each row group that is passed to it.
            for index in range(file.num_row_groups):
                for batch in file.iter_batches(
                    batch_sources.ROWS_PER_READ, [index], columns, use_threads=False
                ):
                    yield pa.Table.from_batches([batch])

    return batch_sources.create_batches(
        read_tables(), name, config, keep_table=read_all_columns, first_row=first_row
    )


def read_csv_batches(
    remote_file: RemoteFile,
    csv_config: Any,
    config: ReaderConfig,
    read_all_columns: bool,
    first_row: int,
) -> Iterator[Batch]:
    """Read one CSV file in the dialect of the builder's `csv_config`, with every column as text."""
    import pyarrow as pa

    pandas = import_module("pandas")
    options = csv_config.pd_read_csv_kwargs | {
        "dtype": str,
        "keep_default_na": False,
        "na_values": [""],
        "chunksize": batch_sources.ROWS_PER_READ,
    }
    tables = (
        pa.table(
            {str(name): pa.array(frame[name], pa.string(), from_pandas=True) for name in frame}
        )
        for file in _open_members(remote_file)
        for frame in pandas.read_csv(file, **options)
    )
    return batch_sources.create_batches(
        tables, remote_file.name, config, keep_table=read_all_columns, first_row=first_row
    )


def read_json_batches(
    remote_file: RemoteFile, config: ReaderConfig, first_row: int
) -> Iterator[Batch]:
    """Read one JSON file. The `table` of each batch is a list of the parsed records."""
    name = remote_file.name
    for index, records in enumerate(_read_json_records(remote_file)):
        if index == 0:
            select_columns(name, config, list({key: None for record in records for key in record}))
        yield batch_sources.create_record_batch(records, name, config, first_row)
        first_row += len(records)


def _read_json_records(remote_file: RemoteFile) -> Iterator[list[JsonObject]]:
    for file in _open_members(remote_file):
        with file:
            is_first_chunk = True
            while chunk := file.read(batch_sources.BATCH_BYTES):
                chunk += file.readline()
                if is_first_chunk and not _starts_with_object_line(chunk):
                    document = json.loads(chunk + file.read())
                    items = document if isinstance(document, list) else [document]
                    records = [item if isinstance(item, dict) else {"text": item} for item in items]
                else:
                    records = [json.loads(line) for line in chunk.split(b"\n") if line.strip()]
                is_first_chunk = False
                if records:
                    yield records


def _starts_with_object_line(chunk: bytes) -> bool:
    line = chunk.removeprefix(b"\xef\xbb\xbf").lstrip().partition(b"\n")[0].rstrip()
    return not line or (line.startswith(b"{") and line.endswith(b"}"))


def _open_members(remote_file: RemoteFile) -> Iterator[BufferedReader]:
    """Yield the decompressed file or, if it is an archive, each of its members."""
    files = [InputFile(None, remote_file.url, "", virtual_file=remote_file)]
    if get_archive_suffix(remote_file.url):
        from corpuskit.io.readers.archives import list_archive_files

        files = list_archive_files(files[0], "", None, get_temporary_directory(None))
    for virtual_file in filter(None, (file.virtual_file for file in files)):
        yield open_buffered(_core.Decompressor(virtual_file.open_stream()))
