"""Writes the output of `split` and `flip` to stdout, a file or a directory, with checkpoints."""

import json
import os
import shutil
import stat
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol, TypeVar

from corpuskit import _core
from corpuskit.errors import InputError
from corpuskit.execution.job import STDOUT, MergeConfig, ShardTask
from corpuskit.execution.shard_output import ShardOutput, list_shard_files
from corpuskit.execution.shards import (
    count_shards,
    log_resumption,
    open_task_directory,
    run_pending_shards,
)
from corpuskit.io.readers.corpus import Corpus
from corpuskit.io.readers.engine import ReadStatistics
from corpuskit.io.readers.inputs import get_archive_suffix, get_compression_suffix
from corpuskit.io.readers.options import Shard
from corpuskit.runtime.progress import monitor_progress
from corpuskit.runtime.resources import limit_threads, resolve_thread_count
from corpuskit.storage.atomic import (
    create_file_with_source_mode,
    validate_output_path,
    write_atomically,
)
from corpuskit.storage.durability import sync_entry, sync_output
from corpuskit.storage.paths import StrPath, get_descriptor, is_device
from corpuskit.storage.serialization import JsonObject

_CHECKPOINT_BYTES = 1 << 30

Destination = Path | list[Path] | None
"""A file to append to, one file per input, or `None` for stdout."""

Concatenate = Callable[[Sequence[ShardOutput], Path | None], None]
Summary_co = TypeVar("Summary_co", covariant=True)


class TextTask(ShardTask, Protocol[Summary_co]):
    """A task that can write to any `Destination`."""

    def map_shard(self, corpus: Corpus, destination: Destination, /) -> Summary_co:
        """Write the text of `corpus`, and return a JSON-serializable summary."""


@dataclass(frozen=True)
class _DirectoryTask:
    """Runs `task` with one output file per input, named by the index of the input."""

    task: TextTask[object]
    file_names: list[str]

    @property
    def name(self) -> str:
        return f"{self.task.name} into a directory"

    def serialize_config(self) -> JsonObject:
        return self.task.serialize_config()

    def map_shard(self, corpus: Corpus, directory: Path) -> object:
        directory.mkdir()
        suffixes = (os.path.splitext(name)[1] for name in self.file_names)
        paths = [directory / f"{index}{suffix}" for index, suffix in enumerate(suffixes)]
        return self.task.map_shard(corpus, paths)


def _validate_stdout(input_paths: Iterable[Path]) -> None:
    """Reject a stdout that is redirected to an input, which would be read without end."""
    with suppress(OSError):
        status = os.fstat(1)
        if stat.S_ISREG(status.st_mode):
            for path in input_paths:
                if os.path.samestat(status, path.stat()):
                    raise InputError(
                        f"stdout is redirected to the input {path}; write to another file"
                    )


@contextmanager
def open_sink(destination: Destination, threads: int) -> Iterator[_core.Sink]:
    """Yield a sink that compresses by suffix, and finish it if the block succeeds."""
    if destination is None:
        sys.stdout.flush()
        sink = _core.Sink.open_stdout()
    elif isinstance(destination, list):
        sink = _core.Sink.open_files(destination, threads)
    else:
        sink = _core.Sink.open_file(destination, threads)
    yield sink
    sink.finish()


@contextmanager
def open_output(output: StrPath, inputs: list[Path]) -> Iterator[Path | None]:
    """Yield a temporary path that atomically replaces `output`, or `None` for stdout."""
    if output == STDOUT:
        _validate_stdout(inputs)
        yield None
    else:
        if os.path.isdir(output):
            raise InputError(f"the output {output} is a directory; expected a file path")
        if get_archive_suffix(os.fspath(output)):
            raise InputError(f"cannot write the archive {output}; write to a directory or a file")
        with write_atomically(output, inputs=inputs) as temporary_path:
            create_file_with_source_mode(output, temporary_path)
            yield temporary_path


