"""Handling SIGINT and SIGTERM in any phase of a command: exit status 130, with no traceback."""

import os
import signal
import sys
from collections.abc import Callable

EXIT_INTERRUPTED = 130


def exit_on_interrupt() -> None:
    """Exit immediately on either signal. For the phases that require no cleanup."""
    _set_handler(lambda *_: os._exit(EXIT_INTERRUPTED))


def run_interruptibly(function: Callable[[], int]) -> int:
    """Call `function` with either signal raising `KeyboardInterrupt`; return the exit status."""
    is_interrupted = False

    def raise_interrupt(*_: object) -> None:
        nonlocal is_interrupted
        is_interrupted = True
        raise KeyboardInterrupt

    def handle_unraisable(unraisable: "sys.UnraisableHookArgs") -> None:
        # An exception in a finalizer cannot propagate. The next run removes the temporary files.
        if unraisable.exc_type is KeyboardInterrupt:
            os._exit(EXIT_INTERRUPTED)
        sys.__unraisablehook__(unraisable)

    sys.unraisablehook = handle_unraisable
    try:
        _set_handler(raise_interrupt)
        exit_status = function()
        exit_on_interrupt()
    except BaseException:
        # An interrupted import can raise `ImportError`, `RuntimeError` or a Rust panic instead.
        if not is_interrupted:
            raise
    return EXIT_INTERRUPTED if is_interrupted else exit_status


def _set_handler(handler: Callable[..., None]) -> None:
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        # A shell starts background jobs with SIGINT ignored.
        if signal.getsignal(signal_number) != signal.SIG_IGN:
            signal.signal(signal_number, handler)
