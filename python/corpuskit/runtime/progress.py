"""Summaries and progress bars, both on stderr."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from corpuskit import _core
from corpuskit.errors import format_template
from corpuskit.runtime.terminal import escape_control_characters

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")

logger = logging.getLogger("corpuskit")
"""Summaries are logged at level INFO. That level also enables progress bars."""

_POLL_SECONDS = 0.1
_DISPLAY_DELAY_SECONDS = 0.4
_CANCEL_TIMEOUT_SECONDS = 0.5


def log_info(
    template: str, *, parameters: tuple[str, ...] = (), values: Mapping[str, object] | None = None
) -> None:
    """Log a summary. The arguments are those of `CorpuskitError`."""
    lines = format_template(template, parameters, values).split("\n")
    logger.info("\n".join(map(escape_control_characters, lines)))


@contextmanager
def suppress_info_logs() -> Iterator[None]:
    """Suppress INFO messages and progress bars within the block."""
    previous_level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        yield
    finally:
        logger.setLevel(previous_level)


@contextmanager
def show_progress(
    label: str, total: int | None = None, unit: str = ""
) -> Iterator[Callable[[int], None]]:
    """Yield a function that takes the completed count and updates a progress bar on a terminal.

    The bar appears after a delay, so short jobs do not import Rich.
    """
    is_enabled = logger.isEnabledFor(logging.INFO) and sys.stderr.isatty()
    start_time = time.monotonic()
    display: Progress | None = None

    def update_progress(completed_count: int) -> None:
        nonlocal display
        if (
            display is None
            and is_enabled
            and time.monotonic() - start_time > _DISPLAY_DELAY_SECONDS
        ):
            display = _start_display(label, total, unit)
        if display is not None:
            display.update(display.task_ids[0], completed=completed_count)

    try:
        yield update_progress
    finally:
        if display is not None:
            display.stop()


def _start_display(label: str, total: int | None, unit: str) -> "Progress":
    from rich import progress
    from rich.console import Console

    byte_columns = [progress.DownloadColumn(), progress.TransferSpeedColumn()]
    display = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        *(byte_columns if unit == "bytes" else [progress.TaskProgressColumn(show_speed=True)]),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    display.add_task(escape_control_characters(label), total=total)
    display.start()
    return display


class ProgressMonitor:
    """Starts Rust calls that share one progress bar. Created by `monitor_progress`.

    Each call runs in a separate thread, because only the main thread handles signals.
    """

    def __init__(self, update_progress: Callable[[int], None]) -> None:
        self.progress = _core.ProgressHandle()
        self._update_progress = update_progress
        self._finished_event = threading.Event()
        self._finished_event.set()

    def start_task(self, task: Callable[[_core.ProgressHandle], T]) -> Callable[[], T]:
        """Start `task`, and return a function that waits for its result."""
        results: list[T] = []
        errors: list[BaseException] = []
        finished_event = threading.Event()

        def store_result() -> None:
            try:
                results.append(task(self.progress))
            except BaseException as error:
                errors.append(error)
            finally:
                finished_event.set()

        def wait_for_result() -> T:
            while not finished_event.wait(_POLL_SECONDS):
                self._update_progress(self.progress.completed)
            self._update_progress(self.progress.completed)
            if errors:
                raise errors.pop()
            return results.pop()

        self._finished_event = finished_event
        threading.Thread(target=store_result, daemon=True).start()
        return wait_for_result

    def cancel_task(self) -> None:
        """Cancel the last call. A call that is blocked on a pipe is abandoned after a timeout."""
        self.progress.request_cancellation()
        self._finished_event.wait(_CANCEL_TIMEOUT_SECONDS)


@contextmanager
def monitor_progress(
    label: str, total: int | None = None, unit: str = ""
) -> Iterator[ProgressMonitor]:
    """Yield a `ProgressMonitor`, and cancel its call if the block exits early, as on SIGINT."""
    with show_progress(label, total, unit) as update_progress:
        monitor = ProgressMonitor(update_progress)
        try:
            yield monitor
        finally:
            monitor.cancel_task()


def run_with_progress(
    label: str,
    task: Callable[[_core.ProgressHandle], T],
    *,
    total: int | None = None,
    unit: str = "",
) -> T:
    """Run one long Rust call with a progress bar, and cancel it on SIGINT."""
    with monitor_progress(label, total, unit) as monitor:
        return monitor.start_task(task)()
