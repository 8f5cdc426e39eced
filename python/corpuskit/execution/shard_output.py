"""The output of a shard and its metadata file: serialization and validation."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from corpuskit import _core
from corpuskit.errors import InputError
from corpuskit.io.readers.engine import ReadStatistics
from corpuskit.storage.atomic import validate_output_path
from corpuskit.storage.paths import StrPath, is_device
from corpuskit.storage.serialization import JsonObject

METADATA_SUFFIX = ".note.json"
#: Version 2 adds `input_files`, and a sixth count to the summary of `flip` with `augment`.
#: Version 3 makes that summary an object, which also counts the skipped records, and appends
#: the absent fields to `tally`.
METADATA_VERSION = 3


@dataclass(frozen=True, kw_only=True)
class ShardOutput:
    """The path and metadata of a completed shard.

    Attributes:
        settings: The result of the task's `serialize_config`.
        inputs: The hash of the inputs and the reader options.
        summary: The result of the task's `map_shard`.
        input_files: The absolute path, size and modification time of every Nth input file, so that
            the N shards together list all input files. Version 1 omits it.
    """

    path: Path
    job_name: str
    settings: JsonObject
    input_hash: str
    shard_index: int
    shard_count: int
    byte_count: int
    statistics: ReadStatistics
    summary: Any
    input_files: list[tuple[str, int, int]] | None

    def serialize(self) -> JsonObject:
        """Return the content of the metadata file."""
        return {
            "format": METADATA_VERSION,
            "corpuskit": _core.__version__,
            "command": self.job_name,
            "settings": self.settings,
            "inputs": self.input_hash,
            "shard": [self.shard_index, self.shard_count],
            "size": self.byte_count,
            "tally": list(self.statistics),
            "summary": self.summary,
            "input_files": self.input_files,
        }

    @classmethod
    def deserialize(cls, path: Path, metadata: JsonObject) -> Self:
        """Parse the metadata of the shard output at `path`."""
        if metadata["format"] > METADATA_VERSION:
            raise InputError(f"{path} was written by a later corpuskit version; upgrade corpuskit")
        return cls(
            path=path,
            job_name=metadata["command"],
            settings=metadata["settings"],
            input_hash=metadata["inputs"],
            shard_index=metadata["shard"][0],
            shard_count=metadata["shard"][1],
            byte_count=metadata["size"],
            statistics=ReadStatistics(*metadata["tally"]),
            summary=metadata["summary"],
            input_files=metadata.get("input_files"),
        )


def get_metadata_path(path: Path) -> Path:
    """Return the path of the metadata file of the shard output `path`."""
    return path.with_name(path.name + METADATA_SUFFIX)


def list_shard_files(shards: Sequence[ShardOutput]) -> list[Path]:
    """Return the output path and the metadata path of each shard."""
    return [path for shard in shards for path in (shard.path, get_metadata_path(shard.path))]


def compute_size(path: Path) -> int:
    """Return the size in bytes of a file, or of all files in a directory."""
    files = path.rglob("*") if path.is_dir() else [path]
    return sum(file.stat().st_size for file in files if not file.is_dir())


def get_file_signature(path: StrPath) -> tuple[int, int]:
    """Return the size and the modification time of a file."""
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns


def validate_metadata_path(path: Path, input_paths: list[Path]) -> None:
    """Reject a shard output whose metadata cannot be written, or would replace another file."""
    if is_device(path):
        raise InputError(f"a shard output must be a regular file, got {path}")
    metadata_path = get_metadata_path(path)
    validate_output_path(metadata_path, input_paths)
    if metadata_path.exists() and metadata_path.stat().st_size:
        with suppress(ValueError, TypeError, KeyError):
            if json.loads(metadata_path.read_bytes())["corpuskit"]:
                return
        raise InputError(
            f"{metadata_path} is not shard metadata and would be replaced; move it, or choose "
            "another output"
        )


def validate_merge_output(shards: Sequence[ShardOutput], output: StrPath) -> None:
    """Reject an `output` that is an input of `shards`, also if it was since renamed or copied."""
    if not os.path.isfile(output) or not os.path.getsize(output):
        return
    signature = get_file_signature(output)
    for shard in shards:
        # Without a list of files, the only evidence is that an input predates its shards.
        if shard.input_files is None and signature[1] <= shard.path.stat().st_mtime_ns:
            raise InputError(
                f"the output {output} is older than {shard.path} and may be its input; delete it, "
                "or choose another output"
            )
        for path, size, modification_time in shard.input_files or ():
            if (size, modification_time) == signature or (
                os.path.exists(path) and os.path.samefile(path, output)
            ):
                raise InputError(
                    f"the output {output} would replace the input {path} of the shards; choose "
                    "another output"
                )


def read_shard_output(path: Path) -> ShardOutput:
    """Read the metadata of the shard output `path`, and verify the size of the output."""
    byte_count, metadata_path = compute_size(path), get_metadata_path(path)
    try:
        shard = ShardOutput.deserialize(path, json.loads(metadata_path.read_bytes()))
    except FileNotFoundError:
        raise InputError(
            f"shard metadata file {metadata_path} not found; {path} is incomplete or is not a "
            "shard output"
        ) from None
    except (LookupError, TypeError, json.JSONDecodeError, UnicodeDecodeError):
        raise InputError(f"{metadata_path} is corrupt; rerun that shard") from None
    if byte_count != shard.byte_count:
        raise InputError(f"{path} has changed since its metadata was written; rerun that shard")
    return shard


def _list_shared_values(shard: ShardOutput) -> list[tuple[str, object]]:
    """Return the named values that must be equal in all shards of a job."""
    return [
        ("command", shard.job_name),
        ("inputs", shard.input_hash),
        ("number of shards", shard.shard_count),
        *shard.settings.items(),
    ]


def read_shard_outputs(paths: Iterable[StrPath]) -> list[ShardOutput]:
    """Read all shards of one job, sorted by index. Metadata files in `paths` are ignored."""
    shards = [
        read_shard_output(Path(path)) for path in paths if not str(path).endswith(METADATA_SUFFIX)
    ]
    if not shards:
        raise InputError("no shard outputs in {0}", parameters=("parts",))
    for shard in shards:
        actual_values = dict(_list_shared_values(shard))
        for name, expected in _list_shared_values(shards[0]):
            if actual_values.get(name) != expected:
                raise InputError(
                    f"{shards[0].path} and {shard.path} differ in their {name}; run all shards "
                    "with the same command"
                )
    index_counts, total = Counter(shard.shard_index for shard in shards), shards[0].shard_count
    if duplicates := [index for index, count in index_counts.items() if count > 1]:
        raise InputError(f"shard {duplicates[0]}/{total} is repeated; pass each shard output once")
    if missing_shards := [f"{index}/{total}" for index in range(total) if not index_counts[index]]:
        raise InputError(
            "{count} shard output(s) missing; run the job with {0} {shards}",
            parameters=("shard",),
            values={"count": len(missing_shards), "shards": ", ".join(missing_shards[:20])},
        )
    return sorted(shards, key=lambda shard: shard.shard_index)
