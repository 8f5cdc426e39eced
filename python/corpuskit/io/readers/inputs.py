"""The inputs of a corpus: files that Rust reads, and batch sources that Python reads."""

import errno
import json
import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from corpuskit.errors import FileError, InputError
from corpuskit.io.readers.auxiliary_files import is_auxiliary_file
from corpuskit.io.readers.options import ReaderConfig
from corpuskit.runtime.progress import log_info
from corpuskit.storage.streams import RangeReader, Readable

_MAX_LISTED_NAMES = 20

_COMPRESSION_SUFFIXES = (".gz", ".zst", ".zstd", ".bz2", ".xz")

_ARCHIVE_SUFFIXES = (
    *(".zip", ".tar", ".tgz", ".tzst", ".tbz", ".tbz2", ".txz"),
    *(f".tar{suffix}" for suffix in _COMPRESSION_SUFFIXES),
)

_FORMAT_BY_SUFFIX = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".parquet": "parquet",
    ".arrow": "arrow",
    ".csv": "csv",
    ".tsv": "tsv",
    ".xml": "wiki",
}


class VirtualFile(ABC):
    """An archive member or a remote file. `rust/bindings/src/python_file.rs` reads it by name."""

    @property
    @abstractmethod
    def display_name(self) -> str:
        """The name in messages."""

    @property
    @abstractmethod
    def version(self) -> object:
        """A JSON value that changes with the content."""

    @abstractmethod
    def open_stream(self) -> Readable:
        """Open the file for sequential reading."""

    @abstractmethod
    def open_seekable(self) -> RangeReader:
        """Open the file for random access."""


class InputFile(NamedTuple):
    """A file, a pipe or stdin.

    Attributes:
        path: The path of the file or of its archive; `None` for stdin and remote files.
        name: The path relative to the input directory, or else the file name.
        format: One of `FORMATS`, or empty if plain text is only the default.
        size: The size in bytes; `None` for a single-pass input.
        modified_ns: The modification time, in nanoseconds.
        virtual_file: If set, the file that is read instead of `path`.
    """

    path: Path | None
    name: str
    format: str
    size: int | None = None
    modified_ns: int = 0
    virtual_file: VirtualFile | None = None

    @property
    def is_shardable(self) -> bool:
        """Whether another process can open the file."""
        return self.size is not None or self.virtual_file is not None

    def serialize_identity(self) -> object:
        """Return the values that stored hashes include, or `None` for a pipe or stdin."""
        if self.virtual_file is not None:
            return self.name, self.format, self.virtual_file.version
        return None if self.size is None else (self.name, self.format, self.size, self.modified_ns)


class Batch(NamedTuple):
    """Consecutive rows of a batch source.

    Attributes:
        first_row: The index of the first row, on which random flip decisions depend.
        texts: A list of texts, or an Arrow array with the fields of each row in sequence.
        table: All columns of a tabular source, as an Arrow table or a list of JSON objects.
        input_bytes: The corresponding input size, for the progress bar.
        text_indices: With an Arrow array, the index of each row's first text, then the text count.
        metadata: An Arrow array of `large_binary` values for each metadata field.
        absent_fields: With JSON objects, the text fields that none of them has.
    """

    first_row: int
    texts: Any
    table: Any = None
    input_bytes: int = 0
    text_indices: Any = None
    metadata: tuple[Any, ...] = ()
    absent_fields: tuple[str, ...] = ()


ShardRange = tuple[range, int]
"""The offsets of an input that one shard reads, and the total size that they refer to."""


class BatchSource(ABC):
    """A source that is read in batches.

    Attributes:
        name: The name in messages.
        format: `parquet`, `rows` for other tables, or `text` for sequences of strings.
        path: The file path, if any.
        size: The size in bytes, if known.
        modified_ns: The modification time of the file, in nanoseconds.
        virtual_file: If set, the file that is read instead of `path`.
        is_single_pass: Whether a second pass is impossible or too expensive.
        is_shardable: Whether another process can read a shard of the source.
    """

    name: str
    format: str
    path: Path | None = None
    size: int | None = None
    modified_ns = 0
    virtual_file: VirtualFile | None = None
    is_single_pass = False
    is_shardable = False

    @abstractmethod
    def read_batches(
        self, config: ReaderConfig, read_all_columns: bool, shard_range: ShardRange | None
    ) -> Iterator[Batch]:
        """Read the text fields or all columns, restricted to `shard_range` if that is set."""

    def serialize_identity(self) -> object:
        """Return a JSON value that changes with the data, or `None` if there is none."""
        return None

    def count_files(self) -> int:
        """Return the number of files that the source reads."""
        return 1


class FileSource(BatchSource):
    """A batch source that reads one seekable file."""

    is_shardable = True

    def __init__(self, file: InputFile) -> None:
        if not file.is_shardable:
            raise InputError(f"{file.format.title()} cannot be read from a pipe; pass a file path")
        self.file, self.name, self.path, self.size = file, file.name, file.path, file.size
        self.modified_ns, self.virtual_file = file.modified_ns, file.virtual_file
        self.is_single_pass = file.size is None

    def serialize_identity(self) -> object:
        """Return the identity of the file."""
        return self.file.serialize_identity()


