"""Running a Rust job over the inputs of a corpus, in order."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from corpuskit import _core
from corpuskit.errors import FileError, InputError, emit_warning, format_template
from corpuskit.io.readers.batch_sources import open_batch
from corpuskit.io.readers.inputs import (
    Batch,
    BatchSource,
    InputFile,
    ShardRange,
    VirtualFile,
    get_display_name,
    read_file_status,
)
from corpuskit.io.readers.options import ReaderConfig, Shard, create_absent_field_error
from corpuskit.runtime.progress import log_info, monitor_progress

T = TypeVar("T")

Step = Callable[[_core.Stream, _core.ProgressHandle], tuple[T, bool]]
"""Processes a section of a stream; returns a result and whether more input may remain."""

InputCheck = Callable[[InputFile | BatchSource, _core.Stream, _core.ProgressHandle], None]
"""Inspects an input's first stream before it is processed."""

_NOMINAL_SIZE = 1 << 40


class ReadStatistics(NamedTuple):
    """The read counters of a job. Rust returns them and shard metadata stores them by position.

    Attributes:
        absent_fields: The text fields that no record has; `None` if no stream was read.
    """

    byte_count: int = 0
    record_count: int = 0
    invalid_byte_count: int = 0
    skipped_count: int = 0
    first_error: str | None = None
    absent_fields: list[str] | None = None

    @staticmethod
    def from_segment(segment: "StreamSegment") -> "ReadStatistics":
        """Return the counters of `segment`, with the active parameter formatter in its message."""
        stream, _, batch = segment
        *counts, message = stream.get_statistics()
        first_error = None
        if message is not None:
            template, parameters, values = message
            # A template without parameters or values would keep its escaped braces.
            first_error = format_template(template, tuple(parameters), {"": None, **dict(values)})
        absent_fields = [*stream.list_absent_fields(), *(batch.absent_fields if batch else ())]
        return ReadStatistics._make([*counts, first_error, absent_fields])

    @staticmethod
    def compute_total(statistics: Iterable[Sequence[Any]]) -> "ReadStatistics":
        """Sum the counters, keep the first error message, and intersect the absent fields."""
        items = (ReadStatistics(*item) for item in statistics)
        *counts, errors, field_lists = zip(ReadStatistics(), *items, strict=True)
        field_sets = [set(fields) for fields in field_lists if fields is not None]
        absent_fields = sorted(set.intersection(*field_sets)) if field_sets else None
        first_error = next(filter(None, errors), None)
        return ReadStatistics._make([*map(sum, counts), first_error, absent_fields])

    def report_problems(self) -> None:
        """Log the skipped records and invalid bytes. Raise if no valid record had a field."""
        if self.skipped_count and not self.record_count:
            raise InputError(f"no record could be read: {self.first_error}")
        if self.record_count and self.absent_fields:
            raise create_absent_field_error(self.absent_fields[0], "field")
        if self.skipped_count:
            emit_warning(
                "skipped {count:,} malformed record(s); the first: {error}",
                values={"count": self.skipped_count, "error": self.first_error},
            )
        if self.invalid_byte_count:
            log_info("{count:,} invalid UTF-8 byte(s)", values={"count": self.invalid_byte_count})


class StreamSegment(NamedTuple):
    """A stream over consecutive files, or over one batch of the input at `input_index`."""

    stream: _core.Stream
    input_index: int
    batch: Batch | None = None


SegmentOpener = Callable[[], StreamSegment | None]


