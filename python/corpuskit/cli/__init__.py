"""The `corpuskit` command. Each subcommand is a module that exposes `command`."""

import gc
import io
import logging
import os
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

import click

from corpuskit.cli.group import LazyGroup, ParameterFormatter
from corpuskit.errors import (
    CorpuskitError,
    CorpuskitWarning,
    FileError,
    OptionError,
    use_parameter_formatter,
)
from corpuskit.runtime.interrupts import EXIT_INTERRUPTED, run_interruptibly
from corpuskit.runtime.progress import logger
from corpuskit.runtime.terminal import escape_control_characters

COMMAND_SUMMARIES = {
    "audit": "Analyze a corpus's gender bias and write a report.",
    "compare": "Compare the results of finished audits.",
    "mentions": "Count the mentions of women and men.",
    "flip": "Swap gendered words, and preserve all other bytes.",
    "split": "Write one sentence per line.",
    "vocab": "Count all words, most frequent first.",
    "pmi": "Score words by gender from counts alone.",
    "merge": "Merge the outputs of a command run with --shard.",
    "train": "Train word vectors or a tagger.",
    "nearest": "List a word's nearest neighbours, or solve an analogy.",
    "convert": "Write vectors in another format.",
    "tag": "Tag each word with its lemma and part of speech.",
    "gender-score": "Score words from female (negative) to male (positive).",
    "debias": "Remove a bias from word vectors or a sentence encoder.",
    "evaluate": "Measure the bias of word vectors or a sentence encoder.",
}

EXIT_INPUT_ERROR, EXIT_USAGE_ERROR = 1, 2


@click.group(
    cls=LazyGroup,
    modules={name: name.replace("-", "_") for name in COMMAND_SUMMARIES},
    summaries=COMMAND_SUMMARIES,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="corpuskit")
def cli() -> None:
    """Measure gender bias in Turkish and English corpora and word vectors, and reduce it.

    \b
    Examples:
      corpuskit gender-score corpus.txt --pos
      corpuskit flip --p 0.5 corpus.txt -o flipped.txt
      corpuskit audit corpus.txt -o audit/
    """


def run_command(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status. An error is printed as one line."""
    formatter = ParameterFormatter()
    handler = logging.StreamHandler(sys.stderr)
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        with warnings.catch_warnings(), use_parameter_formatter(formatter):
            warnings.simplefilter("default", CorpuskitWarning)
            warnings.showwarning = _show_warning
            return _invoke_command(sys.argv[1:] if arguments is None else arguments, formatter)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return EXIT_USAGE_ERROR
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "corpuskit"
        message = " ".join(map(str.strip, error.format_message().split("\n")))
        return _report_error(f"{message} (see `{command} --help`)", EXIT_USAGE_ERROR)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except CorpuskitError as error:
        status = EXIT_USAGE_ERROR if isinstance(error, OptionError) else EXIT_INPUT_ERROR
        return _report_error(error.format_message(formatter), status)
    except OSError as error:
        file_error = FileError(error.errno, error.strerror or str(error), error.filename)
        return _report_error(file_error.format_message(formatter), EXIT_INPUT_ERROR)
    except MemoryError:
        return _report_error(
            "out of memory; lower --max-vocab, --dim or --memory", EXIT_INPUT_ERROR
        )
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)
        logger.propagate = True


def _invoke_command(arguments: Sequence[str], formatter: ParameterFormatter) -> int:
    # Click's `main` exits with status 1 on a closed pipe, so it is used only for shell completion.
    if "_CORPUSKIT_COMPLETE" in os.environ:
        cli.main(prog_name="corpuskit")
    try:
        with cli.make_context("corpuskit", list(arguments), obj=formatter) as context:
            cli.invoke(context)
    except click.exceptions.Exit as exit_request:
        return exit_request.exit_code
    sys.stdout.flush()
    return 0


def _show_warning(message: Warning | str, *_arguments: object, **_keywords: object) -> None:
    logger.warning(escape_control_characters(f"warning: {message}"))


def _report_error(message: str, status: int) -> int:
    click.echo(escape_control_characters(f"error: {message}"), err=True)
    return status


def _configure_standard_streams() -> None:
    """Replace closed streams by the null device; escape characters the locale cannot encode."""
    # In this order, each file gets the descriptor of the stream that it replaces.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def main() -> NoReturn:
    """Run the CLI and exit. SIGTERM triggers the same cleanup as SIGINT."""
    _configure_standard_streams()
    # Imports allocate many objects and no garbage. Cycle detection during the imports and at exit
    # would take a fifth of a short command's run time.
    gc.set_threshold(20_000)
    status = run_interruptibly(run_command)
    # PyTorch's extension modules report uncollected objects as leaks.
    if "torch" not in sys.modules:
        gc.freeze()
    sys.exit(status)
