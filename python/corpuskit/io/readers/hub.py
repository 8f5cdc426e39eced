"""Datasets on the Hugging Face hub, streamed through `datasets` with the user's settings."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any
from urllib.parse import unquote

from corpuskit.errors import OptionError
from corpuskit.io.readers.batch_sources import read_dataset_batches
from corpuskit.io.readers.hub_files import read_csv_batches, read_json_batches, read_parquet_batches
from corpuskit.io.readers.inputs import Batch, BatchSource, ShardRange
from corpuskit.io.readers.options import ReaderConfig
from corpuskit.io.readers.remote_files import RemoteFile, convert_hub_errors, retry_request

HUB_PREFIX = "hf://"
_SYNTAX = (
    f"{HUB_PREFIX}OWNER/NAME[@REVISION][:CONFIG[:SPLIT]] or "
    f"{HUB_PREFIX}datasets/OWNER/NAME[@REVISION]/PATH"
)

#: Rows are numbered within each file, because a shard cannot count those of the other files.
_ROWS_PER_FILE = 1 << 40


class HubSource(BatchSource):
    """One split of a dataset on the hub. Created by `hub`."""

    format, is_single_pass, is_shardable = "rows", True, True

    def __init__(self, repository: str, config: str | None, split: str) -> None:
        self.repository, self.config, self.split = repository, config, split
        self.name = f"{HUB_PREFIX}{repository}:{config or ''}:{split}".removesuffix(
            ":train"
        ).rstrip(":")

    def __repr__(self) -> str:
        """Return the `hub` call for this source."""
        return f"hub({self.repository!r}, {self.config!r}, {self.split!r})"

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle without the cached builder."""
        return HubSource, (self.repository, self.config, self.split)

    @cached_property
    def _builder(self) -> Any:
        from datasets import load_dataset_builder

        repository, _, revision = self.repository.partition("@")
        load_builder = partial(
            load_dataset_builder, repository, self.config, revision=unquote(revision) or None
        )
        return retry_request(self.name, load_builder, was_connected=False)

    @property
    def _urls(self) -> list[str]:
        return list((self._builder.config.data_files or {}).get(self.split, []))

    def serialize_identity(self) -> object:
        """Return the name, and the `datasets` hash of the data files at their revision."""
        return self.name, self._builder.hash

    def count_files(self) -> int:
        """Return the number of data files of the split, and at least 1."""
        return max(len(self._urls), 1)

    def read_batches(
        self, reader_config: ReaderConfig, read_all_columns: bool, shard_range: ShardRange | None
    ) -> Iterator[Batch]:
        """Stream the rows."""
        with convert_hub_errors(self.name):
            yield from self._read_files(reader_config, read_all_columns, shard_range)

    def _read_files(
        self, reader_config: ReaderConfig, read_all_columns: bool, shard_range: ShardRange | None
    ) -> Iterator[Batch]:
        builder, urls = self._builder, self._urls
        config = builder.config
        is_parquet = builder.name == "parquet" and config.filters is None and config.columns is None
        is_json = builder.name == "json" and config.field is None and config.encoding == "utf-8"
        is_untyped_csv = builder.name == "csv" and builder.info.features is None
        dataset = None
        if not urls or not (is_parquet or is_json or is_untyped_csv):
            dataset = retry_request(self.name, partial(builder.as_streaming_dataset, self.split))
        file_count = len(urls) if dataset is None else dataset.num_shards
        for index in range(file_count):
            if (
                shard_range
                and (2 * index + 1) * shard_range[1] // (2 * file_count) not in shard_range[0]
            ):
                continue
            first_row = index * _ROWS_PER_FILE
            if dataset is not None:
                shard = dataset.shard(file_count, index) if file_count > 1 else dataset
                yield from read_dataset_batches(
                    shard, self.name, reader_config, read_all_columns, first_row
                )
                continue
            file = RemoteFile(urls[index], self.name)
            if is_parquet:
                yield from read_parquet_batches(file, reader_config, read_all_columns, first_row)
            elif is_json:
                yield from read_json_batches(file, reader_config, first_row)
            else:
                yield from read_csv_batches(
                    file, config, reader_config, read_all_columns, first_row
                )


def hub(name: str, config: str | None = None, split: str = "train") -> HubSource:
    """Create a source for a Hugging Face hub dataset, such as `hub("allenai/c4", "tr")`."""
    return HubSource(name, config, split)


def parse_hub_address(address: str) -> HubSource:
    """Parse `hf://OWNER/NAME[@REVISION][:CONFIG[:SPLIT]]`."""
    name, *qualifiers = address.removeprefix(HUB_PREFIX).rstrip("/").split(":")
    name = name.removeprefix("datasets/") if name.count("/") == 2 else name
    if name.count("/") != 1 or len(qualifiers) > 2:
        raise OptionError(f"invalid hub address {address}; expected {_SYNTAX}")
    config, split = [*qualifiers, "", ""][:2]
    return HubSource(name, config or None, split or "train")