class Cursor:
    """One pass over a corpus."""

    def __init__(
        self,
        inputs: list[InputFile | BatchSource],
        config: ReaderConfig,
        shard: Shard | None,
        shard_by_file: bool,
        read_all_columns: bool,
    ) -> None:
        self.statistics = ReadStatistics()
        self._config = config
        self._shard_ranges = _assign_shard_ranges(inputs, shard, shard_by_file)
        self._inputs = inputs
        self._openers = self._iterate_openers(read_all_columns)
        self._peeked_segments: list[StreamSegment] = []
        self._latest_stream: _core.Stream | None = None
        is_size_known = all(item.size is not None for item in inputs) and config.limit is None
        self._total_bytes = (
            sum(item.size or 0 for item in inputs) // (shard.shard_count if shard else 1)
            if is_size_known
            else None
        )

    def _iterate_openers(self, read_all_columns: bool) -> Generator[SegmentOpener]:
        """Read each batch, but defer opening it until the remaining limit is known."""

        def get_group_key(index: int) -> int | None:
            """Return `None` for a regular file, so that consecutive files use one stream."""
            item = self._inputs[index]
            return index if isinstance(item, BatchSource) or item.size is None else None

        for _, group in groupby(self._shard_ranges, get_group_key):
            indices = list(group)
            item = self._inputs[indices[0]]
            if isinstance(item, InputFile):
                yield partial(self._open_segment, indices, None)
                continue
            for batch in item.read_batches(
                self._config, read_all_columns, self._shard_ranges[indices[0]]
            ):
                yield partial(self._open_segment, indices, batch)

    def _open_segment(self, indices: list[int], batch: Batch | None) -> StreamSegment | None:
        """Open the next stream, unless the previous streams have reached the limit."""
        limit = self._config.limit
        if limit is not None and self._latest_stream is not None:
            limit -= self._latest_stream.get_consumed_bytes()
            if limit <= 0:
                return None
            self._config = replace(self._config, limit=limit)
        if batch is None:
            self._latest_stream = _core.Stream(
                [self._get_input_spec(index) for index in indices], self._config
            )
        else:
            self._latest_stream = open_batch(batch, indices[0], self._config)
        return StreamSegment(self._latest_stream, indices[0], batch)

    def _get_input_spec(
        self, index: int
    ) -> tuple[Path | None, int, str, tuple[int, int] | None, VirtualFile | None]:
        item, shard_range = self._inputs[index], self._shard_ranges[index]
        bounds = shard_range and (shard_range[0].start, shard_range[0].stop)
        return item.path, index, item.format, bounds, item.virtual_file

    def peek_streams(self) -> Iterator[_core.Stream]:
        """Yield the first streams without consuming them: `iterate_steps` still processes them."""
        yield from (segment.stream for segment in self._peeked_segments)
        for opener in self._openers:
            if (segment := opener()) is None:
                return
            self._peeked_segments.append(segment)
            yield segment.stream

    @contextmanager
    def _reject_modified_inputs(self) -> Iterator[None]:
        """Fail if an input file differs from when it was listed, or is replaced in the block."""
        items = [self._inputs[index] for index in self._shard_ranges]
        initial_statuses = [read_file_status(item) for item in items]

        def check_statuses(statuses: Iterable[tuple[int, int, int] | None]) -> None:
            for item, initial, current in zip(items, initial_statuses, statuses, strict=True):
                # The status of an archive member is that of its archive.
                listed_size = current[1] if current and item.virtual_file else item.size
                listed_status = listed_size, item.modified_ns
                matches_listing = item.size is None or (current or ())[1:] == listed_status
                if current != initial or not matches_listing:
                    raise InputError(
                        f"the input {get_display_name(item)} changed during the run; "
                        "rerun when it is no longer being written"
                    ) from None

        check_statuses(initial_statuses)
        try:
            yield
        except InputError as error:
            # A concurrent modification can be the cause of a malformed record.
            if not isinstance(error, FileError):
                check_statuses(map(read_file_status, items))
            raise
        check_statuses(map(read_file_status, items))

    def iterate_steps(
        self, label: str, step: Step[T], check_input: InputCheck | None = None
    ) -> Iterator[tuple[StreamSegment, T]]:
        """Yield each result of `step`. Rust runs concurrently with Python's batch handling."""

        def get_next_opener() -> SegmentOpener:
            return (
                partial(self._peeked_segments.pop, 0)
                if self._peeked_segments
                else next(self._openers, lambda: None)
            )

        unchecked_indices = set(self._shard_ranges)

        def process_segment(
            segment: StreamSegment, progress: _core.ProgressHandle
        ) -> tuple[T, bool]:
            if check_input and segment.input_index in unchecked_indices:
                unchecked_indices.remove(segment.input_index)
                check_input(self._inputs[segment.input_index], segment.stream, progress)
            return step(segment.stream, progress)

        with (
            self._reject_modified_inputs(),
            closing(self._openers),
            monitor_progress(label, self._total_bytes, "bytes") as monitor,
        ):
            if (segment := get_next_opener()()) is None:
                return
            wait_for_result, opener = monitor.start_task(partial(process_segment, segment)), None
            while segment is not None:
                opener = opener or get_next_opener()
                (result, has_more), processed_segment = wait_for_result(), segment
                if not has_more:
                    self.statistics = ReadStatistics.compute_total(
                        [self.statistics, ReadStatistics.from_segment(segment)]
                    )
                    monitor.progress.add_progress(segment.batch.input_bytes if segment.batch else 0)
                    segment, opener = opener(), None
                if segment is not None:
                    wait_for_result = monitor.start_task(partial(process_segment, segment))
                yield processed_segment, result


def _assign_shard_ranges(
    inputs: list[InputFile | BatchSource], shard: Shard | None, shard_by_file: bool
) -> dict[int, ShardRange | None]:
    """Map the index of each input of a shard to its byte range, or to `None` if it is complete.

    Shards are equal ranges of the concatenated inputs, so their outputs concatenate in order.
    """
    if shard is None:
        return dict.fromkeys(range(len(inputs)))
    sizes = [_NOMINAL_SIZE if item.size is None else max(item.size, 1) for item in inputs]
    byte_range = shard.get_range(sum(sizes))
    shard_ranges: dict[int, ShardRange | None] = {}
    for index, (size, end) in enumerate(zip(sizes, accumulate(sizes), strict=True)):
        shard_range = range(
            max(byte_range.start - (end - size), 0), min(byte_range.stop - (end - size), size)
        )
        item = inputs[index]
        is_indivisible = shard_by_file or (isinstance(item, InputFile) and bool(item.virtual_file))
        if len(shard_range) == size or (is_indivisible and size // 2 in shard_range):
            shard_ranges[index] = None
        elif shard_range and not is_indivisible:
            shard_ranges[index] = (shard_range, size)
    return shard_ranges
