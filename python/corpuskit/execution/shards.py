"""Runs one shard of a task for `merge`, or all shards with checkpoints, locally or on a cluster."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from corpuskit.errors import InputError, OptionError
from corpuskit.execution.job import STDOUT, ShardTask
from corpuskit.execution.shard_output import (
    ShardOutput,
    compute_size,
    get_file_signature,
    get_metadata_path,
    read_shard_output,
    validate_metadata_path,
)
from corpuskit.io.readers.corpus import Corpus
from corpuskit.io.readers.engine import ReadStatistics
from corpuskit.io.readers.inputs import BatchSource
from corpuskit.io.readers.options import Shard
from corpuskit.runtime.progress import log_info
from corpuskit.storage.atomic import write_atomically
from corpuskit.storage.checkpoints import open_checkpoint_directory
from corpuskit.storage.durability import sync_output
from corpuskit.storage.paths import StrPath
from corpuskit.storage.serialization import hash_json
from corpuskit.storage.temporary import create_temporary_directory

_MAX_REMOTE_SHARDS = 256


def _run_shard(
    task: ShardTask, corpus: Corpus, path: Path, *, write_metadata: bool = True
) -> ShardOutput:
    """Run the shard `corpus`. The metadata is written last, as the completion marker."""
    validate_metadata_path(path, corpus.paths)
    shard_index, shard_count = corpus.shard or (0, 1)
    input_files = [
        (os.path.abspath(input_path), *get_file_signature(input_path))
        for input_path in corpus.paths[shard_index::shard_count]
    ]
    with write_atomically(path, inputs=corpus.paths) as temporary_path:
        summary = task.map_shard(corpus, temporary_path)
        get_metadata_path(path).unlink(missing_ok=True)
    shard = ShardOutput(
        path=path,
        job_name=task.name,
        settings=task.serialize_config(),
        input_hash=hash_json(corpus.serialize_identity()),
        shard_index=shard_index,
        shard_count=shard_count,
        byte_count=compute_size(path),
        statistics=corpus.statistics,
        summary=summary,
        input_files=input_files,
    )
    if write_metadata:
        sync_output(path)
        with write_atomically(get_metadata_path(path)) as temporary_path:
            temporary_path.write_text(json.dumps(shard.serialize()), "utf-8")
    return shard


def run_single_shard(task: ShardTask, corpus: Corpus, output: StrPath | None) -> ShardOutput:
    """Run the shard `corpus.shard`, and write its output and metadata for `merge`."""
    if output is None or output == STDOUT or Path(output).is_dir():
        raise OptionError("{0} requires a file path as {1}", parameters=("shard", "output"))
    return _run_shard(task, corpus, Path(output))


def count_shards(corpus: Corpus, output: StrPath | None, default_checkpoint_bytes: int) -> int:
    """Return the number of checkpoint intervals in `corpus`, or 1 if the run cannot be resumed."""
    if output is None or output == STDOUT or not corpus.is_shardable:
        return 1
    if corpus.size is None:
        # Remote inputs have a checkpoint after each file.
        file_count = sum(
            item.count_files() if isinstance(item, BatchSource) else 1 for item in corpus.inputs
        )
        return min(file_count, _MAX_REMOTE_SHARDS)
    return max(1, -(-corpus.size // (corpus.checkpoint or default_checkpoint_bytes)))


@contextmanager
def open_task_directory(
    task: ShardTask, corpus: Corpus, output: StrPath | None, shard_count: int
) -> Iterator[Path]:
    """Yield a directory with the checkpoints of an interrupted identical run, if any."""
    if output is None or output == STDOUT:
        with create_temporary_directory(corpus.tmp) as directory:
            yield directory
    else:
        config, is_local = task.serialize_config(), corpus.cluster is None
        key = hash_json([task.name, config, corpus.compute_fingerprint(), shard_count, is_local])
        with open_checkpoint_directory(output, key=key) as directory:
            yield directory


@contextmanager
def run_pending_shards(
    task: ShardTask, corpus: Corpus, output: StrPath | None, shard_count: int, suffix: str = ""
) -> Iterator[list[ShardOutput]]:
    """Run the shards that have no checkpoint, and yield all outputs. Their names have `suffix`."""
    with open_task_directory(task, corpus, output, shard_count) as directory:
        if corpus.cluster is None:
            shards, pending = _partition_shards(corpus, directory, shard_count, suffix)
            # A single shard is not a checkpoint, and need not be flushed to disk.
            shards += [_run_shard(task, *item, write_metadata=shard_count > 1) for item in pending]
        else:
            from corpuskit.execution import cluster

            with cluster.connect_client(corpus) as client:
                # A rerun uses the shard count of the first run, regardless of its worker count.
                count_path = directory / "shards"
                if not count_path.exists() or not count_path.stat().st_size:
                    shard_count = max(shard_count, cluster.choose_shard_count(client))
                    count_path.write_text(str(shard_count))
                shard_count = int(count_path.read_text())
                shards, pending = _partition_shards(corpus, directory, shard_count, suffix)
                shards += cluster.run_shards(client, partial(_run_shard, task), pending)
        shards.sort(key=lambda shard: shard.shard_index)
        corpus.statistics = ReadStatistics.compute_total(shard.statistics for shard in shards)
        corpus.statistics.report_problems()
        yield shards


def _partition_shards(
    corpus: Corpus, directory: Path, shard_count: int, suffix: str
) -> tuple[list[ShardOutput], list[tuple[Corpus, Path]]]:
    """Return the completed shards, and the corpus and output path of each pending shard."""
    completed, pending = [], []
    for index in range(shard_count):
        path = directory / f"part-{index}{suffix}"
        with suppress(InputError, FileNotFoundError):
            completed.append(read_shard_output(path))
            continue
        pending.append((corpus.replace_config(shard=Shard(index, shard_count), cluster=None), path))
    log_resumption(len(completed), shard_count)
    return completed, pending


def log_resumption(completed_count: int, shard_count: int) -> None:
    """Log the number of shards that an interrupted run completed, unless it is 0."""
    if completed_count:
        log_info(f"Resuming: {completed_count} of {shard_count} shards are already complete")
