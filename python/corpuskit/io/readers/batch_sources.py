"""Sources that Python reads in batches: strings, Polars series and Hugging Face datasets."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from inspect import GEN_CREATED, getgeneratorstate, isgenerator
from itertools import islice
from typing import Any

from corpuskit import _core
from corpuskit.errors import InputError, OptionError
from corpuskit.io.readers.field_paths import select_columns
from corpuskit.io.readers.inputs import Batch, BatchSource, ShardRange
from corpuskit.io.readers.options import ReaderConfig
from corpuskit.io.readers.record_fields import find_value, list_absent_fields, locate_texts
from corpuskit.storage.serialization import JsonObject

BATCH_BYTES = 4 << 20
_MAX_BATCH_ROWS = 1 << 17
ROWS_PER_READ = 1000
_POLL_SECONDS, _MAX_POLLS = 0.05, 600
_EXHAUSTED_ERROR = (
    "the iterator of texts is exhausted or was already read; pass a new one, or a list"
)


class TextSource(BatchSource):
    """An iterable of strings. Created by `texts`."""

    name, format = "the texts", "text"

    def __init__(self, items: Iterable[str | None]) -> None:
        self.items = items
        self.is_single_pass = not isinstance(items, list | tuple)
        self._was_read = False

    def __repr__(self) -> str:
        """Return the type of the iterable, without its items."""
        return f"texts(<{type(self.items).__name__}>)"

    def read_batches(
        self, config: ReaderConfig, read_all_columns: bool, shard_range: ShardRange | None
    ) -> Iterator[Batch]:
        """Group the texts into batches."""
        batch: list[str | None] = []
        first_row = byte_count = 0
        is_iterator = isinstance(self.items, Iterator)
        is_unstarted = isgenerator(self.items) and getgeneratorstate(self.items) == GEN_CREATED
        if is_iterator and self._was_read:
            raise InputError(_EXHAUSTED_ERROR)
        self._was_read = True
        for text in self.items:
            if isinstance(text, str):
                byte_count += len(text) + 16
            elif text is not None:
                index = first_row + len(batch)
                raise InputError(f"text {index} has type {type(text).__name__}; expected str")
            batch.append(text)
            if byte_count >= BATCH_BYTES:
                yield Batch(first_row, batch, input_bytes=byte_count)
                batch, first_row, byte_count = [], first_row + len(batch), 0
        if is_iterator and not is_unstarted and not first_row and not batch:
            raise InputError(_EXHAUSTED_ERROR)
        yield Batch(first_row, batch, input_bytes=byte_count)


def texts(items: Iterable[str | None]) -> TextSource:
    """Create a source from strings. Without this wrapper, a `str` is a path.

    Each text is one document; `None` is read as an empty string.
    """
    is_table = isinstance(items, Mapping) or any(
        hasattr(type(items), name) for name in ("columns", "column_names")
    )
    if (
        is_table
        or isinstance(items, bytes)
        or (not hasattr(items, "__iter__") and not hasattr(items, "__getitem__"))
    ):
        remedy = '; select its text column, as in texts(table["text"])' if is_table else ""
        raise OptionError(f"texts takes an iterable of str, got {type(items).__name__}{remedy}")
    return TextSource([items] if isinstance(items, str) else items)


class SeriesSource(BatchSource):
    """A Polars series."""

    name, format = "the series", "text"

    def __init__(self, series: Any) -> None:
        self.series = series

    def read_batches(
        self, config: ReaderConfig, read_all_columns: bool, shard_range: ShardRange | None
    ) -> Iterator[Batch]:
        """Slice the series."""
        frame = self.series.to_frame("text")
        row_count = compute_batch_rows(frame.estimated_size(), len(frame))
        slices = (frame_slice.to_arrow() for frame_slice in frame.iter_slices(row_count))
        return create_batches(slices, self.name, ReaderConfig(), keep_table=False)


class DatasetSource(BatchSource):
    """A dataset of the `datasets` library, on disk or streamed."""

    name, format = "the dataset", "rows"

    def __init__(self, dataset: Any) -> None:
        self.dataset = dataset
        self.is_single_pass = not hasattr(dataset, "__len__")

    def read_batches(
        self, config: ReaderConfig, read_all_columns: bool, shard_range: ShardRange | None
    ) -> Iterator[Batch]:
        """Read the rows that iterating the dataset yields."""
        return read_dataset_batches(self.dataset, self.name, config, read_all_columns)


def read_dataset_batches(
    dataset: Any, name: str, config: ReaderConfig, read_all_columns: bool, first_row: int = 0
) -> Iterator[Batch]:
    """Read a dataset as Arrow tables if that yields the same rows, which is ten times as fast."""
    data_format = getattr(dataset, "format", {})
    # Changing the format discards a transform, and the position that `load_state_dict` set.
    if data_format.get("type") == "custom" or getattr(dataset, "_starting_state_dict", None):
        tables = _convert_rows(iter(dataset), name, None if read_all_columns else config)
        return create_batches(
            tables, name, config, keep_table=read_all_columns, first_row=first_row
        )
    epoch, columns = getattr(dataset, "epoch", 0), dataset.column_names
    if data_format and not data_format["output_all_columns"]:
        columns = data_format["columns"]
    if columns is not None:
        requested_columns = select_columns(name, config, columns)
        dataset = dataset.select_columns(columns if read_all_columns else requested_columns)
    dataset = dataset.with_format("arrow")
    if epoch:
        dataset.set_epoch(epoch)
    tables = retry_reading(partial(_iterate_tables, dataset))
    return create_batches(tables, name, config, keep_table=read_all_columns, first_row=first_row)


def _iterate_tables(dataset: Any) -> Iterator[Any]:
    """Yield the tables of a dataset. If stopped early, wait for Arrow's pending reads.

    An Arrow thread that is still reading a Python file at exit aborts or blocks the interpreter
    (apache/arrow#45214).
    """
    unrelated_thread_ids = _get_native_thread_ids()
    try:
        yield from dataset.iter(ROWS_PER_READ)
    except GeneratorExit:
        for _ in range(_MAX_POLLS):
            time.sleep(_POLL_SECONDS)
            if _get_native_thread_ids() <= unrelated_thread_ids:
                break
        raise


def _get_native_thread_ids() -> set[int]:
    """Return the threads that are running Python code but were not started by Python."""
    python_threads = (
        thread for thread in threading.enumerate() if not thread.name.startswith("Dummy-")
    )
    return sys._current_frames().keys() - {thread.ident for thread in python_threads}


def _convert_rows(
    rows: Iterator[Mapping[str, Any]], name: str, config: ReaderConfig | None
) -> Iterator[Any]:
    """Convert rows to Arrow tables of the columns that `config` requests, or of all columns."""
    import pyarrow as pa

    while chunk := list(islice(rows, ROWS_PER_READ)):
        columns = select_columns(name, config, list(chunk[0])) if config else list(chunk[0])
        try:
            yield pa.table({column: [row.get(column) for row in chunk] for column in columns})
        except pa.ArrowException as error:
            raise InputError(f"the dataset's rows cannot be stored in a table: {error}") from None


def retry_reading(read_chunks: Callable[[], Iterator[Any]]) -> Iterator[Any]:
    """Yield tables or lists of rows. After a lost connection, restart and skip the yielded rows.

    The retry of `datasets` is disabled: it repeats a partly successful read of a compressed file,
    which silently omits text.
    """
    from datasets import config

    yielded_count = failure_count = 0
    while True:
        chunks, read_count = read_chunks(), 0
        try:
            while True:
                retries, config.STREAMING_READ_MAX_RETRIES = config.STREAMING_READ_MAX_RETRIES, 1
                try:
                    chunk = next(chunks, None)
                finally:
                    config.STREAMING_READ_MAX_RETRIES = retries
                if chunk is None:
                    return
                if (read_count := read_count + len(chunk)) > yielded_count:
                    yield chunk[max(len(chunk) - (read_count - yielded_count), 0) :]
                    yielded_count, failure_count = read_count, 0
        except ConnectionError:
            if (failure_count := failure_count + 1) >= config.STREAMING_READ_MAX_RETRIES:
                raise


def compute_batch_rows(byte_count: int, row_count: int) -> int:
    """Return the rows per batch for a table of `row_count` rows and `byte_count` bytes."""
    return max(1, min(_MAX_BATCH_ROWS, -(-BATCH_BYTES * row_count // max(byte_count, 1))))


def create_batches(
    tables: Iterable[Any], name: str, config: ReaderConfig, *, keep_table: bool, first_row: int = 0
) -> Iterator[Batch]:
    """Concatenate Arrow tables into batches large enough to amortize the cost of a Rust call."""
    import pyarrow as pa

    from corpuskit.io.readers.arrow_fields import TextLayout, read_metadata, resolve_text_paths

    def concatenate_tables() -> Iterator[Any]:
        pending_tables, byte_count = [], 0
        for table in tables:
            pending_tables.append(table)
            byte_count += table.nbytes
            if byte_count >= BATCH_BYTES // 2:
                yield pa.concat_tables(pending_tables, promote_options="default")
                pending_tables, byte_count = [], 0
        if pending_tables:
            yield pa.concat_tables(pending_tables, promote_options="default")

    for table in concatenate_tables():
        layout = TextLayout(table, resolve_text_paths(table.schema, name, config.fields))
        texts = layout.gather_texts()
        metadata = tuple(read_metadata(table, name, field) for field in config.metadata_fields)
        kept_table = table if keep_table else None
        yield Batch(first_row, texts, kept_table, texts.nbytes, layout.text_indices, metadata)
        first_row += len(table)


def create_record_batch(
    records: list[JsonObject], name: str, config: ReaderConfig, first_row: int
) -> Batch:
    """Create a batch whose `table` is the parsed JSON `records`."""
    import numpy as np
    import pyarrow as pa

    from corpuskit.io.readers.arrow_fields import read_metadata

    locations = [locate_texts(record, name, config.fields) for record in records]
    strings = (container[key] for row in locations for container, key in row)
    texts = pa.array([text.encode(errors="surrogatepass") for text in strings], pa.large_binary())
    metadata = tuple(
        read_metadata(
            pa.table({field.path: [find_value(record, field.path) for record in records]}),
            name,
            field,
        )
        for field in config.metadata_fields
    )
    text_indices = np.cumsum([0, *map(len, locations)])
    absent_fields = list_absent_fields(records, config.fields)
    return Batch(first_row, texts, records, texts.nbytes, text_indices, metadata, absent_fields)


def open_batch(batch: Batch, input_index: int, config: ReaderConfig) -> _core.Stream:
    """Open a Rust stream over one batch of the input at `input_index`."""
    if isinstance(batch.texts, list):
        try:
            return _core.Stream.from_texts(batch.texts, input_index, batch.first_row, config)
        except UnicodeEncodeError as error:
            excerpt = ascii(error.object[max(error.start - 20, 0) : error.end])
            raise InputError(
                f"a text contains a lone surrogate at {excerpt}; correct its decoding"
            ) from None
    from corpuskit.text.arrow_arrays import get_buffers

    def copy_buffers(column: Any) -> tuple[bytes, Any]:
        data, offsets = get_buffers(column)
        return data.tobytes(), offsets

    metadata = [
        (*copy_buffers(column), column.is_null().to_numpy(zero_copy_only=False))
        for column in batch.metadata
    ]
    text_indices = batch.text_indices.astype("uintp")
    return _core.Stream.from_batch(
        *copy_buffers(batch.texts), input_index, batch.first_row, text_indices, metadata, config
    )
