"""Reading Arrow IPC files, such as those of a `save_to_disk` directory."""

from collections.abc import Iterator
from typing import Any

from corpuskit.errors import InputError
from corpuskit.io.readers import batch_sources
from corpuskit.io.readers.inputs import Batch, FileSource, ShardRange, get_display_name
from corpuskit.io.readers.options import ReaderConfig

_FILE_MAGIC = b"ARROW1"


class ArrowSource(FileSource):
    """An Arrow IPC stream or file. The shard that contains its middle byte reads all of it."""

    format = "rows"

    def read_batches(
        self, config: ReaderConfig, read_all_columns: bool, shard_range: ShardRange | None
    ) -> Iterator[Batch]:
        """Read the record batches."""
        if shard_range is None or shard_range[1] // 2 in shard_range[0]:
            yield from batch_sources.create_batches(
                self._read_tables(), self.name, config, keep_table=read_all_columns
            )

    def _read_tables(self) -> Iterator[Any]:
        import pyarrow as pa

        options = pa.ipc.IpcReadOptions(use_threads=False)
        try:
            with (
                self.virtual_file.open_seekable()
                if self.virtual_file
                else open(self.path or "", "rb") as file
            ):
                is_stream = file.read(len(_FILE_MAGIC)) != _FILE_MAGIC
                # The file format is the stream format between an 8-byte prefix and a footer.
                file.seek(0 if is_stream else 8)
                reader = pa.ipc.open_stream(file, options=options)
                for batch in reader:
                    batch.validate(full=True)
                    table = pa.Table.from_batches([batch])
                    row_count = batch_sources.compute_batch_rows(table.nbytes, len(table))
                    for start in range(0, len(table), row_count):
                        yield table.slice(start, row_count)
                yield reader.schema.empty_table()
        except InputError:
            raise
        except (pa.ArrowException, OSError) as error:
            reason = " ".join(str(error).split())
            raise InputError(
                f"{get_display_name(self)} is not a valid Arrow file ({reason}); download it again"
            ) from None
