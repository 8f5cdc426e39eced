"""The keywords of every function that reads a corpus, and the reader configuration."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from corpuskit.errors import InputError, OptionError, validate_integer, validate_option
from corpuskit.storage.paths import StrPath
from corpuskit.storage.serialization import JsonObject

if TYPE_CHECKING:
    from distributed import Client

FORMATS = ("text", "jsonl", "parquet", "arrow", "csv", "tsv", "wiki")


class CorpusOptions(TypedDict, total=False):
    """The reader options and resource limits of a job on a corpus.

    Attributes:
        input_format: `text`, `jsonl`, `parquet`, `arrow`, `csv`, `tsv` or `wiki`; by default,
            inferred from the suffix.
        field: The text field or column, `text` by default; a path such as `doc.body` or
            `messages[].content`; or a list of them.
        encoding: A legacy encoding such as `windows-1254`; by default UTF-8, or UTF-16 with a BOM.
        wrapped: Join the lines of each paragraph first. Blank lines delimit paragraphs.
        limit: Read only a prefix of approximately this size, such as `"500MB"`.
        skip_bad: Skip and count malformed records instead of raising an error.
        threads: The thread count; by default the number of available cores.
        memory: The memory budget, such as `"4GB"`; by default half of the available memory.
        tmp: The directory for spill files; by default the system's temporary directory.
        cluster: A Dask scheduler address or `Client`, whose workers read the shards.
        checkpoint: With an output path, the input size between checkpoints, such as `"1GB"`.
    """

    input_format: str | None
    field: str | Sequence[str]
    encoding: str | None
    wrapped: bool
    limit: int | str | None
    skip_bad: bool
    threads: int | None
    memory: int | str | None
    tmp: StrPath | None
    cluster: "str | Client | None"
    checkpoint: int | str | None


def create_absent_field_error(path: str, parameter: str) -> InputError:
    """Create the error for a corpus in which no record has the `path` that `parameter` set."""
    return InputError(
        "no record has a value in the field '{path}'; check {0}",
        parameters=(parameter,),
        values={"path": path},
    )


class MetadataField(NamedTuple):
    """The path of a scalar field that is read with each record, and the parameter that set it."""

    path: str
    parameter: str

    def create_absent_error(self) -> InputError:
        """Create the error for a corpus in which this field is missing from every record."""
        return create_absent_field_error(self.path, self.parameter)


@dataclass(frozen=True, kw_only=True)
class ReaderConfig:
    """The validated reader options. `rust/bindings/src/io.rs` reads the attributes by name.

    Attributes:
        metadata_fields: The scalar fields whose values a job receives with each record.
        track_documents: Track the documents of plain text, which blank lines delimit.
        read_whole_records: Never split a line or, with `track_documents`, a document.
        include_context: Add adjacent text to each chunk, across block and shard boundaries.
        wiki_templates: The name and the patterns of each template that renders text in a dump.
    """

    field: str | tuple[str, ...] = "text"
    metadata_fields: tuple[MetadataField, ...] = ()
    encoding: str | None = None
    join_wrapped_lines: bool = False
    skip_malformed: bool = False
    limit: int | None = None
    track_documents: bool = False
    read_whole_records: bool = False
    include_context: bool = False
    wiki_templates: tuple[tuple[str, list[str]], ...] = ()
    threads: int = 1
    block_size: int = 1 << 19

    def __post_init__(self) -> None:
        """Validate the values that are not validated when they are parsed."""
        validate_integer("block_size", self.block_size, minimum=1)
        for path, parameter in self.metadata_fields:
            validate_option(
                isinstance(path, str) and "[]" not in path,
                "{0} must name one value per record, such as meta.year, got {value!r}",
                parameters=(parameter,),
                values={"value": path},
            )

    @property
    def fields(self) -> list[str]:
        """The names in `field`."""
        return [self.field] if isinstance(self.field, str) else list(self.field)

    def list_requested_fields(self) -> list[tuple[str, str]]:
        """Return the path and the parameter name of each text field and metadata field."""
        return [*((path, "field") for path in self.fields), *self.metadata_fields]

    def serialize(self) -> JsonObject:
        """Return the options that stored hashes include. Two keys are constant in that format."""
        metadata_paths = [field.path for field in self.metadata_fields]
        return {
            **({"metadata": metadata_paths} if metadata_paths else {}),
            "field": self.field,
            "encoding": self.encoding,
            "wrapped": self.join_wrapped_lines,
            "skip_bad": self.skip_malformed,
            "limit": self.limit,
            "documents": self.track_documents,
            "whole": self.read_whole_records,
            "threads": 0,
            "block_size": 0,
        }


DEFAULT_OPTIONS = CorpusOptions(
    input_format=None,
    field=ReaderConfig.field,
    encoding=ReaderConfig.encoding,
    wrapped=ReaderConfig.join_wrapped_lines,
    limit=ReaderConfig.limit,
    skip_bad=ReaderConfig.skip_malformed,
    threads=None,
    memory=None,
    tmp=None,
    cluster=None,
    checkpoint=None,
)


def parse_fields(field: object) -> str | tuple[str, ...]:
    """Return the distinct names in `field`; one name as a `str`, as stored hashes require."""
    names = list(field) if isinstance(field, Iterable) and not isinstance(field, str) else [field]
    if not names or not all(isinstance(name, str) for name in names):
        raise OptionError(
            "{0} must be a name or a list of names, got {value!r}",
            parameters=("field",),
            values={"value": field},
        )
    distinct_names = tuple(dict.fromkeys(map(str, names)))
    return distinct_names[0] if len(distinct_names) == 1 else distinct_names


class Shard(NamedTuple):
    """A zero-based shard index and the shard count."""

    shard_index: int
    shard_count: int

    def get_range(self, size: int) -> range:
        """Return the subrange of `range(size)` that is assigned to this shard."""
        return range(
            size * self.shard_index // self.shard_count,
            size * (self.shard_index + 1) // self.shard_count,
        )


ShardLike = str | tuple[int, int]


def parse_shard(shard: ShardLike) -> Shard:
    """Parse `"3/8"` or `(3, 8)`."""
    text = shard if isinstance(shard, str) else "/".join(map(str, shard))
    match = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", text)
    if not match or int(match[1]) >= int(match[2]):
        raise OptionError(
            "{0} must be I/N with I from 0 to N-1, such as 0/8, got {value!r}",
            parameters=("shard",),
            values={"value": text},
        )
    return Shard(int(match[1]), int(match[2]))