def is_directory_output(output: StrPath, corpus: Corpus) -> bool:
    """Return whether `output` is a directory, ends in a slash, or has no suffix for many inputs.

    An archive counts as many inputs, regardless of its member count.
    """
    if output == STDOUT or os.path.exists(output):
        return output != STDOUT and os.path.isdir(output)
    return os.fspath(output).endswith(("/", os.sep)) or (
        (len(corpus.inputs) > 1 or _has_archive(corpus)) and not Path(output).suffix
    )


def _has_archive(corpus: Corpus) -> bool:
    return any(item.virtual_file and item.path for item in corpus.inputs)


def write_file(
    task: TextTask[Summary_co],
    corpus: Corpus,
    output: StrPath,
    concatenate: Concatenate | None = None,
) -> list[Summary_co]:
    """Write all inputs to one output, and return the summaries. The default format is text."""
    if (
        concatenate is None
        and get_descriptor(output) == 1
        and not get_compression_suffix(Path(output))
    ):
        output = STDOUT
    shard_count = count_shards(corpus, output, _CHECKPOINT_BYTES)
    with open_output(output, corpus.paths) as path:
        if corpus.cluster is None and (shard_count == 1 or path is None or is_device(path)):
            return [task.map_shard(corpus, path)]
        if corpus.cluster is None and concatenate is None and path is not None:
            return _append_shards(task, corpus, output, path, shard_count)
        suffix = "" if path is None else get_compression_suffix(path)
        with run_pending_shards(task, corpus, output, shard_count, suffix) as shards:
            (concatenate or concatenate_text)(shards, path)
            return [shard.summary for shard in shards]


def _append_shards(
    task: TextTask[Summary_co],
    corpus: Corpus,
    output: StrPath,
    temporary_path: Path,
    shard_count: int,
) -> list[Summary_co]:
    """Append the shards to one file, which avoids a copy. Journal its length after each shard."""
    with open_task_directory(task, corpus, output, shard_count) as directory:
        text_path, journal_path = (
            directory / f"text{get_compression_suffix(temporary_path)}",
            directory / "journal.json",
        )
        # A power failure can leave the first version of the journal empty.
        entries = (
            json.loads(journal_path.read_bytes() or "[]")
            if journal_path.exists() and text_path.exists()
            else []
        )
        entries = [entry for entry in entries if entry["length"] <= text_path.stat().st_size]
        log_resumption(len(entries), shard_count)
        create_file_with_source_mode(temporary_path, text_path)
        with text_path.open("ab") as file:
            file.truncate(entries[-1]["length"] if entries else 0)
        for shard_index in range(len(entries), shard_count):
            shard = corpus.replace_config(shard=Shard(shard_index, shard_count))
            try:
                summary = task.map_shard(shard, text_path)
            except BaseException:
                if not entries:
                    text_path.unlink()
                raise
            sync_output(text_path)
            entries.append(
                {"length": text_path.stat().st_size, "tally": shard.statistics, "summary": summary}
            )
            with write_atomically(journal_path) as temporary_journal:
                temporary_journal.write_text(json.dumps(entries), "utf-8")
        corpus.statistics = ReadStatistics.compute_total(entry["tally"] for entry in entries)
        corpus.statistics.report_problems()
        journal_path.unlink()
        text_path.replace(temporary_path)
        return [entry["summary"] for entry in entries]


def concatenate_text(shards: Sequence[ShardOutput], path: Path | None) -> None:
    """Concatenate shard outputs. They are decompressed only if the codec of `path` differs."""
    has_same_codec = path is not None and all(
        get_compression_suffix(shard.path) == get_compression_suffix(path) for shard in shards
    )
    byte_count = sum(shard.byte_count for shard in shards) if has_same_codec else None
    with monitor_progress("Merging", byte_count, "bytes") as monitor:
        if path is not None and has_same_codec:
            sink = _core.Sink.open_raw_file(path)
            for shard in shards:
                monitor.start_task(partial(sink.copy_file, shard.path, False))()
            return
        with open_sink(path, resolve_thread_count(None)) as sink:
            for shard in shards:
                monitor.start_task(partial(sink.copy_file, shard.path, True))()


