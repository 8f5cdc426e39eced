"""Detecting a forked process in which Polars would deadlock.

A child inherits the state of the Polars thread pools but not their threads, so its first parallel
operation deadlocks. Importing this module registers the fork handlers.
"""

import os
import re
import sys
from contextlib import suppress

from corpuskit.errors import CorpuskitError

_TASK_DIRECTORY = "/proc/self/task"
_POOL_THREAD_NAME = re.compile(rb"polars-\d|async-executor")

_parent_has_thread_pool = False
_has_inherited_thread_pool = False


def validate_fork_safety() -> None:
    """Raise `CorpuskitError` if this process was forked while a Polars thread pool was running."""
    if _has_inherited_thread_pool:
        raise CorpuskitError(
            "this function uses Polars, which deadlocks in a process forked after the parent used "
            'it; start the workers with multiprocessing.get_context("spawn")'
        )


def _has_polars_threads() -> bool:
    """Whether a Polars thread pool is running. Without `/proc`, assume so once it is imported."""
    if "polars" not in sys.modules:
        return False
    if not os.path.isdir(_TASK_DIRECTORY):
        return True
    for thread_id in os.listdir(_TASK_DIRECTORY):
        with suppress(OSError), open(f"{_TASK_DIRECTORY}/{thread_id}/comm", "rb") as file:
            if _POOL_THREAD_NAME.match(file.read()):
                return True
    return False


def _record_parent_state() -> None:
    global _parent_has_thread_pool
    _parent_has_thread_pool = _has_polars_threads()


def _record_child_state() -> None:
    global _has_inherited_thread_pool
    _has_inherited_thread_pool |= _parent_has_thread_pool


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_record_parent_state, after_in_child=_record_child_state)