def get_archive_suffix(name: str) -> str:
    """Return the zip or tar suffix of `name`, in lowercase, or an empty string."""
    return next(filter(name.lower().endswith, _ARCHIVE_SUFFIXES), "")


def get_compression_suffix(path: Path) -> str:
    """Return the compression suffix of `path`, or an empty string."""
    return path.suffix.lower() if path.suffix.lower() in _COMPRESSION_SUFFIXES else ""


def infer_format(name: str) -> str:
    """Return the format for the suffix before any compression suffix, or an empty string."""
    stem, suffix = os.path.splitext(name.lower())
    if suffix in _COMPRESSION_SUFFIXES:
        suffix = os.path.splitext(stem)[1]
    # Large wiki dumps consist of several files, named like `pages-articles1.xml-p1p41242.bz2`.
    return "wiki" if suffix.startswith(".xml-p") else _FORMAT_BY_SUFFIX.get(suffix, "")


def find_files(name: str, input_format: str | None) -> list[InputFile]:
    """List the files of a path, sorted by name. Skip a directory's hidden and auxiliary files."""
    auxiliary_names: list[str] = []
    if name == "-":
        return [InputFile(None, "stdin", input_format or "")]
    try:
        files = list(_walk_path(name, "", input_format, frozenset(), auxiliary_names))
    except OSError as error:
        raise FileError(error.errno, error.strerror, error.filename) from None
    _report_listing(name, bool(files), auxiliary_names)
    return files


def select_corpus_names(paths: Collection[str], container_name: str) -> list[str]:
    """Filter and sort the relative paths of an archive or repository as `find_files` does."""
    entries_by_directory: dict[tuple[str, ...], set[str]] = {}
    split_paths = sorted(tuple(path.split("/")) for path in paths)
    for components in split_paths:
        entries_by_directory.setdefault(components[:-1], set()).add(components[-1])
    names: list[str] = []
    auxiliary_names: list[str] = []
    for components in split_paths:
        if not any(component.startswith(".") for component in components):
            entries = entries_by_directory[components[:-1]]
            is_auxiliary = any(is_auxiliary_file(component, entries) for component in components)
            (auxiliary_names if is_auxiliary else names).append("/".join(components))
    _report_listing(container_name, bool(names), auxiliary_names, kind="input")
    return names


def _report_listing(
    name: str, has_files: bool, auxiliary_names: list[str], kind: str = "directory"
) -> None:
    if auxiliary_names:
        names = ", ".join(map(repr, auxiliary_names[:_MAX_LISTED_NAMES]))
        ellipsis = ", ..." if len(auxiliary_names) > _MAX_LISTED_NAMES else ""
        log_info(
            "Skipped {count:,} auxiliary file(s) in {directory}: {names}",
            values={"count": len(auxiliary_names), "directory": name, "names": names + ellipsis},
        )
    if not has_files:
        raise InputError(f"the {kind} {name} contains no corpus files; pass a file instead")


def _list_saved_dataset(directory: str, entries: Collection[str]) -> list[str] | None:
    """Return the data files of a `save_to_disk` directory, which can also contain stale ones."""
    if "state.json" in entries and "dataset_info.json" in entries:
        with suppress(ValueError, KeyError, TypeError):
            state = json.loads(Path(directory, "state.json").read_bytes())
            return [os.path.basename(item["filename"]) for item in state["_data_files"]]
    return None


def _walk_path(
    path: str,
    name: str,
    input_format: str | None,
    ancestor_ids: frozenset[tuple[int, int]],
    auxiliary_names: list[str],
) -> Iterator[InputFile]:
    status = os.stat(path)
    if not os.access(path, os.R_OK):
        raise PermissionError(errno.EACCES, "Permission denied", path)
    if not stat.S_ISDIR(status.st_mode):
        name = name or os.path.basename(path)
        size = status.st_size if stat.S_ISREG(status.st_mode) else None
        yield InputFile(
            Path(path), name, input_format or infer_format(name), size, status.st_mtime_ns
        )
    elif (directory_id := (status.st_dev, status.st_ino)) not in ancestor_ids:
        entries = {entry for entry in os.listdir(path) if not entry.startswith(".")}
        for entry in _list_saved_dataset(path, entries) or sorted(entries):
            child_paths = os.path.join(path, entry), os.path.join(name, entry)
            if is_auxiliary_file(entry, entries):
                auxiliary_names.append(child_paths[1])
            else:
                yield from _walk_path(
                    *child_paths, input_format, ancestor_ids | {directory_id}, auxiliary_names
                )


def get_display_name(item: InputFile | BatchSource) -> str:
    """Return the path of an input, or its name if it has no path."""
    return item.virtual_file.display_name if item.virtual_file else str(item.path or item.name)


def read_file_status(item: InputFile | BatchSource) -> tuple[int, int, int] | None:
    """Return the inode, size and modification time of the regular file of an input."""
    if item.path is None and (item.virtual_file or isinstance(item, BatchSource)):
        return None
    try:
        status = os.stat(item.path or 0)
    except OSError as error:
        raise FileError(error.errno, error.strerror, get_display_name(item)) from None
    is_regular = stat.S_ISREG(status.st_mode)
    return (status.st_ino, status.st_size, status.st_mtime_ns) if is_regular else None
