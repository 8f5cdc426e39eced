"""Runs shards on a Dask cluster with a shared file system. Dask schedules and retries them."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import Any

from corpuskit.errors import FileError, InputError, OptionError, format_template
from corpuskit.execution.shard_output import ShardOutput
from corpuskit.io.readers.corpus import Corpus
from corpuskit.io.readers.inputs import BatchSource, InputFile
from corpuskit.runtime.progress import show_progress

_SHARDS_PER_THREAD = 2
_RETRY_COUNT = 2
_CONNECT_TIMEOUT_SECONDS = 10

ShardRunner = Callable[[Corpus, Path], ShardOutput]


@contextmanager
def connect_client(corpus: Corpus) -> Iterator[Any]:
    """Yield `corpus.cluster` if it is a client, or else a new client for that address."""
    if not isinstance(corpus.cluster, str):
        yield corpus.cluster
        return
    try:
        from distributed import Client
    except ImportError:
        raise OptionError(
            "{0} requires Dask; run: pip install 'dask[distributed]'", parameters=("cluster",)
        ) from None
    try:
        client: Any = Client(corpus.cluster, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError):
        raise InputError(
            "cannot connect to a Dask scheduler at {address}; check {0}",
            parameters=("cluster",),
            values={"address": corpus.cluster},
        ) from None
    with client:
        yield client


def choose_shard_count(client: Any) -> int:
    """Return a shard count that saturates the threads of the cluster."""
    return _SHARDS_PER_THREAD * max(sum(client.nthreads().values()), 1)


def run_shards(
    client: Any, run_shard: ShardRunner, shards: list[tuple[Corpus, Path]]
) -> list[ShardOutput]:
    """Run each shard on one Dask thread."""
    from distributed import KilledWorker, as_completed

    # Workers can have a different working directory.
    inputs = [_make_path_absolute(item) for item in shards[0][0].inputs] if shards else []
    futures = [
        client.submit(
            _run_on_worker,
            run_shard,
            corpus.replace_config(inputs=inputs, threads=1),
            path.absolute(),
            pure=False,
            retries=_RETRY_COUNT,
        )
        for corpus, path in shards
    ]
    outputs = []
    try:
        with show_progress("Waiting for the cluster", len(futures)) as update_progress:
            for future in as_completed(futures, loop=client.loop):  # type: ignore[no-untyped-call]
                outputs.append(future.result())
                update_progress(len(outputs))
    except KilledWorker:
        # An `OSError` keeps the checkpoints of the completed shards.
        reason = format_template(
            "each worker that ran a shard was killed; lower {0}", ("memory",), None
        )
        raise FileError(errno.ENOMEM, reason, None) from None
    finally:
        client.cancel(futures)
    return outputs


def _make_path_absolute(item: InputFile | BatchSource) -> InputFile | BatchSource:
    path = item.path and item.path.absolute()
    if isinstance(item, InputFile):
        return item._replace(path=path)
    item = copy(item)
    item.path = path
    return item


def _run_on_worker(run_shard: ShardRunner, corpus: Corpus, path: Path) -> ShardOutput:
    from distributed import get_worker

    if not path.parent.is_dir():
        raise InputError(
            "a worker cannot access {path}; set {0}, or else {1}, to a shared file system",
            parameters=("output", "tmp"),
            values={"path": path.parent},
        )
    worker = get_worker()
    budget = min(corpus.memory, (worker.memory_manager.memory_limit or 1 << 62) // 2)
    return run_shard(corpus.replace_config(memory=budget // worker.state.nthreads), path)
