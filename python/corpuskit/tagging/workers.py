"""Runs a spaCy pipeline in the current process and in a pool of worker processes.

The pool is loky's. `multiprocessing` would either fork a multithreaded process, or import the
user's script again, which then needs a `__main__` guard.
"""

import os
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack, contextmanager
from textwrap import wrap

from corpuskit.errors import InputError
from corpuskit.runtime.progress import show_progress
from corpuskit.runtime.resources import ResourceConfig, create_thread_environment
from corpuskit.tagging.tag_counts import PipelineConfig, TagCounter, TagCounts

_BATCH_CHARACTER_COUNT = 8_000
_MAX_TEXT_LENGTH = 5_000
#: Starting a worker takes about as long as tagging this many batches.
_MIN_BATCHES_PER_WORKER = 20
#: Enough that no worker becomes idle while the parent process tags a batch.
_PENDING_BATCHES_PER_WORKER = 3
#: The memory use of a process that has imported spaCy, excluding the pipeline.
_PROCESS_BYTES = 400_000_000
_PARENT_POLL_SECONDS = 0.2

_worker_counter: TagCounter


def count_tags(
    texts: Sequence[str], config: PipelineConfig, resources: ResourceConfig
) -> TagCounts:
    """Tag `texts`, and count the tags and lemmas of each word."""
    from thinc.api import prefer_gpu

    batches = list(_split_batches(texts))
    model_size = sum(path.stat().st_size for path in config.model.list_files())
    max_processes = resources.memory // (_PROCESS_BYTES + 2 * model_size)
    max_workers = min(resources.threads, max_processes) - 1
    worker_count = 0 if prefer_gpu() else min(max_workers, len(batches) // _MIN_BATCHES_PER_WORKER)
    tag_counter, tag_counts = TagCounter(config), TagCounts()
    pending_futures: set[Future[TagCounts]] = set()
    with ExitStack() as stack:
        pool = stack.enter_context(_start_pool(config, worker_count)) if worker_count > 0 else None
        update_progress = stack.enter_context(show_progress("Tagging", len(batches)))
        for batch_count, batch in enumerate(batches, 1):
            for future in [future for future in pending_futures if future.done()]:
                pending_futures.remove(future)
                tag_counts.update(future.result())
            if pool and len(pending_futures) < worker_count * _PENDING_BATCHES_PER_WORKER:
                pending_futures.add(pool.submit(_count_worker_tags, batch))
            else:
                tag_counts.update(tag_counter.count_tags(batch))
            update_progress(batch_count - len(pending_futures))
        for future in pending_futures:
            tag_counts.update(future.result())
    return tag_counts


def _split_batches(texts: Sequence[str]) -> Iterator[list[str]]:
    batch, character_count = [], 0
    for text in texts:
        for chunk in [text] if len(text) <= _MAX_TEXT_LENGTH else wrap(text, _MAX_TEXT_LENGTH):
            batch.append(chunk)
            character_count += len(chunk) + 1
            if character_count >= _BATCH_CHARACTER_COUNT:
                yield batch
                batch, character_count = [], 0
    if batch:
        yield batch


@contextmanager
def _start_pool(config: PipelineConfig, worker_count: int) -> Iterator[Executor]:
    """Yield a pool, and kill its workers on exit, so that Ctrl-C does not wait for a batch."""
    from loky import ProcessPoolExecutor

    with ExitStack() as stack:
        # Otherwise loky's processes, resource trackers included, import from the working directory.
        if "PYTHONSAFEPATH" not in os.environ:
            os.environ["PYTHONSAFEPATH"] = "1"
            stack.callback(os.environ.pop, "PYTHONSAFEPATH", None)
        pool = ProcessPoolExecutor(
            worker_count,
            initializer=_initialize_worker,
            initargs=(config, os.getpid()),
            env=create_thread_environment(1),
        )
        stack.callback(pool.shutdown, kill_workers=True)
        try:
            yield pool
        except BrokenExecutor as error:
            template = "a tagging process terminated, possibly out of memory; reduce {0}"
            raise InputError(template, parameters=("threads",)) from error


def _initialize_worker(config: PipelineConfig, parent_pid: int) -> None:
    global _worker_counter
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    os.dup2(2, 1)  # Redirect stdout to stderr: the parent may write its table to stdout.
    threading.Thread(target=_exit_with_parent, args=(parent_pid,), daemon=True).start()
    _worker_counter = TagCounter(config)


def _exit_with_parent(parent_pid: int) -> None:
    """Exit when the parent terminates. After a SIGKILL, loky's workers would block forever."""
    while os.getppid() == parent_pid:
        time.sleep(_PARENT_POLL_SECONDS)
    os._exit(1)


def _count_worker_tags(batch: list[str]) -> TagCounts:
    return _worker_counter.count_tags(batch)
