"""The interface of a job that runs in shards: a map step per shard, and a reduce step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Protocol

from corpuskit.errors import validate_integer
from corpuskit.execution.shard_output import ShardOutput, list_shard_files
from corpuskit.io.readers.corpus import Corpus
from corpuskit.runtime.forking import validate_fork_safety
from corpuskit.runtime.resources import ResourceConfig
from corpuskit.storage.paths import StrPath
from corpuskit.storage.serialization import JsonObject

if TYPE_CHECKING:
    import polars as pl

STDOUT = "-"
"""The output path that selects standard output."""
MAX_COUNT = (1 << 63) - 1


@dataclass(frozen=True, kw_only=True)
class MergeConfig:
    """The options of `merge`. A limit of `None` selects the value that the shards store."""

    resources: ResourceConfig
    output: StrPath | None = None
    min_count: int | None = None
    top: int | None = None
    stats: StrPath | None = None

    def __post_init__(self) -> None:
        """Validate the limits."""
        if self.min_count is not None:
            validate_integer("min_count", self.min_count, minimum=0, maximum=MAX_COUNT)
        if self.top is not None:
            validate_integer("top", self.top, minimum=1, maximum=MAX_COUNT)


class ShardTask(Protocol):
    """The map step of a job. It must be picklable."""

    @property
    def name(self) -> str:
        """The name in shard metadata and checkpoint keys."""

    def serialize_config(self) -> JsonObject:
        """Return all values that determine the result, other than the inputs."""

    def map_shard(self, corpus: Corpus, output_path: Path, /) -> object:
        """Write the output of the shard `corpus`, and return a JSON-serializable summary."""


class Job(ShardTask, Protocol):
    """A task whose shard outputs `merge` can reduce."""

    merge_parameters: ClassVar[tuple[str, ...]]
    """The subset of `min_count`, `top` and `stats` that `reduce_shards` supports."""

    @classmethod
    def reduce_shards(
        cls, shards: Sequence[ShardOutput], config: MergeConfig, /
    ) -> "pl.DataFrame | None":
        """Write or return the merged result. Only stored data is available, not the inputs."""


def write_merged_table(
    shards: Sequence[ShardOutput], config: MergeConfig, compute_table: Callable[[], "pl.DataFrame"]
) -> "pl.DataFrame":
    """Validate `config.output`, then compute the table, write it if requested, and return it."""
    from corpuskit.storage.table_output import validate_table_path, write_table

    validate_fork_safety()
    path, input_paths = None if config.output == STDOUT else config.output, list_shard_files(shards)
    validate_table_path(path, input_paths)
    table = compute_table()
    if config.output is not None:
        write_table(table, path, input_paths)
    return table
