"""Reading Parquet files."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from corpuskit.errors import InputError
from corpuskit.io.readers.batch_sources import compute_batch_rows, create_batches
from corpuskit.io.readers.field_paths import select_columns
from corpuskit.io.readers.inputs import Batch, FileSource, ShardRange, get_display_name
from corpuskit.io.readers.options import ReaderConfig

_MAX_READER_THREADS = 8
_PREFETCH_BATCHES = 3
_LFS_POINTER_PREFIX = b"version https://git-lfs."


class ParquetSource(FileSource):
    """A Parquet file. Each shard is a range of row groups."""

    format = "parquet"

    def open_file(
        self, *, metadata: Any = None, coerce_int96_timestamp_unit: str | None = None
    ) -> Any:
        """Open the file as a PyArrow `ParquetFile`."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            return pq.ParquetFile(
                self.virtual_file.open_seekable() if self.virtual_file else self.path,
                buffer_size=(8 if self.size is None else 1) << 20,
                pre_buffer=False,
                metadata=metadata,
                coerce_int96_timestamp_unit=coerce_int96_timestamp_unit,
            )
        except (pa.ArrowException, OSError) as error:
            raise self._create_input_error(error) from None

    def read_batches(
        self, config: ReaderConfig, read_all_columns: bool, shard_range: ShardRange | None
    ) -> Iterator[Batch]:
        """Read the row groups whose middle row is in `shard_range`."""
        unit = self._select_int96_unit() if read_all_columns else None
        with self.open_file(coerce_int96_timestamp_unit=unit) as file:
            metadata, schema = file.metadata, file.schema_arrow
        requested_columns = select_columns(self.name, config, schema.names)
        columns = None if read_all_columns else requested_columns
        groups, first_row = [], 0
        for index in range(metadata.num_row_groups):
            row_count = metadata.row_group(index).num_rows
            if row_count and (
                not shard_range
                or (first_row + row_count // 2) * shard_range[1] // metadata.num_rows
                in shard_range[0]
            ):
                groups.append(self._read_group(metadata, index, first_row, config, columns, unit))
            first_row += row_count
        # Decompressing is the slowest step, unless the rows are also written again.
        if config.threads > 1 and not read_all_columns:
            yield from _prefetch_groups(groups, min(config.threads, _MAX_READER_THREADS))
        else:
            yield from (batch for group in groups for batch in group)
        if read_all_columns:
            # An empty batch passes the schema to the writer even if there are no rows.
            yield Batch(first_row, [], schema.empty_table())

    def _read_group(
        self,
        metadata: Any,
        index: int,
        first_row: int,
        config: ReaderConfig,
        columns: list[str] | None,
        int96_unit: str | None,
    ) -> Iterator[Batch]:
        import pyarrow as pa

        group = metadata.row_group(index)
        batch_rows = compute_batch_rows(group.total_byte_size, group.num_rows)
        try:
            with self.open_file(metadata=metadata, coerce_int96_timestamp_unit=int96_unit) as file:
                record_batches = file.iter_batches(batch_rows, [index], columns, use_threads=False)
                tables = (pa.Table.from_batches([record_batch]) for record_batch in record_batches)
                for batch in create_batches(
                    tables, self.name, config, keep_table=columns is None, first_row=first_row
                ):
                    row_count = len(batch.text_indices) - 1
                    input_bytes = row_count * (self.size or 0) // metadata.num_rows
                    yield batch._replace(input_bytes=input_bytes)
        except (pa.ArrowException, OSError) as error:
            raise self._create_input_error(error) from None

    def _select_int96_unit(self) -> str:
        import pyarrow as pa

        try:
            return select_int96_unit([self.open_file], get_display_name(self))
        except (pa.ArrowException, OSError) as error:
            raise self._create_input_error(error) from None

    def _create_input_error(self, error: Exception) -> InputError:
        if isinstance(error, InputError):
            return error
        with suppress(OSError), open(self.path or "", "rb") as file:
            if file.read(len(_LFS_POINTER_PREFIX)) == _LFS_POINTER_PREFIX:
                return InputError(
                    f"{self.path} is a Git LFS pointer; run `git lfs pull` to get the data"
                )
        reason = " ".join(str(error).split())
        return InputError(
            f"{get_display_name(self)} is not a valid Parquet file ({reason}); download it again"
        )


def select_int96_unit(file_openers: Iterable[Callable[..., Any]], name: str) -> str:
    """Return the Arrow unit that represents all INT96 timestamps of the files exactly.

    Nanoseconds overflow silently outside the years 1677 to 2262; microseconds drop three digits.
    Each opener takes the keywords of `ParquetFile`.
    """
    import pyarrow as pa

    has_nanoseconds = has_overflow = False
    for open_file in file_openers:
        file = open_file()
        paths = [column.path for column in file.schema if column.physical_type == "INT96"]
        if not paths:
            continue
        microsecond_file = open_file(coerce_int96_timestamp_unit="us")
        for index in range(file.num_row_groups):
            nanoseconds = file.read_row_group(index, paths, use_threads=False)
            microseconds = microsecond_file.read_row_group(index, paths, use_threads=False)
            # The unchecked cast overflows in the same way as reading nanoseconds does.
            has_nanoseconds |= microseconds.cast(nanoseconds.schema, safe=False) != nanoseconds
            try:
                microseconds.cast(nanoseconds.schema)
            except pa.ArrowInvalid:
                has_overflow = True
    if has_nanoseconds and has_overflow:
        raise InputError(
            f"{name} has INT96 timestamps with nanoseconds and with years outside 1677 to 2262, "
            "which Arrow cannot copy; convert them to microseconds"
        )
    return "ns" if has_nanoseconds else "us"


def _prefetch_groups(groups: Iterable[Iterator[Batch]], worker_count: int) -> Iterator[Batch]:
    """Chain `groups`, while each of `worker_count` threads prefetches batches of a later group."""
    from concurrent.futures import Future, ThreadPoolExecutor

    with ThreadPoolExecutor(worker_count) as pool:

        def submit_group(group: Iterator[Batch]) -> tuple[Iterator[Batch], Future[list[Batch]]]:
            return group, pool.submit(list, islice(group, _PREFETCH_BATCHES))

        pending_groups = map(submit_group, groups)
        active_groups = deque(islice(pending_groups, worker_count))
        while active_groups:
            group, future = active_groups.popleft()
            if len(prefetched := future.result()) == _PREFETCH_BATCHES:
                active_groups.appendleft(submit_group(group))
            else:
                active_groups.extend(islice(pending_groups, 1))
            yield from prefetched