def merge_text_shards(
    shards: Sequence[ShardOutput], config: MergeConfig, concatenate: Concatenate | None = None
) -> None:
    """Concatenate shard outputs into `config.output`, which is required."""
    if config.output is None:
        raise InputError(f"merging shards of {shards[0].job_name} requires an output")
    with (
        limit_threads(config.resources.threads),
        open_output(config.output, list_shard_files(shards)) as path,
    ):
        (concatenate or concatenate_text)(shards, path)


def write_directory(
    task: TextTask[Summary_co], corpus: Corpus, output: StrPath, names: list[str]
) -> list[Summary_co]:
    """Write one file per input in `output`, after all are complete. Other files are preserved."""
    directory = Path(output)
    if duplicates := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"two inputs would both be written to {directory / duplicates[0]}; pass their common "
            "parent directory as the input"
        )
    validate_output_path(directory)
    if directory.exists():
        root = Path(os.path.realpath(directory))
        for item, name in zip(corpus.inputs, names, strict=True):
            # The names of members and remote files are untrusted.
            if item.virtual_file and root not in Path(os.path.realpath(root / name)).parents:
                raise InputError(
                    f"a symbolic link redirects {directory / name} outside {directory}; "
                    "choose another output directory"
                )
        input_ids = {(status.st_dev, status.st_ino) for status in map(os.stat, corpus.paths)}
        for target in (directory / name for name in names if os.path.lexists(directory / name)):
            validate_output_path(target)
            if not target.exists():
                continue
            if target.is_dir() or (target.stat().st_dev, target.stat().st_ino) in input_ids:
                raise InputError(
                    f"the output would replace the input or directory {target}; "
                    "choose another output directory"
                )
        for parent in {(directory / name).parent for name in names}:
            if os.path.lexists(parent) and not parent.is_dir():
                raise InputError(f"{parent} is not a directory; choose another output directory")
    corpus = corpus.replace_config(shard_by_file=True)
    shard_count = min(count_shards(corpus, output, _CHECKPOINT_BYTES), len(names))
    with run_pending_shards(_DirectoryTask(task, names), corpus, output, shard_count) as shards:
        for parent in {(directory / name).parent for name in names}:
            parent.mkdir(parents=True, exist_ok=True)
        _move_files(
            {
                path: directory / names[int(path.name.partition(".")[0])]
                for shard in shards
                for path in shard.path.iterdir()
            }
        )
        return [shard.summary for shard in shards]


def _move_files(targets: dict[Path, Path]) -> None:
    """Move each file to its target. The flushes are batched, which is faster for small files."""
    replacements = {source: target for source, target in targets.items() if target.is_file()}
    for source, target in replacements.items():
        shutil.copymode(target, source)
    for source in replacements:
        sync_entry(source)
    for source, target in targets.items():
        is_renamable = not (target.is_symlink() or is_device(target))
        if is_renamable and source.stat().st_dev == target.parent.stat().st_dev:
            source.replace(target)
        else:
            with (
                write_atomically(target) as path,
                source.open("rb") as reader,
                path.open("wb") as writer,
            ):
                shutil.copyfileobj(reader, writer)
    for directory in {target.parent for target in replacements.values()}:
        sync_entry(directory)


def replace_format_suffix(name: str, suffix: str) -> str:
    """Return `name` with `suffix` as its format suffix. The compression suffix is preserved."""
    path = Path(name.removeprefix("hf://").replace(":", "-") if name.startswith("hf://") else name)
    compression_suffix = get_compression_suffix(path)
    stem = path.with_suffix("") if compression_suffix else path
    page_range = stem.suffix.removeprefix(".xml") if stem.suffix.startswith(".xml-") else ""
    return f"{stem.with_suffix('')}{page_range}{suffix}{compression_suffix}"
